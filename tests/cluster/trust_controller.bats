#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What a user cannot do to the controller: its logs, its budget tickets, and other users' turns.

load harness

setup_file() {
    export SHARED=$BATS_FILE_TMPDIR/shared
    mkdir -m 777 "$SHARED" "$SHARED/logs"
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<END
version: 1
settings: {log: $SHARED/logs/decisions.jsonl, pbs: true}
accounts:
  lab: {users: [ana], budget: {core_hours: 10}}
  guests: {users: [bo, cy, di, h1, h2, h3, h4, h5, h6]}
rules:
  - name: groups
    when: job.comment == "groups"
    warn: groups=\$(user.groups.join("+")).
  - name: quote
    when: job.job_name.contains("forged")
    reject: no job may be called \$(job.job_name)
  - name: chunks
    when: job.pbs_chunks.exists(chunk, chunk.ncpus == 3)
    reject: no chunks of three
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --nodes 1
}

setup() {
    policy=$SANDBOX_CONF_DIR/slurmgate.yaml
    controller_log=$SANDBOX_LOG_DIR/slurmctld.log
    log=$SHARED/logs/decisions.jsonl
}

# USER NAME [OPTION]...: returns once the decision is in the log.
submit_and_log() {
    submit "$1" --hold -t 5 -J "$2" "${@:3}" --wrap true >/dev/null
    wait_until grep -qF "\"job_name\":\"$2\"" "$log"
}

edit_policy() {
    reloading sed -i "$1" "$policy"
}

@test "a user's text starts no line of either log" {
    text=$'forged"}\n{"format":1,"user":"root"}\r[2030-01-01T00:00:00.000] slurmgate: loaded\e[2K'
    job=$(submit bo --hold -t 5 --wrap true)
    run ! as bo sbatch -t 5 -J "$text" --comment "$text" --wrap true
    run ! as bo scontrol update job="$job" JobName="$text"
    submit_and_log bo last
    assert_equal "$(jq -r .user "$log" | xargs)" "bo bo bo bo"
    assert_equal "$(jq -js '.[1].request.comment' "$log")" "$text"
    assert_contains "$(grep 'refused the update' "$controller_log")" \
        'forged"}\n{"format":1,"user":"root"}\x0d[2030-01-01T00:00:00.000] slurmgate: loaded\x1b[2K'
    run ! as bo sh -c "echo forged >>'$log'"
}

@test "a file or link that a user puts in the decision log's place is not written" {
    submit_and_log bo first
    owner=$(stat -c %u:%g "$log")
    install -d -o "${owner%:*}" "$BATS_TEST_TMPDIR/private"
    plants=("ln -s $BATS_TEST_TMPDIR/private/victim $log" "install -m 666 /dev/null $log"
        "mv $SHARED/logs $SHARED/real && ln -s $BATS_TEST_TMPDIR/private $SHARED/logs")
    reasons=("it is a symbolic link" "it belongs to uid" "logs is a symbolic link of uid")
    for index in 0 1 2; do
        as bo sh -c "rm $log && ${plants[index]}"
        submit bo --hold -t 5 --wrap true
        wait_for_log slurmctld "cannot write the decision log $log: ${reasons[index]}"
        [[ ! -s $log ]]
        assert_equal "$(ls "$BATS_TEST_TMPDIR/private")" ""
        rm -f "$log"
        [[ ! -L $SHARED/logs ]] || mv -T "$SHARED/logs" "$SHARED/link"
        install -d -m 777 "$SHARED/logs"
        submit_and_log bo "after-$index"
        wait_until grep -q '"event":"lost"' "$log"
    done
}

@test "a huge request takes a short line, which replay does not trust" {
    : >"$log"
    huge=$(printf 'x%.0s' {1..100000})
    run ! as bo sbatch -t 5 -J "forged$huge" --comment "$huge" --licenses "$(seq -s, 15000)" --wrap true
    submit_and_log bo last
    (($(wc -c <"$log") < 30000))
    assert_equal "$(jq -sc '.[0].shortened | sort' "$log")" \
        '["messages","request.comment","request.job_name","request.licenses"]'
    run -0 as root slurmgate replay "$log"
    assert_contains "$output" "0 of 1 request would change"
    assert_contains "$output" "decisions.jsonl:1: the log holds only the start of its request."
}

@test "replay sees a PBS script's chunks and its refusal" {
    : >"$log"
    printf '#!/bin/sh\n#PBS -l select=1:ncpus=3:mem=1gb\n' >"$SHARED/three.pbs"
    printf '#!/bin/sh\n#PBS -l select=1:ncpus=1:mpiprocs=2\n' >"$SHARED/ranks.pbs"
    run -1 as bo sbatch -t 5 "$SHARED/three.pbs"
    run -1 as bo sbatch -t 5 "$SHARED/ranks.pbs"
    submit_and_log bo last
    assert_equal "$(jq -sc '[.[0].pbs.chunks[].ncpus, .[0].rule, .[1].rule]' "$log")" '[3,"chunks","pbs"]'
    run -0 as root slurmgate replay "$log"
    assert_contains "$output" "0 of 3 requests would change"
}

@test "only the plugin writes a job's ticket" {
    job=$(submit ana --hold -t 10:00:00 --wrap true)
    ticket=$(job_field "$job" AdminComment | xargs)
    assert_matches "$ticket" '^slurmgate:[0-9a-f]{16}$'
    run ! as ana scontrol update job="$job" AdminComment=none
    assert_equal "$(job_field "$job" AdminComment | xargs)" "$ticket"
    run -1 as ana sbatch --hold -t 60 --comment "$ticket" -J "$ticket" --wrap true
    assert_contains "$output" "has 0 core-hours free"
    as ana scancel "$job"
    next=$(submit ana --hold -t 60 --comment "$ticket" --wrap true)
    assert_matches "$(job_field "$next" AdminComment | xargs)" '^slurmgate:[0-9a-f]{16}$'
    refute_contains "$(job_field "$next" AdminComment)" "$ticket"
}

@test "an audit issues no ticket" {
    edit_policy 's/^settings: {/&mode: audit, /'
    job=$(submit ana --hold -t 60 --wrap true)
    edit_policy 's/mode: audit, //'
    assert_equal "$(job_field "$job" AdminComment)" ""
}

@test "apply refuses an installed policy that a user could have written" {
    chmod o+w "$policy"
    run -1 as root slurmgate apply --yes
    chmod o-w "$policy"
    assert_contains "$output" "is writable by everyone"
}

@test "while many users' look-ups hang, a new user's first job is judged at the first try" {
    hang_lookups_of h{1..6}
    # With --test-only, sbatch does not try again.
    try=(sbatch --test-only -t 5 --comment groups --wrap true)
    wait_until as bo "${try[@]}"
    for user in h{1..6} h1; do
        run -1 as "$user" "${try[@]}"
        assert_contains "$output" "Resource temporarily unavailable"
    done
    for user in cy di bo; do
        run -0 as "$user" "${try[@]}"
    done
    rm "$SLOW_DIRECTORY"/h?
    wait_until as h6 "${try[@]}"
}
