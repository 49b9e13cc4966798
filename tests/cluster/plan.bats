#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Drift, `slurm:` settings, pruning and interrupted runs. Each test starts from what the one before
# left.

load harness

setup_file() {
    start_sandbox --nodes 2 --user ana:grp1 --user ben --user carol
    sed -i '/^PartitionName=main/d' "$SLURM_CONF"
}

# Takes sed commands that edit the policy.
write_policy() {
    sed -e '' "${@/#/-e}" >"$SANDBOX_CONF_DIR/slurmgate.yaml" <<'END'
version: 1
default_qos: short
qos:
  short:
    max_time: 1h
    slurm: {flags: [denyonlimit], maxtres: "mem=4G,node=2", GraceTime: 30, PreemptMode: Cancel}
  spare: {slurm: {Description: For later, LimitFactor: 1.5, PreemptExemptTime: 5m}}
partitions:
  batch: {nodes: "n[1-2]", default: true, slurm: {maxnodes: 1, OverSubscribe: force}}
accounts:
  grp1: {groups: grp1, slurm: {Organization: Physics Lab, GrpJobs: 9}}
  old: {users: {ben: {slurm: {MaxJobs: 3, QOS: -spare}}, carol: {}}}
  new: {users: ben}
END
}

apply() { as root slurmgate apply --yes "$@"; }
plan() { as root slurmgate plan "$@"; }
show() { as root sacctmgr -nP show "$@" | xargs; }
sql() { as root mariadb -N slurm_acct_db -e "$1"; }

@test "plan writes nothing, not even a missing slurmgate.conf, and is empty after apply" {
    write_policy
    rm "$SANDBOX_CONF_DIR/slurmgate.conf"
    before=$(ls -A "$SANDBOX_CONF_DIR")
    run -1 plan
    assert_contains "$output" "+ user ana in grp1"
    assert_equal "$(ls -A "$SANDBOX_CONF_DIR")" "$before"
    run -0 apply
    sandbox restart slurmctld
    run -0 --separate-stderr plan --json
    assert_equal "$(jq -c '[.drift, .changes, .conf.changed, .partitions]' <<<"$output")" '[false,[],false,[]]'
    assert_equal "$(show qos short format=flags,maxtres,gracetime,preemptmode)" "DenyOnLimit|mem=4G,node=2|00:00:30|cancel"
    assert_equal "$(show account grp1 format=organization)" "Physics Lab"
    assert_equal "$(show assoc account=old user=ben format=maxjobs,qos)" "3|short"
}

@test "changes by hand show in plan, and apply undoes them" {
    as root sacctmgr -i modify qos short set maxwall=2:00:00 gracetime=60
    as root scontrol update partitionname=batch maxnodes=2
    run -1 plan
    assert_contains "$output" "~ qos short: GraceTime 60 -> 30; MaxWall 2:00:00 -> 1:00:00"
    assert_contains "$output" "partition batch has MaxNodes=2, not 1"
    run -0 apply
    run -0 plan
}

@test "a bad slurm: setting is an error with its place" {
    for case in "Bogus: 1|no setting 'Bogus'" "GrpJobs: many|not a whole number" \
        "Fairshare: 3|the key 'shares'" "Description: \"it's\"|cannot store a quote"; do
        write_policy "s/GrpJobs: 9/${case%|*}/"
        run -1 plan
        assert_contains "$output" "${case#*|}"
        assert_contains "$output" slurmgate.yaml:11:
    done
    write_policy 's/maxnodes: 1/AllowGroups: "a Hidden=YES"/'
    run -1 plan
    assert_contains "$output" "may hold only letters"
}

@test "a setting that is taken out stays until --prune" {
    write_policy 's/flags: .denyonlimit., maxtres: "mem=4G,/flags: noreserve, maxtres: "/'
    run -0 apply --prune
    assert_equal "$(show qos short format=flags,maxtres)" "NoReserve|node=2"
    write_policy
    run -0 apply
    assert_equal "$(show qos short format=flags)" "DenyOnLimit,NoReserve"
}

@test "--prune keeps what a queued job needs, and refuses while the queue is unknown" {
    job=$(submit carol -H -q spare -t 5 --wrap true)
    write_policy '/^  old:/d' '/^  spare:/d'
    sandbox stop slurmctld
    run -1 apply --prune
    assert_contains "$output" "the queue is unknown"
    sandbox start slurmctld
    run -0 apply --prune
    assert_contains "$output" "user carol in old is kept: it has queued or running jobs"
    assert_contains "$output" "qos spare is kept"
    assert_equal "$(show user ben withassoc format=defaultaccount,account)" "new|new"
    assert_field "$job" Reason JobHeldUser
    cancel_all_jobs
    wait_until apply --prune
    assert_equal "$(show account old)$(show user carol)$(show qos spare)" ""
    run -0 plan --prune
    wait_for_state "$(submit ben --mem=10 -t 5 --wrap true)" COMPLETED
}

@test "--prune removes an account of which one user leaves and another stays" {
    as root sacctmgr -i add account chem
    as root sacctmgr -i add user ben,carol account=chem
    run -0 apply --prune
    assert_equal "$(show assoc account=chem)$(show user carol)" ""
}

@test "--prune keeps a default account that nothing replaces" {
    write_policy '/^  old:/d' '/^  spare:/d' 's/^  new: .*/  other: {users: {ben: {default: false}}}/'
    run -0 apply --prune
    assert_contains "$output" "user ben in new is kept: it is the default account"
    assert_equal "$(show user ben format=defaultaccount)" new
}

is_blocked() {
    [[ $(sql "SELECT info FROM information_schema.processlist WHERE state = 'User lock'") ]]
}

has_no_open_write() {
    [[ $(sql 'SELECT COUNT(*) FROM information_schema.innodb_trx WHERE trx_rows_modified > 0') == 0 ]]
}

@test "an apply killed before its commit changes nothing; two at once finish the work" {
    write_policy 's/max_time: 1h/max_time: 3h/' '/^  old:/d' 's/users: ben/users: [ben, carol]/'
    # Newer releases need it committed, empty, before the transaction.
    [[ $(show qos format=name) == *spare* ]] || as root sacctmgr -i add qos spare
    before=$(show qos format=name,maxwall && show assoc format=account,user,qos)
    # Adding a user, which comes after the QOS, waits for a lock that we hold.
    sql "CREATE TRIGGER hold BEFORE INSERT ON user_table FOR EACH ROW DO GET_LOCK('hold', 60)"
    as root mariadb -e "SELECT GET_LOCK('hold', 0), SLEEP(60)" 3>&- &
    holder() { sql "SELECT IS_USED_LOCK('hold')" | grep '^[0-9]'; }
    wait_until holder
    # shellcheck disable=SC2016 # expanded inside
    as root bash -c 'echo $$ >"$0" && exec slurmgate apply --yes' "$BATS_TEST_TMPDIR/pid" 2>"$BATS_TEST_TMPDIR/said" 3>&- &
    wait_until is_blocked
    wait_until grep -q "writing the users" "$BATS_TEST_TMPDIR/said"
    as root bash -c "kill -KILL $(<"$BATS_TEST_TMPDIR/pid")"
    sql "KILL $(holder)"
    wait_until has_no_open_write
    sql "DROP TRIGGER hold"
    assert_equal "$(show qos format=name,maxwall && show assoc format=account,user,qos)" "$before"

    as root slurmgate apply --yes >"$BATS_TEST_TMPDIR/first" 3>&- &
    first=$!
    run -0 apply
    wait "$first"
    assert_equal "$(cat "$BATS_TEST_TMPDIR/first" - <<<"$output" | grep -c 'Nothing to change')" 1
    run -0 plan
}

@test "with slurmdbd down, plan could not run" {
    sandbox stop slurmdbd
    run -2 plan
    assert_contains "$output" "cannot reach slurmdbd"
    sandbox start slurmdbd
}
