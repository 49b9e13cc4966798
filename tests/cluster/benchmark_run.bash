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

# on_disk_of NODE PATH: where root finds that file of the node's TmpFS.
on_disk_of() {
    echo "${2/#\/run\/sandbox\/local//run/sandbox/disks/$1}"
}

assert_nothing_left_on_nodes() {
    assert_equal "$(as root find /run/sandbox/disks /run/sandbox/local -name 'slurmgate-*' -prune)" ""
}

clear_nodes() {
    as root find /run/sandbox/disks /run/sandbox/local -name 'slurmgate-*' -prune -exec rm -r {} +
}

# Slurm holds a requeued job back for two minutes, and fails one that restarts within the second.
restart_soon() {
    wait_for_field "$job" JobState PENDING
    as root scontrol update job "$job" StartTime=now+3
}

assert_steps() {
    assert_report '[.steps[] | "\(.name):\(.outcome)"] | join(" ")' "\"$1\""
}
