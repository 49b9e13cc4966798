# SPDX-License-Identifier: GPL-2.0-or-later
# The ways in which a job ends early, which differ between the proctrack plugins.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; see benchmark_run.bash

KEEP=(--benchmark-stage-out=results --benchmark-report=r.json)
# A task that leaves a file and a metric, and then waits.
TASK='echo $SLURMD_NODENAME >$BENCHMARK_NODE_DIR/out/name; echo rate=$SLURM_PROCID >>$BENCHMARK_METRICS
    touch ready.$SLURM_PROCID; sleep 600'

are_ready() { [[ $(find . -name 'ready.*' | wc -l) == "$1" ]]; }

assert_all_kept() {
    assert_equal "$(cat results/n?/name | xargs)" "n1 n2 n3 n4"
    assert_report '[.state, .metric_spread.rate.ranks, .record]' "[\"$1\",4,null]"
    assert_nothing_left_on_nodes
    assert_equal "$(find . -name '.slurmgate*')" ""
    rm -r results r.json ready.*
}

gathers_after_scancel() {
    start -N4 "${KEEP[@]}" --wrap "srun sh -c '$TASK'"
    wait_until are_ready 4
    ana scancel "$job"
    finishes CANCELLED
    assert_steps "stage-in:ok stage-out:ok"
    assert_all_kept cancelled
}

recovers_a_killed_job() {
    start -N4 "${KEEP[@]}" --benchmark-metric='said=^said (.*)' \
        --wrap "echo own=1 >>\$BENCHMARK_METRICS; echo said 2; srun sh -c '${TASK/sleep 600/true}'; touch ready.4; sleep 600"
    wait_until are_ready 5
    ana scancel --batch --signal=KILL "$job"
    wait_until queue_is_empty
    assert_report '[.metrics.own, .metrics.said, .user_steps[0].exit_code]' '[1,2,0]'
    assert_matches "$(jq -r .state r.json)" '^(cancelled|failed)$'
    assert_all_kept "$(jq -r .state r.json)"
}

# With KillWait=10, the script and a task each take 6 s.
leaves_time_to_checkpoint() {
    ana tee task <<'END'
trap 'sleep 6; echo saved >$BENCHMARK_NODE_DIR/out/checkpoint; exit' TERM
touch ready.$SLURM_PROCID
sleep 600 &
wait
END
    start -N2 "${KEEP[@]}" --benchmark-post='ls script >trace' \
        --wrap 'trap "sleep 6; touch script; exit 7" TERM; srun bash task & touch ready.2; sleep 600 & wait'
    wait_until are_ready 3
    ana scancel "$job"
    finishes CANCELLED
    assert_equal "$(cat trace results/n?/checkpoint | xargs)" "script saved saved"
    assert_report '[.state, .exit_code]' '["cancelled",7]'

    # The script dies at once, and the tasks go on.
    rm -r results ready.*
    start -N2 "${KEEP[@]}" --wrap 'srun bash task'
    wait_until are_ready 2
    ana scancel "$job"
    finishes CANCELLED
    assert_equal "$(cat results/n?/checkpoint | xargs)" "saved saved"
}

holds_a_signal_for_the_trap() {
    start --benchmark-pre='touch ready; until [ -e go ]; do sleep 0.1; done' \
        --wrap 'sleep 2; trap "echo got >>signals; exit" USR1; while :; do sleep 0.1; done'
    wait_until test -e ready
    ana scancel --batch --signal=USR1 "$job"
    sleep 0.5
    touch go
    finishes COMPLETED
    assert_equal "$(<signals)" got
}
