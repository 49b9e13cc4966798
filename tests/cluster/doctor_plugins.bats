#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `doctor` on the two plugins: which policy is loaded, their files, and the nodes.

load harness

setup_file() {
    printf 'version: 1\nrules: [{name: time, default: {time: 1h}}]\n' >"$BATS_FILE_TMPDIR/policy.yaml"
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --no-accounting --nodes 3 --user ana
    cp -r "$SANDBOX_CONF_DIR" "$BATS_FILE_TMPDIR/sound"
}

setup() {
    policy=$SANDBOX_CONF_DIR/slurmgate.yaml
    stack=$SANDBOX_CONF_DIR/plugstack.conf
    status_file=$SANDBOX_STATE_DIR/slurmgate_status.json
}

teardown() {
    cp "$BATS_FILE_TMPDIR"/sound/{plugstack,slurm,slurmgate}.conf "$SANDBOX_CONF_DIR"
    finish_test
}

controller_has() {
    as root slurmgate doctor --json | jq -e ".controller | $1"
}

restore_policy() {
    install -m 644 "$BATS_FILE_TMPDIR/policy.yaml" "$policy"
    wait_until as root slurmgate doctor
}

@test "the policy in force is the one in the log, and is compared with a file" {
    run -0 as root slurmgate doctor --json
    assert_equal "$(jq -c '[.sound, .controller.matches_disk]' <<<"$output")" '[true,true]'
    wait_for_log slurmctld "digest $(jq -r .controller.digest <<<"$output")"
    echo 'version: 1' >"$BATS_TEST_TMPDIR/other.yaml"
    run -1 as root slurmgate doctor -f "$BATS_TEST_TMPDIR/other.yaml"
    assert_contains "$output" "which differs from $BATS_TEST_TMPDIR/other.yaml"
}

@test "the last good copy, and no policy at all, each with the error" {
    echo 'rulez: []' >>"$policy"
    wait_until controller_has '.state == "last_good_copy"'
    sandbox restart slurmctld
    run -1 as root slurmgate doctor
    assert_matches "$output" "runs on its last good copy .digest [0-9a-f]{16}.*rulez"

    sandbox stop slurmctld
    rm "$SANDBOX_STATE_DIR/slurmgate_policy.json"
    sandbox start slurmctld
    run -1 as root slurmgate doctor
    assert_matches "$output" "with no policy, so only root may submit: .*rulez"
    restore_policy
}

@test "a policy that others may write" {
    chmod g+w "$policy"
    run -1 as root slurmgate doctor
    assert_contains "$output" "chmod go-w $policy"
    restore_policy
}

@test "the status of an earlier controller is not believed" {
    cp "$status_file" "$BATS_TEST_TMPDIR/earlier"
    echo JobSubmitPlugins=require_timelimit >>"$SLURM_CONF"
    sandbox restart slurmctld
    run -1 as root slurmgate doctor
    assert_contains "$output" "not loaded, so no job is judged"

    cp "$BATS_FILE_TMPDIR/sound/slurm.conf" "$SLURM_CONF"
    sandbox restart slurmctld
    cat "$BATS_TEST_TMPDIR/earlier" >"$status_file"
    run -1 as root slurmgate doctor
    assert_contains "$output" "is from an earlier slurmctld"
    sandbox restart slurmctld
    run -0 as root slurmgate doctor
}

@test "a plugstack line that is missing or doubled" {
    mv "$stack" "$SANDBOX_CONF_DIR/benchmark.stack"
    run -1 as root slurmgate doctor
    assert_contains "$output" "has no line for spank_benchmark.so"
    echo "include $SANDBOX_CONF_DIR/*.stack" >"$stack"
    run -0 as root slurmgate doctor
    echo "optional spank_benchmark.so" >>"$stack"
    run -1 as root slurmgate doctor
    assert_contains "$output" "spank_benchmark.so is named 2 times"
}

@test "the PBS plugin must be on just while the controller translates" {
    local draft=$BATS_TEST_TMPDIR/draft.yaml
    spank_problems() {
        echo "{version: 1, settings: $1}" >"$draft"
        as root slurmgate doctor -f "$draft" --json |
            jq -r '.findings[] | select(.topic == "spank" and .level == "problem").message'
    }
    assert_equal "$(spank_problems '{pbs: true, mode: audit}')" ""
    assert_contains "$(spank_problems '{pbs: true}')" "has no line for spank_pbs_extras.so"
    as root slurmgate conf plugstack -f "$draft" >"$stack"
    assert_equal "$(spank_problems '{pbs: true}')" ""
    assert_contains "$(spank_problems '{pbs: true, mode: audit}')" "extras.so, but the policy is in audit mode"
    assert_contains "$(spank_problems '{}')" "extras.so, but the policy lacks 'pbs: true'"
}

@test "a plugin that is built for another release, broken or not in PluginDir" {
    local other=$SANDBOX_CONF_DIR/other/spank_benchmark.so
    mkdir "${other%/*}"
    echo 'const unsigned plugin_version = 20 << 16 | 11 << 8 | 9;' | cc -shared -fPIC -x c - -o "$other"
    echo "optional $other" >"$stack"
    run -1 as root slurmgate doctor
    assert_contains "$output" "$other was built for Slurm 20.11"
    truncate -s 200 "$other"
    sed -i '/^PluginDir=/s/:.*//' "$SLURM_CONF"
    run -1 as root slurmgate doctor
    assert_contains "$output" "$other is no Slurm plugin"
    assert_contains "$output" "job_submit_slurmgate.so is in no directory of PluginDir"
}

@test "only the controller's plugin must be of Slurm's very maintenance release" {
    local other=$SANDBOX_CONF_DIR/patched
    mkdir "$other"
    printf '%s\n' '#include <slurm/slurm.h>' 'const unsigned plugin_version = SLURM_VERSION_NUMBER + 1;' |
        cc -shared -fPIC -I "$SLURM_HEADERS" -x c - -o "$other/spank_benchmark.so"
    cp "$other"/{spank_benchmark,job_submit_slurmgate}.so
    echo "optional $other/spank_benchmark.so" >"$stack"
    sed -i "s|^PluginDir=|&$other:|" "$SLURM_CONF"
    run -1 as root slurmgate doctor
    assert_contains "$output" "$other/job_submit_slurmgate.so was built for Slurm"
    refute_contains "$output" "spank_benchmark.so was built"
}

@test "--nodes names the node whose slurmstepd lacks the SPANK plugin" {
    run -0 as root slurmgate doctor --nodes all
    assert_contains "$output" "the SPANK plugin is loaded on n[1-3]"

    # n2 gets a configuration directory of its own, without plugstack.conf.
    cp -r "$SANDBOX_CONF_DIR" "$BATS_FILE_TMPDIR/n2"
    rm "$BATS_FILE_TMPDIR/n2/plugstack.conf"
    SLURM_CONF=$BATS_FILE_TMPDIR/n2/slurm.conf sandbox restart n2
    run -1 as ana slurmgate doctor --nodes 'n[1-3]'
    assert_contains "$output" "the SPANK plugin is loaded on n[1,3]"
    assert_contains "$output" "the SPANK plugin is not loaded on n2,"
    run -0 as root slurmgate doctor --nodes n1
    run -2 as root slurmgate doctor --nodes n9
    assert_contains "$output" "no partition has a node 'n9'"
}

@test "a node on which no job can run is not passed" {
    as root scontrol update partitionname=main state=inactive
    run -1 as ana slurmgate doctor --nodes n1 --json
    as root scontrol update partitionname=main state=up
    assert_equal "$(jq -c .nodes.unchecked <<<"$output")" '["n1"]'
}
