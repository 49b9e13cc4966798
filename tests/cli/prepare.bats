#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# prepare, and the policy's `benchmark` section. lfs and uenv are stand-ins.
# shellcheck disable=SC2016,SC2154 # text that must stay unexpanded; bats sets $stderr
bats_require_minimum_version 1.5.0
load ../assertions

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir conf
    export SLURM_CONF=$PWD/conf/slurm.conf UENV_REPO_PATH=$PWD/repo
    PATH=$BATS_TEST_DIRNAME/../cluster/standins:$PATH
    echo "optional spank_benchmark.so assume_lustre=$PWD max_stripe_count=32" >conf/plugstack.conf
    echo data >a.sqsh
}

policy() {
    printf 'version: 1\nbenchmark:\n' >"$1"
    printf '  %s\n' "${@:2}" >>"$1"
}

@test "--check exits 1 on a narrow image until prepare has widened it, with no policy" {
    run -1 slurmgate prepare --check a.sqsh
    assert_equal "$output" "$PWD/a.sqsh: has 1 stripe, fewer than 20"
    [[ ! -e a.sqsh.log ]]
    run -0 --separate-stderr slurmgate prepare --json a.sqsh ./a.sqsh
    assert_equal "$(jq -c '.images | map([.outcome, .before.stripe_count, .after])' <<<"$output")" \
        '[["migrated",1,{"stripe_count":20,"stripe_size":1048576}]]'
    assert_contains "$stderr" "restriping from 1 stripe to 20 of 1M (1M)"
    run -0 slurmgate prepare --check a.sqsh
}

@test "the settings are the plugstack line's, or those of a policy that is named or stands alone" {
    policy conf/slurmgate.yaml "stripe: 8" "assume_lustre: $PWD"
    cp conf/slurmgate.yaml other.yaml
    run -1 slurmgate prepare --check a.sqsh
    assert_contains "$output" "fewer than 20"
    run -1 slurmgate prepare --check -f other.yaml a.sqsh
    assert_contains "$output" "fewer than 8"
    run -2 slurmgate prepare --stripe=33 a.sqsh
    assert_contains "$output" "this site allows 32 stripes at most"
    rm conf/plugstack.conf
    run -1 slurmgate prepare --check a.sqsh
    assert_contains "$output" "fewer than 8"
}

@test "a label must match one image, whatever uenv exits with" {
    install -D a.sqsh repo/gnu/25:v1/store.squashfs
    install -D a.sqsh repo/gnu/24:v1/store.squashfs
    run -0 slurmgate prepare gnu/25
    assert_contains "$output" "repo/gnu/25:v1/store.squashfs: now has 20 stripes"
    run -2 slurmgate prepare gnu
    assert_contains "$output" "gnu: uenv has no single image with this label (error: more than one"
    for release in 9.1 9.2; do
        UENV_RELEASE=$release run -2 slurmgate prepare cray
        assert_contains "$output" "no matching uenv"
    done
}

@test "a failure exits 2, spares the other images, and is tried again" {
    cp a.sqsh b.sqsh
    echo quota >a.sqsh.fault
    run -2 slurmgate prepare a.sqsh absent.sqsh b.sqsh
    assert_matches "$output" "quota exceeded.*absent.sqsh: No such file.*b.sqsh: now has 20.*2 images could"
    rm a.sqsh.fault
    run -0 slurmgate prepare a.sqsh
}

@test "a long copy shows progress, and stopping it frees the lock" {
    echo hold >a.sqsh.fault
    slurmgate prepare a.sqsh 2>progress 3>&- &
    timeout 60 sh -c 'until grep -q "s so far" progress; do sleep 0.2; done' || true
    kill $!
    wait $! && status=0 || status=$?
    assert_equal "$status" 2
    assert_matches "$(<progress)" "a.sqsh: [0-9]+ s so far.*interrupted"
    assert_equal "$(find . -name '.slurmgate*')" ""
}

@test "a definition's own image beats its bases', and their mounts add up" {
    mkdir edf
    touch {own,one,two}.sqsh
    echo 'image = "./a.sqsh"
mounts = ["./one.sqsh:/one:sqsh,/x:/x", "${UNSET}:/plain"]' >edf/first.toml
    echo 'mounts = "${UNSET:-.}/two.sqsh:/two:sqsh"' >edf/second.toml
    echo 'base_environment = ["first", "second"]
image = "$HERE/own.sqsh"' >app.toml
    HERE=$PWD EDF_PATH=/absent:$PWD/edf run -1 slurmgate prepare --check --json app.toml
    assert_equal "$(jq -r '.images[].path' <<<"$output")" "$(printf '%s\n' "$PWD"/{own,one,two}.sqsh)"
}

@test "a bad definition is refused with its place" {
    refused() {
        echo "$1" >bad.toml
        run -2 slurmgate prepare bad.toml
        assert_contains "$output" "$2"
    }
    refused $'\nimage = /a' "bad.toml:2: "
    for typo in 'é = 1' '[$]' 'mounts = [}' 'day = 1979-05-27Tp7:32:00Z'; do
        refused "$typo" "bad.toml:1: "
    done
    refused 'image = 3' "bad.toml:1: image must be text"
    refused 'image = "${UNSET}/a"' "bad.toml:1: the variable UNSET is not set"
    refused 'image = "${HOME/a"' "is not closed"
    refused 'base_environment = "./bad.toml"' "leads in a circle"
}

@test "conf plugstack writes the policy's settings, and needs no policy" {
    run -0 --separate-stderr slurmgate conf plugstack
    assert_matches "$output" '^optional /.*/spank_benchmark.so$'
    policy conf/slurmgate.yaml "stripe: 32:4M" "core_dumps: 0,4-7" "assume_lustre: [/a, /b]"
    run -0 --separate-stderr slurmgate conf plugstack
    assert_equal "${output#*.so }" "stripe=32:4M core_dumps=0,4-7 assume_lustre=/a assume_lustre=/b"
    run -2 slurmgate conf plugstack -f absent.yaml
}

@test "each bad setting is an error at its place" {
    policy p.yaml "stripe: 64" "max_stripe_count: 32" "lfs: /opt/my lfs" "stage_timeout: soon" "pol: x"
    run -1 slurmgate check -f p.yaml
    assert_contains "$output" "p.yaml:3:11: error: this is over max_stripe_count, which is 32"
    assert_contains "$output" "p.yaml:5:8: error: plugstack.conf cannot hold"
    assert_contains "$output" "p.yaml:6:18: error: expected from 1 to"
    assert_contains "$output" "did you mean 'pool'?"
}

@test "explain refuses what sbatch would: a bad value, or one over the cap" {
    policy p.yaml "max_stripe_count: 32"
    explain() { slurmgate explain -f p.yaml --offline --user ana -- sbatch "$@"; }
    run -2 explain --benchmark-stripe=20:100K --wrap true
    assert_contains "$output" "--benchmark-stripe=20:100K: the stripe size must be"
    run -2 explain --benchmark-verbose=9 --wrap true
    run -0 explain --benchmark-strict --benchmark-verbose --benchmark-tag a=b --wrap true
    printf '#!/bin/sh\n#SBATCH --benchmark-stripe=33\n' >job.sh
    run -2 explain job.sh
    assert_contains "$output" "this site allows 32 stripes at most"
    SLURM_BENCHMARK_CORE_DUMPS=7-4 run -2 explain --wrap true
    assert_contains "$output" "SLURM_BENCHMARK_CORE_DUMPS=7-4: the range"
    SLURM_BENCHMARK_CORE_DUMPS=7-4 run -0 explain --benchmark --benchmark-core-dumps=0 --wrap true
}
