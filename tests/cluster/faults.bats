#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Faults that sites met with other filters, and that no other file here covers.

load harness

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
default_qos: endless
qos:
  endless: {max_cores_per_user: 1024}
  short: {max_time: 1h}
partitions:
  main: {nodes: "n[1-2]", default: true, qos: [endless]}
  big: {nodes: "n[1-2]", qos: [endless]}
  quick: {nodes: n1, qos: [short]}
accounts:
  physics: {users: [ana]}
rules:
  - name: unset-values
    when: job.job_name == "refused"
    reject: no room for $(job.account) under $(job.qos) in [$(job.reservation)]
  - name: announced
    when: job.job_name == "announced" and not has(job.partitions)
    set: {partition: big}
    warn: your job goes to big
  - name: silent
    when: job.job_name == "silent"
    default: {partition: big}
  - name: benchmarks
    when: job.benchmark and job.partitions != ["big"]
    reject: --benchmark is for partition big
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --cores 32
}

@test "a QOS with no time limit takes a job of ten days" {
    job=$(submit ana -n 64 -t 10-00:00:00 --wrap true)
    wait_for_state "$job" COMPLETED
    assert_field "$job" QOS endless
    assert_field "$job" TimeLimit 10-00:00:00
}

@test "a message about values that the job leaves out is readable" {
    run -1 as ana sbatch -J refused --wrap true
    assert_contains "$output" "no room for physics under endless in []"
    refute_contains "$output" "Unspecified error"
}

@test "a notice stays off standard output, and a default needs none" {
    run -0 --separate-stderr submit ana -J announced --wrap true
    assert_matches "$output" '^[0-9]+$'
    # shellcheck disable=SC2154 # set by run
    assert_contains "$stderr" "your job goes to big"
    assert_field "$output" Partition big

    run -0 submit ana -J silent --wrap true
    assert_matches "$output" '^[0-9]+$'
    assert_field "$output" Partition big
}

@test "--benchmark can be kept to one partition" {
    as ana sbatch -p big --benchmark --wrap true
    as ana srun -p big --benchmark true
    local call
    for call in 'sbatch -p main --benchmark --wrap true' 'sbatch -p big,main --benchmark --wrap true' \
        'srun --benchmark true' 'salloc --benchmark true' 'SLURM_BENCHMARK=1 sbatch --wrap true' \
        'SLURM_BENCHMARK=1 srun true' 'SLURM_BENCHMARK=1 salloc true'; do
        run -1 as ana sh -c "$call"
        assert_contains "$output" "--benchmark is for partition big"
    done
    job=$(submit ana --hold -p big --benchmark --wrap true)
    run -1 as ana scontrol update job "$job" partition=main
    assert_field "$job" Partition big
}

@test "a QOS limit that is raised by hand is reported as differing from the policy" {
    as root slurmgate plan
    as root sacctmgr -i modify qos short set MaxWall=2:00:00
    run -1 as root slurmgate plan
    assert_contains "$output" short
    run -1 as root slurmgate doctor
    assert_contains "$output" "qos short: MaxWall 2:00:00 -> 1:00:00"
    as root slurmgate apply --yes
    run -1 as ana sbatch -p quick -q short -t 90 --wrap true
    assert_contains "$output" 1h
}

@test "a Slurm without its Lua plugins is governed all the same" {
    local plugins=$SANDBOX_CONF_DIR/plugins own
    own=$(sed -n 's/^PluginDir=\([^:]*\):.*/\1/p' "$SLURM_CONF")
    mkdir "$plugins"
    ln -s "$own"/*.so "$plugins"
    rm -f "$plugins"/*_lua.so
    sed -i "s|^PluginDir=[^:]*|PluginDir=$plugins|" "$SLURM_CONF"
    sandbox restart slurmctld
    run -1 as ana sbatch -J refused --wrap true
    assert_contains "$output" "no room for physics"
    job=$(submit ana -J silent --hold --wrap true)
    assert_field "$job" Partition big
}
