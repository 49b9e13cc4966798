# SPDX-License-Identifier: GPL-2.0-or-later
# The manual's examples about the node plugins and the sandbox. Each boots a cluster of its own.
# See tests/manual/examples.bash.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154 # the pages' own text; variables of examples.bash
load harness
load ../manual/examples

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    PATH=$SLURMGATE_BUILD/bin:$PATH
}

teardown() {
    stop_sandbox
}

@test "admin/node-plugins.md: the plugin is switched on, and doctor finds it on every node" {
    echo 'version: 1' >policy.yaml
    start_sandbox -f policy.yaml --no-accounting --nodes 2
    paths=(/etc/slurm "$SANDBOX_CONF_DIR")
    : >"$SANDBOX_CONF_DIR/plugstack.conf"
    sandbox restart n1
    run -1 example docs/admin/node-plugins.md 'doctor --nodes' run_script as root
    assert_contains "$output" "the SPANK plugin is not loaded on n"

    example docs/admin/node-plugins.md 'conf plugstack --write' run_script as root
    sandbox restart n1
    sandbox restart n2
    run -0 example docs/admin/node-plugins.md 'doctor --nodes' run_script as root
    assert_contains "$output" "the SPANK plugin is loaded on n[1-2]"
}

@test "user/pbs.md: the script runs under the setting of admin/node-plugins.md" {
    example docs/admin/node-plugins.md 'pbs: true' save_policy policy.yaml
    start_sandbox -f policy.yaml --no-accounting --user ana
    run -0 as root slurmgate conf plugstack
    assert_matches "${lines[*]}" 'spank_pbs\.so .*spank_pbs_extras\.so .*spank_benchmark\.so$'

    cd "$SANDBOX_HOME_DIR/ana"
    install /dev/stdin solver <<<$'#!/bin/sh\necho "rank $SLURM_PROCID"'
    example docs/user/pbs.md '#PBS -N' save job.pbs
    as ana slurmgate explain -- sbatch job.pbs
    job=$(submit ana job.pbs)
    wait_for_state "$job" COMPLETED
    assert_field "$job" TimeLimit 00:15:00
    assert_equal "$(grep -c '^rank ' "solver.o$job")" 8
}

@test "admin/sandbox.md: a draft routes a job" {
    example docs/admin/sandbox.md 'route-long-jobs' save draft.yaml
    example docs/admin/sandbox.md 'root@sandbox' save block
    sed -n 's/^root@sandbox[^#]*# //p' block >typed
    sed '/^root@sandbox/d; /^\$ /s/$/ <typed/' block | session 0
}

@test "dev/testing.md: the cluster test passes" {
    cp -r --symbolic-link "$(realpath "$root/tests")" tests
    example docs/dev/testing.md 'load harness' save tests/cluster/new.bats
    run -0 env -i PATH="${PATH//"$BATS_LIBEXEC:"/}" SLURMGATE_BUILD="$(realpath "$SLURMGATE_BUILD")" \
        bats tests/cluster/new.bats 3>&-
    assert_contains "$output" "ok 1 a job prints its output"
}
