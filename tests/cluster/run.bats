# SPDX-License-Identifier: GPL-2.0-or-later
# `slurmgate run`, as a user.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; bats sets $stderr
load harness

setup_file() { start_sandbox --no-accounting --user ana; }

setup() {
    work=$BATS_TEST_TMPDIR/work
    install -d -m 777 "$work"
}

follow() { as ana env --chdir "$work" slurmgate run "$@"; }

# Leaves it running in a process group of its own, and sets $job, $pid and $follower.
start_following() {
    rm -f "$work/id"
    as ana env --chdir "$work" --default-signal setsid --fork --wait \
        sh -c 'echo $$ >pid; exec slurmgate run --id-file id "$@"' sh "$@" \
        >"$work/out" 2>"$work/err" 3>&- &
    follower=$!
    wait_until test -s "$work/id"
    job=$(<"$work/id") pid=$(<"$work/pid")
}

# With the shell's own kill, since that of procps 4.0.7 takes no process group.
kill_group() {
    as ana bash -c 'kill -s KILL -- "-$0"' "$pid"
}

assert_exit() {
    local code=0
    wait "$follower" || code=$?
    assert_equal "$code" "$1"
}

@test "the output, the errors and the exit code are the job's, and arguments stay text" {
    printf '#!/bin/sh\necho "$@"; printf oops >&2; exit 7\n' >"$work/job.sh"
    run -7 --separate-stderr follow -- sbatch -J 'a b' -o '%x-%u-%N-%5j%%.out' -e %J.%s.err \
        job.sh '$(touch hit)' --quiet
    assert_equal "$output" '$(touch hit) --quiet'
    assert_contains "$stderr" oops
    assert_contains "$stderr" "failed, exit code 7"
}

@test "the output is found under the restart count and the SLUID" {
    needs_slurm 25.11
    run -0 --separate-stderr follow -- sbatch -o '%r-%S-%3a-%b-%A.out' --wrap 'echo found'
    assert_equal "$output" found
}

@test "--json prints one document; the script may come on standard input; old output is not shown" {
    install -m 666 /dev/stdin "$work/same.out" <<<"stale"
    touch -d yesterday "$work/same.out"
    run -0 --separate-stderr follow --json -- sbatch -o same.out <<<$'#!/bin/sh\necho "id $SLURM_JOB_ID"'
    assert_equal "$(jq -c '[.state, .exit_code]' <<<"$output")" '["completed",0]'
    assert_contains "$stderr" "id $(jq .job_id <<<"$output")"
    refute_contains "$stderr" stale
}

@test "an array shows every task, and fails if one does" {
    run -5 --separate-stderr follow -- sbatch -a 1-3%2 \
        --wrap 'echo task $SLURM_ARRAY_TASK_ID; [ $SLURM_ARRAY_TASK_ID != 2 ] || exit 5'
    assert_equal "$(sort <<<"$output")" $'task 1\ntask 2\ntask 3'
}

@test "a heterogeneous job is followed as one" {
    printf '#!/bin/sh\nsrun echo first : echo second\n' >"$work/job.sh"
    run -0 --separate-stderr follow -- sbatch -N1 : -N1 job.sh
    assert_equal "$(sort <<<"$output")" $'first\nsecond'
    refute_contains "$stderr" "cannot read"
}

@test "it says why the job waits, and outlasts a controller restart and a requeue" {
    start_following --heartbeat 1s -- sbatch --hold --requeue \
        --wrap 'echo "run ${SLURM_RESTART_COUNT:-0}"; [ -n "$SLURM_RESTART_COUNT" ] || sleep 300'
    wait_until grep -q "pending (JobHeldUser) for" "$work/err"
    sandbox restart slurmctld
    as ana scontrol release "$job"
    wait_until grep -qx "run 0" "$work/out"
    as ana scontrol requeue "$job"
    wait_for_field "$job" JobState PENDING
    # Slurm refuses to launch a job again within the second in which it revoked its credential.
    sleep 2
    as root scontrol update JobId="$job" StartTime=now
    assert_exit 0
    assert_equal "$(grep ^run "$work/out")" $'run 0\nrun 1'
}

@test "the output of a run that began and was requeued between two looks is shown" {
    start_following -- sbatch --hold --requeue --wrap 'echo first try; sleep 300'
    as ana kill -s STOP "$pid"
    as ana scontrol release "$job"
    wait_until grep -q "first try" "$work/slurm-$job.out"
    as ana scontrol requeuehold "$job"
    wait_for_field "$job" JobState PENDING
    as ana kill -s CONT "$pid"
    wait_until grep -qx "first try" "$work/out"
    as ana scancel "$job"
    assert_exit 1
}

@test "a job that someone cancels is a failure, even if it never ran" {
    start_following --json -- sbatch --hold --wrap true
    as ana scancel "$job"
    assert_exit 1
    assert_equal "$(jq -r .state "$work/out")" cancelled
}

@test "the time limit is a failure" {
    start_following --json -- sbatch -t 5 --wrap 'echo up; sleep 300'
    wait_until grep -qx up "$work/err"
    as root scontrol update JobId="$job" EndTime=now+2
    wait "$follower" && fail "it exited with 0"
    assert_equal "$(jq -r .state "$work/out")" timeout
}

@test "a node failure is a failure" {
    start_following --json -- sbatch --no-requeue -w n4 --wrap 'echo up; sleep 20'
    wait_until grep -qx up "$work/err"
    as root scontrol update NodeName=n4 State=down Reason=test
    wait "$follower" && fail "it exited with 0"
    # The node may have returned by itself.
    as root scontrol update NodeName=n4 State=resume || true
    assert_equal "$(jq -r .state "$work/out")" node_fail
}

@test "SIGTERM, SIGINT and SIGHUP cancel the job" {
    for signal in TERM INT HUP; do
        start_following -- sbatch --wrap 'echo up; sleep 300'
        wait_until grep -qx up "$work/out"
        as ana kill -s "$signal" "$pid"
        assert_exit $((128 + $(kill -l "$signal")))
        assert_field "$job" JobState CANCELLED
    done
}

@test "SIGKILL cancels a whole array, and SIGKILL of the group a heterogeneous job" {
    start_following -- sbatch -a 1-40 --wrap 'sleep 300'
    as ana kill -s KILL "$pid"
    wait_until queue_is_empty
    printf '#!/bin/sh\nsleep 300\n' >"$work/job.sh"
    start_following -- sbatch -N1 : -N1 job.sh
    kill_group
    wait_for_state "$job" CANCELLED
    wait_until queue_is_empty
}

@test "a job is cancelled when the controller comes back" {
    start_following -- sbatch --hold --wrap true
    sandbox stop slurmctld
    kill_group
    sandbox start slurmctld
    wait_for_state "$job" CANCELLED
}

@test "a script that makes sbatch wait is followed and cancelled all the same" {
    printf '#!/bin/sh\n#SBATCH --wait\necho up; sleep 300\n' >"$work/job.sh"
    start_following -- sbatch job.sh
    wait_until grep -qx up "$work/out"
    as ana kill "$pid"
    assert_exit 143
    assert_field "$job" JobState CANCELLED
}

@test "a closed pipe cancels a silent job" {
    run -141 as ana env --chdir "$work" bash -o pipefail -c \
        'slurmgate run --id-file id -- sbatch --wrap "echo up; sleep 300" | head -n 1'
    assert_field "$(<"$work/id")" JobState CANCELLED
}

@test "what cannot be followed is refused, and leaves no job" {
    run -2 follow -- srun true
    assert_contains "$output" "run -- sbatch ARGS"
    run -2 follow -- sbatch -t 5 --quiet --wrap true
    assert_contains "$output" "leave it out"
    run -2 follow --heartbeat 0s -- sbatch --wrap true
    assert_contains "$output" "from 1s to 24h"
    run -2 follow -- sbatch -p nowhere --wrap true
    assert_contains "$output" "invalid partition"
    run -0 follow -- sbatch --test-only --wrap true
    assert_contains "$output" "nothing to wait for"
    run -2 follow --id-file /nowhere/id -- sbatch --hold --wrap true
    assert_contains "$output" "is cancelled"
    wait_until queue_is_empty
}
