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

@test "uenv's --repo and SBATCH_ variables are followed, and a session's image is not taken for the job's" {
    new_image session.squashfs
    export UENV_MOUNT_LIST=$image:/user-environment
    new_image other/prgenv/25.6:v1/store.squashfs
    repository=$UENV_REPO_PATH/other
    run -0 as ana sbatch --hold --benchmark --repo="$repository" --uenv=prgenv/25.6:v1 --wrap true
    assert_matches "$output" "^benchmark: warning: $image: has 1 stripe[^/]*${image}[^/]*$"
    SBATCH_UENV=prgenv/25.6:v1 SBATCH_UENV_REPO=$repository run -0 as ana sbatch --hold --benchmark --wrap true
    assert_matches "$output" "^benchmark: warning: $image: has 1 stripe[^/]*${image}[^/]*$"
    run -0 as ana sbatch --hold --benchmark --uenv-passthrough=ignore --wrap true
    refute_contains "$output" benchmark:
}

@test "a strict step that ignores the job's uenv does not need its image" {
    new_image a.squashfs
    completes --benchmark --benchmark-strict --uenv="$image" --wrap "rm $image; srun --uenv-passthrough=ignore true"
}

@test "a container gets the node directory beside its own mounts, and its metrics arrive" {
    work='echo "mounts=$CONTAINER_MOUNTS" >>$BENCHMARK_METRICS; echo "directory=$BENCHMARK_NODE_DIR" >>$BENCHMARK_METRICS'
    options=(--container-image=ubuntu --container-mounts=/a:/b --benchmark-report=r.json)
    check() {
        directory=$(as ana jq -r .metrics.directory r.json)
        assert_matches "$(as ana jq -r .metrics.mounts r.json)" "^/a:/b,.*$directory:$directory"
        as ana rm r.json
    }
    CONTAINER_LACKS=$SANDBOX_PREFIX completes "${options[@]}" --wrap "$work"
    check
    CONTAINER_LACKS=$SANDBOX_PREFIX as ana srun "${options[@]}" sh -c "$work"
    check
    completes --benchmark-report=r.json --wrap "srun ${options[*]:0:2} sh -c '$work'"
    check
    for variable in SLURM_BENCHMARK_CHECK=1 SLURM_BENCHMARK_WATCHDOG=60; do
        run -0 as ana env "$variable" srun --container-mounts /a:/b --container-image=ubuntu \
            sh -c 'echo "$BENCHMARK_NODE_DIR in $CONTAINER_MOUNTS"'
        directory=${lines[-1]%% *}
        assert_equal "${lines[-1]}" "$directory in /a:/b,$directory:$directory"
    done
}

@test "behind pyxis the work still runs, doctor names the order, and conf plugstack --write mends it" {
    stack=$SANDBOX_CONF_DIR/plugstack.conf
    cp "$stack" "$BATS_TEST_TMPDIR/sound"
    tac "$BATS_TEST_TMPDIR/sound" >"$stack"
    export CONTAINER_LACKS=$SANDBOX_PREFIX
    completes --container-image=ubuntu --benchmark-report=r.json --wrap 'echo ran'
    assert_matches "$(job_output "$job")" "before pyxis in plugstack.conf.*ran"
    as ana srun --container-image=ubuntu --benchmark-stage-out=got sh -c 'touch $BENCHMARK_NODE_DIR/out/file'
    as ana test -e got/n1/file
    echo 'version: 1' >"$BATS_TEST_TMPDIR/policy.yaml"
    run -1 as root slurmgate doctor -f "$BATS_TEST_TMPDIR/policy.yaml"
    assert_contains "$output" "loads pyxis before spank_benchmark.so"
    run -0 as root slurmgate conf plugstack
    assert_contains "$output" "must come before that of pyxis"

    as root slurmgate conf plugstack --write
    assert_equal "$(grep -o '[a-z_]*\.so' "$stack" | xargs)" "spank_benchmark.so pyxis.so uenv.so"
    completes --container-image=ubuntu --benchmark-report=r.json --wrap true
    assert_equal "$(as ana jq -r .state r.json)" completed
    cp "$BATS_TEST_TMPDIR/sound" "$stack"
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
