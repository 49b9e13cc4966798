#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# How the --benchmark options reach a job, and the MPI_Init timeout that they set.
# shellcheck disable=SC2016 # jobs expand their own variables

load harness

setup_file() {
    export PI=$BATS_FILE_TMPDIR/pi SHOW=$BATS_FILE_TMPDIR/show
    "$MPICC" -o "$PI" "$BATS_TEST_DIRNAME/programs/pi.c"
    printf '#!/bin/sh\necho "${PMI_MMAP_SYNC_WAIT_TIME-none} ${SLURM_PMIX_TIMEOUT-none}"\n' >"$SHOW"
    chmod a+rx "$SHOW"
    start_sandbox --no-accounting --user ana
}

set_site_pmix_timeout() {
    echo "PMIxTimeout=$1" >"$SANDBOX_CONF_DIR/mpi.conf"
    local daemon
    for daemon in "${@:2}"; do sandbox restart "$daemon"; done
}

batch_output() {
    local job
    job=$(submit ana "$@") && wait_for_state "$job" COMPLETED && job_output "$job"
}

assert_pi() {
    assert_matches "$1" 'pi is ([0-9.]+) on 4 ranks'
    awk -v pi="${BASH_REMATCH[1]}" 'BEGIN { exit !((pi - 3.1416009869231241) ^ 2 < 1e-26) }' ||
        fail "not within 1e-13: $1"
}

@test "MPI computes pi on four nodes under --benchmark" {
    run -0 batch_output -N4 --benchmark --wrap "srun --mpi=$MPI $PI"
    assert_pi "$output"
}

@test "an option acts alike on srun, salloc, sbatch and an #SBATCH line" {
    option=--benchmark-mpi-init-timeout=600
    assert_equal "$(as ana srun "$option" "$SHOW")" "600 600"
    assert_equal "$(as ana salloc --quiet "$option" sh -c "$SHOW; srun $SHOW")" $'600 600\n600 600'
    assert_equal "$(batch_output "$option" --wrap "$SHOW; srun $SHOW")" $'600 600\n600 600'
    printf '#!/bin/sh\n#SBATCH %s\n%s\nsrun %s\n' "$option" "$SHOW" "$SHOW" >"$BATS_TEST_TMPDIR/job"
    assert_equal "$(batch_output "$BATS_TEST_TMPDIR/job")" $'600 600\n600 600'
    assert_equal "$(batch_output --export=NONE "$BATS_TEST_TMPDIR/job")" $'600 600\n600 600'
}

@test "a variable acts like its flag, and the flag wins, also in nested steps" {
    assert_equal "$(SLURM_BENCHMARK=1 as ana srun --export=NONE "$SHOW")" "300 300"
    assert_equal "$(SLURM_BENCHMARK=1 as ana srun --benchmark=off "$SHOW")" "none none"
    export SLURM_BENCHMARK_MPI_INIT_TIMEOUT=100
    assert_equal "$(as ana salloc --quiet srun "$SHOW")" "100 100"
    run -0 batch_output --benchmark-mpi-init-timeout=200 \
        --wrap "srun $SHOW; SLURM_BENCHMARK_MPI_INIT_TIMEOUT=50 srun $SHOW"
    assert_equal "$output" $'200 200\n50 50'
}

@test "off undoes what a step inherited" {
    PMI_MMAP_SYNC_WAIT_TIME=180 run -0 batch_output --benchmark --wrap \
        "srun $SHOW; srun --benchmark=off $SHOW; srun --benchmark-mpi-init-timeout=off $SHOW"
    assert_equal "$output" $'300 300\n180 none\n180 none'
}

@test "a bad value is refused at submission, as a flag and as a variable" {
    grep -q '^optional ' "$SANDBOX_CONF_DIR/plugstack.conf"
    before=$(submit ana --hold --wrap true)
    for bad in benchmark=maybe benchmark-stripe=0 benchmark-stripe=20:100K 'benchmark-stripe-file=,' \
        benchmark-core-dumps=7-4 benchmark-mpi-init-timeout=soon benchmark-stage-timeout=0; do
        name=${bad%%=*}
        name=${name^^}
        variable=SLURM_${name//-/_}=${bad#*=}
        for command in sbatch salloc srun; do
            run -255 as ana "$command" "--$bad" "$SHOW"
            assert_contains "$output" "benchmark: --$bad: "
            run -1 as ana env "$variable" "$command" "$SHOW"
            assert_contains "$output" "benchmark: $variable: "
        done
        run -255 as ana sbatch <<<$'#!/bin/sh\n#SBATCH --'"$bad"
        assert_contains "$output" "benchmark: --$bad: "
    done
    assert_equal "$(submit ana --hold --wrap true)" $((before + 1))
}

@test "a bad value that gets past submission is ignored on the node" {
    run -0 batch_output --export=ALL,SLURM_BENCHMARK_MPI_INIT_TIMEOUT=soon --wrap "$SHOW"
    assert_contains "$output" "ignoring SLURM_BENCHMARK_MPI_INIT_TIMEOUT=soon"
    assert_contains "$output" "none none"
}

@test "a job with no option is the same as without the plugin" {
    look='env | grep -vE "^(SLURM_(JOB_?ID|JOB_SLUID|TASK_PID|\w*PORT|JOB_\w+_TIME)|SLURMD_TRES\w*)=" | sort
          ulimit -a'
    observe() { batch_output -w n1 --wrap "$look; srun bash -c '$look'"; }
    with=$(observe)
    mv "$SANDBOX_CONF_DIR"/plugstack.conf{,.off}
    without=$(observe) || true
    mv "$SANDBOX_CONF_DIR"/plugstack.conf{.off,}
    assert_contains "$with" SLURM_STEP_ID=0
    diff <(echo "$with") <(echo "$without")
}

@test "the default never lowers the user's timeout" {
    assert_equal "$(PMI_MMAP_SYNC_WAIT_TIME=900 as ana srun --benchmark "$SHOW")" "900 300"
    assert_equal "$(SLURM_PMIX_TIMEOUT=700 as ana srun --benchmark "$SHOW")" "300 700"
}

@test "nor does it lower the site's PMIxTimeout" {
    needs_pmix
    set_site_pmix_timeout 800 slurmctld
    assert_equal "$(batch_output --benchmark --wrap "srun $SHOW")" "300 800"
    assert_equal "$(as ana srun --benchmark --benchmark-mpi-init-timeout=60 "$SHOW")" "60 60"
}

@test "with PMIxTimeout=3, a rank that is 12 s late makes MPI_Init time out unless the job has --benchmark" {
    needs_pmix
    set_site_pmix_timeout 3 slurmctld n1 n2 n3 n4
    plain=$(submit ana -N4 --mem=1G --wrap "srun --mpi=pmix --kill-on-bad-exit $PI 12")
    staged=$(submit ana -N4 --mem=1G --benchmark --wrap "srun --mpi=pmix $PI 12")
    # After that, Open MPI either fails or hangs.
    wait_until grep -q "collective timeout" "$(job_field "$plain" StdOut)"
    as ana scancel --quiet "$plain" || true
    wait_for_state "$staged" COMPLETED
    assert_pi "$(job_output "$staged")"
    refute_contains "$(job_output "$staged")" "collective timeout"
}

@test "the plugin brings no library of its own into Slurm's commands" {
    run -0 readelf --dynamic "$SLURMGATE_BUILD/lib/slurmgate/spank_benchmark.so"
    assert_contains "$output" libc.so
    for library in libstdc++ libfmt libyaml libre2 libjansson libglib; do
        refute_contains "$output" "$library"
    done
}
