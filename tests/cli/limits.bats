#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Each limit of docs/reference/input-limits.md refuses input that is just past it and far past it, by its name and
# in 1 GB. tests/bench/run takes the processor times from the file that REFUSAL_TIMES names.
# shellcheck disable=SC2016 # $(...) is the policy's

bats_require_minimum_version 1.5.0
load ../assertions
load ../releases

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    echo 'version: 1' >p.yaml
}

capped() {
    /usr/bin/time --quiet --append --output "${REFUSAL_TIMES:-/dev/null}" --format "%U %S $BATS_TEST_DESCRIPTION" \
        prlimit --as=1000000000 --cpu=60 --stack=1048576 slurmgate "$@"
}

# repeat COUNT TEXT: with @ as 1, 2, ... and ^ as the number before.
repeat() {
    awk -v count="$1" -v text="$2" 'BEGIN {
        pieces = split(text, piece, /[@^]/)
        gsub(/[^@^]/, "", text)
        for (n = 1; n <= count; n++) {
            for (at = 1; at < pieces; at++) printf "%s%d", piece[at], n - (substr(text, at, 1) == "^")
            printf "%s", piece[pieces]
        }
    }'
}

bytes() {
    head -c "$1" /dev/zero | tr '\0' "${2:-a}"
}

policy() {
    { echo 'version: 1' && cat; } >p.yaml
}

# refused NAME ARGUMENT...
refused() {
    local status=0
    capped "${@:2}" >said 2>&1 || status=$?
    ((status < 3)) || fail "$1: exit status $status" "$(head -c 600 said)"
    grep -qF "$1 limit" said || fail "no $1 limit in: $(head -c 600 said)"
    grep -qF "| $1 limit |" "$BATS_TEST_DIRNAME/../../docs/reference/input-limits.md"
    [[ $2 == replay || $2 == prepare ]] || ((status > 0))
}

# refused_policy NAME, with the policy on standard input.
refused_policy() {
    policy
    refused "$1" check -f p.yaml
}

refused_job() {
    refused "$1" explain -f p.yaml --offline --user ana -- sbatch "${@:2}"
}

@test "file size" {
    for size in 16777217 100G; do
        truncate -s "$size" p.yaml
        refused "file size" check -f p.yaml
    done
}

@test "the number, size and depth of further files" {
    echo x >a.txt
    for count in 1000 50000; do
        { echo data: && repeat "$count" '  d@: {file: a.txt}\n'; } | refused_policy "file count"
    done
    mkdir none
    repeat 50000 'none/*,' | sed 's/^/include: /' | refused_policy "file count"
    { bytes 11184811 '#'; } >a.txt
    for count in 3 900; do
        { echo data: && repeat "$count" '  d@: {file: a.txt}\n'; } | refused_policy "policy size"
    done
    for depth in 9 100; do
        for ((n = 1; n < depth; n++)); do echo "include: $((n + 1)).yaml" >$n.yaml; done
        : >"$depth.yaml"
        refused_policy "include depth" <<<'include: 1.yaml'
    done
}

@test "nesting and punctuation" {
    for depth in 64 500000; do
        echo "data: $(bytes "$depth" '[')$(bytes "$depth" ']')" | refused_policy nesting
    done
    { printf 'data:\n' && repeat 1000000 '- '; } | refused_policy nesting
    for count in 1999999 16000000; do
        { printf 'data: ' && bytes "$count" '['; } | refused_policy punctuation
    done
}

@test "values, in one file or many" {
    { printf 'data: {a: {file: a.txt}}'; } | policy
    for count in 999992 8000000; do
        repeat "$count" 'a\n' >a.txt
        refused value check -f p.yaml
    done
    { echo data: && repeat 4000000 '- a\n'; } | refused_policy value
    { printf 'accounts: {a: {users: "' && repeat 1900000 a, && echo '"}}'; } | refused_policy value
    { echo 'data: {a0: &a0 [x],' && repeat 60 ' a@: &a@ [*a^, *a^, *a^],' && echo '}'; } |
        refused_policy value
    { echo '- &a0 [x]' && repeat 15 '- &a@ [*a^, *a^]\n'; } >a.yaml
    { echo data: && repeat 900 '  d@: {file: a.yaml}\n'; } | refused_policy value
}

@test "text, with aliases expanded" {
    for count in 30 100000; do
        echo "data: [&a $(bytes 1048576), $(repeat "$count" '*a,')]" | refused_policy text
    done
}

@test "what the site's sections multiply to" {
    for users in 999 50000; do
        {
            printf 'default_qos: q1\nqos:\n' && repeat 1000 '  q@: {separate_fairshare: t@}\n'
            echo "accounts: {a: {users: [$(repeat "$users" u@,)]}}"
        } | refused_policy association
    done
    for accounts in 2501 50000; do
        {
            printf 'default_qos: q1\nqos:\n' && repeat 2000 '  q@:\n'
            echo accounts: && repeat "$accounts" '  a@:\n'
        } | refused_policy "QOS grant"
    done
}

@test "accounts' depth, reservations, exceptions and nodes" {
    for depth in 65 20000; do
        { echo accounts: && repeat "$depth" '  a@: {parent: a^}\n'; } | refused_policy "account depth"
    done
    for count in 2001 50000; do
        { echo reservations: && repeat "$count" '- {name: r@}\n'; } | refused_policy reservation
        { echo exceptions: && repeat "$count" '- {user: u@}\n'; } | refused_policy exception
    done
    for count in 16 1000; do
        {
            echo tests:
            repeat "$count" '- {submit: sbatch, expect: accept, cluster: {nodes: {"n[1-62501]": {cores: 1, memory: 1G}}}}\n'
        } | refused_policy node
    done
}

@test "an expression's length and depth, and loops" {
    for count in 16383 2000000; do
        echo "let: {a: '\"$(bytes "$count")\"'}" | refused_policy "expression length"
    done
    for depth in 128 1000000; do
        echo "let: {a: $(bytes "$depth" '(')1$(bytes "$depth" ')')}" | refused_policy "expression depth"
    done
    for depth in 64 50000; do
        { printf 'let:\n  a0: job.cores\n' && repeat "$depth" '  a@: a^ + 1\n'; } |
            refused_policy "expression depth"
    done
    for count in 9 100000; do
        echo "rules: [{name: a, warn: a, for: {$(repeat "$count" 'x@: [1], ')}}]" | refused_policy loop
    done
}

@test "patterns" {
    for count in 50 2000; do
        printf 'let:\n  a: job.comment.matches("%s")' "$(repeat "$count" 'a{1000}')" |
            refused_policy "pattern size"
    done
    printf 'data: {p: %s}\nlet: {a: job.comment.matches(data.p)}' "$(bytes 2000000 .)" |
        refused_policy "pattern size"
    for count in 997 10000; do
        { echo let: && repeat "$count" '  a@: job.comment.matches("a{1000}")\n'; } |
            refused_policy "pattern total"
    done
}

@test "steps" {
    for count in 1415 100000; do
        policy <<<"data: {n: [$(repeat "$count" @,)]}
settings: {on_error: accept}
rules: [{name: a, when: 'data.n.all(x, not (-x in data.n))', warn: a}]"
        refused_job step --wrap true
    done
    { printf 'let:\n  a0: job.job_name\n' && repeat 60 '  a@: a^ + a^\n'; } | policy
    echo 'rules: [{name: a, warn: $(a60)}]' >>p.yaml
    refused_job step --wrap true
    policy <<<"rules: [{name: a, when: 'job.comment.matches(\"$(repeat 9 '[ab]{1000}')c\")', warn: a}]"
    refused_job step --wrap true --comment "$(bytes 100000)"
}

@test "host lists" {
    for list in 'n[1-65537]' 'n[0-18446744073709551615]' 'a[1-9999]b[1-9999]c[1-9999]' \
        "$(repeat 10000 'n[1-60000],')"; do
        refused_policy "host list" <<<"partitions: {p: {nodes: '$list'}}"
        policy </dev/null
        refused_job "host list" --wrap true --nodelist "$list"
    done
    for count in 2 127; do
        read -ra components <<<"$(repeat "$count" ': -x n[1-60000] ')"
        refused_job "listed node" --wrap true -x 'n[1-60000]' "${components[@]}"
    done
    for count in 256 100000; do refused_job "host name" --wrap true -w "$(bytes "$count")"; done
    for count in 13 30000; do refused_job "host pattern" --wrap true -w "$(repeat "$count" '[1]')"; done
}

@test "a job's partitions, components and PBS lines" {
    policy <<<'settings: {pbs: true}'
    for scale in 1 15; do
        refused_job "partition list" --wrap true -p "$(repeat $((1001 * scale)) p@,)"
        ! slurm_since 24.11 || refused_job "QOS list" --wrap true -q "$(repeat $((33 * scale)) q@,)"
    done
    for scale in 1 200; do
        { echo '#!/bin/sh' && repeat $((128 * scale)) '#SBATCH hetjob\n'; } >job.sh
        refused_job component job.sh
        { echo '#!/bin/sh' && repeat $((7282 * scale)) '#PBS -N a\n'; } >job.sh
        refused_job directive job.sh
    done
    for count in 256 30000; do
        printf '#!/bin/sh\n#PBS -l select=%s1' "$(repeat "$count" 1+)" >job.sh
        refused_job chunk job.sh
    done
}

@test "benchmark options and environment definitions" {
    for count in 16385 130000; do
        refused_job "option size" --wrap true "--benchmark-pre=$(bytes "$count")"
    done
    for count in 65 2000; do
        refused_job path --wrap true "--benchmark-stage-in=$(repeat "$count" a@,)"
        refused_job tag --wrap true "--benchmark-tag=$(repeat "$count" a@=1,)"
    done
    for ((n = 1; n < 33; n++)); do echo "base_environment = './$((n + 1)).toml'" >$n.toml; done
    for last in '' "base_environment = [$(repeat 2000 '"./33.toml",')]"; do
        echo "$last" >33.toml
        refused base prepare ./1.toml
    done
    refused base prepare ./33.toml
    for count in 4097 32000; do
        echo "$(repeat "$count" a.)a = 1" >deep.toml
        refused dot prepare ./deep.toml
    done
}

@test "lines of a log and of sacct" {
    for count in 4194305 200000000; do
        bytes "$count" '[' | refused "log line" replay -f p.yaml -
    done
    for count in 65537 4000000; do
        { echo 'JobID|User|Submit|JobName' && bytes "$count" '|'; } | refused "sacct line" replay -f p.yaml -
    done
}

@test "a policy at the limits of depth loads and decides on a stack of 1 MiB" {
    {
        echo "data: {a: $(bytes 62 '[')1$(bytes 62 ']')}"
        printf 'let:\n  a0: job.cores\n' && repeat 62 '  a@: a^ + 1\n'
        echo "  b: '$(repeat 125 'floor(')job.cores$(bytes 125 ')')'"
        printf 'rules: '
        repeat 30 "[{name: r@, for: {$(printf 'x@_%s: [1], ' {1..8})}, rules: "
        printf '[{warn: "$(a62) $(b) $(data.a) $(%s2%s)"}]' "$(repeat 125 'max(1, ')" "$(bytes 125 ')')"
        repeat 30 '}]'
    } | policy
    run -0 capped explain -f p.yaml --offline --user ana -- sbatch --wrap true
    assert_contains "$output" "63 1 1 2"
}

@test "a large site is within them all" {
    {
        printf 'default_qos: q1\nqos:\n' && repeat 50 '  q@: {priority: @}\n'
        echo accounts:
        repeat 5000 '  a@:\n    users: {u@a: {shares: 2}, u@b: {max_cores: 9}, u@c: {}, u@d: {}}\n'
    } | policy
    run -0 capped explain -f p.yaml --offline --user u5000d -- sbatch --wrap true
    assert_contains "$output" a5000
}
