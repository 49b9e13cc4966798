# SPDX-License-Identifier: GPL-2.0-or-later
# Edits of jobs from srun and salloc: the step runs, or the refusal says what to type.
# shellcheck disable=SC2016 # for the job to expand
load harness

# An action, the user's options, and the tasks that start.
followed() {
    cat <<'END'
set: {nodes: 1}|-N2 -n4|4
set: {nodes: 2}|-N1|2
set: {nodes: 2}|-n4|4
set: {nodes: 1-2}|-n1|1
set: {max_nodes: 1}|-N1-2|1
set: {max_nodes: 1}|-N1-2 --ntasks-per-node=2|2
set: {max_nodes: 1}|-n4|4
set: {exclude: n1}|-n2|2
default: {ntasks: 4}||1
default: {cpus-per-task: 2, ntasks-per-node: 2}|-n4|4
set: {mem: 1G}|--mem-per-cpu=4G|1
set: {mem-per-gpu: 1G}|--gpus=1 --mem=4G|1
default: {gres: "gpu:1", cpus-per-gpu: 2, mem-per-gpu: 1G}||1
set: {gres: "gpu:a:1"}|--gres=gpu:1|1
set: {gpus: "a:1"}|--gpus=1|1
set: {constraint: y, time: 1m, exclusive: true}|-C x -t 10 -n1|1
unset: overcommit|-O -n4|4
END
}

# An action, the user's options, what to type in their place, the tasks that then start, and any
# options that stay.
not_followed() {
    cat <<'END'
set: {ntasks: 2}|-n4|--ntasks=2|2
set: {ntasks: 12}|-n1|--ntasks=12|12
set: {nodes: 2}|-n1|--nodes=2 --ntasks=2|2
set: {nodelist: "n[1-2]"}|-n1|--ntasks=2|2
set: {partition: wide}|-n1|--ntasks=2|2
default: {gpus: 4, gpus-per-node: 2}|-n1|--ntasks=2|2
set: {nodes: 1}|-N2 --ntasks-per-node=2|--nodes=1 --ntasks=2|2
set: {ntasks-per-node: 2}|-N2 --ntasks-per-node=4|--ntasks=4 --ntasks-per-node=2|4
set: {mem: 2G}|--mem-per-gpu=4G|--mem=2G|1|--gpus=1
set: {mem-per-gpu: 2G}|--mem-per-gpu=4G|--mem-per-gpu=2G|1|--gpus=1
set: {gres: "gpu:1"}|--gpus-per-node=2|--gres=gpu:1|1
set: {gres: "gpu:a:1"}|--gres=gpu:b:1|--gres=gpu:a:1|1
set: {gpus: "a:1"}|--gpus=2|--gpus=a:1|1
set: {gpus-per-task: 1}|--gpus-per-task=2|--gpus-per-task=1|1|-n1
set: {cpus-per-gpu: 2}|--cpus-per-gpu=4|--cpus-per-gpu=2|1|--gpus=1
set: {nodelist: n2}|-w n1|--nodelist=n2|1
set: {exclude: n2}|-x n1|--exclude=n2|1
set: {overcommit: true}||--overcommit|4|-n4
unset: gres|--gres=gpu:1||1
unset: cpus-per-task|-c2||1|-n1
END
    # Later releases never start these tasks on those nodes.
    slurm_since 24.11 || echo 'set: {constraint: "[x*1&y*1]"}|-n1|--ntasks=2|2'
}

setup_file() {
    {
        echo 'version: 1'
        echo 'rules:'
        followed | awk -F'|' '{print "  - {name: f" NR ", when: job.comment == \"f" NR "\", " $1 "}"}'
        not_followed | awk -F'|' '{print "  - {name: n" NR ", when: job.comment == \"n" NR "\", " $1 "}"}'
        echo '  - {name: cpus, when: job.comment == "cpus", set: {cpus-per-task: 2}}'
        echo '  - {name: counts, when: job.comment == "counts", set: {constraint: "[x*1&y*1]"}}'
        echo '  - {name: halve, when: job.comment == "halve", set: {ntasks: $(job.ntasks / 2)}}'
    } >"$BATS_FILE_TMPDIR/policy.yaml"
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --no-accounting --user ana \
        --node 'n1 CPUs=8 RealMemory=16000 Gres=gpu:a:2,gpu:b:1 Features=x' \
        --node 'n2 CPUs=8 RealMemory=16000 Gres=gpu:a:2 Features=y' \
        --conf SelectTypeParameters=CR_Core_Memory --conf DefMemPerCPU=100 \
        --conf 'PartitionName=main Nodes=ALL Default=YES' --conf 'PartitionName=wide Nodes=ALL MinNodes=2'
}

# assert_starts TASKS OPTIONS: under both clients.
assert_starts() {
    local options
    read -ra options <<<"$2"
    run -0 as ana srun "${options[@]}" echo task </dev/null
    assert_equal "srun $2: $(grep -cx task <<<"$output")" "srun $2: $1"
    run -0 as ana salloc "${options[@]}" srun echo task </dev/null
    assert_equal "salloc $2: $(grep -cx task <<<"$output")" "salloc $2: $1"
}

# assert_told TEXT OPTIONS: by both clients, and by explain.
assert_told() {
    local options client
    read -ra options <<<"$2"
    for client in srun salloc "slurmgate explain -- srun"; do
        # shellcheck disable=SC2086 # several words
        run -1 as ana $client "${options[@]}" true </dev/null
        assert_contains "$output" "srun and salloc cannot follow; $1"
    done
}

@test "the edits that the clients follow" {
    local row=0 options tasks
    while IFS='|' read -r _ options tasks; do
        assert_starts "$tasks" "--comment=f$((++row)) $options"
    done < <(followed)
    ((row > 0))
}

@test "any other edit is refused, and what the refusal asks for runs" {
    local row=0 options wanted tasks kept told
    while IFS='|' read -r _ options wanted tasks kept; do
        kept+=" --comment=n$((++row))"
        told="type $wanted in place of"
        [[ -n $wanted ]] || told="leave out"
        [[ -n $options ]] || told="add $wanted"
        assert_told "$told" "$kept $options"
        assert_starts "$tasks" "$kept $wanted"
    done < <(not_followed)
    ((row > 0))
}

@test "a refusal names the option from which the client worked out the tasks" {
    assert_told "type --ntasks=2 in place of --ntasks-per-node=2" "--comment=n1 -N2 --ntasks-per-node=2"
    assert_starts 2 "--comment=n1 -N2 --ntasks=2"
}

@test "newer clients follow a task's CPUs" {
    if slurm_since 25.05; then
        assert_starts 2 "--comment=cpus -n2 -c4"
    else
        assert_told "type --cpus-per-task=2 in place of --cpus-per-task=4" "--comment=cpus -n2 -c4"
        assert_starts 2 "--comment=cpus -n2 --cpus-per-task=2"
    fi
}

@test "where no options would pass, the refusal names sbatch, which runs the job" {
    ! slurm_since 24.11 || assert_told "submit it with sbatch" "--comment=counts -n1"
    assert_told "submit it with sbatch" "--comment=halve -n8"
    job=$(submit ana --comment=halve -n8 --wrap 'srun echo task')
    wait_for_state "$job" COMPLETED
    assert_equal "$(job_output "$job" | xargs)" "task task task task"
}

has_waiting_job() {
    [[ -n $(as ana squeue --noheader --name waiting) ]]
}

@test "an update cannot bring such an edit to a client that waits" {
    as ana srun --hold -J waiting -n1 true </dev/null &>/dev/null &
    wait_until has_waiting_job
    job=$(as ana squeue --noheader --name waiting --format %i)
    run ! as ana scontrol update job="$job" Comment=n3
    wait_for_log slurmctld "cannot follow; cancel it"
    as ana scontrol release "$job"
    wait $!
}
