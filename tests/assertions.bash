# SPDX-License-Identifier: GPL-2.0-or-later
# Assertions for bats that show both sides when they fail.

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

assert_equal() {
    [[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

assert_contains() {
    [[ $1 == *"$2"* ]] || fail "expected to find: $2" "in: $1"
}

refute_contains() {
    [[ $1 != *"$2"* ]] || fail "expected not to find: $2" "in: $1"
}

assert_matches() {
    [[ $1 =~ $2 ]] || fail "expected to match: $2" "got: $1"
}

# json FILTER: of what the last `run` printed.
json() {
    # shellcheck disable=SC2154 # bats sets it
    jq --compact-output "$1" <<<"$output"
}

assert_json() {
    assert_equal "$(json "$1")" "$2"
}
