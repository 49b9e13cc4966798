#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Updates of a job that the scheduler has looked at. No rule judges root, who shows what Slurm does.
# shellcheck disable=SC2030,SC2031 # each test sets its own $job

load harness

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
partitions:
  main: {nodes: "n[1-3]", default: true, max_mem_per_core: 4G, default_mem_per_core: 1G, default_cores_per_gpu: 4}
  small: {nodes: "n[1-3]", default_mem_per_core: 1G}
accounts:
  all: {users: [ana]}
rules:
  - name: small
    when: '"small" in job.partitions and (job.cores > 4 or job.mem_per_node > 20G)'
    reject: $(job.cores) cores and $(job.mem_per_node) are not small
  - name: cores-for-gpus
    when: job.gpus > 0 and job.cores > 4 * job.gpus
    reject: 4 cores for each GPU at most
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --conf SelectTypeParameters=CR_Core_Memory \
        --node 'n[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=64000 Gres=gpu:4'
}

# waiting OPTION...: sets $job, which waits behind $blocker.
waiting() {
    blocker=$(submit root -p small -N3 --exclusive --wrap 'sleep 300')
    wait_for_state "$blocker" RUNNING
    job=$(submit ana -t 5 "$@" --wrap 'sleep 300')
    wait_for_field "$job" Reason Resources
}

# gets TEXT: once it runs, the job's allocation has that.
gets() {
    as root scancel "$blocker"
    wait_for_state "$job" RUNNING
    assert_contains "$(as root squeue --noheader --jobs "$job" --Format tres-alloc:200)" "$1"
    cancel_all_jobs
}

@test "a job that shrinks into a partition is kept to the nodes on which it passes" {
    waiting -n8
    as ana scontrol update JobId="$job" NumTasks=4 NumCPUs=4 Partition=small
    gets cpu=4,
}

@test "an array is told the bound to type" {
    job=$(submit ana -t 5 -n8 --hold --array=1-2 --wrap true)
    run -1 as ana scontrol update JobId="$job" NumTasks=4 NumCPUs=4 Partition=small
    assert_contains "$output$(<"$SANDBOX_LOG_DIR/slurmctld.log")" "would need NumNodes=1-1"
    as ana scontrol update JobId="$job" NumTasks=4 NumCPUs=4 Partition=small NumNodes=1-1
}

@test "an update is refused if Slurm would keep the cores for the job's GPUs" {
    waiting --gres=gpu:3
    run -1 as ana scontrol update JobId="$job" CPUsPerTask=2
    run -1 as ana scontrol update JobId="$job" Partition=small
    as root scontrol update JobId="$job" Partition=small
    gets cpu=12,
}

@test "a job may give up GPUs where it gives up their cores too" {
    waiting --gres=gpu:3
    if as ana scontrol update JobId="$job" Gres=gpu:1; then
        gets cpu=4,
    else
        as root scontrol update JobId="$job" Gres=gpu:1
        ! slurm_since 23.02 || skip "this release is judged like 22.05"
        gets cpu=12,
    fi
}

@test "a job that leaves MaxMemPerCPU behind is judged with the memory that it typed" {
    waiting -n1 --mem-per-cpu=16G
    run -1 as ana scontrol update JobId="$job" Partition=small
    as root scontrol update JobId="$job" Partition=small
    gets mem=32G
}
