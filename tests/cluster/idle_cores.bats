#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The plugin counts idle cores from the running jobs, and must get what sinfo does.

load harness

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
partitions:
  plain: {nodes: "n[1-2]", default: true}
  threads: {nodes: "t[1-2]"}
  cores: {nodes: c1}
  shared: {nodes: s1, slurm: {OverSubscribe: "FORCE:2"}}
rules:
  - name: tell
    when: job.comment == "tell"
    reject: idle $(cluster.partitions.map(p, p.idle_cores).join(" ")).
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --no-accounting --user ana \
        --node 't[1-2] Sockets=2 CoresPerSocket=2 ThreadsPerCore=2' \
        --node 'c1 CPUs=4 Sockets=1 CoresPerSocket=4 ThreadsPerCore=2'
}

start() {
    JOB=$(submit ana "$@" --wrap 'sleep 600')
    wait_for_state "$JOB" RUNNING
}

plugin_counts() {
    assert_contains "$(as ana sbatch --comment tell --wrap true 2>&1)" "idle $1."
}

# The plugin is asked first, since sinfo makes Slurm bring its own figures up to date.
assert_idle() {
    wait_until plugin_counts "$1"
    assert_equal "$(as ana sinfo --noheader --summarize --format '%R %C' |
        awk -F'[ /]' '{ idle[$1] = $3 } END { print idle["plain"], idle["threads"], idle["cores"], idle["shared"] }')" "$1"
}

@test "across nodes, with whole nodes, and under hardware threads" {
    assert_idle "8 16 4 4"
    start -N2 -n3
    start -p threads -w t2 -n1
    start -p cores -n1
    assert_idle "5 14 3 4"
    start -p threads -w t2 -n2 --threads-per-core=1
    start -p threads -w t1 --exclusive
    assert_idle "5 2 3 4"
}

@test "a core that two jobs share counts once, and that of a suspended job is idle" {
    start -p shared -n2
    start -p shared -n2
    other=$JOB
    start -p shared -n2
    assert_idle "8 16 4 0"
    as root scontrol suspend "$other"
    assert_idle "8 16 4 2"
}

@test "the plugin never makes Slurm recount, which frees what another request may be reading" {
    run -0 strings "$SLURMGATE_BUILD/lib/slurmgate/job_submit_slurmgate.so"
    assert_contains "$output" pack_all_jobs
    refute_contains "$output" nodeinfo_set_all
}
