#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `apply` and `conf` take a running cluster that has no policy through a series of them. Each test
# starts from what the one before left.

load harness
load database

setup_file() {
    start_sandbox --nodes 3 --user ana:grp1 --user ben:grp1,grp2 --user carol --user solo \
        --user MixedCase:grp1
}

setup() {
    policy=$SANDBOX_CONF_DIR/slurmgate.yaml
    fragment=$SANDBOX_CONF_DIR/slurmgate.conf
}

# Takes sed commands that edit the policy.
write_policy() {
    sed -e '' "${@/#/-e}" >"$policy" <<'END'
version: 1
default_qos: short
qos:
  short: {priority: 100, max_time: 2h, preempt: [idle], max_jobs_per_user: 7}
  long: {priority: 10, max_time: 72h, max_cores_per_job: 8, max_gpus_per_user: 2}
  idle: {usage_factor: 0, max_cores_per_user: 512}
partitions:
  batch: {nodes: "n[1-3]", default: true, qos: [short], max_cores_per_user: 6}
  pool: {nodes: n3, qos: [long, idle], default_time: 1h, max_time: 72h}
accounts:
  grp1:
    shares: 20
    groups: [grp1]
    max_cores_per_user: 10
    allocation: {nodes: "n[1-2]", qos: [long], max_cores: 40%, bank: {core_hours: 1000}}
  grp2: {shares: 5, groups: [grp2, solo], qos: [short]}
  guests:
    users:
      carol: {shares: 3, max_cores: 2}
END
}

apply() {
    as root slurmgate apply --yes "$@"
}

transactions() {
    as root sacctmgr -nP show transactions format=id | wc -l
}

# A copy of the configuration in a directory of its own. Takes sed commands that edit slurm.conf.
other_conf() {
    other=$BATS_TEST_TMPDIR/slurm.conf
    sed -e 's/^Include .*/Include slurmgate.conf/' "${@/#/-e}" "$SLURM_CONF" >"$other"
}

@test "conf slurm exits 1 while a QOS that it names is missing" {
    sed -i '/^PartitionName=main/d' "$SLURM_CONF"
    write_policy
    run -1 as ana slurmgate conf slurm
    assert_contains "$output" "PartitionName=own_grp1 Nodes=n[1-2] Hidden=YES"
    assert_contains "$output" "the database lacks QOS cap_batch, short, long, idle, bank_grp1"
}

@test "without a terminal, or on a no, apply shows the changes and makes none" {
    run -2 as root slurmgate apply </dev/null
    assert_contains "$output" "+ qos short: MaxJobsPerUser=7 MaxWall=2:00:00 Preempt=idle Priority=100"
    assert_contains "$output" "pass --yes"
    run -1 as root script -qec 'slurmgate apply' /dev/null <<<n
    assert_contains "$output" "Apply these changes?"
    assert_equal "$(qos short name)" ""
    refute_contains "$(<"$fragment")" JobSubmitPlugins
}

@test "apply makes the QOS, accounts and users, and says when a restart is needed" {
    run -0 as root script -qec 'slurmgate apply' /dev/null <<<y
    if ! slurm_since 23.11; then
        assert_contains "$output" "Restart slurmctld"
        run -0 apply
        assert_contains "$output" "reads AccountingStorageEnforce"
        sandbox restart slurmctld
    else
        assert_contains "$output" "slurmctld is reconfigured"
    fi
    assert_equal "$(qos short priority,maxwall,preempt,maxjobspu)" "100|02:00:00|idle|7"
    assert_equal "$(qos long maxtres,maxtrespu)" "cpu=8|gres/gpu=2"
    assert_equal "$(qos idle usagefactor,maxtrespu)" "0.000000|cpu=512"
    assert_equal "$(qos cap_batch maxtrespu)" "cpu=6"
    # 40% of 12 CPUs, rounded down.
    # As GrpTRES, the allocation's cores would replace the account's cap on each user.
    assert_equal "$(qos bank_grp1 flags,grptres,maxtrespa,grptresmins)" "NoDecay||cpu=4|cpu=60000"
    assert_equal "$(association grp1 '' share,qos,defaultqos)" "20|idle,long,short|short"
    assert_equal "$(association grp1 ana grptres)" "cpu=10"
    assert_equal "$(association guests carol share,grptres)" "3|cpu=2"
    # solo is in its group only by /etc/passwd.
    assert_equal "$(association grp2 solo qos)" short
    assert_equal "$(as root sacctmgr -nP show user ben format=defaultaccount)" grp1
    run -0 --separate-stderr as ana slurmgate conf slurm
    assert_equal "$output" "$(<"$fragment")"
}

@test "members and root run jobs, and a second apply changes nothing" {
    job=$(submit ben -t 5 --wrap true)
    wait_for_state "$job" COMPLETED
    assert_field "$job" Account grp1
    assert_field "$job" QOS short
    wait_for_state "$(submit root -t 5 -o /dev/null --wrap true)" COMPLETED

    before="$(transactions) $(stat -c %i "$fragment")"
    run -0 --separate-stderr as root slurmgate --json apply
    assert_equal "$(jq -c '[.format, .changes, .conf.changed, .controller]' <<<"$output")" \
        '[1,[],false,"up_to_date"]'
    assert_equal "$(transactions) $(stat -c %i "$fragment")" "$before"
}

@test "a new member of a group can submit after the next apply" {
    sandbox add-user dora:grp2
    run -1 submit dora -t 5 --wrap true
    run -0 apply
    assert_contains "$output" "+ user dora in grp2"
    wait_until submit dora -t 5 --wrap true
}

bank_minutes() {
    as root scontrol show assoc_mgr flags=qos qos=bank_grp1 | grep -oP 'GrpTRESMins=cpu=\K\d+'
}

bank_usage() {
    as root scontrol show assoc_mgr flags=qos qos=bank_grp1 | grep -oP 'UsageRaw=\K[1-9][\d.]*'
}

@test "a larger bank keeps its usage" {
    wait_for_state "$(submit ana -p own_grp1 -q long -t 5 --wrap 'sleep 2')" COMPLETED
    wait_until bank_usage
    used=$(bank_usage)
    write_policy 's/core_hours: 1000/core_hours: 2000/'
    run -0 apply
    assert_contains "$output" "~ qos bank_grp1: GrpTRESMins/cpu 60000 -> 120000"
    topped_up() { assert_equal "$(bank_minutes)" 120000; }
    wait_until topped_up
    assert_equal "$(bank_usage)" "$used"
}

@test "a new partition goes live, and none is dropped while the queue is unknown" {
    write_policy '/^  pool/a\  extra: {nodes: n2}'
    run -0 apply
    assert_contains "$output" "slurmctld's partitions are updated"
    job=$(submit ana -H -p extra -t 5 --wrap true)
    write_policy
    sandbox stop slurmctld
    run -0 apply
    assert_contains "$output" "partition extra is gone from the policy, but is kept"
    sandbox start slurmctld
    assert_field "$job" JobState PENDING
    cancel_all_jobs
    run -0 apply
    refute_contains "$(as root sinfo -a)" extra
}

@test "a run that ended before it told the controller is finished by the next" {
    write_policy '/^  pool/a\  extra: {nodes: n2}'
    settings=$(as root slurmgate conf slurm)
    echo "$settings" >"$SANDBOX_CONF_DIR/slurmgate.conf"
    run -0 apply
    assert_contains "$(as root sinfo -a)" extra
    write_policy
    run -0 apply
}

@test "removed limits are cleared, drift is undone, and what the policy does not declare stays" {
    as root sacctmgr -i add account legacy fairshare=9
    as root sacctmgr -i modify qos long set maxwall=10 maxtres=node=2 gracetime=30
    write_policy 's/, max_cores_per_job: 8, max_gpus_per_user: 2/, preempt: [idle]/' \
        's/short: {.*/short: {}/' 's/usage_factor: 0, //' '/^    max_cores_per_user/d' \
        '/shares: 20/d' 's/, bank: {core_hours: 1000}//' 's/grp2, solo/grp2/' '/carol/s/{.*/{}/'
    run -0 apply
    assert_contains "$output" "MaxWall 0:10:00 -> 3-00:00:00"
    assert_equal "$(qos short priority,maxwall,preempt,maxjobspu)" "0|||"
    assert_equal "$(qos long maxtres,maxtrespu,maxwall,gracetime)" "node=2||3-00:00:00|00:00:30"
    assert_equal "$(qos idle usagefactor)" 1.000000
    assert_equal "$(qos bank_grp1 grptres,maxtrespa,grptresmins)" "cpu=4||"
    assert_equal "$(association grp1 '' share)|$(association grp1 ana grptres)" "1|"
    assert_equal "$(association guests carol share,grptres)" "1|"
    assert_equal "$(association legacy '' share,qos)" "9|normal"
    assert_equal "$(association grp2 solo account)" grp2
}

@test "each kind of cap is lifted when it leaves the policy, but not one that sacctmgr has set" {
    local caps=('s/max_cores_per_job: 8/max_mem_per_user: 4G, min_cores_per_job: 2, max_submitted_per_account: 9/'
        's/shares: 5,/max_nodes_per_account: 2, max_jobs_per_user: 3,/' 's/max_cores: 2/max_nodes_per_job: 1/')
    limits() {
        qos long maxtres,maxtrespu,mintres,maxsubmitpa
        association grp2 '' grptres && association grp2 ben grpjobs && association guests carol maxtres
    }
    write_policy "${caps[@]}"
    run -0 apply
    assert_equal "$(limits | xargs)" "node=2|gres/gpu=2,mem=4G|cpu=2|9 node=2 3 node=1"
    # A member who is missing from the policy for a while keeps the cap meanwhile.
    write_policy 's/max_cores_per_job: 8, //' 's/carol: .*/ana: {}/'
    run -1 as root slurmgate plan
    assert_contains "$output" "MinTRESPerJob"
    run -0 apply
    assert_equal "$(limits | xargs)" "node=2|gres/gpu=2|| node=1"
    write_policy 's/max_cores_per_job: 8, //'
    run -0 apply
    assert_equal "$(limits | xargs)" "node=2|gres/gpu=2||"
    # Nor is one lifted that sacctmgr has changed since the policy gave it.
    write_policy 's/max_cores_per_job: 8/min_cores_per_job: 2/'
    run -0 apply
    as root sacctmgr -i modify qos long set mintres=cpu=3
    write_policy 's/max_cores_per_job: 8, //'
    assert_apply_does_nothing
    as root sacctmgr -i modify qos long set mintres=cpu=-1
}

@test "preemption can be turned around, and a user's default account can move" {
    write_policy 's/ preempt: \[idle\],//' 's/usage_factor: 0/preempt: [long]/' \
        's/groups: \[grp1\]/users: [ana, carol]/'
    run -0 apply
    assert_equal "$(qos idle preempt)|$(qos long preempt)" "long|"
    assert_equal "$(as root sacctmgr -nP show user ben,carol format=user,defaultaccount | xargs)" \
        "ben|grp2 carol|grp1"
    lands_in_grp2() { assert_field "$(submit ben -H -t 5 --wrap true)" Account grp2; }
    wait_until lands_in_grp2
}

@test "unknown nodes are refused before anything is written" {
    before="$(transactions) $(<"$fragment")"
    write_policy 's/nodes: n3/nodes: "n[3-5]"/' 's/shares: 20/shares: 21/'
    run -1 apply
    assert_contains "$output" "partition pool names 2 nodes that slurm.conf lacks: n4, n5"
    assert_equal "$(transactions) $(<"$fragment")" "$before"
}

@test "users whom Slurm cannot serve are named and left out" {
    write_policy '/carol/a\      ghost: {shares: 2}'
    run -0 apply
    assert_contains "$output" "user 'ghost' is not enrolled in account guests: this machine has no such user"
    assert_contains "$output" "user 'MixedCase' is not enrolled in account grp1: the name has capitals"
    assert_equal "$(as root sacctmgr -nP show user ghost,mixedcase)" ""
}

@test "an ordinary user's apply is refused" {
    write_policy 's/priority: 100/priority: 999/'
    run -2 as ana slurmgate apply --yes
    assert_matches "$output" "refused to change qos short: .*denied"
    assert_equal "$(qos short priority)" 100
}

@test "a failed step rolls back the steps before it" {
    before=$(<"$fragment")
    # QOS are changed before users are added.
    as root mariadb slurm_acct_db -e 'ALTER TABLE user_table ADD CONSTRAINT no_fay CHECK (name <> "fay")'
    sandbox add-user fay:grp2
    write_policy 's/priority: 100/priority: 999/' 's/default_time: 1h/default_time: 3h/'
    run -2 apply
    assert_contains "$output" "slurmdbd refused to add the users"
    assert_equal "$(qos short priority)" 100
    assert_equal "$(<"$fragment")" "$before"
    as root mariadb slurm_acct_db -e 'ALTER TABLE user_table DROP CONSTRAINT no_fay'
    write_policy
    run -0 apply
    assert_contains "$output" "+ user fay in grp2"
}

@test "a cluster that the database does not know is registered, with no file to include yet" {
    write_policy
    other_conf 's/^ClusterName=.*/ClusterName=Second\nSlurmctldPort=6999/'
    run -0 as root env SLURM_CONF="$other" slurmgate apply --yes -f "$policy"
    assert_contains "$output" "+ cluster second"
    assert_contains "$output" "slurmctld is not running"
    assert_equal "$(as root sacctmgr -nP show assoc cluster=second user=ben format=account,qos | xargs)" \
        "grp1|idle,long,short grp2|short"
    assert_equal "$(<"$BATS_TEST_TMPDIR/slurmgate.conf")" "$(<"$fragment")"
}

@test "with qos but no accounts, existing associations get the new QOS and keep their own" {
    as root sacctmgr -i add account listed cluster=sandbox qos=normal
    sandbox add-user eve
    as root sacctmgr -i add user eve cluster=sandbox account=legacy,listed defaultaccount=legacy
    write_policy '/^accounts:/Q' 's/\<long\>/later/g'
    run -0 apply
    for account in legacy listed; do
        assert_equal "$(association $account eve qos,defaultqos)" "later,normal,short|short"
        wait_for_state "$(submit eve -A $account -p pool -q later -t 5 --wrap true)" COMPLETED
    done
    run -0 apply
    assert_contains "$output" "Nothing to change"
}

@test "a missing or broken slurm.conf is exit 2, in one JSON document" {
    run -2 --separate-stderr as root env SLURM_CONF=/nowhere/slurm.conf slurmgate apply -f "$policy" --json
    assert_contains "$(jq -r .error <<<"$output")" "cannot read /nowhere/slurm.conf"
    other_conf '1i NoSuchKey=1'
    run -2 --separate-stderr as root env SLURM_CONF="$other" slurmgate apply -f "$policy" --json
    assert_contains "$(jq -r .error <<<"$output")" "check $other"
}

@test "with slurmdbd down, apply changes nothing and says why; rules alone do not need it" {
    before=$(<"$fragment")
    sandbox stop slurmdbd
    write_policy
    run -2 apply
    assert_contains "$output" "cannot reach slurmdbd on localhost"
    assert_equal "$(<"$fragment")" "$before"

    echo 'version: 1' >"$BATS_TEST_TMPDIR/slurmgate.yaml"
    other_conf '/^PluginDir/d' '/^Include/d'
    run -0 as root env SLURM_CONF="$other" slurmgate apply --yes
    assert_contains "$output" "Include slurmgate.conf"
    assert_matches "$(grep -v '^#' "$BATS_TEST_TMPDIR/slurmgate.conf" | xargs)" \
        "^PluginDir=/[^:]+:$SANDBOX_PREFIX/lib/slurmgate JobSubmitPlugins=slurmgate\$"
    sandbox start slurmdbd
}

@test "the one Include line finds the plugin, beside the site's own" {
    sed -i -e '/^PluginDir/d' -e '1i JobSubmitPlugins=require_timelimit' "$SLURM_CONF"
    write_policy
    run -0 apply
    assert_contains "$output" "change this line to JobSubmitPlugins=require_timelimit,slurmgate"
    sandbox restart slurmctld
    assert_matches "$(as root scontrol show config)" "JobSubmitPlugins += require_timelimit,slurmgate"
    run -1 submit ana --wrap true
    wait_for_state "$(submit ana -t 5 --wrap true)" COMPLETED
}

@test "conf plugstack names the plugin by its full path" {
    run -0 --separate-stderr as ana slurmgate conf plugstack
    assert_equal "$output" "optional $SANDBOX_PREFIX/lib/slurmgate/spank_benchmark.so"
}
