# SPDX-License-Identifier: GPL-2.0-or-later
# What plan says of the jobs and of changes by hand, and what apply does about them.
load harness
load database
load deploying

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
default_qos: short
qos:
  short: {max_time: 2h}
  long: {max_time: 72h}
partitions:
  batch: {nodes: "n[1-2]", default: true, max_time: 24h, default_time: 10m}
  gpu: {nodes: n2}
accounts:
  physics: {users: [ana, bo]}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --conf PriorityType=priority/multifactor \
        --conf SelectTypeParameters=CR_Core_Memory --conf DefMemPerCPU=100 --conf 'PartitionName=old Nodes=n1'
}

teardown() {
    finish_test
    as root scontrol delete PartitionName=course 2>/dev/null || true
    as root scontrol update PartitionName=batch State=UP
    as root scontrol update PartitionName=old State=UP GraceTime=0
    deploy_first_policy --prune --remove-many
}

# Leaves a running job in $running, and a held one in $held.
change_by_hand() {
    as root scontrol create PartitionName=course Nodes=n1 DefMemPerCPU=50
    running=$(submit ana -p course -t 9 --wrap 'sleep 300')
    held=$(submit ana -p course -t 9 --hold --wrap true)
    as root scontrol update PartitionName=batch State=DOWN
    as root scontrol update PartitionName=old State=DRAIN GraceTime=9
    wait_for_state "$running" RUNNING
}

assert_hand_changes_hold() {
    assert_field "$running" JobState RUNNING
    assert_field "$held" JobState PENDING
    assert_equal "$(partition_field batch State) $(partition_field course DefMemPerCPU)" "DOWN 50"
    assert_equal "$(partition_field old State) $(partition_field old GraceTime)" "DRAIN 9"
}

@test "a partition changes in place, also when the timer undoes drift" {
    change_by_hand
    before=$(reconfigures)
    draft 's/gpu: \{nodes: n2/&, max_time: 4h, default_mem_per_core: 20M, default_cores_per_gpu: 2/
           s/^accounts/  new: {nodes: ALL, slurm: {LLN: yes, OverSubscribe: "FORCE:2"}}\n&/'
    run -0 deploy --json
    assert_equal "$(jq -r .controller <<<"$output")" updated
    assert_equal "$(partition_field gpu MaxTime) $(partition_field gpu JobDefaults)" "04:00:00 DefCpuPerGPU=2"
    assert_equal "$(partition_field new TotalNodes) $(partition_field new OverSubscribe)" "2 FORCE:2"
    as root scontrol update PartitionName=batch MaxTime=2-0
    run -0 as root slurmgate apply --yes
    assert_equal "$(partition_field batch MaxTime)" 1-00:00:00
    assert_equal "$(reconfigures)" "$before"
    assert_hand_changes_hold
}

@test "what is changed in place is what slurmctld would read from the file" {
    draft 's/gpu: \{nodes: n2/&, max_time: 4h, max_mem_per_core: 1G, default_mem_per_gpu: 1G, qos: [short], slurm: {MinNodes: 1, Hidden: yes}/'
    deploy
    draft 's/gpu: .*/gpu: {nodes: ALL, max_mem_per_node: 2G, slurm: {DenyQos: long, CpuBind: core, ExclusiveUser: yes}}\n  new: {nodes: n1, priority_tier: 3}/'
    deploy
    draft 's/max_mem_per_node: 2G/max_mem_per_core: 1G/'
    deploy
    in_place=$(as root scontrol --all --oneliner show partition | sort)
    sandbox restart slurmctld
    assert_equal "$(as root scontrol --all --oneliner show partition | sort)" "$in_place"
}

@test "a reconfigure keeps what was changed by hand" {
    change_by_hand
    as root scontrol update NodeName=n2 AvailableFeatures=fast Weight=7
    draft 's/short: \{/&priority: 5, /'
    run -1 as root slurmgate plan -f "$DRAFT" --json
    assert_equal "$(jq -r '.consequences.by_hand[] | .setting + ": " + .fate' <<<"$output" | sort)" "\
node n2 has Features=fast: kept
node n2 has Weight=7: kept
partition batch has State=DOWN: kept
partition course is in no file: kept
partition old has GraceTime=9: kept
partition old has State=DRAIN: kept"
    run -0 deploy
    assert_contains "$output" "slurmctld is reconfigured"
    assert_matches "$(as root scontrol show config)" 'PriorityWeightQOS += 100000'
    assert_hand_changes_hold
    assert_equal "$(as root sinfo -h -N -p gpu -o '%f %w')" "fast 7"
    run ! grep ReconfigFlags "$SANDBOX_CONF_DIR/slurmgate.conf"
    as root scontrol update NodeName=n2 ActiveFeatures= AvailableFeatures= Weight=1
}

@test "a reconfigure that cannot keep them is refused, and takes the flags that name the harm" {
    change_by_hand
    draft 's/, default_time: 10m//'
    run -1 deploy
    assert_contains "$output" "this would kill jobs $running, $held: the reconfigure removes partition course"
    assert_contains "$output" "DefaultTime of partition batch takes a reconfigure"
    run -1 deploy --kill-jobs
    assert_hand_changes_hold
    run -0 deploy --kill-jobs --undo-hand-changes
    assert_equal "$(partition_field batch DefaultTime) $(partition_field batch State)" "NONE DOWN"
}

@test "queued jobs that a change would strand are routed anew, and keep their hold and their time" {
    plain=$(submit ana -q long -t 30 --hold --wrap true)
    array=$(submit bo -q long -p gpu -t 30 --hold --array=1-3 --wrap true)
    listed=$(submit bo -p gpu,old -t 30 --hold --wrap true)
    pair=$(submit ana -t 30 --hold -p batch : -t 30 -p gpu --wrap true)
    draft '/gpu:/d; s/default: true/&, qos: [short]/'
    run -1 as root slurmgate plan -f "$DRAFT"
    assert_contains "$output" "job $plain: moved to QOS short, since in partition batch, it takes QOS short, not long"
    assert_contains "$output" "job ${array}_[1-3]: moved to partition batch and QOS short"
    assert_contains "$output" "partition gpu: ana, bo"
    run -0 deploy
    assert_field "$plain" Reason JobHeldUser
    assert_field "$plain" TimeLimit 00:30:00
    assert_field "$listed" Partition old
    as root scontrol release "$plain,$array,$listed,$pair"
    wait_until queue_is_empty
    assert_equal "$(as root squeue -h -t all -j "$plain,$array,$listed,$pair" -o %T | sort -u)" COMPLETED
}

@test "a job with no other route stops the change, until the admin accepts that; doctor then names it" {
    job=$(submit ana -q long -t 10:00:00 --begin=now+3 --exclusive -N2 --wrap true)
    as root scontrol update PartitionName=batch State=DOWN
    draft 's/72h/5h/'
    before=$(everything_applied)
    run -1 deploy
    assert_contains "$output" "this would strand job $job: in partition batch, QOS long allows 5h at most"
    assert_equal "$(everything_applied)" "$before"
    run as root slurmgate doctor
    assert_contains "$output" "each queued job can start"
    run -0 deploy --strand-jobs
    as root scontrol update PartitionName=batch State=UP
    wait_for_field "$job" Reason QOSMaxWallDurationPerJobLimit
    run -1 as root slurmgate doctor
    assert_contains "$output" "job $job can no longer start"
    # It is not the next change's fault.
    draft 's/5h/6h/'
    deploy
}

@test "a partition that stops letting a queued job in counts as stranding it" {
    as root scontrol update PartitionName=batch State=DOWN
    job=$(submit ana -t 5 --wrap true)
    for setting in 'MinNodes: 2' 'AllowGroups: bo' 'RootOnly: yes' 'ReqResv: yes' 'AllocNodes: n2'; do
        draft "s/default: true/&, slurm: {$setting}/"
        run -1 deploy
        assert_contains "$output" "this would strand job $job: in partition batch"
    done
    draft 's/default: true/&, slurm: {AllowGroups: bo}/'
    run -0 deploy --strand-jobs
    assert_contains "$output" "partition batch: ana"
    as root scontrol update PartitionName=batch State=UP
    is_barred() { as root scontrol show job "$job" | grep -qE 'Reason=(PartitionConfig|\S*not_in_group)'; }
    wait_until is_barred
}

@test "a renamed partition takes its queued jobs along, and a state that was UP anyway opens nothing" {
    job=$(submit ana -p gpu -t 5 --hold --wrap true)
    as root scontrol update PartitionName=batch State=DOWN
    draft 's/gpu:/accel:/; s/default: true/&, slurm: {State: UP}/'
    deploy
    assert_field "$job" Partition accel
    assert_equal "$(partition_field batch State)" DOWN
}

@test "a reservation keeps its partition, and a change of it spares its jobs" {
    draft "s/gpu:/accel:/; \$a reservations: [{name: physics, start: $(date '+%F %H:%M'), duration: 3h, nodes: n1}]"
    deploy
    as root scontrol create reservation=theirs start=2098-01-01 duration=60 users=bo partition=accel nodecnt=1
    job=$(submit ana --reservation=physics -t 100 --wrap 'sleep 300')
    held=$(submit ana --reservation=physics -t 100 --hold --wrap true)
    wait_for_state "$job" RUNNING
    draft '/accel:/d; s/duration: 3h/duration: 1h/'
    run -1 deploy
    as root scontrol delete reservation=theirs
    assert_contains "$output" "partition accel cannot go, since reservation theirs is in it"
    assert_contains "$output" "this would kill job $job: reservation physics would end before it"
    assert_contains "$output" "this would strand job $held: reservation physics becomes too short for it"
}

@test "a change that lets a waiting job preempt a running one counts as killing it" {
    job=$(submit ana -N2 --exclusive -t 9 --wrap 'sleep 300')
    wait_for_state "$job" RUNNING
    submit bo -q long -t 9 --wrap true
    draft 's/long: \{/&preempt: [short], /'
    run -1 deploy
    assert_contains "$output" "this would kill job $job: the waiting jobs of QOS long may now preempt QOS short"
    draft 's/long: \{/&preempt: [short], /; s/short: \{/&slurm: {PreemptMode: suspend}, /'
    run -1 as root slurmgate plan -f "$DRAFT"
    refute_contains "$output" "kill"
}

@test "a run that ends before its reconfigure is finished by the next" {
    state=$(as root scontrol show config | sed -n 's/^StateSaveLocation *= //p')
    deploy_first_policy
    old=$(<"$SANDBOX_CONF_DIR/slurmgate.conf")
    sed -i 's/ DefaultTime=[^ ]*//' "$SANDBOX_CONF_DIR/slurmgate.conf"
    as root cat "$state/slurmgate_apply.json" | jq --arg old "$old" '.conf_in_force = $old + "\n"' >"$BATS_TEST_TMPDIR/history"
    as root cp "$BATS_TEST_TMPDIR/history" "$state/slurmgate_apply.json"
    draft 's/, default_time: 10m//'
    deploy
    assert_equal "$(partition_field batch DefaultTime)" NONE
    assert_apply_does_nothing
}

@test "a partition with a running job goes only with --kill-jobs" {
    job=$(submit ana -p gpu -t 9 --wrap 'sleep 300')
    wait_for_state "$job" RUNNING
    array=$(submit bo -p gpu -t 9 --array=1-9%1 --wrap 'sleep 300')
    wait_for_state "${array}_1" RUNNING
    draft '/gpu:/d'
    run -1 deploy
    assert_contains "$output" "this would kill jobs $job, ${array}_1: partition gpu is gone"
    assert_field "$job" JobState RUNNING
    deploy --kill-jobs
    wait_for_state "$job" CANCELLED
    run ! as root scontrol show partition gpu
}

@test "a limit on minutes that Slurm would end a running job for counts as killing it" {
    job=$(submit ana -t 60 --wrap 'sleep 300')
    wait_for_state "$job" RUNNING
    for limit in 'GrpTRESMins: cpu=5' 'MaxTRESMinsPerJob: cpu=5' 'MaxTRESMinsPerJob: node=5' 'GrpWall: 5'; do
        draft "s/short: \\{/&slurm: {$limit}, /"
        run -1 deploy
        assert_contains "$output" "this would kill job $job: qos short"
    done
}

@test "plan says which jobs change places, and Slurm then has them so" {
    as root scontrol update PartitionName=batch State=DOWN
    first=$(submit ana --wrap true)
    second=$(submit bo -q long --wrap true)
    draft 's/long: \{/&priority: 9, /'
    run -1 as root slurmgate plan -f "$DRAFT"
    assert_contains "$output" "job $second: moved ahead"
    assert_contains "$output" "job $first: moved back"
    deploy
    # Slurm works out a job's priority anew when it is released.
    as root scontrol hold "$first,$second"
    as root scontrol release "$first,$second"
    assert_equal "$(as root squeue -h --sort=-p -o %i | xargs)" "$second $first"
}

@test "the jobs that a change strands while slurmctld is down are routed by the next apply" {
    job=$(submit ana -q long -t 30 --hold --wrap true)
    draft 's/default: true/&, qos: [short]/'
    sandbox stop slurmctld
    run -1 deploy
    assert_contains "$output" "the queue is unknown, and this could harm its jobs"
    run -1 deploy --strand-jobs
    assert_contains "$output" "installed, but not in force yet: slurmctld is not running"
    sandbox start slurmctld
    run -0 as root slurmgate apply --yes
    assert_field "$job" QOS short
    assert_apply_does_nothing
}

@test "slurmctld has a member's own QOS, also when the account's change with them" {
    for lists in "short:short,long" "short,long:-long" "short:+long"; do
        draft "s/physics: .*/physics: {qos: [${lists%:*}], users: {bo: {}, ana: {slurm: {QOS: '${lists#*:}'}}}}/"
        deploy
        expected=$(association physics ana qos)
        if [[ $expected == *long* ]]; then may_submit ana -q long; else run ! may_submit ana -q long; fi
    done
    as root sacctmgr -i modify account physics set qos=short,normal
    run -1 as root slurmgate plan --json
    assert_contains "$(jq -r '.controller_lag[]' <<<"$output")" "user ana in physics: QOS"
    as root slurmgate apply --yes
    may_submit ana -q long
}

@test "one --prune removes a dropped partition's QOS and a cancelled reservation" {
    draft "s/gpu: \\{nodes: n2/&, max_cores_per_user: 2/; \$a reservations: [{name: physics, start: 2099-01-01 08:00, duration: 1h}]"
    deploy
    as root scontrol create reservation=theirs start=2098-01-01 duration=60 users=bo nodes=n1
    draft '/gpu:/d; /reservations/d'
    deploy --prune
    assert_equal "$(qos cap_gpu name)" ""
    assert_equal "$(as root scontrol --oneliner show reservation | cut -d' ' -f1)" ReservationName=theirs
    as root scontrol delete reservation=theirs
}

@test "deploy and install change nothing when nothing differs, and say so" {
    draft "\$a rules: [{name: closed, reject: closed today}]"
    run -0 deploy --json
    assert_equal "$(jq -c '[.changed, .live, .applied]' <<<"$output")" "[true,true,false]"
    run ! may_submit ana
    assert_contains "$output" "closed today"
    before=$(everything_applied && stat -c '%i %y' "$SANDBOX_CONF_DIR/slurmgate.yaml")
    run -0 deploy --json
    assert_equal "$(jq -c '[.changed, .live]' <<<"$output")" "[false,true]"
    run -0 as root slurmgate install --json "$DRAFT"
    assert_equal "$(jq -c '[.changed, .installed]' <<<"$output")" "[false,true]"
    draft "s/72h/1h/; \$a tests: [{submit: sbatch job.sh, expect: accept}]"
    run -1 deploy
    assert_contains "$output" "a test failed"
    assert_equal "$(everything_applied && stat -c '%i %y' "$SANDBOX_CONF_DIR/slurmgate.yaml")" "$before"
}
