# SPDX-License-Identifier: GPL-2.0-or-later
# The manual's examples for administrators, on one cluster. See tests/manual/examples.bash.
# shellcheck disable=SC2016,SC2034,SC2154 # the pages' own text; variables of the files loaded
load harness
load benchmark_run
load ../manual/examples

setup_file() {
    start_sandbox -f "$root/tests/manual/site.yaml" --nodes 3 \
        --conf AccountingStorageEnforce=associations,limits,qos
}

paths=(/etc/slurm "${SANDBOX_CONF_DIR-}" /usr/lib "${SANDBOX_PREFIX-}/lib" /var/log/slurm "${SANDBOX_LOG_DIR-}")

@test "user/limits-and-balance.md: the balance beside a queued job" {
    submit bo --hold -n 8 -t 10:00:00 --wrap true
    example docs/user/limits-and-balance.md '$ slurmgate balance' session 0 as bo
    assert_documented reference/json.md#balance "$(as bo slurmgate balance --json | jq '. + .balances[0] + .balances[0].core_hours')"
    assert_documented reference/json.md#statement "$(as bo slurmgate statement --json | jq '. + .budget.core_hours')"
    assert_documented reference/json.md#settle "$(as root slurmgate settle --json | jq '. + .settlement')"
}

@test "reference/commands.md: explain on a snapshot" {
    echo '#!/bin/sh' >job.sh
    cp "$root/tests/manual/site.yaml" draft.yaml
    run -0 example docs/reference/commands.md 'slurmgate snapshot' run_script ana
    assert_contains "$output" "Accepted: account g200, partitions batch"
}

@test "admin/rules.md: the tests on a snapshot" {
    cp "$root/tests/manual/site.yaml" site.yaml
    # Only the snapshot says how large the nodes are.
    echo 'tests: [{user: ana, submit: sbatch -n 13 job.sh, expect: {reject: it has 12}}]' >>site.yaml
    run -1 ana slurmgate test -f site.yaml
    run -0 example docs/admin/rules.md 'slurmgate snapshot' run_script ana
    assert_contains "$output" "1 passed, 0 failed"
}

@test "admin/operations.md: a setting that undoes the policy, and a node without the plugin" {
    cp "$SLURM_CONF" sound.conf
    echo PriorityWeightQOS=0 >>"$SLURM_CONF"
    as root scontrol reconfigure
    example docs/admin/operations.md 'up since' session 1 as root
    cp sound.conf "$SLURM_CONF"
    as root scontrol reconfigure

    cp -r "$SANDBOX_CONF_DIR" without
    rm without/plugstack.conf
    SLURM_CONF=$PWD/without/slurm.conf sandbox restart n2
    example docs/admin/operations.md '--nodes' session 1 as root
    sandbox restart n2
    assert_documented reference/json.md#doctor "$(as root slurmgate doctor --json | jq '. + .controller | del(.error)')"
}

@test "reference/accounting.md: deploy, with Slurm's other settings" {
    example docs/reference/accounting.md 'DenyOnLimit' save_policy new.yaml
    sed '/^default_qos:/d; /^qos:/,+1d; /^version:/d' "$root/tests/manual/site.yaml" >>new.yaml
    example docs/reference/accounting.md 'slurmgate deploy new.yaml' save change.sh
    # On a terminal, since apply asks.
    as root env --chdir "$PWD" script --quiet --return --command 'bash change.sh' /dev/null <<<y
    cmp new.yaml "$SANDBOX_CONF_DIR/slurmgate.yaml"
    assert_equal "$(as root sacctmgr -nP show qos short format=Flags,MaxTRES,GraceTime)" \
        "DenyOnLimit|mem=4G,node=2|00:00:30"

    cp "$SLURM_CONF" sound.conf
    sed -i '/^Include/d' "$SLURM_CONF"
    run -1 as root slurmgate doctor
    example docs/reference/accounting.md 'Include slurmgate.conf' tee -a "$SLURM_CONF"
    run -0 as root slurmgate plan
    cp sound.conf "$SLURM_CONF"
    for command in plan apply import; do
        assert_documented "reference/json.md#$command" "$(as root slurmgate $command --json)"
    done
}

@test "reference/decision-log.md: audit mode, and replays of its log and of the accounting" {
    example docs/admin/from-lua.md 'mode: audit' save_policy new.yaml
    as root slurmgate install "$PWD/new.yaml"
    wait_until as root sh -c "sandbox as ana sbatch --test-only --mem=100M --wrap true; test -s $SANDBOX_LOG_DIR/decisions.jsonl"
    batch COMPLETED --mem=100M --wrap true
    install -m 644 "$SANDBOX_LOG_DIR/decisions.jsonl" .
    assert_documented reference/decision-log.md "$(head -n 1 decisions.jsonl)"
    cp decisions.jsonl decisions.jsonl.1
    gzip <decisions.jsonl >decisions.jsonl.2.gz
    run -0 example docs/reference/decision-log.md 'zcat' run_script ana

    example docs/reference/decision-log.md 'sacct --allusers' run_script ana
    run -0 ana slurmgate replay -f new.yaml --json history
    assert_equal "$(jq -c '[.requests > 0, .malformed]' <<<"$output")" '[true,0]'
    assert_documented reference/json.md#replay "$output"
}
