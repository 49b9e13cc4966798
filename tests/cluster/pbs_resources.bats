# SPDX-License-Identifier: GPL-2.0-or-later
# What Slurm allocates for Torque's resources and for a site's own.
# shellcheck disable=SC2016,SC2030,SC2031 # for the job to expand; each test sets its own $job
load harness

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
settings:
  pbs:
    resources: {filesystems: ignore, system: ignore, gpu_mem: ignore, gpu_type: gpu_type, model: constraint}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --no-accounting --user ana \
        --node 'n1 CPUs=8 RealMemory=32768 Gres=gpu:k80:1' \
        --node 'n[2-3] CPUs=8 RealMemory=32768 Gres=gpu:a100:1 Features=fast,ib' \
        --conf SelectTypeParameters=CR_Core_Memory --conf DefMemPerCPU=100
}

# Runs a script of these lines, and sets $job.
run_script() {
    printf '%s\n' '#!/bin/sh' '#PBS -j oe -o out' "$@" 'srun true' | as ana tee job.pbs >/dev/null
    job=$(submit ana job.pbs)
    wait_for_state "$job" COMPLETED
}

assert_allocated() {
    assert_matches "$(as ana scontrol show job "$job")" " (Alloc)?TRES=$1,"
}

@test "memory is for a process, a chunk or the job" {
    run_script '#PBS -l nodes=2:ppn=4,pmem=2gb'
    assert_allocated cpu=8,mem=16G,node=2
    run_script '#PBS -l select=2:ncpus=4:mem=2gb -l place=scatter'
    assert_allocated cpu=8,mem=4G,node=2
    run_script '#PBS -l nodes=2:ppn=4,mem=2gb'
    assert_allocated cpu=8,mem=2G,node=2
}

@test "procs takes as few nodes as fit" {
    run_script '#PBS -l procs=12,pmem=1gb'
    assert_allocated cpu=12,mem=12G,node=2
}

@test "a property chooses nodes, and a GPU's mode does not" {
    run_script '#PBS -l nodes=2:ppn=2:fast:ib'
    assert_field "$job" NodeList 'n[2-3]'
    run_script '#PBS -l nodes=1:ppn=1:gpus=1:shared'
    assert_field "$job" Features '(null)'
    assert_field "$job" ReqNodeList '(null)'
}

@test "the controller mends a property that sbatch took for a node" {
    job=$(printf '#!/bin/sh\n#PBS -l nodes=1:ppn=2:fast\ntrue\n' | submit ana)
    wait_for_state "$job" COMPLETED
    assert_matches "$(job_field "$job" NodeList)" '^n[23]$'
}

@test "-P, -d, -v and -W umask work together" {
    as ana mkdir -p work
    run_script "#PBS -P lab -d $SANDBOX_HOME_DIR/ana/work -v A=1 -W umask=027" '#PBS -v B=2' \
        'echo "$A $B $(umask) ${PWD##*/} ${SBATCH_EXPORT-unset}"'
    assert_field "$job" Account lab
    assert_equal "$(job_output "$job")" "1 2 0027 work unset"
}

@test "the site's resources are mapped or ignored" {
    run_script '#PBS -l select=2:system=polaris:ngpus=1:gpu_type=a100:gpu_mem=16gb' '#PBS -l filesystems=home:eagle'
    assert_field "$job" NodeList 'n[2-3]'
    assert_allocated cpu=2,mem=200M,node=2
    run_script '#PBS -l select=1:ncpus=4:ompthreads=2:model=fast' 'echo "$NCPUS $OMP_NUM_THREADS"'
    assert_field "$job" Features fast
    assert_equal "$(job_output "$job")" "2 2"
}
