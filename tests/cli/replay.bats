# SPDX-License-Identifier: GPL-2.0-or-later
# `replay`, and what `explain` and `test` say of audited rules.
bats_require_minimum_version 1.5.0
load ../assertions

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >p.yaml <<'END'
version: 1
rules:
  - name: default-time
    default: {time: 30m}
  - name: longest
    mode: audit
    when: job.time > 2h and "staff" not in user.groups
    reject: two hours at most
tests:
  - {name: long, user: ana, submit: sbatch -t 5:00:00 job.sh, expect: {reject: two hours}}
END
}

# USER REQUEST [MORE MEMBERS]
line() {
    printf '{"format":1,"time":1750000000,"user":"%s","event":"submit","request":{%s},%s}\n' \
        "$1" "$2" "${3:-\"verdict\":\"accept\"}"
}

@test "differences from what really happened are summed by rule and by user" {
    {
        line ana '"time":18000'
        line ana '' '"verdict":"accept","changes":{"time":1800}'
        line ana '' '"mode":"audit","verdict":"accept","changes":{"time":1800}'
        line bo '"time":"unlimited"' '"verdict":"accept","groups":["staff"]'
        line bo '"time":60' '"verdict":"reject","rule":"old"'
        line root '"time":18000'
    } >log
    run -1 slurmgate replay -f p.yaml --json log
    assert_json '[.requests, .would_change, .refused, .accepted, .changed]' '[6,3,1,1,1]'
    assert_json '[.by_rule[].name]' '["default-time","longest","old"]'
    assert_json '[.by_user[] | [.name, .would_change]]' '[["ana",2],["bo",1]]'
    run -0 slurmgate replay -f p.yaml --since 2025-07-01 log
    assert_contains "$output" "0 of 0 requests"
}

@test "malformed lines are named and the rest kept, however the file was saved" {
    { printf '\xef\xbb\xbf'; line ana ''; printf '\n{"format":1,"ti\n'; line ana '"ntasks":"x"'; line bo ''; } |
        sed 's/$/ \r/' | head -c -1 >log
    run -1 slurmgate replay -f p.yaml --json - <log
    assert_json '[.requests, .malformed, [.malformed_lines[].line]]' '[2,2,[3,4]]'
}

@test "line numbers hold across batches" {
    { yes "$(line ana '"time":60')" | head -n 9000; line bo ''; } >log
    run -1 slurmgate replay -f p.yaml --json log
    assert_json '[.requests, .examples[].line]' '[9001,9001]'
}

@test "the components of a heterogeneous job are added up, also across batches" {
    cat >p.yaml <<'END'
version: 1
default_qos: small
qos: {small: {max_cores_per_user: 4}}
accounts: {all: {users: [ana]}}
END
    {
        yes "$(line ana '"ntasks":3')" | head -n 4095
        line ana '"ntasks":3,"het_index":0'
        line ana '"ntasks":2,"het_index":1'
        line ana '"ntasks":2,"het_index":0'
        line ana '"ntasks":2,"het_index":1'
    } >log
    run -1 slurmgate replay -f p.yaml --json log
    assert_json '[.refused, .examples[].line]' '[1,4097]'
    printf '%s\n' 'JobID|User|Submit|ReqTRES' '7+0|ana|1750000000|cpu=3' '7+1|ana|1750000000|cpu=2' >history
    run -1 slurmgate replay -f p.yaml --json history
    assert_json '[.refused, .examples[].line]' '[1,3]'
}

@test "saved output of sacct is read by its header" {
    cat >history <<'END'
JobID|User|Submit|Timelimit|ReqTRES|Constraints|WorkDir|JobName
7|ana|2025-06-01T10:00:00|1-00:00:00|cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=8G,node=2|amd|intel|/home/ana|a|b
7.batch||2025-06-01T10:00:00|||||batch
END
    cat >show.yaml <<'END'
version: 1
rules:
  - name: show
    reject: $(job.cores) $(job.gpus) $(job.mem) $(job.time) $(job.constraint) $(job.job_name)
END
    run -1 slurmgate replay -f show.yaml --json --sacct history
    assert_json '[.requests, .malformed, .examples[].detail]' '[1,0,"8 2 4G 24h amd|intel a|b"]'
}

@test "what cannot be replayed says why" {
    run -2 slurmgate replay -f p.yaml missing
    assert_contains "$output" "cannot read missing"
    run -2 slurmgate replay -f p.yaml p.yaml
    assert_contains "$output" "no line could be read"
    run -2 slurmgate replay -f p.yaml - <<<'JobID|State'
    assert_contains "$output" "no column User"
    line ana '' | gzip >log.gz
    run -2 slurmgate replay -f p.yaml log.gz
    assert_contains "$output" "zcat log.gz"
}

@test "explain and test show what an audited rule or policy would do" {
    run -0 slurmgate explain -f p.yaml --offline --user ana --json -- sbatch -t 5:00:00 --wrap true
    assert_json '[.verdict, .audit.verdict, .audit.rule]' '["accept","reject","longest"]'
    run -0 slurmgate test -f p.yaml
    echo 'settings: {mode: audit}' >>p.yaml
    run -1 slurmgate explain -f p.yaml --offline --user ana -- sbatch -t 5:00:00 --wrap true
    assert_contains "$output" "the controller only logs this decision"
}

@test "the log's path must be a full one" {
    echo 'settings: {log: decisions.jsonl}' >>p.yaml
    run -1 slurmgate check -f p.yaml
    assert_contains "$output" "the log needs a file's full path"
}

@test "a script's refusal stands, and what the log lacks is noted" {
    printf 'version: 1\nsettings: {pbs: true}\n' >p.yaml
    line ana '' '"verdict":"reject","rule":"pbs"' >log
    run -0 slurmgate replay -f p.yaml log
    assert_contains "$output" "has PBS chunks"
}
