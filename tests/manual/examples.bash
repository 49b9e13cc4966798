# SPDX-License-Identifier: GPL-2.0-or-later
# Every block of the manual, on any page, is run from the page itself: by a line under tests/ that
# calls `example PAGE 'TEXT'`, else as a policy if it is YAML, else by the file that `elsewhere`
# names for it. tests/cli/manual.bats fails on any other block. TEXT is a part that only it has.

root=$BATS_TEST_DIRNAME/../..

# Pairs of a path in the manual and the path that stands for it in a test.
paths=()

blocks() {
    /usr/bin/python3 "$root/tests/manual/blocks.py" "$@"
}

# example PAGE TEXT [COMMAND...]: gives the block to COMMAND on standard input, or prints it.
example() {
    local block at
    block=$(blocks show "$1" "$2") || return
    for ((at = 0; at < ${#paths[@]}; at += 2)); do
        block=${block//"${paths[at]}"/"${paths[at + 1]}"}
    done
    (($# > 2)) || set -- "$1" "$2" cat
    "${@:3}" <<<"$block"
}

# Runs a shell block, through the command given, such as `as ana`. Every line must succeed.
run_script() {
    "$@" bash -eo pipefail -c "sudo() { \"\$@\"; }; $(cat)" </dev/null 3>&-
}

# session STATUS [COMMAND...]: runs the `$ ` lines as a script, which must print the other lines.
session() {
    local block status=0
    block=$(cat)
    sed -n 's/^\$ //p' <<<"$block" | run_script "${@:2}" >"$BATS_TEST_TMPDIR/said" 2>&1 || status=$?
    sed '/^\$ /d' <<<"$block" | shows "$(<"$BATS_TEST_TMPDIR/said")" || return
    assert_matches "exit code $status" "^exit code ($1)\$"
}

# shows OUTPUT: the block is that output. blocks.py says what may differ.
shows() {
    blocks compare "$1"
}

save() {
    cat >"$1"
}

# Saves a policy, or sections of one, as a whole policy.
save_policy() {
    local block
    block=$(cat)
    grep -q '^version:' <<<"$block" || block=$'version: 1\n'$block
    echo "$block" >"$1"
}

# assert_documented PAGE[#COMMAND] JSON: the page names each of the document's members. With a
# command, the page's section on that command must name them.
assert_documented() {
    local text members member missing=()
    text=$(<"$root/docs/${1%#*}") || return
    [[ $1 != *#* ]] || text=$(awk -v name="\`${1#*#}\`" '/^## / { inside = index($0, name) } inside' <<<"$text")
    members=$(jq -er 'select(has("error") | not) | del(.format, .diagnostics) | keys[]' <<<"$2") ||
        fail "no result in: $2" || return
    for member in $members; do
        [[ $text == *"\`$member\`"* ]] || missing+=("$member")
    done
    ((${#missing[@]} == 0)) || fail "docs/$1 does not name the members: ${missing[*]}"
}
