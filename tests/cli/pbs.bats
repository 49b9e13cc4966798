# SPDX-License-Identifier: GPL-2.0-or-later
bats_require_minimum_version 1.5.0
load ../assertions

policy=$BATS_TEST_DIRNAME/../policies/pbs.yaml

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    echo '#!/bin/sh' >job.pbs
}

@test "a flood of #PBS lines is refused" {
    yes '#PBS -l select=1' | head -n 100000 >>job.pbs
    run -1 slurmgate explain -f "$policy" --offline --user ana -- sbatch job.pbs
    assert_contains "$output" "directive limit of 65536 bytes"
}

@test "so are too many kinds of chunk" {
    echo "#PBS -l select=$(seq -s+ 300)" >>job.pbs
    run -1 slurmgate explain -f "$policy" --offline --user ana -- sbatch job.pbs
    assert_contains "$output" "chunk limit of 256 kinds"
}

@test "a message shows no control character of the script" {
    printf '#PBS -l select=1:\033c=1' >>job.pbs
    run -1 slurmgate explain -f "$policy" --offline --user ana -- sbatch job.pbs
    assert_contains "$output" "cannot give a chunk"
    refute_contains "$output" $'\033c'
}

@test "conf plugstack names the PBS plugins only where scripts are translated" {
    run -0 slurmgate conf plugstack -f "$policy"
    assert_contains "$output" /spank_pbs.so
    assert_contains "$output" /spank_pbs_extras.so
    for settings in '{pbs: false}' '{pbs: true, mode: audit}'; do
        echo "{version: 1, settings: $settings}" >policy.yaml
        run -0 slurmgate conf plugstack -f policy.yaml
        refute_contains "$output" spank_pbs
    done
}

@test "too many features are refused" {
    echo "#PBS -l nodes=1:$(seq -s: -f f%g 65)" >>job.pbs
    run -1 slurmgate explain -f "$policy" --offline --user ana -- sbatch job.pbs
    assert_contains "$output" "feature limit of 64 features"
}

@test "a site can say what -P means" {
    echo '#PBS -P lab' >>job.pbs
    echo '{version: 1, settings: {pbs: {resources: {project: wckey}}}}' >policy.yaml
    run -0 slurmgate explain -f policy.yaml --offline --user ana --json -- sbatch job.pbs
    assert_equal "$(jq -r '.job | "\(.wckey) \(.account // "")"' <<<"$output")" "lab "
}

@test "a slip in the site's resources is an error with its place" {
    local resources said
    while IFS='|' read -r resources said; do
        printf 'version: 1\nsettings:\n  pbs:\n    resources: %s\n' "$resources" >policy.yaml
        run ! slurmgate check -f policy.yaml
        assert_contains "$output" "policy.yaml:4:"
        assert_contains "$output" "$said"
    done <<'END'
{model: feature}|cannot stand for 'feature'; choose one of ignore, constraint
{mem: ignore}|keeps the meaning that it has in PBS
{system=polaris: ignore}|not the name of one resource
{model: {name: x}}|'as'
{model: {as: qos, name: x}}|'name' goes only with
{model: ignore, Model: ignore}|duplicate key
END
}
