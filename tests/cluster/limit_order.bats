#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Slurm's order of limits, with Slurm as the oracle. The policy knows none of the limits. It judges
# ana and not eve, who has the same associations: what Slurm starts for eve must be accepted for ana,
# and nothing else.

load harness

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
settings: {exempt: [root, eve]}
accounts:
  owners:
    users: [carol]
    max_cores_per_user: 2
    allocation: {nodes: n1, max_cores: 100}
rules:
  - {name: time, warn: "time is $(job.time)"}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --nodes 3 --cores 16 --user ana --user eve \
        --conf SelectTypeParameters=CR_Core_Memory --conf DefMemPerCPU=10 \
        --conf 'PartitionName=main Nodes=ALL Default=YES' \
        --conf 'PartitionName=small Nodes=ALL MaxTime=60 MaxNodes=1' \
        --conf 'PartitionName=big Nodes=ALL MinNodes=2 DefaultTime=30' \
        --conf 'PartitionName=capped Nodes=ALL' --conf 'PartitionName=own Nodes=ALL'
    while read -ra words; do
        as root sacctmgr -i "${words[@]}" >/dev/null </dev/null
    done <<'END'
add qos part maxtresperuser=cpu=6 maxwall=40
add qos tight maxtresperuser=cpu=4 maxwall=20
add qos over maxtresperuser=cpu=8 flags=overpartqos
add qos long maxwall=120
add qos lifted flags=partitiontimelimit,partitionmaxnodes,partitionminnodes
add qos pooled grptres=cpu=14 maxtres=node=3
add qos double limitfactor=2
add qos least mintres=cpu=2 maxtrespernode=cpu=3
add qos minutes maxtresmins=cpu=100
add qos denying maxtresmins=cpu=100 flags=denyonlimit
add qos reserved flags=requiresreservation
add qos few maxjobsperuser=1 maxsubmitjobsperuser=2
add account science grptres=cpu=10 maxtres=node=2 qos=normal,tight,over,long,lifted,pooled,double,least,minutes,denying,reserved,few defaultqos=normal
add account lab parent=science
add account brief parent=science maxwall=15
add user ana,eve account=lab,brief defaultaccount=lab grptres=mem=1000
add user ana,eve account=lab partition=own grptres=cpu=3
END
    as root scontrol update PartitionName=capped QOS=part
    wait_until accepts_last_association
}

accepts_last_association() {
    as root scontrol show assoc_mgr users=eve flags=assoc | grep -q Partition=own
}

# Whether Slurm has started the job, or has given a limit as the reason why not.
has_settled() {
    [[ $(as root squeue -ah -j "$1" -o '%T %r' | head -n 1) =~ ^RUNNING|QOS|Assoc|Partition|Max ]]
}

# fate_in_slurm OPTION...: prints "runs" with the time limit, or "never".
fate_in_slurm() {
    local job
    if ! job=$(submit eve "$@" --wrap 'sleep 300' 2>/dev/null); then
        # Slurm 26.05 can start one component of a heterogeneous job that it has refused.
        [[ $* != *' : '* ]] || cancel_all_jobs
        echo never
        return
    fi
    # Only the backfill scheduler starts these, whatever reason they show meanwhile.
    if [[ $* == *--time-min* || $* == *' : '* ]]; then
        WAIT_TIMEOUT=6 wait_until assert_field "$job" JobState RUNNING >/dev/null 2>&1 || true
    else
        wait_until has_settled "$job"
    fi
    as root squeue -ah -j "$job" -o '%T %l' | sed -n '1{s/^RUNNING/runs/p; s/^PENDING.*/never/p}'
    cancel_all_jobs
}

# Each line of the input is runs or never, and sbatch's options. The plugin, live `explain` and
# `explain` on a snapshot must all agree with Slurm.
compare() {
    local expected options words fate source
    as root slurmgate snapshot -o "$BATS_TEST_TMPDIR/cluster.yaml"
    while read -r -u 4 expected options; do
        echo "== $options"
        read -ra words <<<"$options"
        fate=$(fate_in_slurm "${words[@]}")
        assert_equal "Slurm: ${fate% *}" "Slurm: $expected"
        local status=0
        [[ $expected == runs ]] || status=1
        run "-$status" as ana sbatch --hold "${words[@]}" --wrap true
        for source in "" "--cluster=$BATS_TEST_TMPDIR/cluster.yaml"; do
            run "-$status" as root slurmgate explain --user ana ${source:+"$source"} -- \
                sbatch "${words[@]}" --wrap true
        done
        [[ $expected == never ]] || as root scancel --user ana
    done 4<&0 </dev/null
}

@test "a partition's QOS comes first, unless the job's has OverPartQOS" {
    compare <<'END'
never -q tight -n 5
runs -q tight -p capped -n 6 -t 40
never -q tight -p capped -n 7
never -q long -p capped -t 41
runs -q over -p capped -n 8
never -q over -p capped -n 9
runs -q tight -p main,capped -n 6 -t 10
END
}

@test "flags of a QOS lift the partition's limits" {
    compare <<'END'
never -p small -t 61
runs -p small -t 61 -q lifted
runs -p small -t 61 --time-min=5
never -p small -N 2
runs -p small -N 2 -q lifted
never -p big -N 1
runs -p big -N 1 -q lifted
never -q reserved
END
}

@test "associations and their parents come after the QOS" {
    compare <<'END'
runs -n 10
never -n 11
runs -n 14 -q pooled
never -n 15 -q pooled
runs -n 16 -q double
never -N 3
runs -N 3 -q pooled
never --mem=1001
never -p own -n 4
runs -p own --mem=1001
never -A brief -t 16
runs -A brief -t 16 -q long
END
}

@test "minimums, limits for each node, minutes and numbers of jobs" {
    compare <<'END'
never -q least -n 1
runs -q least -n 3
never -q least -N 1 -n 4
runs -q minutes -n 4 -t 25
never -q minutes -n 4 -t 26
never -q minutes -n 4
never -q few -a 1-3
END
}

@test "the components of a heterogeneous job add up" {
    compare <<'END'
runs -q tight -n 2 : -q tight -n 2
never -q tight -n 3 : -q tight -n 2
runs -q tight -n 3 : -q long -n 3
never -q long -n 6 : -q normal -n 6
never -q few : -q few
END
}

@test "an update of a whole heterogeneous job reaches all its components or none" {
    job=$(submit ana --hold -q tight -n 1 : -q tight -n 1 --wrap true)
    run -1 as ana scontrol update JobId="$job" NumTasks=3
    assert_field "$job+0" NumTasks 1
    as ana scontrol update JobId="$job" NumTasks=2
    assert_field "$job+0" NumTasks 2
    assert_field "$job+1" NumTasks 2
}

@test "a job without a time limit gets the one that Slurm gives it" {
    compare <<'END'
never -p small -q long
never -p big -q tight
END
    local time slurms options words
    while read -r -u 4 time slurms options; do
        read -ra words <<<"$options"
        assert_equal "$(fate_in_slurm "${words[@]}")" "runs $slurms"
        run -0 as ana sbatch --hold "${words[@]}" --wrap true
        assert_contains "$output" "time is $time"
    done 4<<'END'
1h 1:00:00 -p small
30m 30:00 -p big -q long
20m 20:00 -q tight
40m 40:00 -q tight -p capped
15m 15:00 -A brief
2h 2:00:00 -A brief -q long
25m 25:00 -q denying -n 4
END
}

@test "an account's cap on each user holds on its allocation" {
    wait_for_state "$(submit carol -p own_owners -n 2 --wrap 'sleep 300')" RUNNING
    wait_for_field "$(submit carol -p own_owners -n 2 --wrap 'sleep 300')" Reason AssocGrpCpuLimit
}

@test "a limit on memory refuses nothing where Slurm does not count memory" {
    sed -i 's/=CR_Core_Memory/=CR_Core/' "$SLURM_CONF"
    sandbox restart slurmctld
    compare <<<"runs --mem=1001"
    printf 'version: 1\naccounts: {lab: {max_mem_per_user: 1G}}\n' >"$BATS_TEST_TMPDIR/memory.yaml"
    run -1 as root slurmgate plan -f "$BATS_TEST_TMPDIR/memory.yaml"
    assert_contains "$output" "Slurm does not count memory"
}

@test "limits that Slurm does not enforce refuse nothing, and the flags still hold" {
    sed -i 's/^\(AccountingStorageEnforce\)=.*/\1=associations/' "$SANDBOX_CONF_DIR"/slurm{,gate}.conf
    sandbox restart slurmctld
    as root scontrol update PartitionName=capped QOS=part
    compare <<'END'
runs -q tight -n 12 -t 50
runs -p capped -n 7
runs -p small -t 61 -q lifted
never -p small -t 61
END
}
