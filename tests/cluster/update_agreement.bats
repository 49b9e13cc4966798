# SPDX-License-Identifier: GPL-2.0-or-later
# `slurmgate test` refuses an update exactly when the controller's plugin does, in the same words.
load harness

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
partitions:
  short: {nodes: "n[1-4]", default: true}
  long: {nodes: "n[1-4]"}
rules:
  - name: route
    first:
      - when: job.time <= 1h
        set: {partition: short}
      - set: {partition: long}
  - name: packed
    when: job.comment == "packed"
    set: {overcommit: true}
  - name: too-much-disk
    when: job.job_name == "greedy"
    set: {tmp: 5000T}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --no-accounting --user ana --node 'n[1-4] Gres=gpu:2'
    echo "settings: {log: $SANDBOX_LOG_DIR/decisions.jsonl}" >>"$BATS_FILE_TMPDIR/policy.yaml"
    as root slurmgate install "$BATS_FILE_TMPDIR/policy.yaml"
    wait_until as root sh -c "sandbox as ana sbatch --test-only --wrap true; test -s $SANDBOX_LOG_DIR/decisions.jsonl"
}

# agree SAID OPTIONS SUFFIX SETTING...: both say that of the update of job ID+SUFFIX; "" accepts it.
agree() {
    local said=$1 job logged expect='{reject: false}' options
    read -ra options <<<"$2"
    job=$(submit ana --hold "${options[@]}" --wrap true)
    run as ana scontrol update "job=$job$3" "${@:4}"
    logged=$(sed -n "s/.*refused the update of job $job by uid [0-9]*: //p" "$SANDBOX_LOG_DIR/slurmctld.log" | head -n 1)
    if [[ -n $said ]]; then
        assert_contains "$logged" "$said"
        expect=$(jq -n --arg text "$logged" '{reject: $text}' --compact-output)
    else
        assert_equal "$status $logged" "0 "
    fi
    {
        cat "$BATS_FILE_TMPDIR/policy.yaml"
        echo "tests: [{user: ana, submit: 'sbatch --hold $2 job.sh',"
        echo "         update: 'scontrol update job=$job$3 ${*:4}', expect: $expect}]"
    } >"$BATS_TEST_TMPDIR/tested.yaml"
    as ana slurmgate test -f "$BATS_TEST_TMPDIR/tested.yaml"
}

@test "a field that only an operator may change" {
    agree 'only an operator may change --deadline' '-t 10' '' Deadline=now+2days
    agree 'only an operator may change --exclusive' '-t 10' '' OverSubscribe=yes
    agree 'only an operator may change --contiguous' '-t 10' '' Contiguous=yes
    agree '' '-t 10 --contiguous' '' Contiguous=no
}

@test "a heterogeneous job that would be routed anew" {
    agree 'update each by itself' '-t 10 -n1 : -n1' '' TimeLimit=2:00:00
    agree '' '-t 10 -n1 : -n1' +1 TimeLimit=2:00:00
    agree '' '-t 10 -n1 : -n1' '' TimeLimit=5
}

@test "a key that could fail after the route has changed" {
    for setting in EndTime=now+1hour Priority=5 Contiguous=0 WCKey= NumNodes=0; do
        agree "then fail at ${setting%=*}" '-t 2:00:00' '' TimeLimit=10 "$setting"
    done
    agree 'then fail at NumCPUs' '-t 2:00:00' '' TimeLimit=10 NumCPUs=1-1 NumTasks=2
    agree '' '-t 2:00:00' '' TimeLimit=10 NumTasks=2
}

@test "an edit that Slurm cannot make, and a request that it would not carry out" {
    agree 'calls for another --overcommit' '-t 10' '' Comment=packed
    agree '--tmp that Slurm cannot hold' '-t 10' '' JobName=greedy
    agree 'still give the job gpu:2' '-t 10 --gres=gpu:2' '' Gres=
    agree 'still give the job gpu:2' '-t 10 --gres=gpu:2' '' Gres=gpu:0
    agree "below the job's minimum" '-t 30 --time-min=20' '' TimeLimit=10
}

@test "a count of nodes, which scontrol sends differently from Slurm 23.02" {
    if slurm_since 23.02; then
        agree '' '-t 10 -N2' '' NumNodes=4
        agree 'then fail at NumNodes' '-t 2:00:00' '' TimeLimit=10 NumNodes=2,4
    else
        agree 'write NumNodes=4-4' '-t 10 -N2' '' NumNodes=4
    fi
    agree '' '-t 10 -N2' '' NumNodes=4-4
    agree '' '-t 10' '' Comment=after-job=7+1
}

@test "replay reaches the same verdicts from the log" {
    agree 'then fail at EndTime' '-t 2:00:00' '' TimeLimit=10 EndTime=now+1hour
    agree 'update each by itself' '-t 10 -n1 : -n1' '' TimeLimit=2:00:00
    agree 'only an operator' '-t 10' '' CoreSpec=1
    wait_until grep -q 'only an operator may change --core-spec' "$SANDBOX_LOG_DIR/decisions.jsonl"
    run -0 as root slurmgate replay --json "$SANDBOX_LOG_DIR/decisions.jsonl"
    assert_equal "$(jq -c '[.requests >= 6, .refused, .accepted, .changed]' <<<"$output")" '[true,0,0,0]'
}
