#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# How slurmgate-sandbox starts, refuses to start, and ends.
# shellcheck disable=SC2016 # commands in the sandbox expand their own variables

load harness

refused() {
    run -2 run_sandbox --no-accounting "${@:2}" -- echo booted
    assert_contains "$output" "$1"
    refute_contains "$output" booted
}

# Every process of a sandbox inherits the mark.
marked_processes() {
    grep -lszxF "SANDBOX_TEST_MARK=$BATS_TEST_TMPDIR" /proc/[0-9]*/environ || true
}

nothing_is_marked() {
    assert_equal "$(marked_processes)" ""
}

@test "the command gets the caller's directory and input, and its status is passed on" {
    cd "$BATS_TEST_TMPDIR"
    echo "from a file" >mine
    run -7 --separate-stderr run_sandbox --no-accounting -N1 --user ana --as ana -- \
        srun sh -c 'id -un; cat mine -; exit 7' <<<"from a pipe"
    assert_equal "$output" $'ana\nfrom a file\nfrom a pipe'
}

@test "with no command it opens a shell, where another cluster's variables are gone" {
    SLURM_JOB_ID=5 SBATCH_PARTITION=far run -0 run_sandbox --no-accounting <<<'sinfo -h -o %N; env'
    assert_equal "${lines[0]}" 'n[1-4]'
    refute_contains "$output" SLURM_JOB_ID
    refute_contains "$output" SBATCH_PARTITION
}

@test "a signal ends every process, running jobs too, and leaves no file or mount" {
    for signal in INT TERM KILL; do
        ready=$BATS_TEST_TMPDIR/$signal
        SANDBOX_TEST_MARK=$BATS_TEST_TMPDIR env --default-signal=INT setpriv --pdeathsig KILL \
            "$SLURMGATE_BUILD/bin/slurmgate-sandbox" --no-accounting -N1 -- \
            srun sh -c 'touch "$TMPDIR/litter" "$0"; exec sleep 600' "$ready" 3>&- &
        pid=$!
        wait_until test -e "$ready"
        (($(marked_processes | wc -l) >= 6))

        kill -s "$signal" "$pid"
        status=0
        wait "$pid" || status=$?
        assert_equal "$status" $((128 + $(kill -l "$signal")))
        wait_until nothing_is_marked
    done
    [[ ! -e /run/sandbox ]]
    run ! grep '^sandbox ' /proc/mounts
}

@test "users can run an installed tree that they cannot read" {
    prefix="$BATS_TEST_TMPDIR/private prefix"
    mkdir -m 700 "$prefix"
    cmake --install "$SLURMGATE_BUILD/tools" --prefix "$prefix"
    SLURMGATE_BUILD=$prefix run -0 run_sandbox --no-accounting -N1 --user ana --as ana -- sandbox --help
    assert_contains "$output" "sandbox as USER"
}

@test "a bad option is refused, and the message names it" {
    refused "unrecognized option '--colour'" --colour
    refused "--nodes takes a number" --nodes four
    refused "more than 64 nodes" --nodes 65
    refused "more than 64 nodes" --node 'n[1-5000]'
    refused "--node: 'n[3-' is not a list of nodes" --node 'n[3-'
    refused "write KEY=VALUE, not 'big'" --node 'n1 big'
    refused "write Gres=NAME[:TYPE]:COUNT" --node 'n1 Gres=gpu'
    refused "--memory takes a size with a unit" --memory 64
    refused "'ana bo' is not a user" --user 'ana bo'
    refused "there is no user 'ghost'" --as ghost
    refused "the policy 'absent.yaml' is not a file" -f absent.yaml
    refused "--keep needs a new directory" --keep "$BATS_TEST_TMPDIR"
    refused "'/run/kept' would vanish" --keep /run/kept
}

@test "a line that Slurm refuses is shown with Slurm's reason" {
    refused NoSuchKey --conf NoSuchKey=1
}
