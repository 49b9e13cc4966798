# SPDX-License-Identifier: GPL-2.0-or-later
# Jobs with --gpus on several nodes that have hardware threads.
load harness

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
partitions:
  main: {nodes: "n[1-2]", default: true}
  tiny: {nodes: t1}
default_qos: normal
qos:
  normal: {}
  small: {max_cores_per_job: 12}
accounts:
  all: {users: [ana]}
rules:
  - name: capped
    when: job.job_name == "capped" and job.cores > 17
    reject: 17 cores at most
  - name: apart
    when: job.job_name == "apart" and job.gpus_per_node > 1
    reject: 1 GPU on a node at most
  - name: pair
    when: job.job_name == "pair" and job.nodes != 2
    reject: 2 nodes, no more and no less
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --conf SelectTypeParameters=CR_Core,CR_ONE_TASK_PER_CORE \
        --node 't1 CPUs=1' --node 'n[1-2] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 Gres=gpu:2'
}

# cores_of USER OPTION...: of the job, if it starts at once.
cores_of() {
    local job
    job=$(as "$1" salloc --no-shell --immediate -t 5 "${@:2}" 2>&1 | grep -oP 'Granted job allocation \K\d+') || return
    job_field "$job" NumCPUs
    cancel_all_jobs >/dev/null
}

@test "a node that Slurm adds for a GPU does not take the job past a rule" {
    assert_equal "$(cores_of root -n16 --gpus=3 --ntasks-per-core=2)" 18
    run -1 as ana sbatch -J capped -n16 --gpus=3 --ntasks-per-core=2 --wrap true
    assert_contains "$output" "add --nodes=2 --ntasks-per-node=8"
    assert_equal "$(cores_of ana -J capped -n16 --gpus=3 --ntasks-per-core=2 --nodes=2 --ntasks-per-node=8)" 16
}

# refused_if_stalled CURE OPTION...
refused_if_stalled() {
    if cores_of root "${@:2}"; then
        cores_of ana "${@:2}"
    elif as root sbatch "${@:2}" --wrap true; then
        # Slurm itself has queued it, and did not refuse it.
        cancel_all_jobs
        assert_contains "$(as ana sbatch "${@:2}" --wrap true 2>&1)" "never start it; add $1"
    fi
}

@test "tasks that overfill a node's share of the GPUs are refused where Slurm never starts them" {
    refused_if_stalled --ntasks-per-node -N2 -n6 --gpus=2
    refused_if_stalled --ntasks-per-node -N2 -n6 --gpus=2 --ntasks-per-core=1
    refused_if_stalled --ntasks-per-node -N1-2 -n4 --gpus=2
    assert_equal "$(cores_of ana -N2 -n6 --gpus=2 --ntasks-per-node=3)" 12
    assert_equal "$(cores_of ana -N2 -n6 --gpus=2 --ntasks-per-core=2)" 6
    refused_if_stalled --distribution=block:block -n2 --gpus-per-task=1 --cpus-per-gpu=3
    refused_if_stalled --ntasks-per-node -n4 --gpus-per-task=1
    assert_equal "$(cores_of ana -n4 --gpus-per-task=1 --ntasks-per-node=2)" 8
}

@test "tasks beyond the CPUs of their GPUs share those cores" {
    needs_slurm 24.11
    assert_equal "$(cores_of ana -J capped -n12 --gpus=2 --cpus-per-gpu=2)" 16
    assert_equal "$(cores_of ana -q small -n8 --gres=gpu:1 --cpus-per-gpu=2)" 8
}

@test "a job that Slurm may keep to one node of its list is judged on one" {
    needs_slurm 23.02
    request=(-N1-2 --gpus=2 -w 'n[1-2]' --ntasks-per-node=2 --use-min-nodes)
    job=$(submit ana "${request[@]}" --wrap true)
    wait_for_state "$job" COMPLETED
    assert_field "$job" NumNodes 1
    run -1 as ana sbatch -J apart "${request[@]}" --wrap true
    assert_contains "$output" "1 GPU on a node"
}

@test "a job that must take all of its list of nodes gets no others" {
    needs_slurm 23.02
    job=$(submit ana --hold -J pair -N1-3 -n3 -w 'n[1-2]' --wrap true)
    assert_field "$job" NumNodes 2-2
}

@test "an update cannot make a job need a node that it stays off" {
    job=$(submit ana --hold --exclude=n2 --wrap true)
    run -1 as ana scontrol update job="$job" ReqNodeList=n2
    as ana scontrol update job="$job" ReqNodeList=n1
}

@test "a range is kept within a cap, also when another of the job's partitions is dropped" {
    job=$(submit ana -q small -p main,tiny -N1-2 --ntasks-per-node=4 --wrap true)
    wait_for_state "$job" COMPLETED
}
