#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Slurm keeps the first part of an update whose later part fails. No such rest may evade the policy.

load harness

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
partitions:
  short: {nodes: "n[1-2]", default: true}
  long: {nodes: n1}
  big: {nodes: n2}
rules:
  - name: route
    first:
      - when: job.constraint.contains("big")
        set: {partition: big}
      - when: job.time <= 1h
        set: {partition: short}
      - set: {partition: long}
  - name: large-jobs-are-short
    when: has(job.mem) and job.mem > 1G and job.time > 4h
    reject: over 1G only for 4 hours
  - name: three-nodes-are-too-many
    when: job.max_nodes > 2
    reject: two nodes at most
  - name: tuned-for-memory
    when: job.job_name == "hungry"
    set: {comment: "$(job.mem)"}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --no-accounting --user ana \
        --node 'n2 Features=big,new' --conf SelectTypeParameters=CR_Core_Memory --conf PrologFlags=Contain
}

state_of() {
    as root squeue --noheader --jobs "$1" --format '%P %l %m %f'
}

# assert_stopped JOB STEP SETTING...: the update is refused for that step, and changes nothing.
assert_stopped() {
    local before
    before=$(state_of "$1")
    run ! as ana scontrol update job="$1" "${@:3}"
    assert_equal "$(state_of "$1")" "$before"
    assert_contains "$(grep 'refused the update' "$SANDBOX_LOG_DIR/slurmctld.log" | tail -n 1)" \
        "job $1 by uid $(as ana id -u): Slurm could make a part of this change and then fail at $2"
}

@test "a long job cannot get the short route by a field that fails before the time is set" {
    job=$(submit ana --hold -t 48:00:00 --mem 100 --wrap true)
    assert_stopped "$job" NumNodes TimeLimit=10 NumNodes=0
    as ana scontrol update job="$job" NumCPUs=1-1
    assert_stopped "$job" NumCPUs TimeLimit=10 NumCPUs=2
    assert_field "$job" Partition long
}

@test "a job cannot keep a route whose reason Slurm refuses" {
    job=$(submit ana --hold -t 10 --mem 100 --wrap true)
    for constraint in 'big|nosuch' '[big&new]'; do
        assert_stopped "$job" Features Features="$constraint"
    done
    for setting in Nice=-5 Priority=5 EndTime=now+1hour Contiguous=0; do
        assert_stopped "$job" "${setting%=*}" Features=big "$setting"
    done
}

@test "what a job gains cannot be split from what it gives up" {
    job=$(submit ana --hold -t 2:00:00 --mem 2G --wrap true)
    assert_stopped "$job" Nice TimeLimit=48:00:00 MinMemoryNode=100 Nice=-1
    as ana scontrol update job="$job" TimeLimit=48:00:00 MinMemoryNode=100 Nice=1
    assert_equal "$(state_of "$job")" "long 2-00:00:00 100M (null)"
}

@test "ordinary updates of several fields pass, and are routed" {
    job=$(submit ana --hold -t 48:00:00 --mem 100 --wrap true)
    as ana scontrol update job="$job" TimeLimit=10 NumTasks=2 Comment=sooner JobName=quick MailType=END
    assert_equal "$(state_of "$job")" "short 10:00 100M (null)"
    as ana scontrol update job="$job" TimeLimit=2:00:00 Dependency=singleton
    assert_equal "$(state_of "$job")" "long 2:00:00 100M (null)"
    as ana scontrol update job="$job" Features='(big|new)&new'
    assert_equal "$(state_of "$job")" "big 2:00:00 100M (big|new)&new"
}

@test "an update may fail half-way where the policy allows what is left" {
    job=$(submit ana --hold -t 48:00:00 --mem 100 --wrap true)
    run ! as ana scontrol update job="$job" TimeLimit=10 Dependency=nonsense
    assert_contains "$output" "dependency problem"
    assert_equal "$(state_of "$job")" "short 10:00 100M (null)"
}

@test "a job's tasks are not taken for a range of nodes" {
    job=$(submit ana --hold -t 10 -n4 --mem 100 --wrap true)
    run -0 as ana scontrol update job="$job" TimeLimit=2:00:00
    assert_equal "$output" ""
    assert_equal "$(state_of "$job")" "long 2:00:00 100M (null)"
}

@test "a job cannot get the short route by having fewer tasks than nodes" {
    needs_slurm 26.05
    job=$(submit ana --hold -t 48:00:00 -n1 --mem 100 --wrap true)
    assert_stopped "$job" NumTasks TimeLimit=10 NumNodes=2-2 NumTasks=1
}

@test "a job cannot keep a security label whose update fails later" {
    needs_slurm 25.05
    job=$(submit ana --hold -t 48:00:00 --mem 100 --wrap true)
    assert_stopped "$job" Priority MCSLabel=other Comment=new Priority=5
}

@test "a running job may give memory back, whatever a rule would edit" {
    needs_slurm 26.05
    job=$(submit ana -J hungry -t 10 --mem 2G --wrap 'sleep 600')
    wait_for_state "$job" RUNNING
    as ana scontrol update job="$job" MinMemoryNode=500
    assert_field "$job" MinMemoryNode 500M
}
