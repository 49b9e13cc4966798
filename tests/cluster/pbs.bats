#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# PBS scripts under Metis's policy, through the real sbatch and qsub.

load harness

setup_file() {
    start_sandbox -f "$BATS_TEST_DIRNAME/../../etc/examples/metis.yaml" --no-accounting --user ana \
        --node 'n[1-3] CPUs=128 RealMemory=257024 Gres=gpu:1' \
        --node 'n4 CPUs=128 RealMemory=1031168 Gres=gpu:1 Features=large' \
        --conf SelectTypeParameters=CR_Core_Memory
    as ana tee cudaMPI.pbs >/dev/null <<'END'
#!/bin/bash
#PBS -N cudaMPI
#PBS -j oe
#PBS -l select=2:ncpus=8:mpiprocs=8:ngpus=1:mem=16gb
#PBS -l walltime=00:15:0
#PBS -m ae
#--#PBS -A project
cd /
cd "$PBS_O_WORKDIR" && echo "directory $PWD"
echo "lines $(wc -l <"$PBS_NODEFILE") on $(sort -u "$PBS_NODEFILE" | wc -l) nodes"
echo "owner $(stat -Lc %U "$PBS_NODEFILE")"
echo "ranks $(srun printenv SLURM_PROCID | wc -l)"
echo "an error" >&2
END
}

assert_ran_as_on_metis() {
    wait_for_state "$1" COMPLETED
    assert_field "$1" TimeLimit 00:15:00
    assert_field "$1" MinMemoryNode 16G
    assert_matches "$(job_field "$1" TresPerNode)" 'gpu:1$'
    assert_equal "$(<"$SANDBOX_HOME_DIR/ana/cudaMPI.o$1")" "directory $SANDBOX_HOME_DIR/ana
lines 16 on 2 nodes
owner ana
ranks 16
an error"
    assert_equal "$(find "$SANDBOX_HOME_DIR/ana" -name "*.e$1")" ""
}

# shellcheck disable=SC2016 # for the job to expand
script() {
    printf '%s\n' '#!/bin/sh' '#PBS -j oe -o out' "$@" 'wc -l <"$PBS_NODEFILE"' |
        as ana tee job.pbs >/dev/null
}

# granted NODES TASKS CPUS MEMORY [OPTION]...: Slurm runs job.pbs so, and explain agrees.
granted() {
    local job
    job=$(submit ana "${@:5}" job.pbs)
    wait_for_state "$job" COMPLETED
    assert_field "$job" NumNodes "$1"
    assert_field "$job" NumTasks "$2"
    assert_field "$job" NumCPUs "$3"
    assert_contains "$(as ana scontrol show job "$job")" "mem=$4,"
    assert_equal "$(<"$SANDBOX_HOME_DIR/ana/out")" "$2"
    run -0 as ana slurmgate explain --json -- sbatch "${@:5}" job.pbs
    assert_equal "$(jq -r '.job | "\(.ntasks) \(.cores)"' <<<"$output")" "$2 $3"
}

@test "Metis's script runs through sbatch" {
    assert_ran_as_on_metis "$(submit ana cudaMPI.pbs)"
    run -0 as ana slurmgate explain --json -- sbatch cudaMPI.pbs
    assert_equal "$(jq -c '.job | [.nodes, .ntasks, .gpus, .time]' <<<"$output")" '[2,16,2,900]'
}

@test "Metis's script runs through qsub" {
    needs_program qsub
    run -0 as ana qsub cudaMPI.pbs
    assert_ran_as_on_metis "${lines[-1]}"
}

@test "small chunks take as few nodes as fit" {
    script '#PBS -l select=64:ncpus=2:mpiprocs=2:mem=4gb'
    granted 1 128 128 256G
    granted 2 128 128 256G --exclude=n4
}

@test "srun starts every rank of chunks that share nodes" {
    script '#PBS -l select=64:ncpus=2:mpiprocs=2:mem=4gb' 'exec srun printenv PBS_TASKNUM'
    job=$(submit ana --exclude=n4 job.pbs)
    wait_for_state "$job" COMPLETED
    assert_equal "$(sort -u "$SANDBOX_HOME_DIR/ana/out" | grep -cE '^[0-9]+$')" 128
}

@test "ranks share their chunk's CPUs" {
    script '#PBS -l select=1:ncpus=8:mpiprocs=2:mem=16gb'
    granted 1 2 8 16G
}

@test "CPUs that do not divide among the ranks are all granted" {
    script '#PBS -l select=2:ncpus=10:mpiprocs=8:mem=2gb'
    granted 2 16 "$(slurm_since 24.11 && echo 32 || echo 20)" 4G
}

@test "more ranks than CPUs are refused" {
    script '#PBS -l select=1:ncpus=4:mpiprocs=8'
    run -1 as ana sbatch job.pbs
    assert_contains "$output" "more ranks than CPUs: mpiprocs=8 but ncpus=4"
    run -1 as ana slurmgate explain -- sbatch job.pbs
    assert_contains "$output" "more ranks than CPUs: mpiprocs=8 but ncpus=4"
}

@test "lists that sbatch cannot read itself run too" {
    script '#PBS -l select=1:ncpus=2:mem=2gb+2:ncpus=8:mpiprocs=4:mem=8gb'
    granted 1 9 18 18G
    script '#PBS -l select=2:mem=4gb:ncpus=2:ngpus=1,walltime=10:00'
    granted 2 2 4 8G
}

@test "the command line and #SBATCH lines win" {
    script '#SBATCH --mem=3G --ntasks-per-node=2' '#PBS -l select=2:ncpus=8:mpiprocs=8:mem=16gb'
    granted 2 4 4 6G
    granted 3 6 6 15G -N3 --mem=5G
    script '#PBS -l select=1:ncpus=8:mpiprocs=2:mem=16gb'
    granted 1 2 8 8G --mem-per-cpu=1G
    granted 1 3 12 16G -n3
}

@test "--ignore-pbs leaves a plain Slurm job" {
    script '#PBS -l select=1:ncpus=4:mpiprocs=8'
    job=$(submit ana --hold --ignore-pbs job.pbs)
    assert_field "$job" NumCPUs 1
}
