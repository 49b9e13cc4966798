# SPDX-License-Identifier: GPL-2.0-or-later
# What rules and budgets see of a job is what Slurm allocates to it.
load harness
load allocations

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
partitions:
  main: {nodes: "n[1-4]", default: true}
  threads: {nodes: t1}
  capped: {nodes: "n[1-4]", slurm: {MaxMemPerCPU: 2000}}
  defaults: {nodes: "n[1-4]", slurm: {DefCpuPerGPU: 4, DefMemPerGPU: 9000}}
  wide: {nodes: "n[1-4]", slurm: {MinNodes: 2}}
  narrow: {nodes: "n[1-4]", slurm: {MaxNodes: 2}}
  limited: {nodes: "n[1-4]", default_mem_per_core: 3000M, default_mem_per_gpu: 4000M, max_mem_per_node: 20000M}
  odd: {nodes: "u[1-3]", slurm: {MaxMemPerCPU: 4000}}
  types: {nodes: g1}
  both: {nodes: "n1,g1"}
  unequal: {nodes: "n[1-4],x1"}
accounts:
  all: {users: [ana]}
  poor: {users: [bo], budget: {core_hours: 10, gpu_hours: 2}}
rules:
  - name: two-gpus
    when: job.job_name == "two" and job.gpus > 2
    reject: 2 GPUs at most
  - name: four-cores
    when: job.job_name == "four" and job.cores < 4
    reject: 4 cores at least
  - name: eleven-cores
    when: job.job_name == "eleven" and job.cores > 11
    reject: 11 cores at most
  - name: small-nodes
    when: job.job_name == "thin" and job.mem_per_node > 12000M
    reject: 12000M on a node at most
  - name: no-h200
    when: job.job_name == "plain" and job.gpu_type == "h200"
    reject: no h200
  - name: cores-for-gpus
    when: job.job_name == "fed"
    default: {cpus-per-gpu: 3}
  - name: cores-for-all-gpus
    when: job.job_name == "forced"
    set: {cpus-per-gpu: 3}
  - name: seen
    set: {comment: "$(job.nodes),$(job.cores),$(job.gpus),$(job.mem_per_node / 1M),$(job.requeue)"}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --conf SelectTypeParameters=CR_Core_Memory \
        --conf DefMemPerCPU=2000 \
        --node 'n[1-4] CPUs=8 RealMemory=32000 Gres=gpu:2 Features=fast' \
        --node 't1 Sockets=1 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=32000 Gres=gpu:1' \
        --node 'u[1-3] Sockets=1 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=64000 Gres=gpu:1' \
        --node 'g1 CPUs=8 RealMemory=32000 Gres=gpu:h200:1,gpu:mig:2' \
        --node 'x1 CPUs=8 RealMemory=32000 Gres=gpu:4'
}

@test "tasks that need several nodes, and whole nodes" {
    gets 4,32,8,16000,true -n 32 --gres=gpu:2
    gets 2,10,0,16000,true -N2 -n10
    gets 1,8,2,16000,false --exclusive --no-requeue
    gets 1,2,0,32000,true -c 2 --mem=0
    gets 1,3,1,6000,true -N1 --ntasks-per-node=3 --gres=gpu:1 --mincpus=6
}

@test "--mincpus and --overcommit give what the release gives" {
    if slurm_since 24.11; then
        gets 1,3,0,6000,true -N1 -n3 --mincpus=6
        gets 1,2,0,4000,true -c2 --mincpus=3
        if slurm_since 26.05; then
            gets 1,6,1,12000,true -n3 -c2 --gpus=1 --overcommit
            gets 1,6,0,6000,true -p capped -N1 -n6 -c2 --mem=6000 --overcommit
            gets 1,6,1,6000,true -p capped -N1 -n6 -c2 --mem=6000 --overcommit --gres=gpu:1
            gets 1,8,0,12000,true -p capped -N1 -n2 -c2 --mem-per-cpu=3000 --overcommit
        fi
    else
        gets 1,6,0,12000,true -N1 -n3 --mincpus=6
    fi
    if ! slurm_since 23.11; then
        gets 1,2,1,12000,true -p capped -N1 -n2 --gres=gpu:1 --mem=12000
        gets 2,2,2,2000,true -N2 -n2 --gres=gpu:1 --mincpus=6
        gets 3,6,0,4000,true -N3 --ntasks-per-node=1 -c2 --mincpus=3
        gets 3,8,0,8000,true -N3 -c2 --mincpus=3
        gets 2,5,0,6000,true -p capped -N2 -c2 --mem=6000
        gets 2,11,0,14000,true -N2 -c4 --mincpus=6
        gets 3,7,6,6000,true -N2-4 -c2 --gpus=6 --mincpus=3
        gets 3,22,0,16000,true -p capped -N3 -n4 -c3 --mem=16000
        gets 3,18,3,16000,true -p capped -N3 -n4 -c3 --mem=16000 --gres=gpu:1
    fi
    run ! submit ana -n2 --gres=gpu:1 --mem-per-cpu=6000 --mincpus=6 --wrap true
    assert_contains "$output" "partition main cannot run this job"
}

@test "threads, and a partition's defaults, maxima and least nodes" {
    gets 1,2,0,4000,true -p threads -n 1
    gets 1,16,0,16000,true -p threads -n 8 --hint=nomultithread
    ! slurm_since 26.05 || gets 1,4,1,8000,true -p threads -n1 --gres=gpu:1 --cpus-per-gpu=4 --ntasks-per-core=1
    gets 1,5,0,9000,true -p capped --mem=9000
    gets 1,8,2,18000,true -p defaults --gres=gpu:2
    gets 2,2,2,2000,true -p wide -n 2 --gres=gpu:1
    gets 1,1,2,2000,true -p types --gres=gpu:h200:1,gpu:mig:1
}

@test "a job is kept to the nodes on which it stays within a rule, and waits rather than spread" {
    run -1 as ana sbatch -J two -n 32 --gres=gpu:2 --wrap true
    assert_contains "$output" "2 GPUs at most"
    assert_equal "$(as ana srun -J two -t 5 -n 4 --spread-job --gres=gpu:2 printenv SLURM_JOB_NUM_NODES | sort -u)" 1

    wait_for_state "$(submit ana -t 5 -N4 --ntasks-per-node=7 --wrap 'sleep 300')" RUNNING
    job=$(submit ana -J two -t 5 -n 4 --gres=gpu:1 --wrap true)
    wait_for_field "$job" Reason Resources
    wait_for_state "$(submit ana -J two -t 1 -n 2 --gres=gpu:1 --wrap true)" COMPLETED
}

@test "a job with --gpus is not spread so far that Slurm hands it all GPUs of its nodes" {
    for node in n1 n2 n3 n4; do
        wait_for_state "$(submit root -t 5 -w "$node" -n 5 --wrap 'sleep 300')" RUNNING
    done
    run -0 as root salloc --immediate -t 5 -n 8 --gpus=1 printenv SLURM_JOB_NUM_NODES
    assert_equal "$(grep -x '[0-9]*' <<<"$output")" 3
    run -1 as ana salloc --immediate -J two -t 5 -n 8 --gpus=1 true
    assert_contains "$output" "nodes are busy"
    cancel_all_jobs
    as ana salloc --immediate -J two -t 5 -n 8 --gpus=1 true
}

@test "a range whose tasks follow its nodes is raised to a least size, and then starts" {
    job=$(submit ana -J four -t 5 -N1-4 --ntasks-per-node=2 --wrap true)
    wait_for_state "$job" COMPLETED
    job=$(submit ana -J four -t 5 -N1-4 -c3 --wrap true)
    wait_for_state "$job" COMPLETED
    # Older releases start no step for this request, whoever makes it.
    ! slurm_since 26.05 || as ana srun -J four -t 5 -N1-4 --ntasks-per-node=1 -c3 true
}

@test "a budget is charged for what Slurm allocates" {
    run -1 as bo sbatch -p threads -n 1 -t 9:00:00 --wrap true
    assert_contains "$output" "needs 18 core-hours"
    run -1 as bo sbatch -p capped --mem=16000 -t 2:00:00 --wrap true
    assert_contains "$output" "needs 16 core-hours"
    # On four nodes it would need 4 GPU-hours.
    job=$(submit bo --hold -n 4 --gres=gpu:1 -t 1:00:00 --wrap true)
    assert_field "$job" NumNodes 1-2
    assert_equal "$(as bo slurmgate balance --json | jq '.balances[0].gpu_hours.committed')" 2
}

@test "what could never start is refused with the reason" {
    run -1 as ana sbatch -p narrow -N1-4 --wrap true
    assert_contains "$output" "the job's range of nodes goes up to 4"
    run -1 as ana sbatch -n 9 -c 3 --wrap true
    assert_contains "$output" "a node holds 2 tasks of the job at most, so the job needs 5 nodes"
    run -1 as ana sbatch -p types --gres=gpu:h20:1 --wrap true
    assert_contains "$output" "did you mean h200?"
    run -1 as ana sbatch -p both --gres=gpu:mig:1 -C fast --wrap true
    assert_contains "$output" "the job needs gpu:mig:1 on each node, and the nodes that would otherwise do have none"
}

@test "the CPUs that MaxMemPerCPU adds are counted as this release shares them among the tasks" {
    for options in "-n3 --mem=9000" "-N2 --ntasks-per-node=2 --mem=5000" "-N2 -n4 -c2 --mem=9000" "-c2 --mem=6000" \
        "-N2 --ntasks-per-node=3 --gres=gpu:1 --mem=10000" "-N1 --ntasks-per-node=2 -c2 --mem=10000" \
        "-N2 --ntasks-per-node=2 --gpus-per-task=1 --mem=10000"; do
        read -ra words <<<"$options"
        job=$(submit ana -t 5 -p capped "${words[@]}" --wrap 'sleep 300')
        wait_for_state "$job" RUNNING
        assert_field "$job" Comment "$(allocated "$job")"
        cancel_all_jobs
    done
}

@test "a node that Slurm adds for a GPU counts with the CPUs that MaxMemPerCPU adds" {
    request=(-t 5 -p capped --ntasks-per-node=4 --gpus=3 --mem-per-cpu=3000)
    ! slurm_since 23.11 || skip "this release deals the tasks out evenly"
    as root salloc --no-shell --immediate "${request[@]}"
    assert_equal "$(($(as root squeue --noheader --format=%C) > 11))" 1
    cancel_all_jobs
    run -1 as ana sbatch -J eleven "${request[@]}" --wrap true
    assert_contains "$output" "11 cores at most"
}

@test "whole nodes take no more tasks than the CPUs of their GPUs allow, where Slurm has that rule" {
    job=$(submit ana -t 5 -n8 --gres=gpu:1 --cpus-per-gpu=4 --exclusive --wrap 'sleep 300')
    wait_for_state "$job" RUNNING
    assert_field "$job" Comment "$(allocated "$job")"
}

@test "a count in --constraint does not refuse a job that runs by its --prefer" {
    gets 1,1,0,2000,true -N1 -C 'fast*2' --prefer=fast
}

@test "a lone task with --cpus-per-gpu is not taken for a stall" {
    job=$(submit ana -t 5 -n1 --ntasks-per-node=8 --gpus-per-node=1 --cpus-per-gpu=1 --wrap 'sleep 300')
    wait_for_state "$job" RUNNING
    assert_field "$job" Comment "$(allocated "$job")"
}

@test "a range is not raised past nodes on which an even spread would pass" {
    run -1 as ana sbatch -J thin -t 5 -N1-4 -n9 --wrap true
    assert_matches "$output" '12000M on a node at most.*add .*--ntasks-per-node'
}

@test "one whole node takes more tasks than --ntasks-per-node allows" {
    needs_slurm 26.05
    gets 1,8,2,16000,true -N1 -n6 --ntasks-per-node=4 --exclusive
}

# starts USER OPTIONS: on an idle cluster.
starts() {
    local words status=0
    read -ra words <<<"$2"
    as "$1" salloc --immediate -t 5 "${words[@]}" true || status=$?
    cancel_all_jobs >/dev/null
    return "$status"
}

# stalls OPTIONS CURE CURED: if Slurm never starts that, it is refused with a cure that works.
stalls() {
    local said status=0
    if starts root "$1"; then
        starts ana "$1"
        return
    fi
    said=$(starts ana "$1" 2>&1) || status=$?
    assert_equal "$status" 1
    assert_contains "$said" "never start it; $2"
    starts ana "$3"
}

@test "a request for which Slurm picks too few CPUs is refused, on the releases that then never start it" {
    stalls "-n4 -c2 --overcommit" "leave out --overcommit or --cpus-per-task" "-n4 --overcommit"
    if ! slurm_since 24.11 || slurm_since 26.05; then starts ana "-n8 -c2 --gpus-per-task=1 --overcommit"; fi
    stalls "-n3 -c2 --gpus=1 --overcommit" "leave out --overcommit" "-n3 -c2 --gpus=1"
    stalls "-p threads --ntasks-per-node=3 --gres=gpu:1 --threads-per-core=1 --mincpus=6" "leave out --mincpus" \
        "-p threads --ntasks-per-node=3 --gres=gpu:1 --threads-per-core=1"
    stalls "-p threads -n4 --gres=gpu:1 --cpus-per-gpu=2 --ntasks-per-core=1" "add --ntasks-per-node" \
        "-p threads -n4 --gres=gpu:1 --cpus-per-gpu=2 --ntasks-per-core=1 --ntasks-per-node=4"
    stalls "-p threads -n1 --gpus=1 --cpus-per-gpu=4 --hint=nomultithread" "give the job its cores with --cpus-per-task" \
        "-p threads -n1 --gpus=1 -c4 --hint=nomultithread"
    slurm_since 24.11 || stalls "-p threads -n1 --gpus-per-task=1 --mincpus=3 --hint=nomultithread" "leave out --mincpus" \
        "-p threads -n1 --gpus-per-task=1 --hint=nomultithread"
    stalls "-p odd -n1 --gres=gpu:1 -c2 --hint=nomultithread --mem=16000" "add --ntasks-per-node" \
        "-p odd -n1 --gres=gpu:1 -c2 --hint=nomultithread --mem=16000 --ntasks-per-node=1"
    stalls "-n1 --ntasks-per-node=2" "leave out --ntasks-per-node" -n1
    stalls "-N2 -c2 --mincpus=3" "add --ntasks" "-N2 -c2 --mincpus=3 -n2"
    stalls "-p capped -N2 -n3 --mem=6000" "make --ntasks a multiple of --nodes" "-p capped -N2 -n4 --mem=6000"
    stalls "-p capped -N1-4 --ntasks-per-node=4 --mem-per-cpu=3000" "give --nodes one number" \
        "-p capped -N4 --ntasks-per-node=4 --mem-per-cpu=3000"
    stalls "-N1 -n9 --exclusive --overcommit" "leave out --overcommit" "-N2 -n9 --exclusive"
    stalls "-n4 -C fast*2" "give --nodes and --ntasks-per-node" "-N2 --ntasks-per-node=2 -C fast*2"
}

# tres GRES: as scontrol takes it.
tres() {
    if slurm_since 23.11; then echo "gres/$1"; else echo "gres:$1"; fi
}

@test "a job of one node gets its GPUs where the partition's first nodes have too few GPUs for it" {
    starts ana "-p unequal -N1 --gpus=3"
    gets 1,1,4,2000,true -p unequal -n1 --gpus=4
    run -1 starts ana "-n1 --gpus=4"
    assert_contains "$output" "the job's GPUs need 2 nodes, and it has only 1 task"
    assert_equal "$(as ana srun -t 5 -p unequal -N1 --gpus=3 hostname)" x1
    job=$(submit ana -t 5 -p unequal --hold -N1 --gpus=2 --wrap true)
    as ana scontrol update JobId="$job" TresPerJob="$(tres gpu:3)"
    as ana scontrol release "$job"
    wait_for_state "$job" COMPLETED
    assert_field "$job" NodeList x1
}

@test "--spread-job neither takes a job with --gpus past a rule nor crashes slurmctld" {
    if slurm_since 24.05 && ! slurm_since 25.05; then
        for options in --gpus=1 "-n2 --gpus-per-task=1" "-n2 --ntasks-per-gpu=1"; do
            run -1 starts ana "--spread-job $options"
            assert_contains "$output" "leave out --spread-job"
        done
        starts ana "--spread-job -N2 --gpus-per-node=1"
        job=$(submit ana -t 5 --spread-job --hold --wrap true)
        run -1 as ana scontrol update JobId="$job" TresPerJob="$(tres gpu:1)"
        assert_contains "$output" "leave out --spread-job"
        return
    fi
    job=$(submit ana -t 5 -J two --spread-job --gpus=1 --wrap 'sleep 300')
    wait_for_state "$job" RUNNING
    assert_equal "$(allocated "$job")" 1,1,1,2000,true
}

@test "spare CPUs on its nodes do not bring a job with --gpus-per-task more GPUs than a rule allows" {
    for spare in --mincpus=4 "-p capped --mem=8000"; do
        options="-J two -N2 -n2 -c2 --gpus-per-task=1 $spare"
        read -ra words <<<"$options"
        # 24.11 itself refuses such a job.
        if slurm_since 24.11 && ! starts root "$options"; then continue; fi
        job=$(submit root -t 5 "${words[@]}" --wrap 'sleep 300')
        wait_for_state "$job" RUNNING
        gpus=$(allocated "$job" | cut -d, -f3)
        cancel_all_jobs
        if slurm_since 24.11; then
            assert_equal "$gpus" 2
            starts ana "$options"
            continue
        fi
        slurm_since 23.02 || assert_equal "$gpus" 4
        run -1 starts ana "$options"
        assert_contains "$output" "add --nodes=2 --ntasks-per-node=1"
        job=$(submit ana -t 5 "${words[@]}" --ntasks-per-node=1 --wrap 'sleep 300')
        wait_for_state "$job" RUNNING
        assert_equal "$(allocated "$job" | cut -d, -f3)" 2
        cancel_all_jobs
    done
}

@test "the node that 22.05 adds for tasks with an odd number of threads counts" {
    options="-p odd -n4 --ntasks-per-node=2 -c3 --gres=gpu:1"
    read -ra words <<<"$options"
    if slurm_since 23.02; then
        gets 2,12,2,12000,true "${words[@]}"
        return
    fi
    gets 3,18,3,12000,true "${words[@]}"
    run -1 starts ana "-J two $options"
    assert_contains "$output" "add --mem=12000M"
    starts ana "-J two $options --mem=12000M"
    stalls "-p odd -N1 -n2 -c3 --gres=gpu:1" "give the job its memory with --mem" "-p odd -N1 -n2 -c3 --gres=gpu:1 --mem=12000M"
    stalls "-N2 $options" "give the job its memory with --mem" "-N2 $options --mem=12000M"
}

@test "an update is bounded in whatever spelling it asks for GPUs" {
    for key in TresPerNode TresPerJob TresPerTask; do
        job=$(submit ana -t 5 -J plain -p both --hold -n1 --wrap true)
        as ana scontrol update JobId="$job" "$key=$(tres gpu:1)"
        assert_field "$job" ExcNodeList g1
    done
}

@test "MaxMemPerNode counts the default for each core, also of a job that gets its memory by its GPUs" {
    for options in "-c7 --gpus=1" "--exclusive --gres=gpu:1" "-c7 --gpus=1 --mem-per-gpu=1G" "-J two -n8 --gres=gpu:2"; do
        run -1 starts ana "-p limited $options"
        assert_contains "$output" "without --mem Slurm counts"
        run -1 starts root "-p limited -N1 $options"
    done
    starts ana "-p limited -c6 --gpus=1"
    starts ana "-p limited -J two -n8 --gres=gpu:2 --mem=8G"
}

@test "a rule on cpus-per-gpu does not give a job with -c more tasks" {
    run -1 as ana srun -t 5 -J forced --gpus=2 -c1 true
    assert_contains "$output" "add --ntasks=1"
    assert_equal "$(as ana srun -t 5 -J forced --gpus=2 -c1 --ntasks=1 printenv SLURM_PROCID)" 0
    assert_equal "$(as ana srun -t 5 -J fed --gpus=2 -c1 printenv SLURM_PROCID)" 0
    assert_equal "$(as ana srun -t 5 -J fed -N1 --gpus=2 printenv SLURM_CPUS_ON_NODE)" 6
}
