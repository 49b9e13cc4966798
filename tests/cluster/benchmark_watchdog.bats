#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# --benchmark-watchdog names the rank that hangs, and leaves healthy runs alone.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; see benchmark_run.bash

load harness
load benchmark_run
load benchmark_slot

setup_file() { start_sandbox_with_solver --no-accounting; }

WATCH=(--benchmark-watchdog=3 --benchmark-report=r.json)

# names_the_stuck_rank LAUNCHER TASKS_PER_NODE: the first rank of n3 is stuck.
names_the_stuck_rank() {
    local ranks=$((4 * $2)) stuck=$((2 * $2))
    start -N4 --ntasks-per-node="$2" "${WATCH[@]}" --benchmark-spares=2 --benchmark-retries=1 \
        --benchmark-stage-out=results --wrap "srun -n4 --ntasks-per-node=1 sh -c 'echo \$BENCHMARK_ATTEMPT >\$BENCHMARK_NODE_DIR/out/attempt'
        $(solver "$1") 2 $stuck"
    WAIT_TIMEOUT=200 finishes COMPLETED
    assert_matches "$(<log)" "the odd one out is rank $stuck on n3 in [^|]*wait_for_license < main"
    assert_said "in MPI_Barrier < main"
    assert_said "the sum is $((ranks * (ranks - 1) / 2)) on $ranks ranks"
    assert_attempts "hung n[1-4], completed n[1-2,4-5]"
    assert_bad_nodes n3
    refute_contains "$(<log)" "nodes are busy"
    assert_contains "$(ana slurmgate report --csv r.json)" "attempt 1 was given up"
    assert_report '[.state, .attempts[0].hang.groups[0].ranks]' "[\"completed\",\"$stuck\"]"
    assert_equal "$(cat results/n{3.attempt-1,1.attempt-1,1,5}/attempt | xargs)" "1 1 2 2"
    [[ ! -e results/n3 ]]
    assert_nothing_left_on_nodes
}

@test "one rank of 16 that never reaches a barrier is named, and the retry finishes" {
    names_the_stuck_rank srun "${TASKS_PER_NODE:-4}"
}

@test "so too under mpirun" { names_the_stuck_rank mpirun "${TASKS_PER_NODE:-1}"; }

@test "so too under mpiexec" { names_the_stuck_rank mpiexec "${TASKS_PER_NODE:-1}"; }

@test "where attaching is forbidden, the report says so, the step ends and the script goes on" {
    batch FAILED -N2 "${WATCH[@]}" --wrap "SOLVER_PRIVATE=1 $(solver srun) 2 1; touch after"
    assert_contains "$(jq -r '.attempts[0].hang.problem' r.json)" "attaching is forbidden"
    assert_attempts "hung n[1-2]"
    [[ -e after ]]
}

@test "a rank that has outlived its launcher is killed before the retry" {
    batch COMPLETED "${WATCH[@]}" --benchmark-retries=1 --wrap '[ $BENCHMARK_ATTEMPT = 2 ] ||
        srun sh -c "PMI_RANK=0 setsid --fork sleep 601; sleep 600"; srun true'
    assert_attempts "hung n1, completed n1"
    run -1 as root pgrep -f '^sleep 601'
}

@test "a hang under srun and salloc is ended too" {
    run ! ana srun -N2 "${WATCH[@]}" sleep 600
    assert_contains "$output" "no progress for 3 s; all are alike: ranks 0-1 on n[1-2]"
    run ! ana salloc -N2 "${WATCH[@]}" srun sleep 600
    assert_report '.attempts[0].state' '"hung"'
}

@test "a hang in an array's last task leaves the other tasks alone" {
    start --array=1-2 "${WATCH[@]}" --output=log.%a --wrap 'srun sh -c "[ $SLURM_ARRAY_TASK_ID = 1 ] || exec sleep 600
        until grep -qs end_time.:.[0-9] r.2.json; do sleep 0.5; echo; done"'
    wait_until queue_is_empty
    assert_equal "$(jq -r '.attempts[0].state' r.{1,2}.json | xargs)" "completed hung"
}

@test "ranks that all wait for their GPUs are at work, and one that sleeps beside them is not" {
    cc -shared -fPIC -o libcudart.so -x c - <<'END'
#include <unistd.h>
void cudaDeviceSynchronize(unsigned seconds) { sleep(seconds); }
END
    cc -o kernel -x c - -L. -lcudart -Wl,-rpath,"$here" <<'END'
void cudaDeviceSynchronize(unsigned seconds);
int main(int count, char** words) { cudaDeviceSynchronize(count > 1 ? 600 : 9); }
END
    batch COMPLETED -N2 "${WATCH[@]}" --wrap 'srun ./kernel'
    batch FAILED -N3 "${WATCH[@]}" --wrap 'srun sh -c "[ \$SLURM_PROCID = 2 ] && exec sleep 600 || exec ./kernel long"'
    assert_said "the odd one out is rank 2"
}

@test "a program that buffers its output, computes in silence or runs between steps is not hung" {
    batch COMPLETED -N2 "${WATCH[@]}" --benchmark-check --wrap "set -e; $(solver srun) 80; sleep 6
        srun python3 -c 'import time
end = time.time() + 9
while time.time() < end: pass'"
    assert_attempts "completed n[1-2]"
    assert_bad_nodes ""
}
