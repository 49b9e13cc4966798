# SPDX-License-Identifier: GPL-2.0-or-later
# Awards that end while the cluster runs. Each run costs one ticket.
load harness
load deploying
load settling

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
settings: {timezone: UTC}
currencies:
  tickets: {when: run.qos != "overrun", cost: 1}
  core_seconds: run.cores * run.hours * 3600
default_qos: normal
qos: {normal: {}, low: {}, overrun: {}}
rules:
  - name: olcf
    when: account.name == "olcf" and account.budget.tickets.used > account.budget.tickets.granted
    set: {nice: "$(if(account.budget.tickets.used > 1.25 * account.budget.tickets.granted, 10000, 1000))"}
accounts:
END
    for name in cscs pawsey nersc olcf late split; do
        echo "  $name: {users: [$name], budget: {}}"
    done >>"$BATS_FILE_TMPDIR/policy.yaml"
    sed -i 's/users: \[nersc\]/users: [nersc, student]/' "$BATS_FILE_TMPDIR/policy.yaml"
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" -N 2 --cores 16
}

# periods TICKETS: so many in each of two periods, of which the second begins at $turn.
periods() {
    echo "awards: [{tickets: $1, from: 2020-01-01, until: $turn}, {tickets: $1, from: $turn, until: 2200-01-01}]"
}

# fund ACCOUNT BUDGET: a script for `draft`.
fund() {
    printf '%s\n' "s/^(  $1: .*budget: ).*/\\1{$2}}/;"
}

# spend USER COUNT: runs so many jobs at once, and prints their QOS and nice values.
spend() {
    local job
    job=$(submit "$1" -t 1 -a "1-$2" --wrap 'sleep 1' 2>/dev/null) || return
    echo "$(job_field "${job}_1" QOS) $(job_field "${job}_1" Nice)"
}

settle_all() {
    wait_until queue_is_empty
    settle >/dev/null
}

@test "four centres' projects are admitted, demoted and refused, and admitted again in the next period" {
    turn=$(in_seconds 45)
    draft "$(fund cscs "$(periods 10), overdraft: {up_to: 30%, qos: low}")
           $(fund pawsey "$(periods 2), overdraft: {up_to: unlimited, qos: low}")
           $(fund nersc "$(periods 2), overdraft: {up_to: 0%, qos: overrun}, users: {student: 50%}")
           $(fund olcf "$(periods 4), overdraft: {up_to: unlimited}")"
    deploy
    assert_equal "$(spend cscs 10), $(spend pawsey 2), $(spend student 1), $(spend olcf 5)" \
        "normal 0, normal 0, normal 0, normal 0"
    run -1 as student sbatch -t 1 --wrap true
    assert_contains "$output" "the share of student in the budget of account nersc has 0 tickets free"
    settle_all
    assert_equal "$(spend cscs 3), $(spend pawsey 9), $(spend nersc 1), $(spend olcf 1)" \
        "low 0, low 0, normal 0, normal 1000"
    settle_all
    run -1 as cscs sbatch -t 1 --wrap true
    assert_contains "$output" "beyond its overdraft of 3; it gets more at"
    assert_equal "$(spend nersc 1), $(spend olcf 1)" "overrun 0, normal 10000"
    settle_all
    has_figure cscs tickets used 13
    has_figure nersc tickets used 2
    [[ $(in_seconds 0) < $turn ]] || skip "this machine was too slow for the first period"

    sleep_until "$turn"
    assert_equal "$(spend cscs 10), $(spend pawsey 2), $(spend student 1), $(spend olcf 1)" \
        "normal 0, normal 0, normal 0, normal 0"
}

@test "a job that waits until its award would end is held with the reason, and runs once there is more" {
    ends=$(in_seconds 170)
    draft "$(fund late "awards: [{tickets: 5, from: 2020-01-01, until: $ends}]")"
    deploy
    run -1 as late sbatch -t 3 --wrap true
    assert_contains "$output" "cannot pay for what this job would use after"
    blocker=$(submit root -N2 --exclusive -t 5 --wrap 'sleep 300')
    job=$(submit late -t 2 --wrap true)
    own_hold=$(submit late --hold -t 2 --wrap true)
    wait_until is_held_for "$job" "does not cover what it would use after"
    as root scancel "$blocker"
    run ! as late scontrol release "$job" "$own_hold"
    assert_field "$own_hold" Reason JobHeldAdmin

    draft "s/$ends/2200-01-01/"
    deploy
    wait_for_state "$job" COMPLETED
    assert_field "$own_hold" Reason JobHeldUser
    refute_contains "$(job_field "$own_hold" AdminComment)" held
}

@test "a run across the end of a quarter is split by time" {
    turn=$(in_seconds 12)
    from=$(date --utc --date "$turn - 1 year" +%FT%TZ)
    until=$(date --utc --date "$turn + 1 year" +%FT%TZ)
    [[ $turn != *-02-29T* ]] || skip "a year from a leap day is another day"
    draft "$(fund split "awards: [{core_seconds: 8000, from: $from, until: $until, every: quarter, carry_over: 10%}]")"
    deploy
    job=$(submit split -n 4 -t 1 --wrap 'sleep 300')
    wait_for_state "$job" RUNNING
    sleep_until "$turn"
    sleep 2
    as split scancel "$job"
    settle_all
    end=$(date --date "$(job_field "$job" EndTime)" +%s)
    start=$(date --date "$(job_field "$job" StartTime)" +%s)
    boundary=$(date --date "$turn" +%s)
    has_figure split core_seconds used $((4 * (end - boundary)))
    has_figure split core_seconds deposited 1100
    assert_equal "$(as split slurmgate statement --until "$turn" --json | jq '.total.core_seconds | round')" \
        $((4 * (boundary - start)))
}
