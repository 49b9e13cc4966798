#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `limits` and `why`, run by users who have no policy file.

load harness
load ../manual/examples

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
default_qos: normal
qos:
  normal: {max_time: 24h, max_cores_per_user: 4}
  wide: {max_time: 2h, max_nodes_per_user: 2, max_submitted_per_user: 9}
partitions:
  batch: {nodes: "n[1-3]", default: true, default_time: 1h}
  staff: {nodes: n3, accounts: [staff], max_jobs_per_user: 1}
accounts:
  science: {max_cores_per_account: 6}
  physics: {parent: science, users: [ana, bob]}
  staff: {users: [carol]}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --cores 8
}

running() {
    local job
    job=$(submit "$@" --wrap 'sleep 300')
    wait_for_state "$job" RUNNING >&2
    echo "$job"
}

# waiting REASON USER OPTION...
waiting() {
    local job
    job=$(submit "${@:2}" --wrap 'sleep 300')
    wait_for_field "$job" Reason "$1" >&2
    echo "$job"
}

# ask USER ARGUMENT...
ask() {
    as "$1" slurmgate "${@:2}" -f /nowhere
}

@test "the manual's examples" {
    local first second third
    first=$(running ana -n 2) second=$(running ana -n 1)
    third=$(waiting QOSMaxCpuPerUserLimit ana -n 2)
    assert_equal "$(ask ana limits)" "$(example docs/user/limits-and-balance.md '$ slurmgate limits' | sed 1d)"
    assert_equal "$(ask ana why "$third")" "$(example docs/user/limits-and-balance.md '$ slurmgate why' |
        sed "1d; s/Job 19/Job $third/; s/jobs 17, 18/jobs $first, $second/")"
    assert_equal "$(ask ana why --json "$third" | jq -c '[.reason, (.cap | .limit, .used, .needed)]')" \
        '["QOSMaxCpuPerUserLimit",4,3,2]'
    assert_equal "$(ask ana why "$first")" "Job $first does not wait: it is running."
}

@test "a shared node counts once, and each task of an array counts as submitted" {
    running ana -q wide -w n1
    running ana -q wide -w n1
    submit ana -q wide --hold -a 1-5 --wrap true
    assert_equal "$(ask ana limits --json | jq -c '[.caps[] | select(.name == "wide") | [.resource, .used]]')" \
        '[["node",1],["submitted",7]]'
}

@test "the caps of a parent account and of a partition, and the reasons that are no cap" {
    local holder job
    holder=$(running bob -n 4)
    job=$(waiting AssocGrpCpuLimit ana -n 3)
    assert_contains "$(ask ana why "$job")" "account science allows 6 cores at once: job $holder holds 4 cores, and it needs 3 more"
    holder=$(running carol -p staff -t 5)
    job=$(waiting QOSMaxJobsPerUserLimit carol -p staff -t 5)
    assert_contains "$(ask carol why "$job")" "partition staff allows 1 running job per user: job $holder holds"
    job=$(waiting Dependency carol -d "afterok:$holder")
    assert_contains "$(ask carol why "$job")" "depends on jobs that have not got far enough: afterok:$holder"
    job=$(submit carol --hold -a 1-3 --wrap true)
    assert_contains "$(ask carol why "${job}_2")" "it is held"
    run -1 ask carol why "${job}_4"
    job=$(waiting QOSMaxCpuPerUserLimit root -q normal -n 5)
    assert_contains "$(ask root why "$job")" "it asks for 5 cores, so it will never start"
}

@test "the components of a heterogeneous job need their room together" {
    local holder job
    ! slurm_since 23.02 || skip "Slurm 26.05 starts such a job past the cap, and the releases between were not tried"
    holder=$(running ana -n 1)
    job=$(submit ana -n 2 : -n 2 --wrap true)
    wait_for_field "$job+1" Reason QOSMaxCpuPerUserLimit
    for name in "$job" "$job+0" "$job+1"; do
        assert_contains "$(ask ana why "$name")" "4 cores per user: job $holder holds 1 core, and it needs 4 more"
        run -0 ask ana why --json "$name"
        assert_json .reason '"QOSMaxCpuPerUserLimit"'
    done
}

@test "bad input" {
    run -1 ask ana why 99999
    assert_contains "$output" "no job 99999"
    run -2 ask ana why 1x
    assert_contains "$output" "is not a job's id"
    run -2 ask ana limits --user nobody-at-all
    assert_contains "$output" "there is no user"
}

@test "PrivateData keeps other users' jobs out of both" {
    echo PrivateData=jobs >>"$SLURM_CONF"
    sandbox restart slurmctld
    local holder job
    holder=$(running bob -n 4)
    running ana -n 1
    job=$(waiting AssocGrpCpuLimit ana -n 3)
    assert_equal "$(ask ana why "$job")" \
        "Job $job waits because of Slurm's limit AssocGrpCpuLimit; PrivateData hides the figures."
    run -1 ask ana why "$holder"
    local used='[.caps[] | select(.resource == "cpu") | [.name, .used]]'
    assert_equal "$(ask ana limits --json | jq -c "$used")" '[["normal",1],["science",null]]'
    assert_equal "$(ask ana limits --json --user bob | jq -c "$used")" '[["normal",null],["science",null]]'
    assert_equal "$(ask root limits --json --user ana | jq -c "$used")" '[["normal",1],["science",5]]'
}

@test "PrivateData=usage keeps the caps of whole accounts out" {
    sed -i 's/^PrivateData=.*/PrivateData=usage/' "$SLURM_CONF"
    sandbox restart slurmctld
    run -0 ask ana limits
    assert_contains "$output" "QOS normal allows 4 cores per user"
    assert_contains "$output" "PrivateData hides the caps of whole accounts"
    refute_contains "$output" science
    run -2 ask ana limits --user bob
    assert_contains "$output" "PrivateData hides the accounts and caps of bob"
}

@test "why counts the whole node of an exclusive job" {
    job=$(submit carol --hold -q wide --exclusive --wrap true)
    as root scontrol update job="$job" QOS=normal
    as root scontrol release "$job"
    wait_for_field "$job" Reason QOSMaxCpuPerUserLimit
    run -0 ask carol why "$job"
    assert_contains "$output" "QOS normal allows 4 cores per user, and it asks for 8 cores"
}

@test "both work where PrivateData hides the partitions or the nodes" {
    local hidden job
    running ana -n 3
    job=$(waiting QOSMaxCpuPerUserLimit ana -n 2 --array=5-6)
    names_the_cap() { assert_contains "$(ask ana why "${job}_[5-6]")" "QOS normal allows 4 cores per user"; }
    for hidden in nodes partitions; do
        sed -i "s/^PrivateData=.*/PrivateData=$hidden/" "$SLURM_CONF"
        sandbox restart slurmctld
        # The scheduler clears an array's reason for a moment whenever it looks at it.
        wait_until names_the_cap
        run -0 ask ana limits
        assert_contains "$output" "QOS normal allows 4 cores per user"
    done
    assert_contains "$output" "PrivateData hides the partitions"
    refute_contains "$output" batch
}
