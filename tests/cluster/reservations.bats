# SPDX-License-Identifier: GPL-2.0-or-later
# etc/examples/gordon-bell.yaml on four nodes, with its schedule moved to the present.
# shellcheck disable=SC2016 # expanded inside the jobs
load harness

example=$BATS_TEST_DIRNAME/../../etc/examples/gordon-bell.yaml

# Prints the example with the given moment of its schedule moved to now.
shifted() {
    local line shift start
    shift=$(($(date +%s) - $(TZ=Europe/Zurich date -d "$1" +%s)))
    sed -e '/^tests:/,$d' -e 's/nid\[[0-9-]*\]/n[1-4]/' "$example" | while IFS= read -r line; do
        if [[ $line =~ start:\ (2025[^,]*) ]]; then
            start=$(TZ=Europe/Zurich date -d "${BASH_REMATCH[1]}" +%s)
            line=${line/"${BASH_REMATCH[1]}"/$(date -u -d "@$((start + shift))" +%FT%TZ)}
        fi
        echo "$line"
    done
}

setup_file() {
    shifted '2025-08-18 21:30' >"$BATS_FILE_TMPDIR/policy.yaml"
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --user ana:g202 --user bo:g199
}

policy() { echo "$SANDBOX_CONF_DIR/slurmgate.yaml"; }

# The reservations' names, in the order of time.
slots() {
    as root scontrol -o show reservations | sed -E 's/ReservationName=(\S+) StartTime=(\S+).*/\2 \1/' |
        sort | cut -d' ' -f2
}

runs_staged_in() {
    local job
    job=$(submit ana -N4 "${@:2}" --wrap 'ulimit -c; srun -N1 /usr/bin/printenv SLURM_JOB_RESERVATION PMI_MMAP_SYNC_WAIT_TIME')
    wait_for_state "$job" COMPLETED
    assert_equal "$(job_output "$job" | xargs)" "0 $1 300"
}

@test "apply makes every slot, and plan is then empty" {
    assert_matches "$(slots | xargs)" '^g202_[0-9]{12} g199 g186 g200 g183 cwd01 g188 g202_[0-9]{12}$'
    run -0 as root slurmgate plan
}

@test "a plain sbatch in the slot runs there, staged, also under --export=NONE" {
    runs_staged_in "$(slots | head -n 1)"
    runs_staged_in "$(slots | head -n 1)" --reservation g202 --export NONE
    job=$(submit ana --benchmark=off --wrap 'echo ${PMI_MMAP_SYNC_WAIT_TIME-unset}')
    wait_for_state "$job" COMPLETED
    assert_equal "$(job_output "$job")" unset
}

@test "another team's job is refused, but may queue for its own slot" {
    run -1 as bo sbatch --wrap true
    assert_contains "$output" "the machine is reserved for g202 until"
    run -1 as bo sbatch --reservation g202 --wrap true
    assert_contains "$output" "reservation g202 is for account g202, and this job is under g199"
    job=$(submit bo --reservation g199 --wrap true)
    wait_for_field "$job" Reason Reservation
    run -1 as bo scontrol update job="$job" Reservation=g202
}

@test "a job that would outlast the slot is told how much time is left" {
    run -1 as ana sbatch -t 2:00:00 --wrap true
    assert_matches "$output" "reservation g202 has 1h2[0-9]m left, until "
    refute_contains "$output" "take the slot"
    wait_for_state "$(submit ana -t 2:00:00 --time-min 10 --wrap true)" COMPLETED
    job=$(submit ana --hold -t 10 --wrap true)
    run -1 as ana scontrol update job="$job" TimeLimit=2:00:00
}

@test "a change by hand is drift, and --prune removes a stranger but not maintenance" {
    as root scontrol update reservation=g186 accounts=g199
    as root scontrol delete reservation=g200
    as root scontrol create reservation=extra start=now+20days duration=60 users=ana nodes=n1
    as root scontrol create reservation=repair start=now+21days duration=60 users=root nodes=n1 flags=maint
    run -1 as root slurmgate plan
    assert_contains "$output" "~ reservation g186: Accounts g199 -> g186"
    assert_contains "$output" "+ reservation g200"
    refute_contains "$output" extra
    run -1 as root slurmgate doctor
    assert_contains "$output" "reservation g200"
    as root slurmgate apply --yes --prune
    run -0 as root slurmgate plan --prune
    assert_equal "$(slots | grep -E 'extra|repair')" repair
    as root scontrol delete reservation=repair
}

@test "two teams swap their slots, and slots take other nodes and flags" {
    sed -i -e 's/name: g186, accounts: .g186./name: swap/; s/name: g200, accounts: .g200./name: g186/' \
        -e 's/name: swap/name: g200/' -e '/name: g183/s/nodes: ALL/nodes: 2, flags: [magnetic]/' \
        -e '/name: cwd01/s/nodes: ALL/nodes: "n[2-3]"/; /name: g188/s/nodes: ALL/partition: normal/' "$(policy)"
    as root slurmgate apply --yes
    assert_equal "$(slots | sed -n 3,4p | xargs)" "g200 g186"
    run -0 as root slurmgate plan
}

@test "a slot that cannot grow into someone else's stays as it was" {
    before=$(as root scontrol -o show reservation cwd01)
    as root scontrol create reservation=stranger start=now+3100minutes duration=60 users=ana nodes=n2
    sed -i '/name: cwd01/s/duration: 5h/duration: 13h/' "$(policy)"
    run -2 as root slurmgate apply --yes
    assert_contains "$output" "cannot change reservation cwd01"
    assert_equal "$(as root scontrol -o show reservation cwd01)" "$before"
    sed -i '/name: cwd01/s/duration: 13h/duration: 5h/' "$(policy)"
}

@test "g202's second slot works under the same name, and slots that are over are skipped" {
    job=$(submit ana --reservation g202 --begin now+3hours --wrap true)
    assert_field "$job" Reservation "$(slots | tail -n 1)"
    cancel_all_jobs
    shifted '2025-08-21 16:10' >"$(policy)"
    as root slurmgate apply --yes --prune
    assert_matches "$(slots | xargs)" '^g202_[0-9]{12}$'
    runs_staged_in "$(slots)" --reservation g202
    run -0 as root slurmgate plan --prune
}

@test "with slurmctld down, apply says that it skips them" {
    sandbox stop slurmctld
    run -0 as root slurmgate apply --yes
    sandbox start slurmctld
    assert_contains "$output" "the reservations are skipped"
}
