# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016 # expanded inside the sandbox
# Hard budgets and banks, and `slurmgate balance`.
load harness

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
default_qos: normal
qos:
  normal: {}
  grant: {bank: {core_hours: 5}}
partitions:
  main: {nodes: "n[1-2]", default: true}
accounts:
  dept: {budget: {core_hours: 100}}
  lab1: {parent: dept, users: [ana]}
  lab2: {parent: dept, users: [bo]}
  spender: {users: [sam], budget: {core_hours: 100}}
  vision: {users: [vi], budget: {gpu_hours: 10}}
  unfunded: {users: [nu], budget: {}}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --cores 64 --node 'n2 Gres=gpu:2'
}

ten_hours=(--hold -t 10:00:00 --wrap true)

# figure USER NAME: of the user's budget, as that user sees it.
figure() {
    as "$1" slurmgate balance --json | jq ".balances[] | select(.kind == \"budget\").core_hours.$2"
}

has_usage() {
    [[ $(figure "$1" used) != 0 ]]
}

assert_free_is_largest_job() {
    local minutes
    minutes=$(jq -n "$(figure "$1" free) * 60 + 1e-6 | floor")
    run -1 as "$1" sbatch -t $((minutes + 1)) --wrap true
    wait_for_state "$(submit "$1" -t "$minutes" --wrap true)" COMPLETED
}

@test "of 40 submissions at once against a budget for 10, exactly 10 are admitted" {
    run -0 as ana sh -c 'for i in $(seq 40); do sbatch "$@" & done; wait' sh "${ten_hours[@]}"
    assert_equal "$(grep -c 'Submitted batch job' <<<"$output")" 10
    assert_equal "$(grep -c 'the budget of account dept has 0 core-hours free' <<<"$output")" 30
    assert_equal "$(as root squeue -h | wc -l)" 10
}

@test "accounts share their parent's budget, and cancelling frees it at once" {
    job=$(submit ana -n 10 "${ten_hours[@]}")
    run -1 as bo sbatch --hold -t 1 --wrap true
    as ana scancel "$job"
    submit bo -n 10 "${ten_hours[@]}"
}

@test "--test-only and a job that Slurm then refuses hold the budget only for seconds" {
    as ana sbatch --test-only -n 5 -t 10:00:00 --wrap true
    run -1 as ana sbatch -n 5 --licenses=nosuch "${ten_hours[@]}"
    assert_contains "$output" "Invalid license"
    # sbatch is asked to try again, and does so by itself.
    submit ana -n 10 "${ten_hours[@]}"
}

@test "a job's spare nodes count against its budget" {
    run -1 as ana sbatch -t 60:00:00 --benchmark-spares=1 --wrap true
    assert_contains "$output" "120 core-hours"
}

@test "every task of a queued array counts, however its indexes are written" {
    run -1 as ana sbatch --array 1-11%1 "${ten_hours[@]}"
    assert_contains "$output" "110 core-hours for its 11 tasks"
    submit ana --hold --array "$(for i in $(seq 30); do echo $((i * i)); done | paste -sd,)" -t 60 --wrap true
    assert_equal "$(figure bo committed)" 30
}

@test "a queued job holds what it was admitted for, in any spelling" {
    while read -r user resource hours options; do
        # shellcheck disable=SC2086 # several options
        job=$(submit "$user" --hold -t 60 $options --wrap true </dev/null)
        held=$(as root slurmgate balance --user "$user" --json </dev/null | jq ".balances[1].$resource.committed")
        assert_equal "$options: $held" "$options: $hours"
        as root scancel "$job" </dev/null
    done <<'END'
ana core_hours 64 --exclusive
ana core_hours 1 --mem=0
ana core_hours 30 --mincpus=30
ana core_hours 12 -n3 -c4
ana core_hours 1 -n8 --overcommit
ana core_hours 16 -N1-9 --ntasks-per-node=8
ana core_hours 6 --gpus=2 --cpus-per-gpu=3
vi gpu_hours 2 -n2 --ntasks-per-gpu=1
vi gpu_hours 2 -n2 --gpus-per-task=1
vi gpu_hours 2 --exclusive --gres=gpu:1
END
}

@test "a queued job that could never start holds nothing" {
    job=$(submit ana "${ten_hours[@]}")
    as root scontrol update job="$job" TimeLimit=UNLIMITED
    assert_equal "$(figure bo free)" 100
}

@test "an update pays for what it adds" {
    job=$(submit ana -n 5 "${ten_hours[@]}")
    as ana scontrol update job="$job" TimeLimit=20:00:00
    run -1 as ana scontrol update job="$job" TimeLimit=20:01:00
    run -1 as bo sbatch --hold -t 1 --wrap true
    as ana scontrol update job="$job" TimeLimit=10:00:00
    submit bo -n 5 "${ten_hours[@]}"
}

@test "balance shows an ordinary user what a running job has committed" {
    job=$(submit sam -n 8 -t 10:00:00 --wrap 'sleep 600')
    wait_for_state "$job" RUNNING
    run -0 as sam slurmgate balance
    assert_matches "$output" 'spender +budget +core-hours +100 +0 +80 +20'
    refute_contains "$output" dept
    run -1 as sam sbatch -n 8 -t 10:00:00 --wrap true
}

@test "the balance shown is the largest job that is admitted and starts, and a reset gives nothing back" {
    job=$(submit sam -n 64 -t 5 --wrap 'sleep 2')
    wait_for_state "$job" COMPLETED
    wait_until has_usage sam
    as root slurmgate settle
    free=$(figure sam free)
    as root sacctmgr -i modify account spender set RawUsage=0
    as root slurmgate settle
    assert_equal "$(figure sam free)" "$free"
    assert_free_is_largest_job sam
}

@test "GPU-hours are budgeted too" {
    run -1 as vi sbatch --gres=gpu:2 -t 5:01:00 --wrap true
    assert_contains "$output" "10 GPU-hours free"
    submit vi --hold --gres=gpu:2 -t 5:00:00 --wrap true
    run -1 as vi sbatch --gpus=1 -t 1 --wrap true
    wait_for_state "$(submit vi -t 100:00:00 --wrap true)" COMPLETED
}

@test "a QOS's bank is shared by all who use it" {
    submit ana --qos grant --hold -t 4:00:00 --wrap true
    run -1 as sam sbatch --qos grant -t 1:01:00 --wrap true
    assert_contains "$output" "the bank of QOS grant has 1 core-hours free"
}

@test "an account that was never funded cannot submit" {
    run -1 as nu sbatch -A unfunded -t 10 --wrap true
    assert_contains "$output" "the budget of account unfunded has 0 core-hours free"
}

@test "an account that does not exist fails cleanly, by name" {
    run -1 as ana slurmgate balance nosuch
    assert_equal "$output" "slurmgate: there is no account 'nosuch'"
    run -1 as ana sbatch -A nosuch -t 10 --wrap true
    assert_contains "$output" "there is no account nosuch"
}

@test "queued jobs still count after a restart, and explain agrees" {
    submit ana -n 10 "${ten_hours[@]}"
    sandbox restart slurmctld
    run -1 as bo sbatch --hold -t 1 --wrap true
    run -1 as bo slurmgate explain -- sbatch -t 1 --wrap true
    assert_contains "$output" "Refused (budget)"
}
