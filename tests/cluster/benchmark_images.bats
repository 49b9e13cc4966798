#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# How a job's images are found, the warning at submission, and the site's settings.
# shellcheck disable=SC2016,SC2154 # text that must stay unexpanded; $image is from images.bash

load harness
load images

setup_file() {
    start_sandbox_with_standins --user bo --plugstack stripe=16:4M --plugstack pool=flash \
        --plugstack max_stripe_count=32 --plugstack check_above_nodes=2 \
        --plugstack mpi_init_timeout=400 --plugstack max_mpi_init_timeout=10m \
        --plugstack max_stage_timeout=120
}

setup() {
    export UENV_REPO_PATH=$LUSTRE/$BATS_TEST_NUMBER
}

completes() {
    job=$(submit ana "$@")
    wait_for_state "$job" COMPLETED
}

@test "pyxis's image is found by flag, in a batch job and by variable; a registry's is left" {
    new_image step.sqsh
    as ana env --chdir "${image%/*}" srun --benchmark --container-image=./step.sqsh true
    assert_migrations 1
    new_image batch.sqsh
    completes --benchmark --container-image="$image" --wrap true
    assert_migrations 1
    new_image variable.sqsh
    PYXIS_CONTAINER_IMAGE=$image run -0 as ana srun --benchmark --container-image=ubuntu:24.04 true
    assert_equal "$output" ""
    PYXIS_CONTAINER_IMAGE=$image as ana srun --benchmark true
    assert_migrations 1
}

@test "--environment leads to a base's image and to sqsh mounts, and a bad one only warns" {
    new_image base.sqsh
    as ana mkdir .edf
    as ana tee .edf/base.toml <<<'image = "${UENV_REPO_PATH}/base.sqsh"'
    as ana tee .edf/app.toml <<<'base_environment = "base"
mounts = ["/scratch:/scratch", "${UENV_REPO_PATH}/data.sqsh:/data:sqsh"]'
    base=$image
    new_image data.sqsh
    completes --benchmark --wrap "srun --environment=app true"
    assert_migrations 1
    image=$base assert_migrations 1
    run -0 as ana srun --benchmark --environment=absent echo ran
    assert_matches "$output" "warning: absent: there is no absent.toml in .*/.edf.*ran"
}

@test "sbatch warns of a label's narrow image before uenv's plugin has resolved it" {
    new_image prgenv/25.6:v1/store.squashfs
    run -0 as ana sbatch --hold --benchmark --uenv=prgenv/25.6:v1 --wrap true
    assert_contains "$output" "warning: $image: has 1 stripe, fewer than 16"
    assert_migrations 0
    SLURM_UENV=prgenv:/user-environment as ana srun --benchmark true
    assert_migrations 1
}

@test "the command in sbatch's warning can be pasted, and ends the warning" {
    new_image $'it\'s $(touch pwned) "x".sqsh'
    odd=$image
    new_image $'two\nlines.sqsh'
    options=(--hold --parsable --benchmark-stripe=24 --container-image="$odd"
        --benchmark-stripe-file="$image" --wrap true)
    run -0 --separate-stderr as ana sbatch "${options[@]}"
    assert_matches "$output" '^[0-9]+$'
    as ana bash -c "${stderr##*run: }"
    assert_equal "$(cat "$odd.layout" "$image.layout")" $'24 4194304\n24 4194304'
    [[ ! -e $SANDBOX_HOME_DIR/ana/pwned ]]
    run -0 --separate-stderr as ana sbatch "${options[@]}"
    assert_equal "$stderr" ""
}

@test "there is no warning without striping, or about someone else's image" {
    new_image a.sqsh
    run -0 as ana sbatch --hold --benchmark-core-dumps=off --uenv="$image" --wrap true
    refute_contains "$output" benchmark:
    run -0 as bo sbatch --hold --benchmark --uenv="$image" --wrap true
    refute_contains "$output" benchmark:
}

@test "--benchmark brings the site's defaults and pool" {
    new_image a.sqsh
    run -0 as ana srun -N2 --benchmark --uenv="$image" printenv PMI_MMAP_SYNC_WAIT_TIME
    assert_equal "${lines[-1]}" 400
    assert_equal "$(<"$image.log")" \
        "ana --non-block --stripe-count 16 --stripe-size 4M --pool flash $image"
}

@test "a job over the site's size only checks, in any step, unless it asks for a count" {
    new_image a.sqsh
    run -0 as ana srun -N3 --benchmark --uenv="$image" true
    assert_contains "$output" "has 1 stripe, fewer than 16"
    completes -N3 --benchmark --uenv="$image" --wrap "srun -N1 true"
    completes --benchmark --uenv="$image" -N2 : -N1 --wrap "srun true"
    assert_migrations 0
    completes -N3 --benchmark --benchmark-stripe=16 --uenv="$image" --wrap true
    assert_migrations 1
}

@test "a value over the site's cap is refused at submission, with the limit" {
    run ! as ana sbatch --benchmark-stripe=33 --wrap true
    assert_contains "$output" "--benchmark-stripe=33: this site allows 32 stripes at most"
    run ! as ana srun --benchmark-mpi-init-timeout=601 true
    assert_contains "$output" "this site allows 600 seconds at most"
    SLURM_BENCHMARK_STAGE_TIMEOUT=121 run ! as ana salloc true
    assert_contains "$output" "SLURM_BENCHMARK_STAGE_TIMEOUT=121: this site allows 120 seconds"
    queue_is_empty
    as ana srun --benchmark-stripe=32 --benchmark-mpi-init-timeout=600 true
}

@test "doctor names each setting in which the line differs from the policy" {
    policy=$BATS_TEST_TMPDIR/policy.yaml
    cat >"$policy" <<END
version: 1
benchmark:
  {stripe: "16:4096K", pool: flash, max_stripe_count: 32, check_above_nodes: 2, mpi_init_timeout: 400,
   max_mpi_init_timeout: 600, max_stage_timeout: 2m, assume_lustre: $LUSTRE,
   lfs: $BATS_FILE_TMPDIR/lfs, uenv: $BATS_FILE_TMPDIR/uenv}
END
    run as root slurmgate doctor -f "$policy"
    assert_contains "$output" "plugstack.conf loads"
    refute_contains "$output" "in the policy"
    sed -i 's/pool: flash/pool: disk/' "$policy"
    run -1 as root slurmgate doctor -f "$policy"
    assert_matches "$output" "pool is flash in .*plugstack.conf, but disk in the policy"
}
