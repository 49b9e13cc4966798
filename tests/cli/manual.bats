# SPDX-License-Identifier: GPL-2.0-or-later
# The manual's examples that need no cluster. See tests/manual/examples.bash.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154 # the pages' own text; variables of examples.bash
bats_require_minimum_version 1.5.0
load ../assertions
load ../manual/examples
load reports

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export SLURM_CONF=$PWD/slurm.conf
}

@test "every block is run by some test, and each policy or fragment passes its own tests" {
    mkdir found
    blocks policies found
    for block in found/*; do
        save_policy "${block#*/}" <"$block"
        run -0 slurmgate test -f "${block#*/}"
        refute_contains "$output" warning:
    done
}

@test "the check notices a block that nothing runs, other output, and a link to nowhere" {
    mkdir -p docs tests/manual
    cp "$root/tests/manual/blocks.py" tests/manual
    touch README.md tests/manual/elsewhere
    printf 'See [it](#gone).\n\n```sh\ntrue\n```\n\n    false\n' >docs/new.md
    printf '\t```\n\ttrue -x\n\t```\n' >docs/new.1.scd
    root=$PWD
    run -1 blocks policies .
    assert_equal "$(cut -d: -f1,2 <<<"$output" | xargs)" "docs/new.1.scd:1 docs/new.md:3 docs/new.md:7"
    assert_equal "$(blocks show docs/new.1.scd true)" "true -x"
    run -1 blocks links
    session 0 <<<$'$ echo job 5 runs on n1\njob 17 runs ...'
    run -1 session 0 <<<$'$ echo job 5 waits\njob 17 runs ...'
    run -1 session 0 <<<'$ false'
    shows '{"a": [{"b": 2.5}], "c": 1}' <<<'{"a": [{"b": 1}]}'
    run -1 shows '{"a": [{"b": "2"}]}' <<<'{"a": [{"b": 1}]}'
}

@test "every link leads to a file and a heading" {
    blocks links
}

@test "the index lists every page" {
    local page missing=()
    for page in "$root"/docs/*/*.md; do
        grep -qF "](${page#"$root"/docs/})" "$root/docs/index.md" || missing+=("${page#"$root"/}")
    done
    assert_equal "${missing[*]}" ""
}

@test "every subcommand and option that the prose names exists" {
    local words word command named=0
    while read -ra words; do
        named=$((named + 1))
        command=${words[1]}
        [[ $command != conf || ${words[2]-} != [a-z]* ]] || command+=" ${words[2]}"
        # shellcheck disable=SC2086 # one word or two
        run -0 slurmgate $command --help
        assert_contains "$output" " $command [OPTIONS]"
        for word in "${words[@]:2}"; do
            [[ $word != -- ]] || break
            [[ $word != -?* ]] || assert_contains "$output" "${word%%=*}"
        done
    done < <(cat "$root"/README.md "$root"/docs/{,*/}*.md | tr '\n[]' '   ' |
        grep -oP '`(sudo )?\Kslurmgate +[a-z][^`]*(?=`)' | sort -u)
    ((named > 10))
}

@test "the manual names every subcommand, option and key of the policy" {
    local manual command word missing=()
    manual=$(cat "$root"/docs/*/*.md)
    for command in $(slurmgate complete -- ''); do
        grep -q "\`$command\b" "$root/docs/reference/commands.md" || missing+=("$command")
        for word in $(slurmgate complete -- "$command" --); do
            [[ $word == --help || $manual == *"$word"* ]] || missing+=("$command $word")
        done
    done
    for word in $(slurmgate schema | jq -r 'del(.definitions.edits) | [.. | .properties? // {} | keys[]] | map(gsub("-"; "_")) | unique[]'); do
        [[ $manual =~ [\`\ {]${word}[\`:] ]] || missing+=("$word")
    done
    assert_equal "${missing[*]}" ""
}

@test "it names every member of the offline commands' JSON" {
    cp "$root/etc/examples/groups.yaml" policy.yaml
    write_report results/1.json 4 100
    local page arguments words
    while read -r page arguments; do
        read -ra words <<<"$arguments"
        assert_documented "$page" "$(slurmgate "${words[0]}" --json -f policy.yaml "${words[@]:1}")"
    done <<'END'
reference/json.md#check check
reference/json.md#test test
reference/json.md#schema schema
reference/json.md#explain explain --offline --user carol -- sbatch -n1 : -n2 --wrap true
reference/json.md#conf conf plugstack
reference/json.md#balance balance --offline --all
reference/run-reports.md report results --baseline results --html page.html
END
}

@test "every expression in the prose and the phrase book compiles" {
    {
        printf 'version: 1\ndata: {limits: {gpu: 1}}\nlet:\n  s: job.comment\n'
        grep -ohP '`[^`]+`' "$root"/docs/{admin,user,reference}/*.md |
            tr -d '`' | grep -P '^(not |has\(|"\w+" in )*(job|user|account|cluster|data|s)\.[a-z]' |
            grep -vx 'job\.partition\|job\.sh' | sort -u | awk '{ print "  e" NR ": >-\n    " $0 }'
    } >expressions.yaml
    (($(grep -c '>-' expressions.yaml) > 25))
    slurmgate check -f expressions.yaml
}

@test "admin/install.md: the commands are the README's, which tests/packages runs" {
    run -0 example docs/admin/install.md 'packaging/build-deb'
    assert_equal "$output" "$(example README.md 'packaging/build-deb')"
}

@test "admin/rules.md: the tests reach every rule, and explain names the branch" {
    example docs/admin/rules.md 'gpus-for-vision' save site.yaml
    slurmgate check --strict -f site.yaml
    run -0 slurmgate test -f site.yaml --json
    assert_json '[.passed, .unreached_rules]' '[4,[]]'
    example docs/admin/rules.md '$ slurmgate explain' session 0
}

@test "reference/json.md: the sample" {
    example docs/reference/json.md '$ slurmgate check' session 0 env --chdir "$root"
}

@test "reference/commands.md: test, explain, and a cluster file" {
    example docs/reference/commands.md '$ slurmgate test' session 0 env --chdir "$root"
    example docs/reference/commands.md '$ slurmgate explain -f etc' session 0 env --chdir "$root"
    example docs/reference/commands.md 'format: 1' save cluster.yaml
    echo 'version: 1' >slurmgate.yaml
    run -0 slurmgate explain --cluster cluster.yaml --user ana --json -- sbatch --exclusive --wrap true
    assert_equal "$(jq -c '.job | [.account, .partitions, .cores]' <<<"$output")" '["physics",["main"],32]'
}

@test "reference/policy.md: the line for editors names the schema as it is installed" {
    run -0 example docs/reference/policy.md 'yaml-language-server'
    assert_equal "${output#*=}" /usr/local/share/slurmgate/slurmgate.schema.json
    grep -q 'SLURMGATE_DATA_DIR share/slurmgate' "$root/cmake/layout.cmake"
    jq -e '."$schema"' "$root/etc/${output##*/}"
}

@test "admin/reservations.md: the refusal at the end of a slot" {
    sed '/^tests:/,$d' "$root/etc/examples/gordon-bell.yaml" >slurmgate.yaml
    cat >>slurmgate.yaml <<END
tests:
  - user: {name: ana, groups: [g202]}
    now: 2025-08-18 22:15
    submit: sbatch -t 1:00:00 job.sh
    expect:
      reject: ["$(example docs/admin/reservations.md 'has 45m left' sed 's/^sbatch: error: //')"]
END
    slurmgate test
}

@test "reference/job-fields.md has the code's table; renew it with the build's target generated-files" {
    local page=$root/docs/reference/job-fields.md
    "$SLURMGATE_BUILD/tests/manual/job_fields_page" <"$page" >renewed.md
    diff "$page" renewed.md
}

# quotes FILE: the block's code is in that file, however it is wrapped.
quotes() {
    assert_contains "$(tr -d ' \n' <"$root/$1")" "$(tr -d ' \n')"
}

@test "CONTRIBUTING.md quotes the code as it is" {
    example CONTRIBUTING.md 'std::string comment' quotes common/job/job.hpp
    example CONTRIBUTING.md 'Row("comment"' quotes common/job/field_table.cpp
    example CONTRIBUTING.md 'bind<&Job::comment' quotes job_submit/request/bindings.cpp
    example CONTRIBUTING.md 'CappedResource{' quotes common/job/resources.hpp
    example CONTRIBUTING.md 'Option{"benchmark-pre"' quotes common/benchmark/options.cpp
    example docs/dev/architecture.md 'slurmgate_folder(decide' quotes common/CMakeLists.txt
    example docs/dev/porting.md '#define SINCE_QOS_LISTS' quotes common/base/slurm_releases.hpp
}

@test "the developers' pages name only files that exist" {
    local path named=0
    while read -r path; do
        named=$((named + 1))
        [[ -e $root/$path ]] || fail "there is no $path"
    done < <(cat "$root"/CONTRIBUTING.md "$root"/docs/dev/*.md |
        grep -oP '`\K(bridge|cli|cmake|docs|etc|job_submit|packaging|spank|tests|tools|common(?=/[a-z]+(/|`)))/[\w./-]*(?=`)' | sort -u)
    ((named > 40))
}
