#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Pre and post hooks: who runs them, how often, and what the job is left with.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; see benchmark_run.bash

load harness
load benchmark_run

setup_file() {
    start_sandbox --no-accounting --user ana
}

HOOKS=(--benchmark-pre='echo pre $(id -un) >>trace' --benchmark-report=r.json
    --benchmark-post='echo post $(id -un) $BENCHMARK_STATE $BENCHMARK_EXIT_CODE >>trace')

@test "hooks run once, as the user, whatever steps and nested jobs there are" {
    ana tee work <<'END'
#!/bin/sh
srun -N2 true
srun -N1 -n1 sbatch --quiet --output=nested --wrap 'srun true; env | grep BENCHMARK; echo end'
sbatch --quiet --wrap 'srun true'
salloc --quiet -N1 srun true
echo work >>trace
END
    ana chmod +x work
    for command in sbatch salloc; do
        ana "$command" -N2 "${HOOKS[@]}" ./work
        wait_until queue_is_empty
        assert_equal "$(<trace)" $'pre ana\nwork\npost ana completed 0'
        assert_equal "$(<nested)" end
        rm trace nested
    done
    ana srun -N4 "${HOOKS[@]}" sh -c '[ $SLURM_PROCID != 0 ] || sbatch -N1 -n1 --wrap "srun true"'
    wait_until queue_is_empty
    assert_equal "$(<trace)" $'pre ana\npost ana completed 0'
}

@test "a step is told that hooks belong to the allocation" {
    run -0 ana salloc --quiet srun --benchmark-pre='touch ran' true
    assert_contains "$output" "ignoring --benchmark-pre in a step"
    start --wrap 'sleep 60'
    wait_for_state "$job" RUNNING
    run -0 ana srun --jobid="$job" --benchmark-pre='touch ran' true
    assert_contains "$output" "ignoring --benchmark-pre in a step"
    [[ ! -e ran ]]
    run -1 ana salloc --no-shell --benchmark-pre=true
    assert_contains "$output" "need a command"
    ana salloc --benchmark-pre=true true --no-shuffle
}

@test "each array task has its own hooks and report" {
    start --array=1-3 --benchmark-pre='echo $SLURM_ARRAY_TASK_ID >>trace' --benchmark-report=%A_%a.json \
        --wrap 'echo task=$SLURM_ARRAY_TASK_ID >>$BENCHMARK_METRICS'
    wait_until queue_is_empty
    assert_equal "$(sort trace | xargs)" "1 2 3"
    for task in 1 2 3; do
        assert_report '[.array_job_id, .array_task_id, .metrics.task, .nodes]' "[$job,$task,$task,1]" "${job}_$task.json"
    done
}

@test "a failed pre hook stops the job" {
    options=("${HOOKS[@]}" --benchmark-pre='exit 7')
    check() {
        [[ ! -e ran ]]
        assert_report '[.state, .exit_code, .steps[0].message]' '["failed",1,"exit code 7"]'
        assert_equal "$(<trace)" "post ana failed 1"
        wait_until queue_is_empty
        assert_field "$(jq .job_id r.json)" JobState FAILED
        rm r.json trace
    }
    batch FAILED "${options[@]}" --wrap 'touch ran'
    check
    for command in salloc srun; do
        run -1 ana "$command" "${options[@]}" touch ran
        assert_contains "$output" "error: pre: exit code 7"
        check
    done
}

@test "a script's death by a signal is the job's" {
    batch FAILED "${HOOKS[@]}" --wrap 'kill -USR1 $$'
    assert_field "$job" ExitCode 0:10
    assert_report '[.state, .exit_code]' '["failed",138]'
}

@test "the script gets each of scancel's signals once" {
    start "${HOOKS[@]}" --wrap 'trap "echo got >>signals" USR1; trap "" USR2; touch ready
        until [ -e finish ]; do sleep 0.02; done 2>/dev/null'
    wait_until test -e ready
    ana scancel --batch --signal=USR1 "$job"
    wait_until test -s signals
    ana scancel --full --signal=USR1 "$job"
    wait_until awk 'END { exit NR < 2 }' signals
    # A second delivery would come within the supervisor's tenth of a second.
    sleep 1
    touch finish
    finishes COMPLETED
    assert_equal "$(xargs <signals)" "got got"
}

@test "salloc's interactive shell has the terminal, even if salloc falls behind it" {
    for user in ana ana_on_busy_node; do
        run -4 "$user" script -qec 'salloc --benchmark-report=r.json bash --norc' /dev/null \
            <<<'echo front=$(($(ps -o tpgid= $$) == $(ps -o pgid= $BASHPID))) >>$BENCHMARK_METRICS; exit 4'
        assert_report '[.exit_code, .metrics]' '[4,{"front":1}]'
        rm r.json
    done
}
