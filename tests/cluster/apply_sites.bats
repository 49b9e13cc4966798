# SPDX-License-Identifier: GPL-2.0-or-later
# apply on sites with a backup controller, without configuration files on the nodes, or with a second
# cluster on the same slurmdbd. Each test boots its own cluster.
load harness
load database
load deploying

setup() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
default_qos: short
qos:
  short: {max_time: 2h}
partitions:
  batch: {nodes: ALL, default: true}
  gone: {nodes: n1}
accounts:
  physics: {groups: [g1]}
END
}

teardown() {
    [[ -n ${BATS_TEST_COMPLETED-} ]] || print_logs
    stop_sandbox
}

# start_controller NAME SED-SCRIPT COMMAND: another slurmctld, with an edited copy of slurm.conf.
# COMMAND runs first, under its own host name.
start_controller() {
    local conf=$SANDBOX_CONF_DIR/$1.conf
    sed -E "s/slurmctld\\.(pid|log)/$1.\\1/; $2" "$SLURM_CONF" >"$conf"
    as root setsid --fork unshare --uts sh -c "${3:-true}; SLURM_CONF=$conf exec slurmctld -D" \
        </dev/null >"$SANDBOX_LOG_DIR/slurmd-$1.log" 2>&1
}

@test "a backup controller takes over with the policy, its partitions and its leavers" {
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" -N 1 -u ana:g1 -u bo:g1 --conf SlurmctldTimeout=5 \
        --conf 'SlurmctldHost=localhost(127.0.0.1)' --conf 'SlurmctldHost=backup(127.0.0.2)' \
        --conf CommunicationParameters=NoCtldInAddrAny
    as root sh -c 'echo 127.0.0.2 backup >>/etc/hosts'
    start_controller backup 's/=localhost\(/=primary(/' 'hostname backup'
    has_backup() { as root scontrol ping | grep -q 'backup is UP'; }
    wait_until has_backup
    draft "s/gone: .*/new: {nodes: n1, max_time: 1h, default_mem_per_core: 20M}/
           \$a rules: [{name: no, when: job.comment == 'no', reject: not this one}]"
    deploy
    job=$(submit ana -p new -t 9 --wrap 'sleep 300')
    wait_for_state "$job" RUNNING
    as root scontrol update PartitionName=batch State=DOWN

    # slurmdbd sends its changes to the address from which a controller registers.
    as root ip route replace table local local 127.0.0.1 dev lo src 127.0.0.2
    as root scontrol takeover
    run ! may_submit ana --comment no
    assert_contains "$output" "not this one"
    assert_field "$job" JobState RUNNING
    assert_equal "$(partition_field new DefMemPerCPU) $(partition_field batch State)" "20 DOWN"
    run ! as root scontrol show partition gone

    as root sed -i -E 's/^(g1:.*)bo,/\1/' /etc/group
    draft 's/max_time: 1h/max_time: 90m/'
    deploy
    assert_equal "$(partition_field new MaxTime) $(partition_field batch State)" "01:30:00 DOWN"
    run ! may_submit bo
    assert_field "$job" JobState RUNNING
}

@test "a node with no configuration files runs jobs before and after a change" {
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" -N 2 -u ana:g1 --conf SlurmctldParameters=enable_configless \
        --conf PriorityType=priority/multifactor
    # slurmctld sends only the files that slurm.conf names relative to itself.
    sed -i 's/^Include .*/Include slurmgate.conf/' "$SLURM_CONF"
    sandbox restart slurmctld
    sandbox stop n2
    as root env -u SLURM_CONF setsid --fork unshare --uts --mount sh -c \
        "hostname n2; mount -t tmpfs none $SANDBOX_CONF_DIR; exec slurmd -D -N n2 --conf-server localhost" \
        </dev/null >/dev/null 2>&1
    wait_until as root test -e /run/slurm/conf/slurmgate.conf
    draft 's/gone: .*/new: {nodes: n2}/'
    deploy
    run -0 as ana srun -p new -t 5 hostname
    assert_equal "${lines[-1]}" n2
    draft 's/short: \{/&priority: 5, /'
    deploy
    wait_until as root grep -q PriorityWeightQOS /run/slurm/conf/slurmgate.conf
    run -0 as ana srun -p new -t 5 hostname
    assert_equal "${lines[-1]}" n2
}

@test "what another cluster uses changes only if the policy owns it" {
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" -N 1 -u ana:g1
    as root sacctmgr -i add cluster other
    as root sacctmgr -i add qos long MaxWall=14-0 GrpTRESMins=cpu=600000 GrpJobs=50 Flags=NoDecay
    as root sacctmgr -i add qos cap_gone MaxTRESPerUser=cpu=99
    as root sacctmgr -i add account physics cluster=other qos=long
    install -d -m 777 "$BATS_TEST_TMPDIR/state"
    start_controller other "s/^ClusterName=.*/ClusterName=other\\nSlurmctldPort=6900\\nSlurmdPort=6901/
        s|^StateSaveLocation=.*|StateSaveLocation=$BATS_TEST_TMPDIR/state|; s/ Port=[0-9]+//
        s/^Include .*/PartitionName=gone Nodes=ALL QOS=cap_gone/"
    wait_until as root sinfo --clusters other
    theirs() { qos long,cap_gone name,maxwall,grptresmins,grpjobs,maxtresperuser | sort | xargs; }
    before=$(theirs)

    draft 's/short: .*/short: {max_time: 3h}\n  long: {max_time: 72h}/; s/gone: \{/&max_cores_per_user: 2, /
           s/physics: \{/&coordinators: [ana], /'
    run -1 deploy --prune
    assert_contains "$output" "qos long is not changed, since cluster other uses it too"
    assert_contains "$output" "qos cap_gone is not changed"
    assert_contains "$output" "account physics is not changed"
    assert_equal "$(theirs) $(qos short maxwall)" "$before 03:00:00"

    draft "\$a owns: {qos: [long, cap_gone], accounts: [physics]}"
    run -0 deploy
    assert_contains "$output" "qos long: other"
    assert_equal "$(qos long maxwall)" 3-00:00:00
    assert_apply_does_nothing
}

@test "the first policy with QOS routes the queue, and a policy without accounts opens no restricted QOS" {
    start_sandbox -N 1 -u ana -u vip
    as root sacctmgr -i add qos premium
    as root sacctmgr -i add account physics,board
    as root sacctmgr -i modify account board set qos=normal,premium
    as root sacctmgr -i add user ana account=physics
    as root sacctmgr -i add user vip account=board
    has_account() { as root scontrol show assoc_mgr users=vip | grep -q 'UserName=vip'; }
    wait_until has_account
    job=$(submit ana -t 30 --hold --wrap true)
    printf 'version: 1\ndefault_qos: short\nqos: {short: {max_time: 2h}, premium: {}}\n' >"$DRAFT"
    as root slurmgate apply --yes -f "$DRAFT"
    assert_equal "$(association physics ana qos) $(association board vip qos)" "normal,short normal,premium,short"

    echo 'accounts: {physics: {users: [ana], qos: [short]}}' >>"$DRAFT"
    run deploy
    assert_contains "$output" "job $job: moved to QOS short"
    sandbox restart slurmctld
    sandbox restart n1
    as ana scontrol release "$job"
    wait_for_state "$job" COMPLETED
}

@test "under audit, doctor says what Slurm still refuses" {
    echo 'settings: {mode: audit}' >>"$BATS_FILE_TMPDIR/policy.yaml"
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" -N 1 -u bob
    run ! may_submit bob
    run as root slurmgate doctor
    assert_contains "$output" "Slurm itself still refuses users who have no association"
}
