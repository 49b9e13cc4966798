# SPDX-License-Identifier: GPL-2.0-or-later
# The ledger beside Slurm's own counters: it takes over those of budgets, and mends those of banks.
load harness
load deploying
load settling

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
default_qos: normal
qos:
  normal: {}
  double: {usage_factor: 2}
  grant: {bank: {core_hours: 100}}
partitions:
  main: {nodes: n1, default: true, slurm: {TRESBillingWeights: "CPU=1.5,Mem=0.25G,GRES/gpu=10"}}
accounts:
  old: {users: [ana], slurm: {GrpTRESMins: cpu=6000}}
  billed: {users: [bo], slurm: {GrpTRESMins: billing=600000}}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --node 'n1 CPUs=240 RealMemory=64000 Gres=gpu:2' \
        --conf SelectTypeParameters=CR_Core_Memory --conf DefMemPerCPU=100
    sandbox stop settle
}

# counted ACCOUNT TRES: Slurm's own minutes.
counted() {
    as root sshare --noheader --parsable2 --accounts "$1" --format GrpTRESRaw | head -n 1 | grep -oP "\b$2=\K\d+"
}

limit_of() {
    as root sacctmgr --noheader --parsable2 show "$@" format=GrpTRESMins | head -n 1
}

seconds_of() {
    echo $(($(date --date "$(job_field "$1" EndTime)" +%s) - $(date --date "$(job_field "$1" StartTime)" +%s)))
}

# minutes ACCOUNT CURRENCY NAME
minutes() {
    jq -n "$(figure "$@") * 60 | round"
}

@test "what Slurm has counted becomes the opening balance, and then Slurm's limit goes" {
    run_job ana -n 240
    as root sacctmgr -i modify account old set RawUsage=0
    has_none() { assert_equal "$(counted old cpu)" 0; }
    wait_until has_none
    run_job ana -n 240
    has_some() { (($(counted old cpu) > 0)); }
    wait_until has_some
    opening=$(counted old cpu)
    sleep 1
    draft 's/slurm: \{GrpTRESMins: cpu=6000\}/budget: {core_hours: 100}/'
    deploy
    assert_equal "$(minutes old core_hours used)" "$opening"
    assert_equal "$(limit_of assoc account=old)" ""
    as root slurmgate plan

    job=$(run_job ana -n 240)
    used=$((opening + 4 * $(seconds_of "$job")))
    as root sacctmgr -i modify account old set RawUsage=0
    rm "$SANDBOX_STATE_DIR/slurmgate_ledger.sqlite"
    settle --rebuild
    assert_equal "$(minutes old core_hours used)" "$used"
    assert_contains "$(as root slurmgate statement old)" "opening balance"
}

@test "a bank whose counter loses its usage has that taken off its limit, and apply agrees" {
    settle
    # Two seconds are 8 core-minutes, which fall just short of that in hours.
    job=$(submit bo -t 1 -q grant -n 240 --wrap 'sleep 2')
    wait_for_state "$job" COMPLETED
    spent=$((4 * $(seconds_of "$job")))
    settle
    assert_equal "$(limit_of qos grant)" cpu=6000
    sandbox stop slurmctld
    rm "$SANDBOX_STATE_DIR"/qos_usage*
    sandbox start slurmctld
    run -0 settle
    assert_contains "$output" "the bank of QOS grant lacks"
    # The counter is in whole minutes, so one is given away.
    assert_equal "$(limit_of qos grant)" "cpu=$((6000 - spent + 1))"
    assert_equal "$(as bo slurmgate balance --json | jq -c '.balances[0] | [.core_hours.deposited, .applied]')" '[100,true]'
    as root slurmgate plan
}

@test "import turns billing weights and a limit on billing into a currency and a budget" {
    as root slurmgate import -o "$DRAFT.imported"
    grep -F 'budget: {billing_hours: 10000}' "$DRAFT.imported"
    cp "$DRAFT.imported" "$DRAFT"
    deploy
    assert_equal "$(limit_of assoc account=billed)" ""
    for options in "-n 3" "-n 2 --mem=9G --gres=gpu:1" "-q double -n 1 --mem=30G"; do
        read -ra words <<<"$options"
        job=$(submit bo -t 60 "${words[@]}" --wrap 'sleep 60')
        wait_for_state "$job" RUNNING
        billing=$(as root squeue --noheader --jobs "$job" --Format tres-alloc:100 | grep -oP 'billing=\K\d+')
        [[ $options != *double* ]] || billing=$((2 * billing))
        has_figure billed billing_hours running "$billing"
        cancel_all_jobs
        settle
    done
    run -1 as bo sbatch -n 200 -t 40:00:00 --wrap true
    assert_contains "$output" "billing-hours free"
}
