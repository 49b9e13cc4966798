#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later

load harness

setup_file() {
    start_sandbox --nodes 2 --user ana --user ben --user carol
}

# Imports to $imported, which must then pass check and need no change.
round_trip() {
    imported=$BATS_TEST_TMPDIR/imported.yaml
    run -0 as root slurmgate import -o "$imported"
    cat "$imported"
    run -0 as root slurmgate check -f "$imported"
    run -0 as root slurmgate plan -f "$imported"
    assert_contains "$output" "Nothing to change"
}

@test "an empty cluster" {
    round_trip
    run -2 as root slurmgate import -o "$imported"
    assert_contains "$output" exists
}

@test "a site that was set up by hand" {
    while read -ra words; do
        as root sacctmgr -i "${words[@]}" >/dev/null </dev/null
    done <<'END'
add qos low usagefactor=0.5 maxtresperuser=cpu=4,mem=2G flags=nodecay grptresmins=cpu=484
add qos high priority=9 preempt=low maxwall=90 gracetime=5 mintres=cpu=2
add qos part maxjobsperuser=2
add account science fairshare=7 grptresmins=cpu=1000 qos=low,high
add account physics parent=science fairshare=parent defaultqos=low maxjobs=5
add account arts qos+=low
add user ana account=arts,physics defaultaccount=physics
add user ben account=arts qos=high defaultqos=high grptres=cpu=3,node=1 adminlevel=operator
add user carol account=physics partition=main maxwall=10
add user carol account=root
modify user carol set defaultaccount=root
END
    printf '%s\n' PreemptType=preempt/qos PreemptMode=REQUEUE 'PartitionName=DEFAULT MaxTime=90 State=UP' \
        'partitionname=small nodes=n1 qos=part AllowQos=low,high Shared=NO DefMemPerCPU=10' >>"$SLURM_CONF"
    sandbox restart slurmctld
    round_trip
    assert_contains "$(<"$imported")" "# Not expressed: user ben: AdminLevel"
    assert_contains "$(<"$imported")" "# Not expressed: user carol in root"
    run -0 as root slurmgate plan --prune -f "$imported"

    sed -i 's/max_time: 1h30m, default_mem_per_core: 10M/max_time: 2h, default_mem_per_core: 10M/' "$imported"
    run -1 as root slurmgate plan -f "$imported"
    assert_contains "$output" "differs in maxtime"
}

@test "a cluster that slurmgate set up" {
    cat >"$SANDBOX_CONF_DIR/slurmgate.yaml" <<'END'
version: 1
default_qos: quick
qos:
  quick: {priority: 5, max_time: 1h, separate_fairshare: fast}
  long: {bank: {core_hours: 4.1}}
partitions:
  batch: {nodes: ALL, max_cores_per_user: 4, accounts: [zoo, bio]}
accounts:
  zoo: {shares: 2, users: [ana], allocation: {nodes: n1, max_cores: 50%, bank: {core_hours: 10}}}
  bio: {parent: zoo, users: {ana: {}, ben: {partitions: {batch: {shares: 2}}}}}
  paid: {users: carol, budget: {core_hours: 7}, allocation: {nodes: n2, slurm: {GrpJobs: 2}}}
END
    run -0 as root slurmgate apply --yes
    sandbox restart slurmctld
    # Beside accounts that have no twins, the twins are plain accounts.
    round_trip
    assert_contains "$(<"$imported")" zoo_fast
    rm "$imported"
    run -0 as root slurmgate apply --yes --prune
    round_trip
    assert_contains "$(<"$imported")" "separate_fairshare: fast"
    assert_contains "$(<"$imported")" "max_cores: 4, bank: {core_hours: 10}"
    assert_contains "$(<"$imported")" "Not expressed: the budgets"
    refute_contains "$(<"$imported")" zoo_fast
}
