# SPDX-License-Identifier: GPL-2.0-or-later
# After import and deploy, Slurm treats each job as it did. Each test boots its own cluster.
load harness
load deploying

teardown() {
    [[ -n ${BATS_TEST_COMPLETED-} ]] || print_logs
    stop_sandbox
}

# Takes lines of slurm.conf. Much of what the database holds is not switched on.
start_site() {
    start_sandbox -N 2 -u ana -u bob -u stranger "${@/#/--conf=}"
    sed -i '/^Include/d' "$SLURM_CONF"
    echo 'Include slurmgate.conf' >>"$SLURM_CONF"
    while read -ra words; do
        as root sacctmgr -i "${words[@]}" >/dev/null </dev/null
    done <<'END'
add qos low priority=10 maxtresperjob=cpu=2
add qos high priority=100 preempt=low flags=PartitionTimeLimit,PartitionMaxNodes
add qos off maxwall=0
add account clinic,research fairshare=100 qos=normal,high,low,off defaultqos=normal
add account odd+name
add account below parent=odd+name
add user ana account=clinic,below defaultaccount=clinic fairshare=100
add user bob account=research maxjobs=1
END
    printf '%s\n' 'PartitionName=Main Nodes=n1 DefaultTime=90 MaxTime=60' 'PartitionName=empty' \
        'PartitionName=closed Nodes=n2 MaxTime=0' >>"$SLURM_CONF"
    sandbox restart slurmctld
    as root scontrol create PartitionName=course Nodes=n1
    as root scontrol update PartitionName=main State=DOWN MaxTime=2-0
}

# For each request, whether it is taken, and then what Slurm made of it.
verdicts() {
    local user options job
    while read -r user options; do
        # shellcheck disable=SC2086 # a list of options
        job=$(submit "$user" --hold $options --wrap true 2>/dev/null </dev/null) || job=
        echo "$user $options: ${job:+$(as root squeue -h -j "$job" -O partition,qos,account,timelimit,maxnodes,excnodes </dev/null)}"
    done <<'END'
ana -q high -t 4-0 -N2
ana -q low -n 4
ana -q low -N1-2 -c 2
ana -q off -t 5
ana -A research
ana -A below -q high
bob -p course
bob -p closed,Main -t 70
stranger
END
}

order() {
    as root squeue -h -t PENDING --sort=-p,i -o '%i %Q' | grep -v ' 0$'
}

assert_import_changes_nothing() {
    submit ana -q low --wrap true
    submit bob -q high --wrap true
    submit ana --wrap true
    local before queue
    before=$(verdicts)
    queue=$(order)
    rm -f "$DRAFT"
    as root slurmgate import -o "$DRAFT"
    cat "$DRAFT"
    deploy
    assert_equal "$(verdicts)" "$before"
    # Slurm works out a job's priority anew when it is released.
    if [[ $1 == weighted ]]; then
        jobs=$(cut -d' ' -f1 <<<"$queue" | paste -sd,)
        as root scontrol hold "$jobs"
        as root scontrol release "$jobs"
    fi
    assert_equal "$(order)" "$queue"
    run -0 as root slurmgate plan
}

@test "a site that enforces nothing" {
    start_site PriorityType=priority/basic
    assert_import_changes_nothing plain
    assert_contains "$(<"$DRAFT")" "keep: [AccountingStorageEnforce"
}

@test "a site that enforces its limits, and ranks by QOS alone" {
    start_site AccountingStorageEnforce=associations,limits,qos PriorityType=priority/multifactor \
        PriorityWeightQOS=1000 PriorityWeightFairshare=0 'PartitionName=main Nodes=ALL Default=YES MaxNodes=1'
    assert_import_changes_nothing weighted
    assert_contains "$(<"$DRAFT")" "# Not expressed: partition course: it was made with scontrol"
    assert_contains "$(<"$DRAFT")" "off: {slurm: {MaxWall"
}
