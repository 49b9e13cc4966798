#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `snapshot` of a cluster with running and queued jobs, taken by an ordinary user.

load harness

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
default_qos: short
qos:
  short: {max_time: 2h}
  long: {max_time: 72h, bank: {core_hours: 500}}
accounts:
  lab: {groups: [lab], budget: {core_hours: 100}}
  guests: {users: [carol]}
rules:
  - name: facts
    warn: >-
      $(user.groups) $(user.accounts) $(user.running_cores) $(cluster.qos.size)
      $(cluster.partitions.map(p, p.idle_cores)) $(cluster.reservations.map(r, r.end))
      $(cluster.partitions.map(p, p.waiting_jobs))
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --user ana:lab \
        --node 'n[1-2]' --node 'g1 CPUs=8 Features=fast Gres=gpu:a100:2' --node 'spare CPUs=2' \
        --conf 'PartitionName=main Nodes=n[1-2] Default=YES DefaultTime=30 MaxTime=1-0' \
        --conf 'PartitionName=gpu Nodes=g1 Hidden=YES AllowAccounts=lab DefMemPerCPU=100'
    as root scontrol create reservation reservationname=course starttime=now+7days duration=60 \
        nodes=n2 users=carol
}

# In an account that is not the user's, a live job has no default QOS.
explained() {
    as ana slurmgate explain --json "$@" |
        jq -S 'del(.trace) | if .rule == "account" then del(.job.qos, .job.qos_list) else . end'
}

@test "a snapshot holds the cluster, and explain agrees with the live one" {
    wait_for_state "$(submit ana -n 3 -t 60 --wrap 'sleep 300')" RUNNING
    submit ana --hold -q long -n 2 -t 10:00:00 --array 1-2 --wrap true
    submit ana --hold -t 7 --wrap true
    submit carol -N2 --exclusive -t 5 --wrap true
    run -0 as ana slurmgate snapshot -f /nowhere -o cluster.yaml
    run -0 as ana slurmgate snapshot --json -o cluster.json

    run -0 cat "$SANDBOX_HOME_DIR/ana/cluster.yaml"
    assert_contains "$output" '"n[1-2]": {cores: 4, memory: 8G, sockets: 4}'
    assert_contains "$output" 'g1: {cores: 8, memory: 8G, sockets: 8, gres: ["gpu:a100:2"], features: [fast]}'
    assert_contains "$output" 'spare: {cores: 2'
    assert_contains "$output" 'waiting_jobs: 1'
    assert_contains "$output" 'accounts: [lab], default_account: lab, default_qos: short, running_gpus: 0, running_cores: 3}'
    assert_contains "$output" 'long: {core_hours: {deposited: 500, used: 0, running: 0, queued: 40}}'
    assert_contains "$output" 'lab: {core_hours: {deposited: 100, used: 0, running: 3, queued: 40.116667}}'

    local user arguments words live verdicts=''
    while read -r user arguments; do
        read -ra words <<<"--user $user -- sbatch $arguments --wrap true"
        live=$(explained "${words[@]}")
        assert_equal "$(explained --cluster cluster.yaml "${words[@]}")" "$live"
        assert_equal "$(explained --cluster cluster.json "${words[@]}")" "$live"
        verdicts+=$(jq -j '.verdict[:1]' <<<"$live")
    done <<'END'
ana -n 2
ana -p gpu --gres gpu:2 -C fast
ana -q long -n 4 -t 14:00:00
ana -q long -n 4 -t 15:00:00
ana -p gpu --gres gpu:3
ana -N 3
ana -A guests
carol -p gpu
carol -q long -t 2-0
carol --reservation course
END
    assert_equal "$verdicts" aaarrrrrra
}

@test "a file that cannot be written is an error" {
    run -2 as ana slurmgate snapshot -o /cluster.yaml
    assert_contains "$output" /cluster.yaml
}

@test "it replaces an older snapshot, but no other file" {
    as root slurmgate snapshot -o again.yaml
    as root slurmgate snapshot -o again.yaml
    run -2 as root slurmgate snapshot -o "$SANDBOX_CONF_DIR/slurmgate.yaml"
    assert_contains "$output" "is no snapshot"
}
