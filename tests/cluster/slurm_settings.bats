#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What `slurm:` can say on the release at hand goes through apply, plan and import unchanged. Each
# test starts from what the one before left.

load harness
load database

setup_file() {
    start_sandbox --nodes 2 --cores 100 --user ana --user ben --conf SelectTypeParameters=CR_Core_Memory \
        --conf PreemptType=preempt/partition_prio --conf PreemptMode=CANCEL --conf EnforcePartLimits=ALL
    sed -i '/^PartitionName=main/d' "$SLURM_CONF"
    as root scontrol delete PartitionName=main
    slurm_since 25.05 || return 0
    printf -- '- {topology: %s, cluster_default: %s, flat: true}\n' wide true narrow false \
        >"$SANDBOX_CONF_DIR/topology.yaml"
}

since() {
    ! slurm_since "$1" || echo "$2"
}

# Takes sed commands that edit the policy.
write_policy() {
    sed -e '' "${@/#/-e}" >"$SANDBOX_CONF_DIR/slurmgate.yaml" <<END
version: 1
default_qos: short
qos:
  short: {max_cores_per_user: 8, slurm: {MaxTRESPerJob: "mem=4G,node=2"}}
  other: {}
$(since 23.11 '  share: {max_cores_per_user: 50, slurm: {Flags: [Relative, DenyOnLimit]}}')
accounts:
  science: {}
  physics: {parent: science, users: {ana: {max_cores: 6}}}
  arts: {users: [ben]}
partitions:
  batch: {nodes: "n[1-2]", default: true}
  closed: {nodes: n1, slurm: {DenyAccounts: science}}
  open: {nodes: n1, accounts: [science]}
  limits:
    nodes: n1
    default_time: 30m
    max_time: 2h
    slurm: {AllocNodes: localhost, AllowGroups: ana, Alternate: batch, CpuBind: core, DefCpuPerGPU: 2,
      DefMemPerCPU: 100, DefMemPerGPU: 200, DenyQos: other, DisableRootJobs: yes, GraceTime: 5,
      LLN: yes, MaxCPUsPerNode: 3, MaxMemPerNode: 4000, MaxNodes: 1, MinNodes: 1, OverTimeLimit: 7,
      PreemptMode: requeue, Priority: 4, ReqResv: yes, ResumeTimeout: 70, RootOnly: yes,
      SelectTypeParameters: CR_Socket_Memory, SuspendTime: INFINITE, SuspendTimeout: 40,
      TRESBillingWeights: "CPU=1.0,Mem=0.25G"}
  unlimited:
    nodes: n1
    slurm: {AllocNodes: ALL, DefMemPerNode: 500, Hidden: no, MaxMemPerCPU: 0, MaxNodes: unlimited,
      OverSubscribe: yes, OverTimeLimit: unlimited, PreemptMode: "off", PriorityJobFactor: 3}
  whole: {nodes: n1, slurm: {OverSubscribe: EXCLUSIVE}}
  personal: {nodes: n1, slurm: {ExclusiveUser: yes, OverSubscribe: "force:2"}}
$(since 23.02 '  sockets: {nodes: n1, slurm: {MaxCPUsPerSocket: 1, PowerDownOnIdle: yes}}')
$(since 24.05 '  block: {nodes: n1, slurm: {ExclusiveTopo: yes}}')
$(since 25.05 '  narrow: {nodes: n1, slurm: {Topology: narrow}}')
$(for kind in no node user topo; do since 26.05 "  x_$kind: {nodes: n1, slurm: {Exclusive: $kind}}"; done)
$(since 26.05 '  pasted: {nodes: n1, slurm: {Exclusive: NODE, OverSubscribe: "NO"}}')
END
}

apply() { as root slurmgate apply --yes "$@"; }
plan() { as root slurmgate plan "$@"; }

@test "after apply, a second one changes nothing and reconfigures nothing" {
    write_policy
    apply
    sandbox restart slurmctld
    run -0 plan
    assert_apply_does_nothing
}

@test "a partition that was changed by hand shows in plan, and apply changes it back" {
    as root scontrol update PartitionName=whole OverSubscribe=FORCE:3
    as root scontrol update PartitionName=limits DefMemPerCPU=50 CpuBind=thread PriorityTier=9
    ! slurm_since 26.05 || as root scontrol update PartitionName=x_no Exclusive=NODE
    ! slurm_since 26.05 || as root scontrol update PartitionName=x_user Exclusive=NO
    run -1 plan
    assert_contains "$output" "partition whole has OverSubscribe=FORCE:3, not EXCLUSIVE"
    for change in "DefMemPerCPU=50, not 100" "CpuBind=thread, not core" "PriorityTier=9, not 4"; do
        assert_contains "$output" "partition limits has $change"
    done
    ! slurm_since 26.05 || assert_contains "$output" "partition x_no has Exclusive=NODE, not NO"
    ! slurm_since 26.05 || assert_contains "$output" "partition x_user has ExclusiveUser=NO, not YES"
    apply
    run -0 plan
}

@test "PreemptMode=off is not the same as the cluster's mode" {
    write_policy 's/PreemptMode: "off", //'
    run -1 plan
    apply
    assert_contains "$(as root scontrol show partition unlimited)" PreemptMode=CANCEL
    write_policy
    apply
    assert_contains "$(as root scontrol show partition unlimited)" PreemptMode=OFF
}

@test "import keeps every key and flag" {
    imported=$BATS_TEST_TMPDIR/imported.yaml
    as root slurmgate import -o "$imported"
    run -0 plan -f "$imported"
    run -0 cat "$imported"
    refute_contains "$output" "Not expressed"
    ! slurm_since 23.11 || assert_contains "$output" "Flags: 'DenyOnLimit,Relative'"
    ! slurm_since 23.11 || assert_equal "$(qos share flags)" DenyOnLimit,Relative
    ! slurm_since 25.05 || assert_contains "$output" "Topology: narrow"
    ! slurm_since 26.05 || assert_contains "$output" "Exclusive: TOPO"
}

# Root is exempt from the policy, so its job under the account shows what Slurm itself does.
@test "a partition's accounts cover those below them just where Slurm's do, offline too" {
    as root sacctmgr -i add user root account=physics
    local partition admitting=closed expected
    ! slurm_since 23.02 || admitting=open
    for partition in closed open; do
        expected=1
        [[ $partition != "$admitting" ]] || expected=0
        run "-$expected" as root sbatch --hold -p $partition -A physics --mem=1G --wrap true
        run "-$expected" as ana slurmgate explain -- sbatch -p $partition --mem=1G --wrap true
        run "-$expected" as ana slurmgate explain --offline -- sbatch -p $partition --mem=1G --wrap true
        run "-$expected" as ana sbatch --hold -p $partition --mem=1G --wrap true
        ((expected == 0)) || assert_contains "$output" "it is not open to account physics"
    done
}

@test "a relative QOS's cap is a percentage, for the plugin as for Slurm" {
    needs_slurm 23.11
    for user in root ben; do
        run -0 as $user sbatch --hold -q share -n 100 --mem=100 --wrap true
        run -1 as $user sbatch --hold -q share -n 101 --mem=100 --wrap true
    done
    assert_contains "$output" "QOS share allows 100 cores per user"
}

@test "a limit that leaves the policy is removed, and its neighbours stay" {
    write_policy 's/max_cores_per_user: 8, //' 's/mem=4G,//' 's/{max_cores: 6}/{}/'
    apply --prune
    assert_equal "$(qos short maxtresperuser,maxtres)" "|node=2"
    assert_equal "$(association physics ana grptres)" ""
    run -0 plan
}

@test "a weight for a resource that Slurm does not track yet makes it track that" {
    write_policy 's|Mem=0.25G|GRES/gpu=2|'
    apply
    sandbox restart slurmctld
    assert_contains "$(as root scontrol show config)" gres/gpu
    assert_apply_does_nothing
}

@test "an unknown resource or topology, which would stop slurmctld, is refused" {
    write_policy 's|Mem=0.25G|Memory=1|'
    run -1 apply
    assert_contains "$output" "'memory' is not a TRES"
    slurm_since 25.05 || return 0
    write_policy 's/Topology: narrow/Topology: nosuch/'
    run -1 apply
    assert_contains "$output" "no topology nosuch, only wide, narrow"
}

@test "a file that stops slurmctld all the same is taken back, so that it can start again" {
    write_policy
    apply
    before=$(<"$SANDBOX_CONF_DIR/slurmgate.conf")
    write_policy 's|Mem=0.25G|Mem=1Q|'
    run -2 apply
    assert_contains "$output" "slurmctld refused TRESBillingWeights for partition limits"
    assert_equal "$(<"$SANDBOX_CONF_DIR/slurmgate.conf")" "$before"
    # Only a reconfigure shows this one.
    echo 'PartitionName=bad Nodes=n1 TRESBillingWeights=Mem=1Q' >>"$SLURM_CONF"
    write_policy '/default_time: 30m/d'
    run -2 apply
    assert_contains "$output" "the previous slurmgate.conf is back in place"
    assert_equal "$(<"$SANDBOX_CONF_DIR/slurmgate.conf")" "$before"
    sed -i '$d' "$SLURM_CONF"
    sandbox restart slurmctld
    write_policy
}

@test "a relative Include in an included file is looked for where Slurm looks" {
    mkdir "$SANDBOX_CONF_DIR/site"
    echo 'Include more.conf' >"$SANDBOX_CONF_DIR/site/all.conf"
    echo 'PartitionName=beside_slurm_conf Nodes=n1' >"$SANDBOX_CONF_DIR/more.conf"
    echo 'PartitionName=beside_includer Nodes=n1' >"$SANDBOX_CONF_DIR/site/more.conf"
    echo 'Include site/all.conf' >>"$SLURM_CONF"
    sandbox restart slurmctld
    read_by_slurm=$(as root sinfo --noheader --format %R | grep beside)
    run -0 as root slurmgate import
    assert_equal "$(grep -o 'beside_\w*' <<<"$output")" "$read_by_slurm"
}
