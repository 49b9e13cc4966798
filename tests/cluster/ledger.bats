# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016 # expanded inside the sandbox
# `slurmgate settle`, and budgets while it is behind. Each run costs one ticket.
load harness
load deploying
load settling

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
currencies:
  tickets: {when: run.qos != "free", cost: 1}
default_qos: normal
qos: {normal: {}, free: {}, low: {}}
accounts:
  east: {budget: {tickets: 50}}
  west: {budget: {tickets: 50}}
  mover: {parent: east, users: [mover], budget: {tickets: 5}}
  empty: {users: [empty], budget: {tickets: 0}}
  again: {users: [again], coordinators: [again], budget: {tickets: 2}}
  demoted: {users: [demoted], budget: {tickets: 1, overdraft: {up_to: 2, qos: low}}}
  hider: {users: [hider], budget: {tickets: 9}}
  outage: {users: [outage], budget: {tickets: 3}}
  stalled: {users: [stalled], budget: {tickets: 3}}
  burst: {users: [burst], budget: {tickets: 12}}
  parts: {users: [parts], budget: {tickets: 6}}
  priced: {users: [priced], budget: {tickets: 90}}
  hung: {users: [hung], budget: {tickets: 1}}
  twice: {users: [twice], budget: {tickets: 2}}
  faulty: {users: [faulty], budget: {tickets: 9}}
  files: {users: [files], budget: {tickets: 2}}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" -N 2 --conf MinJobAge=8 \
        --conf AuthInfo=cred_expire=20
    sandbox stop settle
}

setup() {
    ledger=$SANDBOX_STATE_DIR/slurmgate_ledger.sqlite
    totals=$SANDBOX_STATE_DIR/slurmgate_totals.json
    settle >/dev/null
}

@test "of 40 submissions at once against an award that covers 10, exactly 10 are admitted while settle runs" {
    run_job burst
    run_job burst
    as root sh -c 'for i in $(seq 12); do slurmgate settle; done' >/dev/null &
    passes=$!
    run -0 as burst sh -c 'for i in $(seq 40); do sbatch -t 1 --wrap "sleep 2" & done; wait'
    wait "$passes"
    assert_equal "$(grep -c 'Submitted batch job' <<<"$output")" 10
    wait_until queue_is_empty
    settle
    has_figure burst tickets used 12
}

@test "a free QOS runs under an empty budget" {
    run -1 as empty sbatch -t 1 --wrap true
    run_job empty -q free
}

@test "a requeued job is charged again, and is held once its budget is spent" {
    job=$(run_job again)
    as again scontrol requeue "$job"
    sleep 1
    settle
    as again scontrol update job="$job" StartTime=now
    wait_for_state "$job" COMPLETED
    as again scontrol requeue "$job"
    run ! as again scontrol update job="$job" StartTime=now
    wait_until is_held_for "$job" "the budget of account again does not cover it"
    # A coordinator may otherwise release an administrator's hold.
    run ! as again scontrol release "$job"
    assert_field "$job" Reason JobHeldAdmin
    has_figure again tickets used 2
}

@test "a requeued job moves to the overdraft" {
    job=$(run_job demoted)
    as demoted scontrol requeue "$job"
    sleep 1
    run -0 settle
    assert_contains "$output" "Job $job is moved to QOS low"
    assert_field "$job" QOS low
}

@test "holding a running job does not hide it" {
    job=$(submit hider -t 1 --wrap 'sleep 2')
    wait_for_state "$job" RUNNING
    as hider scontrol hold "$job" || true
    wait_for_state "$job" COMPLETED
    wait_until is_forgotten "$job"
    settle
    has_figure hider tickets used 1
}

@test "each task and each component is charged, and a shrunk job pays its least charge once" {
    submit parts -t 1 -a 1-2 --wrap 'sleep 1'
    submit parts -t 1 -n1 : -t 1 -n1 --wrap 'sleep 1'
    job=$(submit parts -t 1 -N2 --wrap 'sleep 60')
    run -1 as parts sbatch -t 1 -n1 : -t 1 -n1 --wrap true
    wait_for_state "$job" RUNNING
    sleep 2
    as parts scontrol update job="$job" NumNodes=1
    sleep 2
    as parts scancel "$job"
    wait_until queue_is_empty
    settle
    has_figure parts tickets used 5
    run -0 as parts slurmgate statement --by job
    assert_matches "$output" "$job +wrap +parts .* RESIZING .* 2 +2 +0 +1"
}

@test "while slurmdbd is down, forgotten jobs count, covered ones run, and the lag is shown" {
    sandbox stop slurmdbd
    job=$(run_job outage)
    wait_until settles_until_forgotten "$job"
    run -1 settle
    assert_contains "$output" "behind: cannot reach slurmdbd"
    has_figure outage tickets used 1
    run -1 as outage sbatch -t 1 -a 1-3 --wrap true
    run_job outage
    assert_matches "$(as outage slurmgate balance)" "settlement is [0-9ms]+ behind"
    assert_matches "$(as root slurmgate doctor)" "settlement is [0-9ms]+ behind"
    assert_matches "$(as root slurmgate metrics)" "slurmgate_settlement_failed 1.*behind_seconds [1-9]"
    sandbox start slurmdbd
    wait_until settle
    has_figure outage tickets used 2
}

@test "while slurmdbd is down, the run before a requeue counts although its job is forgotten" {
    sandbox stop slurmdbd
    job=$(submit twice -t 1 --wrap 'sleep 60')
    wait_for_state "$job" RUNNING
    # Slurm 22.05 has no record of a run that is requeued sooner.
    sleep 6
    as twice scontrol requeue "$job"
    wait_for_state "$job" PENDING
    settle || true
    as twice scancel "$job"
    wait_until settles_until_forgotten "$job"
    run -1 settle
    run -1 as twice sbatch -t 1 -a 1-2 --wrap true
    sandbox start slurmdbd
    wait_until settle
    has_figure twice tickets used 1
}

@test "while a pass cannot get on, a requeued job is still held" {
    job=$(run_job hung)
    settle
    python3 -c 'import sqlite3, sys, time
ledger = sqlite3.connect(sys.argv[1])
ledger.execute("BEGIN EXCLUSIVE")
print(flush=True)
time.sleep(40)' "$ledger" >"$BATS_TEST_TMPDIR/locked" 3>&- &
    locker=$!
    wait_until test -s "$BATS_TEST_TMPDIR/locked"
    settle >/dev/null 3>&- &
    pass=$!
    as hung scontrol requeue "$job"
    is_held() { [[ $(as root squeue -h -j "$job" -o %r) == JobHeldAdmin ]]; }
    wait_until is_held
    kill -0 "$pass"
    kill "$locker"
    wait "$pass"
}

@test "a price that has failed is reported until the run is repriced" {
    run_job faulty
    settle
    job=$(submit faulty -t 1 --wrap 'sleep 60')
    wait_for_state "$job" RUNNING
    draft 's/cost: 1\}/cost: "if(run.hours < 0.01, -1, 1)"}/'
    deploy
    sleep 1
    as faulty scancel "$job"
    wait_for_state "$job" CANCELLED
    run -1 settle
    run -1 as root slurmgate doctor
    assert_contains "$output" "job $job is not charged in tickets"
    draft 's/cost: "if[^"]*"\}/cost: 1}/'
    deploy || true
    run -1 settle
    [[ $output =~ --reprice\ ([^\']+)\' ]]
    settle --reprice "${BASH_REMATCH[1]}"
    has_figure faulty tickets used 2
}

@test "a queued job whose price fails is held, and doctor names the price" {
    job=$(submit faulty -t 1 --begin=now+600 --wrap true)
    draft 's|cost: 1\}|cost: 1 / run.gpus}|'
    deploy || true
    wait_until is_held_for "$job" "the site's prices fail for it"
    run -1 as root slurmgate doctor
    assert_contains "$output" "job $job has no price: the price of tickets"
    draft 's|cost: 1 / run.gpus\}|cost: 1}|'
    deploy
    refute_contains "$(job_field "$job" Reason)" JobHeld
    as faulty scancel "$job"
}

@test "while settle does not run, forgotten jobs count, also after a restart" {
    run_job stalled
    job=$(run_job stalled)
    wait_until is_forgotten "$job"
    sandbox restart slurmctld
    run -1 as stalled sbatch -t 1 -a 1-2 --wrap true
    run_job stalled
    settle
    has_figure stalled tickets used 3
}

@test "an account that is moved and renamed keeps its usage, and so does its old parent" {
    run_job mover
    settle
    draft 's/mover: \{parent: east/moved: {parent: west/'
    run -1 deploy
    assert_contains "$output" "add 'formerly: [mover]'"
    draft 's/mover: \{parent: east/moved: {formerly: [mover], parent: west/'
    deploy
    run_job mover
    settle
    run -0 settle --rebuild
    assert_contains "$output" "Settled 0 runs"
    assert_equal "$(figure moved tickets used) $(figure east tickets used) $(figure west tickets used)" "2 1 1"
}

@test "a new price changes no history unless that is asked for, and a broken policy makes no charge" {
    run_job priced
    settle
    draft 's/cost: 1\}/cost: "if(run.account == \\"priced\\", 10, 1)"}/'
    deploy
    echo 'broken: [' >>"$SANDBOX_CONF_DIR/slurmgate.yaml"
    run_job priced
    settle --rebuild
    has_figure priced tickets used 11
    deploy
    run -0 settle --reprice 2020-01-01
    assert_contains "$output" "Changed the charge of 1 run"
    has_figure priced tickets used 20
}

@test "a damaged or missing file gives a clear error, and nothing is lost" {
    run_job files
    settle
    echo '{"format": 1, "fun' >"$totals"
    wait_for_log slurmctld "slurmgate_totals.json is of no use"
    run -1 as files sbatch -t 1 -a 1-2 --wrap true
    assert_contains "$output" "has 1 tickets free"
    sandbox restart slurmctld
    run -1 as files sbatch -t 1 --wrap true
    assert_contains "$output" "slurmgate_totals.json is of no use"
    run -0 settle
    assert_contains "$output" "it is made anew from the ledger"

    for harm in 'rm "$0"' ': >"$0"' 'yes | head -c 20000 >"$0"' 'yes | dd of="$0" bs=4096 seek=1 count=9 iflag=fullblock conv=notrunc'; do
        sh -c "$harm" "$ledger" 2>/dev/null
        run -1 settle
        assert_matches "$output" "the ledger $ledger is (missing|damaged).*settle --rebuild"
        run -2 as files slurmgate statement
        assert_contains "$output" "the ledger $ledger cannot be read"
        has_figure files tickets used 1
        settle --rebuild
        has_figure files tickets used 1
    done
}

@test "a ledger of a later release is refused, and left alone" {
    set_version() { python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute(sys.argv[2])' "$ledger" "PRAGMA user_version = $1"; }
    set_version 2
    run -1 settle --rebuild
    assert_contains "$output" "it has schema version 2, and this release reads 1"
    set_version 1
    settle
}
