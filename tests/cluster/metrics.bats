# SPDX-License-Identifier: GPL-2.0-or-later
load harness
load ../manual/examples

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
default_qos: short
qos: {short: {bank: {core_hours: 10}}}
accounts: {physics: {users: [ana]}}
rules:
  - {name: default-time, default: {time: 1h}}
  - {name: 'no "big" \ jobs', when: job.cores > 2, reject: too big}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" -N 1
}

# Reads the metrics anew, and has promtool check them.
collect() {
    metrics=$BATS_TEST_TMPDIR/slurmgate.prom
    # shellcheck disable=SC2034 # read by `example`
    paths=(/var/lib/prometheus/node-exporter "$BATS_TEST_TMPDIR")
    example docs/reference/metrics.md 'slurmgate metrics' run_script as root
    promtool check metrics <"$metrics"
}

assert_sample() {
    grep -qxF "slurmgate_$1" "$metrics" || fail "no sample $1 in:" "$(<"$metrics")"
}

@test "decisions, the time in the hook, the policy and the funds" {
    submit ana --hold -n 2 --wrap true
    run ! submit ana -n 3 --wrap true
    collect
    assert_sample 'decisions_total{event="submit",mode="enforce",verdict="accept",rule=""} 1'
    assert_sample 'decisions_total{event="submit",mode="enforce",verdict="reject",rule="no \"big\" \\ jobs"} 1'
    assert_sample 'rule_effects_total{rule="default-time"} 1'
    assert_sample 'hook_duration_seconds_count 2'
    assert_sample 'fund_free_seconds{kind="qos",name="short",resource="core"} 28800'
    assert_sample 'drift{part="database"} 0'
    assert_contains "$(<"$metrics")" "digest=\"$(as root slurmgate doctor --json | jq -r .controller.digest)\""
    while read -r name; do
        grep -qF "\`$name\`" "$BATS_TEST_DIRNAME/../../docs/reference/metrics.md" || fail "the manual lacks $name"
    done < <(grep -oP '^# TYPE slurmgate_\K\S+' "$metrics")
    run -0 as ana slurmgate metrics
    assert_contains "$output" 'slurmgate_up{part="plugin"} 0'
}

@test "the alerts fire on their faults, and name only metrics that exist" {
    rules=$BATS_TEST_DIRNAME/../../etc/prometheus/slurmgate.rules.yaml
    promtool check rules "$rules"
    promtool test rules "$BATS_TEST_DIRNAME/alerts.yaml"
    collect
    while read -r name; do
        grep -q "^${name}[ {]" "$metrics" || fail "there is no metric $name"
    done < <(grep -oE 'slurmgate_[a-z_]+' "$rules")
}

@test "drift, a failed reload and a controller that is down" {
    as root sacctmgr -i modify qos short set priority=3
    collect
    assert_sample 'drift{part="database"} 1'
    echo 'nonsense: 1' >>"$SANDBOX_CONF_DIR/slurmgate.yaml"
    wait_for_log slurmctld "was not loaded"
    collect
    assert_sample 'policy_reload_failed 1'
    assert_sample 'policy_matches_disk 0'
    sandbox stop slurmctld
    collect
    assert_sample 'up{part="plugin"} 0'
    sandbox start slurmctld
}
