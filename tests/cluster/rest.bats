#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Submission through slurmrestd, which runs no SPANK plugin and derives nothing as sbatch does.
# shellcheck disable=SC2016 # jobs and the policy expand their own variables

load harness

setup_file() {
    needs_program slurmrestd
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
partitions:
  main: {nodes: n1, default: true}
  big: {nodes: "n[1-2]"}
accounts:
  physics: {users: [ana]}
rules:
  - name: default-time
    default: {time: 1h}
  - name: most-cores
    when: job.cores > 6
    reject: 6 cores at most, not $(job.cores)
  - name: benchmarks
    when: job.benchmark
    set: {partition: big}
  - name: tag-needed
    when: job.benchmark and not ("tag=team=a" in job.benchmark_options)
    reject: a benchmark needs its team's tag
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml"
    export SOCKET=$SANDBOX_HOME_DIR/ana/rest.socket
    # It ends with the sandbox.
    as ana setsid --fork slurmrestd -a rest_auth/local "unix:$SOCKET" \
        </dev/null >"$SANDBOX_LOG_DIR/slurmrestd.log" 2>&1
    wait_until test -S "$SOCKET" || fail "$(<"$SANDBOX_LOG_DIR/slurmrestd.log")"
    API=$(rest openapi/v3 | jq -r '[.paths | keys[] | select(endswith("/job/submit"))] | max')
    export API=${API#/}
}

rest() {
    as ana curl --silent --show-error --noproxy '*' --unix-socket "$SOCKET" "${@:2}" \
        "http://localhost/$1"
}

# post MEMBERS [VARIABLES]: both are JSON objects. From v0.0.39 the environment is a list.
post() {
    jq -n --argjson job "$1" --argjson variables "${2-null}" --arg home "$SANDBOX_HOME_DIR/ana" \
        --arg api "$API" '{
        script: "#!/bin/sh\necho \"wait ${PMI_MMAP_SYNC_WAIT_TIME-none}\"",
        job: ($job + {current_working_directory: $home,
            environment: ({PATH: "/bin"} + $variables |
                if $api < "slurm/v0.0.39" then . else to_entries | map("\(.key)=\(.value)") end)})
    }' | rest "$API" --header 'Content-Type: application/json' --data-binary @-
}

accepted() {
    local answer
    answer=$(post "$@")
    jq -e '.job_id | select(. > 0)' <<<"$answer" || fail "$answer"
}

# refused MESSAGE MEMBERS [VARIABLES]
refused() {
    run post "${@:2}"
    jq -e '.errors != [] and (.job_id // 0) == 0' <<<"$output" || fail "$output"
    # Slurm leaves the message in this log, and answers with the error code alone.
    wait_for_log slurmrestd "$1"
    queue_is_empty
}

@test "a job gets the policy's defaults, and an option that it cannot give is off" {
    job=$(accepted '{"name": "plain"}')
    wait_for_state "$job" COMPLETED
    assert_field "$job" TimeLimit 01:00:00
    assert_field "$job" Partition main
    assert_equal "$(job_output "$job")" "wait none"
}

@test "a limit holds however the cores are asked for" {
    refused "6 cores at most, not 7" '{"partition": "big", "tasks": 7}'
    refused "6 cores at most, not 8" '{"partition": "big", "tasks": 2, "cpus_per_task": 4}'
}

@test "variables stand in for the benchmark options, for the policy and on the node" {
    refused "needs its team's tag" '{}' '{"SLURM_BENCHMARK": "1"}'
    job=$(accepted '{}' '{"SLURM_BENCHMARK": "1", "SLURM_BENCHMARK_TAG": "team=a",
        "SLURM_BENCHMARK_MPI_INIT_TIMEOUT": "600"}')
    wait_for_state "$job" COMPLETED
    assert_field "$job" Partition big
    assert_equal "$(job_output "$job")" "wait 600"
}
