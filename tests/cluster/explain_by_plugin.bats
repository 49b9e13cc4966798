#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `explain` on a login node that has no policy file.

load harness

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
settings:
  pbs: {resources: {filesystems: ignore}}
default_qos: normal
qos:
  normal: {max_time: 24h, max_cores_per_user: 6}
partitions:
  batch: {nodes: "n[1-2]", default: true, default_time: 1h}
  long: {nodes: n2, default_time: 1h}
  staff: {nodes: n2, accounts: [staff], default_time: 1h}
accounts:
  physics: {users: [ana, bob], budget: {core_hours: 20}}
  staff: {users: [carol]}
rules:
  - {name: route, when: job.time > 2h, set: {partition: long}}
  - {name: arguments, when: '"forbidden" in job.args', reject: not that argument}
  - {name: chunks, when: "job.pbs_chunks.exists(c, c.ncpus == 2)", reject: no chunks of two}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --cores 8
    as ana sh -c 'printf "#!/bin/sh\ntrue\n" >job.sh'
    as ana mkdir login
    as ana ln -s "$SLURM_CONF" "$SANDBOX_CONF_DIR/slurmgate.conf" login/
}

# on_login_node USER ARGUMENT...: with a slurm.conf that has no policy beside it.
on_login_node() {
    as "$1" env SLURM_CONF="$SANDBOX_HOME_DIR/ana/login/slurm.conf" slurmgate explain "${@:2}"
}

@test "it says what it says with the file, and what sbatch then does" {
    local options
    for options in '' '-t 3:00:00 -n 2' '-n 7' '-t 20:00:00 -n 4' '-p staff' '-n 4 : -n 4'; do
        # shellcheck disable=SC2086 # several words
        run as ana slurmgate explain --json -- sbatch $options job.sh
        local by_file=$output expected=$status
        # shellcheck disable=SC2086
        run "-$expected" on_login_node ana --json -- sbatch $options job.sh
        assert_equal "$output" "$by_file"
        # shellcheck disable=SC2086
        run "-$expected" as ana sbatch --hold $options job.sh
        as ana scancel --me
    done
    run -0 on_login_node ana -- sbatch -t 3:00:00 job.sh
    assert_contains "$output" "partition: (none) -> long"
}

@test "rules see the script's arguments and its #PBS lines" {
    run -1 on_login_node ana -- sbatch job.sh forbidden
    assert_contains "$output" "not that argument"
    as ana sh -c 'printf "#!/bin/sh\n#PBS -l select=1:ncpus=3,filesystems=home\n" >one.pbs'
    run -0 on_login_node ana -- sbatch one.pbs
    assert_contains "$output" "cores 3"
    as ana sh -c 'printf "#!/bin/sh\n#PBS -l select=1:ncpus=2\n" >two.pbs'
    run -1 on_login_node ana -- sbatch two.pbs
    assert_contains "$output" "no chunks of two"
}

@test "it makes no job, and holds none of the budget" {
    local before after
    before=$(submit carol --hold --wrap true)
    for _ in 1 2 3; do on_login_node ana -- sbatch -t 4:00:00 -n 4 job.sh; done
    after=$(submit ana --hold -t 4:00:00 -n 4 --wrap true)
    assert_equal "$after" $((before + 1))
    as ana scancel "$after"
}

@test "it lists no partitions for somebody else's account" {
    run -1 on_login_node ana -- sbatch -A staff job.sh
    assert_contains "$output" "you are not a member of account staff"
    refute_contains "$output" Partitions
}

@test "it asks the plugin if a part of the policy is unreadable" {
    cat >"$BATS_TEST_TMPDIR/policy.yaml" <<'END'
version: 1
data: {barred: {file: barred.txt}}
END
    as ana mkdir partial
    as ana ln -s "$SLURM_CONF" "$SANDBOX_CONF_DIR/slurmgate.conf" partial/
    local partial=$SANDBOX_HOME_DIR/ana/partial
    install -m 644 "$BATS_TEST_TMPDIR/policy.yaml" "$partial/slurmgate.yaml"
    install -m 600 /dev/null "$partial/barred.txt"
    run -0 as ana env SLURM_CONF="$partial/slurm.conf" slurmgate explain -- sbatch -t 3:00:00 job.sh
    assert_contains "$output" "partition: (none) -> long"
}

@test "only root may take another user's view" {
    run -2 on_login_node ana --user carol -- sbatch -p staff --wrap true
    assert_contains "$output" "only root may use --user"
    run -0 on_login_node root --user carol -- sbatch -p staff --wrap true
    assert_contains "$output" "account staff"
}

@test "it knows a budget that PrivateData hides, and lists no partition that is closed to the user" {
    echo PrivateData=jobs,usage,partitions >>"$SLURM_CONF"
    sandbox restart slurmctld
    run -1 on_login_node ana -- sbatch -t 20:00:00 -n 4 job.sh
    assert_contains "$output" "the budget of account physics"
    run -0 on_login_node ana -- sbatch job.sh
    assert_contains "$output" "long "
    refute_contains "$output" staff
    local without_file=$output
    run -0 as ana slurmgate explain -- sbatch job.sh
    assert_equal "$output" "$without_file"
}

@test "a controller without the plugin is named as the cause" {
    sed -i '/^JobSubmitPlugins=/d' "$SANDBOX_CONF_DIR/slurmgate.conf"
    sandbox restart slurmctld
    run -2 on_login_node ana -- sbatch job.sh
    assert_contains "$output" "slurmgate.yaml"
    assert_contains "$output" "it does not run slurmgate"
}
