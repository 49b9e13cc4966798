#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# etc/examples/gpu-cluster.yaml: Slurm itself holds jobs to the caps that its keys become.

load harness

setup_file() {
    start_sandbox -f "$BATS_TEST_DIRNAME/../../etc/examples/gpu-cluster.yaml" --cores 32 --memory 128G \
        --node 'h[1-2] Gres=gpu:h200:4' --node 'a[1-2] Gres=gpu:a100:4' --node 'l1 Gres=gpu:l40s:4' \
        --node 'm1 Gres=gpu:1g.10gb:7' --user ana:vision --user sam:students --user sue:students \
        --conf SelectTypeParameters=CR_Core_Memory
}

# runs USER OPTION...: sets $job.
runs() {
    job=$(submit "$@" --wrap 'sleep 300')
    wait_for_state "$job" RUNNING
}

# waits REASON USER OPTION...
waits() {
    job=$(submit "${@:2}" --wrap 'sleep 300')
    wait_for_field "$job" Reason "$1"
}

allocated() {
    as root squeue --noheader --jobs "$job" --Format tres-alloc:200
}

@test "a GPU brings its cores and memory" {
    runs ana --gpus=h200:2
    assert_contains "$(allocated)" cpu=8,mem=32G
    runs ana --gpus=1g.10gb:1
    assert_field "$job" Partition mig
    assert_contains "$(allocated)" cpu=2,mem=8G
}

@test "each type has its cap, and all types have one together" {
    runs ana --gpus=h200:2
    waits QOSMaxGRESPerUser ana --gpus=h200:1
    runs ana --gpus=a100:4
    runs ana --gpus=l40s:2
    waits QOSMaxGRESPerUser ana --gpus=l40s:1
}

@test "the caps of a partition and of an account hold" {
    for _ in 1 2 3; do runs sam --gpus=1g.10gb:1; done
    waits QOSMaxJobsPerUserLimit sam --gpus=1g.10gb:1
    runs sue --gpus=a100:3
    waits AssocGrpGRES sue --gpus=l40s:1
}

@test "the free tier makes way" {
    runs ana -q spare --gpus=l40s:4
    local spare=$job
    runs sam --gpus=l40s:1
    wait_for_field "$spare" JobState PENDING
}

@test "a refusal names only what would help" {
    run -1 as ana sbatch --gpus=h200:3 --wrap true
    assert_contains "$output" "allows 2 h200 GPUs per user, and this job alone needs 3 h200 GPUs"
    assert_contains "$output" "or use QOS spare"
    run -1 as ana sbatch --gpus=h20:1 --wrap true
    assert_contains "$output" "there is no GPU type h20 (did you mean h200?)"
    refute_contains "$output" "ask for less"
}

@test "a whole node can be had" {
    runs ana --gres=gpu:a100:4 -N1 -n 32
    runs ana --gres=gpu:l40s:1 --exclusive
}

@test "a job that has Slurm's defaults for its GPUs can be updated" {
    runs ana --gpus=h200:2
    as ana scontrol update JobId="$job" TimeLimit=10
    assert_field "$job" TimeLimit 00:10:00
    waits QOSMaxGRESPerUser ana --gpus=h200:1
    as ana scontrol update JobId="$job" JobName=later
    assert_field "$job" JobName later
}

@test "the components of a heterogeneous job need their nodes and their caps together, also after an update" {
    run -1 as ana sbatch --gpus=l40s:2 --mem=1G : --gpus=l40s:1 --mem=1G --wrap true
    assert_contains "$output" "components cannot share a node, so they need 2 nodes, and it has 1 that would do"
    for options in "-w a1" "-x a2"; do
        # shellcheck disable=SC2086 # an option and its value
        run -1 as ana sbatch --gpus=a100:1 --mem=1G $options : --gpus=a100:1 --mem=1G $options --wrap true
        assert_contains "$output" "components cannot share a node"
    done
    local prefix=gres: request=(--gpus=h200:1 : --gpus=h200:1 : --gpus=a100:1)
    ! slurm_since 23.11 || prefix=gres/
    if ! slurm_since 25.05; then
        run -1 as ana sbatch "${request[@]}" --wrap true
        assert_contains "$output" "add --mem"
        request=(--gpus=h200:1 --mem=1G : --gpus=h200:1 --mem=1G : --gpus=a100:1 --mem=1G)
    fi
    job=$(submit ana --hold "${request[@]}" --wrap 'sleep 300')
    run -1 as ana scontrol update JobId="$job+1" TresPerJob="${prefix}gpu:h200:2"
    as ana scontrol update JobId="$job+2" TresPerJob="${prefix}gpu:a100:2"
    as ana scontrol release "$job"
    wait_for_state "$job+2" RUNNING
}

@test "a named node must have the job's GPUs" {
    run -1 as ana sbatch --gres=gpu:a100:1 -w h1 --wrap true
    assert_contains "$output" "not all of the nodes h1 have what the job needs"
}

@test "import gives the keys back, and a cap that leaves a partition is lifted" {
    local imported=$BATS_TEST_TMPDIR/imported.yaml
    run -0 as root slurmgate import -o "$imported"
    run -0 as root slurmgate plan -f "$imported"
    run -0 cat "$imported"
    refute_contains "$output" TRES
    assert_contains "$output" "max_gpus_per_user: {a100: 4, h200: 2, any: 8}"
    assert_contains "$output" "max_mem: 256G"
    assert_contains "$output" "default_mem_per_gpu: 16G"

    sed -i 's/, max_jobs_per_user: 3//' "$imported"
    run -1 as root slurmgate plan -f "$imported"
    assert_contains "$output" "qos cap_mig: MaxJobsPerUser 3 -> (unset)"
}
