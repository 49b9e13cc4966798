#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Which crashes leave a core file.

load harness

setup_file() {
    [[ $(</proc/sys/kernel/core_pattern) != *[/\|]* ]] ||
        fail "these tests need core files in the working directory: sysctl kernel.core_pattern=core"
    # Inherited by the users' commands and by slurmd, whose limit holds when none is propagated.
    ulimit -c unlimited
    export CRASH=$BATS_FILE_TMPDIR/crash
    install -m 755 "$BATS_TEST_DIRNAME/programs/crash" "$CRASH"
    start_sandbox --no-accounting --user ana --nodes 2 --conf PropagateResourceLimits=ALL
}

setup() {
    ulimit -c unlimited
}

propagate() {
    grep -qx "PropagateResourceLimits=$1" "$SLURM_CONF" && return
    sed -i "s/^PropagateResourceLimits=.*/PropagateResourceLimits=$1/" "$SLURM_CONF"
    local daemon
    for daemon in slurmctld n1 n2; do sandbox restart "$daemon"; done
}

fresh_place() {
    as ana mktemp -d "$SANDBOX_HOME_DIR/ana/cores.XXXX"
}

# The directories under $1 that hold a core file.
cores_in() {
    (cd "$1" && find . -type f -printf '%h\n' | cut -c3- | sort | paste -sd' ')
}

# Crashes a batch script's command, a nested srun and a direct srun, all with these options.
crash_everywhere() {
    local place job
    place=$(fresh_place)
    job=$(submit ana -N2 -n2 --mem=1G "$@" --wrap "$CRASH $place/batch; srun $CRASH $place/nested; true")
    as ana srun -N2 -n2 --mem=1G "$@" "$CRASH" "$place/direct" 2>/dev/null || true
    wait_for_state "$job" COMPLETED
    assert_equal "$(find "$place" -mindepth 2 -type d | wc -l)" 5 && cores_in "$place"
}

check_every_route() {
    local exported
    for exported in ALL NONE; do
        assert_equal "$(crash_everywhere --export="$exported")" \
            "batch/0 direct/0 direct/1 nested/0 nested/1"
        run -0 crash_everywhere --export="$exported" --benchmark
        assert_equal "$output" ""
        assert_equal "$(crash_everywhere --export="$exported" --benchmark --benchmark-core-dumps=0)" \
            "batch/0 direct/0 nested/0"
    done

    local place job
    place=$(fresh_place)
    job=$(submit ana -n1 --benchmark --wrap \
        "srun --benchmark=off $CRASH $place/undone; srun $CRASH $place/after; true")
    wait_for_state "$job" COMPLETED
    assert_equal "$(cores_in "$place")" undone/0
}

@test "with limits propagated, only the ranks asked for leave a core file" {
    propagate ALL
    check_every_route
}

@test "ranks that are asked for dump core even if the user's limit is zero" {
    propagate ALL
    ulimit -S -c 0
    assert_equal "$(crash_everywhere --benchmark-core-dumps=1-3)" "direct/1 nested/1"
}

@test "salloc's own command and its steps leave no core file" {
    place=$(fresh_place)
    as ana salloc -n1 sh -c "$CRASH $place/plain; true"
    as ana salloc -n1 --benchmark sh -c "$CRASH $place/own; srun $CRASH $place/step; true"
    assert_equal "$(cores_in "$place")" plain/0
}

@test "with no limits propagated, only the ranks asked for leave a core file" {
    propagate NONE
    check_every_route
}
