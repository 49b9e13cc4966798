# SPDX-License-Identifier: GPL-2.0-or-later
# What `check` adds to the loader's cross-checks.
bats_require_minimum_version 1.5.0
load ../assertions

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "--strict fails on a warning, and only then" {
    printf 'version: 1\nrules: [{name: r, when: "false", reject: no}]\n' >p.yaml
    run -0 slurmgate check -f p.yaml
    assert_contains "$output" "warning: rule 'r' never runs"
    run -1 slurmgate check --strict -f p.yaml
    assert_contains "$output" "p.yaml has 1 warning"
    run -0 slurmgate check --strict -f "$BATS_TEST_DIRNAME/../../etc/examples/kaust.yaml"
}

@test "a QOS that lifts an account's cap on a job gets a warning" {
    cat >p.yaml <<'END'
version: 1
default_qos: small
qos: {small: {max_cores_per_job: 2}, large: {max_cores_per_job: 64}}
accounts:
  a: {max_cores_per_job: 4}
  b: {max_cores_per_job: 4, qos: [small]}
END
    run -1 slurmgate check --strict -f p.yaml
    assert_contains "$output" "under QOS 'large', a job of this account may have 64 cores, and not only 4 cores"
    assert_contains "$output" "p.yaml has 1 warning"
}

@test "allocations are checked against the cores of --cluster" {
    cat >p.yaml <<'END'
version: 1
accounts:
  a: {allocation: {nodes: n1, max_cores: 50%}}
  b: {allocation: {nodes: n2, max_cores: 40}}
END
    echo 'nodes: {"n[1-2]": {cores: 32, memory: 1G}}' >small.yaml
    echo 'nodes: {"n[1-2]": {cores: 40, memory: 1G}}' >enough.yaml
    run -0 slurmgate check -f p.yaml
    run -0 slurmgate check -f p.yaml --cluster enough.yaml
    run -1 slurmgate check -f p.yaml --cluster small.yaml
    assert_contains "$output" "add up to 72 cores, and the cluster has 64"
}

@test "generated accounts are not counted" {
    cat >p.yaml <<'END'
version: 1
default_qos: short
qos: {short: {separate_fairshare: quick}}
accounts: {a: {}, b: {}}
END
    run -0 slurmgate check -f p.yaml
    assert_contains "$output" " 2 accounts,"
}
