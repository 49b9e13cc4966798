# SPDX-License-Identifier: GPL-2.0-or-later
# For the tests of hooks, staging and reports. Each test runs as ana, in a directory of its own.

setup() {
    here=$SANDBOX_HOME_DIR/ana/test-$BATS_TEST_NUMBER
    as ana mkdir "$here"
    cd "$here" || return
}

ana() {
    as ana env --chdir "$here" "$@"
}

# Like `ana`, but salloc is slow to attend to its command.
ana_on_busy_node() {
    build_standin late_salloc late.so
    chmod a+rx late.so
    ana env LD_PRELOAD="$here/late.so" "$@"
}

# Sets $job.
start() {
    job=$(ana sbatch --parsable --output=log --open-mode=append "$@")
}

# batch STATE ARGUMENT...: also waits until the job has left its nodes.
batch() {
    start "${@:2}"
    finishes "$1"
}

finishes() {
    wait_until queue_is_empty
    assert_field "$job" JobState "$1" || fail "$(cat log)"
}

# assert_report FILTER EXPECTED [FILE], in jq's compact form.
assert_report() {
    assert_equal "$(jq -c "$1" "${3:-r.json}")" "$2" || fail "$(cat "${3:-r.json}")"
}

assert_steps() {
    assert_report '[.steps[] | "\(.name):\(.outcome)"] | join(" ")' "\"$1\""
}
