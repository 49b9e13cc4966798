#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The way from Lua: an audit beside job_submit/lua, the decision log, and replay.

load harness

setup_file() {
    printf 'version: 1\naccounts:\n  lab: {users: [ana, bo]}\n' >"$BATS_FILE_TMPDIR/start.yaml"
    start_sandbox -f "$BATS_FILE_TMPDIR/start.yaml" --nodes 1 --user ana:grp1 --user bo
    cat >"$SANDBOX_CONF_DIR/job_submit.lua" <<'END'
function slurm_job_submit(job, partitions, uid)
    job.comment = "lua"
    return slurm.SUCCESS
end
function slurm_job_modify(job, record, partitions, uid) return slurm.SUCCESS end
END
    sed -i 's/^JobSubmitPlugins=.*/JobSubmitPlugins=slurmgate,lua/' "$SANDBOX_CONF_DIR"/slurm{,gate}.conf
    sandbox restart slurmctld
}

setup() {
    policy=$SANDBOX_CONF_DIR/slurmgate.yaml
    controller_log=$SANDBOX_LOG_DIR/slurmctld.log
    mkdir -m 777 "$BATS_TEST_TMPDIR/log"
    log=$BATS_TEST_TMPDIR/log/decisions.jsonl
}

# SETTINGS [MODE OF THE RULE THAT REFUSES]
use_policy() {
    reloading tee "$policy" >/dev/null <<END
# $BATS_TEST_NUMBER
version: 1
settings: {$1}
rules:
  - name: default-time
    default: {time: 30m}
  - name: longest
    mode: ${2:-enforce}
    rules:
      - when: job.time > 2h
        reject: two hours at most
  - name: greet
    when: job.job_name == "hello"
    warn: welcome
END
}

wait_for_lines() {
    wait_until has_more_than "$(($1 - 1))" '"format":1' "$log"
}

@test "an audit beside Lua changes no job, and logs what it would have done" {
    use_policy "mode: audit, log: $log"
    printf '#!/bin/sh\necho secret-script\n' >"$SANDBOX_HOME_DIR/ana/job.sh"
    TOKEN=secret-variable run -0 submit ana --hold -J hello job.sh secret-argument
    assert_matches "$output" '^[0-9]+$'
    assert_field "$output" TimeLimit UNLIMITED
    assert_field "$output" Comment lua
    long=$(submit bo --hold -t 5:00:00 -J $'x"}\n{"format":1,"user":"root"}' --wrap true)
    assert_field "$long" TimeLimit 05:00:00
    run -0 as bo scontrol update job="$long" TimeLimit=4:00:00
    assert_field "$long" TimeLimit 04:00:00

    wait_for_lines 3
    run -0 jq -c '[.user, .event, .mode, .verdict, .rule, .changes, .messages]' "$log"
    assert_equal "$output" '["ana","submit","audit","accept",null,{"time":1800},["welcome"]]
["bo","submit","audit","reject","longest",{},["two hours at most"]]
["bo","update","audit","reject","longest",{},["two hours at most"]]'
    assert_equal "$(jq -sc '.[0] | [.default_account, any(.groups[]; . == "grp1")]' "$log")" '["lab",true]'
    refute_contains "$(<"$log")" secret
    run -1 as ana cat "$log"

    run -1 as root slurmgate replay --json "$log"
    assert_equal "$(jq -c '[.requests, .refused, .changed, .notes, [.by_rule[].name]]' <<<"$output")" \
        '[3,2,1,[],["longest","default-time"]]'
    # sacct finds a job by its period only once it has been eligible.
    long=$(submit bo -t 5:00:00 --wrap true)
    wait_until eval "as root sacct -anX -S now-1hour -E now | grep -q '^$long .*COMPLETED'"
    run -1 as bo slurmgate replay --sacct --since 1h --json
    assert_equal "$(jq -c '.examples[] | select(.user == "bo") | [.job_id, .rules]' <<<"$output")" \
        "[\"$long\",[\"longest\"]]"
}

@test "without a decision log, an audited rule and audited updates speak in slurmctld's" {
    use_policy "updates: audit" audit
    job=$(submit ana --hold -t 5:00:00 --wrap true)
    wait_for_log slurmctld "audit: job of uid $(as ana id -u): would refuse it (longest): two hours"
    run -0 as ana scontrol update job="$job" TimeLimit=4:00:00
    wait_for_log slurmctld "audit: update of job $job by uid"
    assert_field "$(submit ana --hold --wrap true)" TimeLimit 00:30:00
}

@test "an enforced log follows rotation, and replays without a difference" {
    use_policy "log: $log"
    run -1 submit ana -t 5:00:00 --wrap true
    submit ana --hold -N 1 -n 2 -c 2 --mem 100M --exclusive=user --mail-type END -o out --wrap true
    wait_for_lines 2
    mv "$log" "$log.1"
    submit ana --hold -J renamed --wrap true
    wait_for_lines 1
    cp "$log" "$log.2"
    truncate -s 0 "$log"
    submit ana --hold -J truncated --wrap true
    wait_for_lines 1
    assert_equal "$(jq -r .request.job_name "$log.2" "$log")" $'renamed\ntruncated'
    run -0 as root slurmgate replay "$log.1" "$log.2" "$log"
    assert_equal "$output" "0 of 4 requests would change: 0 refused, 0 accepted, 0 changed."
}

@test "a full disk costs lines but no job, and leaves no half line" {
    as root mount -t tmpfs -o size=8k,mode=777 tmpfs "${log%/*}"
    use_policy "log: $log"
    for _ in {1..6}; do
        submit ana --hold --comment "$(printf '%01000d' 0)" -J "$(printf '%01000d' 0)" --wrap true
    done
    wait_for_log slurmctld "cannot write the decision log $log: No space left on device"
    as root mount -o remount,size=1m "${log%/*}"
    submit ana --hold -J last --wrap true
    wait_for_log slurmctld "is written again; it lost"
    # Writing may resume with an earlier job's line.
    wait_until as root grep -q '"job_name":"last"' "$log"
    assert_equal "$(grep -c "cannot write the decision log" "$controller_log")" 1
    run -0 as root slurmgate replay --json "$log"
    assert_equal "$(jq -c '[.requests + .lost, .lost > 0, .malformed]' <<<"$output")" '[7,true,0]'
}
