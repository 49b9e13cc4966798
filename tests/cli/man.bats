# SPDX-License-Identifier: GPL-2.0-or-later
# The man pages name all that the programs take, and no option that they lack.
bats_require_minimum_version 1.5.0
load ../assertions

root=$BATS_TEST_DIRNAME/../..

page() {
    cat "$root/docs/man/$1.scd"
}

options_in() {
    grep -oP '(?<![\w-])--?[a-z][a-z-]*' | sort -u
}

# assert_entries PAGE WORD...: each stands in bold.
assert_entries() {
    local text word
    text=$(page "$1")
    (($# > 3)) || fail "too few words to look for: ${*:2}"
    for word in "${@:2}"; do
        [[ $text == *"*$word*"* ]] || fail "$1 lacks $word" || return
    done
}

subcommands_of() {
    slurmgate "$@" --help | sed -n '/^Subcommands:/I,$s/^  \([a-z]\+\) .*/\1/p'
}

own_options_of() {
    slurmgate "$@" --help | grep -oP '^  +\K-.*?(?=  |$)' | options_in
}

@test "scdoc takes every page, and CMake installs it" {
    for source in "$root"/docs/man/*.scd; do
        scdoc <"$source" >/dev/null
        grep -q "slurmgate_man_pages(.*$(basename "$source" .scd)" "$root/packaging/CMakeLists.txt"
    done
}

@test "slurmgate(1) gives each subcommand with just its own options" {
    common=$(own_options_of)
    # shellcheck disable=SC2046,SC2086 # lists of words
    assert_entries slurmgate.1 $common $(subcommands_of) $(subcommands_of conf)
    for command in $(subcommands_of); do
        # Its heading, and those of the options under it.
        documented=$(page slurmgate.1 | awk -v name="*$command*" '
            /^[^\t]/ { inside = ($1 == name && previous == "") }
            inside && (/^[^\t]/ || (/^\t\*-/ && previous == "")) { print }
            { previous = $0 }' | options_in | xargs)
        assert_equal "$command $documented" \
            "$command $(own_options_of "$command" | grep -vxF -- "$common" | xargs)"
    done
}

@test "slurmgate-sandbox(8) has just the sandbox's options" {
    assert_equal "$(page slurmgate-sandbox.8 | options_in)" "$(slurmgate-sandbox --help | options_in)"
}

@test "slurmgate-ci(1) has just the variables that it reads" {
    assert_equal "$(page slurmgate-ci.1 | grep -oP 'SLURMGATE_CI_\w+' | sort -u)" \
        "$(grep -oP 'SLURMGATE_CI_\w+' "$root/tools/ci/slurmgate-ci" | sort -u)"
}

@test "slurmgate.yaml(5) has every section and setting" {
    mapfile -t keys < <(slurmgate schema | jq -r '.properties, .properties.settings.properties | keys[]')
    assert_entries slurmgate.yaml.5 "${keys[@]}"
}

@test "spank_benchmark(8) has just the plugin's options, and every setting of the site" {
    assert_equal "$(page spank_benchmark.8 | options_in)" \
        "$(grep -zoP 'Option\{\s*"\Kbenchmark[a-z-]*' "$root/common/benchmark/options.cpp" | tr '\0' '\n' | sed 's/^/--/' | sort)"
    mapfile -t keys < <(slurmgate schema | jq -r '.properties.benchmark.properties | keys[]')
    assert_entries spank_benchmark.8 "${keys[@]}"
}
