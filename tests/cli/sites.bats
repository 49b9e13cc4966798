# SPDX-License-Identifier: GPL-2.0-or-later
# The policies that replace six real sites' Lua filters, and the runner for their recorded cases.
# shellcheck disable=SC2154 # see sites.bash
bats_require_minimum_version 1.5.0
load ../assertions
load ../sites/sites

sites=(archer2 ghent greene hcc niflheim umcg)

@test "each site's tests pass and reach every rule, with no warning" {
    for site in "${sites[@]}"; do
        run -0 slurmgate check --strict -f "$root/etc/examples/$site.yaml"
        run -0 slurmgate test -f "$root/etc/examples/$site.yaml"
        refute_contains "$output" "No test reached"
    done
}

@test "the recorded cases agree offline" {
    for site in "${sites[@]}"; do
        agrees_with_recording "$site"
    done
}

@test "each policy has as many tests of mended faults as its original has faults" {
    need_recordings
    for site in "${sites[@]}"; do
        assert_equal "$(grep -c 'name: mended,' "$root/etc/examples/$site.yaml")" \
            "$(grep -c '^  fault: ' "$recordings/$site.yaml")"
    done
}

@test "the runner passes cases that agree" {
    run -0 "$runner" "$root/etc/examples/niflheim.yaml" "$sample"
    assert_contains "$output" "6 agree, 0 disagree"
}

@test "the runner fails on a verdict, a change or a warning that differs" {
    finds_disagreements
}

@test "a policy that fails is not taken for one that refuses" {
    cd "$BATS_TEST_TMPDIR"
    echo '{version: 1, rules: [{name: a, when: 1 / job.gpus > 0, reject: never}]}' >policy.yaml
    echo '{users: {kim: }, cases: [{user: kim, command: sbatch job.sh, verdict: reject}]}' >cases.yaml
    run -1 "$runner" policy.yaml cases.yaml
    assert_contains "$output" "verdict: error, not reject"
}

@test "the runner names what is wrong with its input" {
    cd "$BATS_TEST_TMPDIR"
    sed 's/user: kim/user: lee/' "$sample" >stranger.yaml
    run -2 "$runner" "$root/etc/examples/niflheim.yaml" stranger.yaml
    assert_contains "$output" "case 1: add lee to users"
    run -2 "$runner" "$sample" "$sample"
    assert_contains "$output" "is not a valid policy"
    run -2 "$runner" "$root/etc/examples/niflheim.yaml" missing.yaml
    assert_contains "$output" missing.yaml
}
