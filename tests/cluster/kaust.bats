# SPDX-License-Identifier: GPL-2.0-or-later
# etc/examples/kaust.yaml on eight nodes of 128 cores: each wish of the site, shown by jobs.
load harness

setup_file() {
    start_sandbox -f "$BATS_TEST_DIRNAME/../../etc/examples/kaust.yaml" --cores 128 \
        --node 'n7 Gres=gpu:2' --node 'n8 RealMemory=64000' \
        --user ana:grp1 --user bo:grp2 --user cy:grp3 --user di:grp4 --user newcomer
}

long=(-t 2:01:00)

start() {
    local job
    job=$(submit "$@" --wrap 'sleep 600')
    wait_for_state "$job" RUNNING >&2 && echo "$job"
}

assert_runs_on() {
    wait_for_state "$1" RUNNING
    assert_equal "$(job_field "$1" Partition) $(job_field "$1" NodeList)" "$2 $3"
}

assert_waits() {
    wait_until is_waiting_for "$@"
}

is_waiting_for() {
    assert_matches "$(as root squeue --all -h -j "$1" -o '%T %r')" "^PENDING ($2)"
}

# first_to_start NODE TIME USER...: whose job gets the node, of jobs queued in this order.
first_to_start() {
    local blocker user
    blocker=$(start carol -w "$1" --exclusive -t 5)
    for user in "${@:3}"; do
        submit "$user" -w "$1" --exclusive -t "$2" --wrap 'sleep 600' >/dev/null 2>&1
    done
    as carol scancel "$blocker"
    wait_until has_running_job "$1"
    as root squeue --all -h -t R -w "$1" -o %u
    cancel_all_jobs
}

has_running_job() {
    as root squeue --all -h -t R -w "$1" -o %u | grep -qv carol
}

# bank ACCOUNT FIGURE
bank() {
    as ana slurmgate balance "$1" --json | jq ".balances[0].core_hours.$2"
}

has_used_bank() {
    [[ $(bank "$1" used) != 0 ]]
}

set_bank_of_grp3() {
    sed -i -E "s/(nodes: n3, max_cores: 15%).*/\1, bank: $1}}/" "$SANDBOX_CONF_DIR/slurmgate.yaml"
    as root slurmgate apply --yes
}

@test "the shares give the site's NormShares" {
    run -0 as ana sshare -n -P -o Account,User,NormShares -A grp1,grp3,grp4,guest
    for share in grp1\|\|0.333333 grp3\|\|0.166667 grp4\|\|0.083333 guest\|\|0.016667; do
        assert_contains "$output" "$share"
    done
}

@test "long usage lowers a user's priority for long jobs, and not for short ones" {
    job=$(submit ana "${long[@]}" --exclusive --wrap 'sleep 2')
    wait_for_state "$job" COMPLETED
    # Slurm ranks its users at start, and otherwise only every few minutes.
    sandbox restart slurmctld
    assert_equal "$(first_to_start n5 2:01:00 ana bo)" bo
    assert_equal "$(first_to_start n6 1:00:00 ana bo)" ana
}

@test "short jobs go first, have a node of their own, and a cap" {
    blocker=$(start carol -w n5 --exclusive -t 5)
    slow=$(submit carol "${long[@]}" --exclusive --wrap 'sleep 600')
    short=$(submit carol -t 2:00:00 -w n5 --exclusive --wrap 'sleep 600')
    tiny=$(submit carol -t 20 -w n5 --exclusive --wrap 'sleep 600')
    for job in "$tiny" "$short" "$slow"; do
        as carol scancel "$blocker"
        wait_for_state "$job" RUNNING
        blocker=$job
    done
    run -1 as ana sbatch "${long[@]}" -w n6 --wrap true
    start ana -t 20 -w n6 -n 128
    start ana -t 2:00:00 -n 128
    assert_waits "$(submit ana -t 20 --wrap true)" QOSMaxCpuPerUserLimit
    start bo -t 20
}

@test "one queue; short jobs may use every node, long ones only their group's and the pool" {
    assert_equal "$(as ana sinfo -h -o %R | sort | paste -sd,)" batch,gpu,idle,interactive,pool,smp
    job=$(start ana -w 'n[2-6]')
    assert_field "$job" TimeLimit 02:00:00
    assert_runs_on "$(submit ana "${long[@]}" --wrap 'sleep 600')" own_grp1 n1
    assert_runs_on "$(submit carol -t 72:00:00 --wrap 'sleep 600')" pool n5
    run -1 as ana sbatch "${long[@]}" -w n2 --wrap true
    run -1 as ana sbatch -t 72:01:00 --wrap true
    assert_contains "$output" "72 hours at most"
}

@test "a queued job that is made long, or short again, changes its route and its account" {
    job=$(submit ana --hold -t 10 --wrap true)
    route() { as root squeue --all -h -j "$job" -o '%P %q %a'; }
    assert_equal "$(route)" "batch tiny grp1_short"
    as ana scontrol update job="$job" TimeLimit=10:00:00
    assert_equal "$(route)" "own_grp1,pool long grp1"
    as ana scontrol update job="$job" Account=grp1_short
    assert_equal "$(route)" "own_grp1,pool long grp1"
    as ana scontrol update job="$job" TimeLimit=1:00:00
    assert_equal "$(route)" "batch short grp1_short"
}

@test "with the bank spent, queued and new jobs fall back; a deposit brings them home" {
    # Just enough for one of these jobs.
    set_bank_of_grp3 '{core_hours: 201.67}'
    hundred=("${long[@]}" -n 100 --wrap 'sleep 600')
    blocker=$(start carol -w n5 --exclusive -t 5)
    first=$(submit cy "${hundred[@]}")
    assert_runs_on "$first" own_grp3 n3
    queued=$(submit cy "${hundred[@]}")
    assert_field "$queued" Partition own_grp3,pool
    sleep 2
    as cy scancel "$first"
    wait_until has_used_bank grp3
    wait_for_state "$first" CANCELLED
    as carol scancel "$blocker"
    assert_runs_on "$queued" pool n5
    as cy scancel "$queued"
    assert_runs_on "$(submit cy "${hundred[@]}")" pool n5

    run -1 as cy sbatch -w n3 "${hundred[@]}"
    assert_contains "$output" "own_grp3 cannot run this job: the bank of grp3 has"
    assert_contains "$output" "pool cannot run this job: it does not have all of the nodes n3"

    cancel_all_jobs
    used=$(bank grp3 used)
    set_bank_of_grp3 '{core_hours: 201.67, deposits: [{date: 2025-01-01, core_hours: 500}]}'
    assert_equal "$(bank grp3 used)" "$used"
    assert_runs_on "$(submit cy "${hundred[@]}")" own_grp3 n3
}

@test "a group over its part waits for the pool, while its short and idle jobs run" {
    # 10% of 1,024 cores.
    assert_runs_on "$(submit di "${long[@]}" -n 102 --wrap 'sleep 600')" own_grp4 n4
    blocker=$(start carol -w n5 --exclusive "${long[@]}")
    over=$(submit di "${long[@]}" --wrap 'sleep 600')
    assert_waits "$over" 'QOSGrpCpuLimit|Resources'
    start di -t 10 -w n4
    start di -p idle -w n4
    assert_field "$over" JobState PENDING
    as carol scancel "$blocker"
    assert_runs_on "$over" pool n5
}

@test "idle jobs run anywhere up to their cap, cost nothing, and make way for all others" {
    usage() { as root sshare -n -P -o RawUsage -A grp2 | head -n 1; }
    before=$(usage)
    for node in n1 n6 n7 n8; do
        victims+=("$(start bo -p idle -w $node -n 128)")
    done
    over=$(submit bo -p idle --wrap true)
    assert_waits "$over" QOSMaxCpuPerUserLimit
    as bo scancel "$over"
    takers=("$(submit ana "${long[@]}" -w n1 --wrap 'sleep 600')"
    "$(submit ana -t 10 -w n6 --wrap 'sleep 600')"
    "$(submit ana --gpus 1 --wrap 'sleep 600')"
    "$(submit ana --mem 32G --wrap 'sleep 600')")
    for job in "${takers[@]}"; do wait_for_state "$job" RUNNING; done
    for job in "${victims[@]}"; do wait_for_field "$job" Restarts 1; done
    cancel_all_jobs
    (($(usage) <= before))
}

@test "gpu, smp and interactive take the jobs that need them, and no others" {
    assert_runs_on "$(submit carol --gres=gpu:1 --wrap 'sleep 600')" gpu n7
    assert_runs_on "$(submit carol --mem=32G --wrap 'sleep 600')" smp n8
    run -0 as carol srun printenv SLURM_JOB_PARTITION SLURMD_NODENAME
    assert_equal "$output" $'interactive\nn6'
    for partition in gpu smp interactive; do
        run -1 as carol sbatch -p $partition --exclusive --wrap true
        assert_contains "$output" "does not need partition $partition"
    done
}

@test "the three causes behind Slurm's 'Invalid account' each have their message" {
    run -1 as ana sbatch -A grp2 --wrap true
    assert_contains "$output" "you are not a member of account grp2; your accounts: grp1"$'\n'
    run -1 as ana sbatch -A gpr1 --wrap true
    assert_contains "$output" "there is no account gpr1 (did you mean grp1?); your accounts: grp1"
    run -1 as newcomer sbatch --wrap true
    assert_contains "$output" "user newcomer has no account on this cluster"
    sandbox add-user late:grp1
    run -1 as late sbatch --wrap true
    assert_contains "$output" "no association for you there yet"
    as root slurmgate apply --yes
    wait_until as late sbatch --hold --wrap true
}
