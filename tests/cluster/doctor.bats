#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `doctor` on a cluster with a database: settings, drift and daemons that are down.

load harness

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
default_qos: short
qos:
  short: {priority: 100, max_time: 2h, preempt: [idle], separate_fairshare: quick}
  idle: {max_gpus_per_user: 1}
partitions:
  batch: {nodes: n1, default: true, max_time: 4h}
accounts:
  lab: {shares: 3, users: [ana]}
  paid: {qos: [idle], default_qos: idle, budget: {core_hours: 10}}
rules:
  - name: memory
    default: {mem: 100M}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --node 'n1 Gres=gpu:1' --conf MessageTimeout=5 \
        --conf SelectTypeParameters=CR_Core_Memory
    cp "$SLURM_CONF" "$BATS_FILE_TMPDIR/slurm.conf"
}

assert_sound() {
    run -0 as "${1-root}" slurmgate doctor
    assert_contains "$output" "No problem found"
}

@test "a sound installation passes, for root and for a user" {
    assert_sound
    assert_matches "$output" "job_submit +loaded, with $SANDBOX_CONF_DIR/slurmgate.yaml .digest [0-9a-f]{16}, loaded 20"
    assert_matches "$output" "ok +spank"
    assert_matches "$output" "ok +database"
    assert_sound ana
}

@test "drift in the database, in slurmgate.conf and in the running partitions" {
    as root sacctmgr -i modify qos short set priority=7
    as root scontrol update partitionname=batch maxtime=9:00:00
    sed -i s/PriorityWeightQOS=100000/PriorityWeightQOS=5/ "$SANDBOX_CONF_DIR/slurmgate.conf"
    run -1 as root slurmgate doctor
    assert_matches "$output" "problem +database +not applied: .*short"
    assert_matches "$output" "problem +partitions .*MaxTime"
    assert_contains "$output" "slurmgate.conf lacks: PriorityWeightQOS=100000"
    assert_contains "$output" "slurmgate.conf should not have: PriorityWeightQOS=5"
    run -0 as root slurmgate apply --yes
    assert_sound
}

@test "each setting that undoes the policy is named, and then waits for a restart" {
    sed -i -e s/CR_Core_Memory/CR_Core/ "$SLURM_CONF"
    printf '%s\n' AccountingStorageEnforce=associations PriorityWeightQOS=0 PriorityWeightFairshare=0 \
        PriorityFlags=NO_FAIR_TREE PreemptType=preempt/partition_prio \
        JobSubmitPlugins=slurmgate,require_timelimit >>"$SLURM_CONF"
    sandbox restart slurmctld
    run -1 as root slurmgate doctor
    assert_contains "$output" "AccountingStorageEnforce=associations, so accounts, limits and banks"
    assert_contains "$output" "fix: set PriorityWeightQOS=100000 at $SLURM_CONF:"
    assert_contains "$output" "PriorityWeightFairshare=0, so shares do nothing"
    assert_contains "$output" "fix: set PreemptType=preempt/qos"
    assert_contains "$output" "NO_FAIR_TREE switches off Fair Tree"
    assert_contains "$output" "memory is not scheduled"
    assert_contains "$output" "require_timelimit runs after slurmgate"

    cp "$BATS_FILE_TMPDIR/slurm.conf" "$SLURM_CONF"
    run -1 as root slurmgate doctor
    assert_matches "$output" "AccountingStorageEnforce=[a-z,]+ waits for slurmctld"
    sandbox restart slurmctld
    assert_sound
}

@test "it goes on while slurmdbd and slurmctld are down" {
    sandbox stop slurmctld
    sandbox stop slurmdbd
    sed -i -e /^PriorityType/d -e /^AccountingStorageTRES/d "$SLURM_CONF" "$SANDBOX_CONF_DIR/slurmgate.conf"
    run -1 as root slurmgate doctor --nodes all
    cp "$BATS_FILE_TMPDIR/slurm.conf" "$SLURM_CONF"
    sandbox start slurmdbd
    as root slurmgate apply --yes
    sandbox start slurmctld
    assert_matches "$output" "problem +slurmctld +it does not answer"
    assert_matches "$output" "problem +database +it could not be compared"
    assert_contains "$output" "PriorityType is not set, so priorities and shares do nothing"
    assert_contains "$output" "AccountingStorageTRES is not set, so GPUs are not counted"
    assert_matches "$output" "ok +spank"
}
