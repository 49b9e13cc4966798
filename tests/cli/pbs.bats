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
