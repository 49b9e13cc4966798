# SPDX-License-Identifier: GPL-2.0-or-later
# A user's running GPUs, a partition's default memory and the admin comment, in a real controller.
load harness

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
accounts:
  lab: {users: [ana], budget: {core_hours: 10}}
  guests: {users: [bo]}
rules:
  - name: facts
    when: job.job_name == "facts"
    warn: gpus=$(user.running_gpus) mem=$(cluster.partitions["main"].default_mem_per_cpu).
  - name: note
    when: job.job_name == "note"
    set: {admin_comment: $(job.comment) for $(job.time)}
  - name: noted
    events: update
    when: job.comment == "show"
    reject: note=<$(job.admin_comment)>
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --node 'n[1-2] CPUs=4 Gres=gpu:a:2,gpu:b:1' \
        --conf 'PartitionName=main Nodes=ALL Default=YES DefaultTime=10 DefMemPerCPU=100'
}

# The plugin and explain both say so.
assert_facts() {
    run -0 as "$1" sbatch --hold -J facts --wrap true
    assert_contains "$output" "$2"
    run -0 as "$1" slurmgate explain -- sbatch -J facts --wrap true
    assert_contains "$output" "$2"
}

@test "running_gpus counts what a user's running jobs hold, of every type and on every node" {
    assert_facts bo "gpus=0 mem=100M."
    submit bo --hold --gpus=2 --wrap true
    wait_for_state "$(submit bo -N2 --gres=gpu:a:1,gpu:b:1 --wrap 'sleep 300')" RUNNING
    last=$(submit bo --gpus=1 --wrap 'sleep 300')
    wait_for_state "$last" RUNNING
    assert_facts bo gpus=5
    assert_facts ana gpus=0
    assert_matches "$(as root slurmgate snapshot)" 'bo: [{][^}]*running_gpus: 5,'
    as bo scancel "$last"
    wait_for_state "$last" CANCELLED
    assert_facts bo gpus=4
}

@test "a rule writes the admin comment, and a user cannot" {
    job=$(submit bo --hold -J note --comment mine -t 60 --wrap true)
    assert_field "$job" AdminComment "mine for 1h"
    run ! as bo scontrol update job="$job" AdminComment=forged
    as bo scontrol update job="$job" TimeLimit=30
    assert_field "$job" TimeLimit 00:30:00
    assert_field "$job" AdminComment "mine for 1h"
    run ! as bo slurmgate explain -- sbatch --admin_comment=forged --wrap true
}

@test "a budget's ticket follows the comment, and is still redeemed" {
    job=$(submit ana --hold -J note --comment slurmgate:0123456789abcdef -t 6:00:00 --wrap true)
    assert_matches "$(job_field "$job" AdminComment)" '^slurmgate:0123456789abcdef for 6h slurmgate:[0-9a-f]{16}$'
    run -1 as ana sbatch --hold -t 5:00:00 --wrap true
    assert_contains "$output" "has 4 core-hours free"
    run ! as ana scontrol update job="$job" Comment=show
    wait_for_log slurmctld "note=<slurmgate:0123456789abcdef for 6h>"
    as ana scancel "$job"
    submit ana --hold -t 10:00:00 --wrap true
}
