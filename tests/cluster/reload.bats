#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Edits of the policy under a running controller, and the last good copy.

load harness

setup_file() {
    start_sandbox --no-accounting --nodes 1 --user ana --conf JobSubmitPlugins=slurmgate
}

setup() {
    policy=$SANDBOX_CONF_DIR/slurmgate.yaml
    saved=$SANDBOX_STATE_DIR/slurmgate_policy.json
    mark_log
}

mark_log() {
    wc -l <"$SANDBOX_LOG_DIR/slurmctld.log" >"$BATS_TEST_TMPDIR/mark"
}

# The lines since the mark that hold the text.
logged() {
    tail -n "+$(($(<"$BATS_TEST_TMPDIR/mark") + 1))" "$SANDBOX_LOG_DIR/slurmctld.log" | grep -F -- "$1"
}

policy_saying() {
    printf 'version: 1\nrules:\n  - name: greet\n    warn: %s\n' "$1"
}

broken_policy() {
    printf 'version: 1\nrules:\n  - name: typo\n    when: job.tme > 2h\n    reject: too long\n'
}

# Saves standard input as the policy, and waits until it is in force.
put_in_force() {
    mark_log
    cat >"$policy"
    wait_until logged "slurmgate: loaded $policy"
    mark_log
}

assert_policy_says() {
    run -0 as ana sbatch --hold --wrap true
    assert_contains "$output" "$1"
}

# Milliseconds from a file's last change to the load that followed.
load_delay() {
    local line
    line=$(logged "slurmgate: loaded $policy" | tail -n 1)
    echo $(($(date -d "${line:1:23}" +%s%3N) - $(date -r "$1" +%s%3N)))
}

plugin_threads() {
    as root sh -c 'cat /proc/[0-9]*/task/*/comm 2>/dev/null | grep ^slurmgate- | sort | xargs'
}

restart_without_any_policy() {
    sandbox stop slurmctld
    rm -f "$policy" "$saved"
}

@test "an included file that comes or goes is noticed, and is in the last good copy" {
    mkdir "$SANDBOX_CONF_DIR/rules.d"
    printf 'version: 1\ninclude: rules.d/*.yaml\n' | put_in_force
    policy_saying "from a part" >"$SANDBOX_CONF_DIR/rules.d/a.yaml"
    wait_until logged "slurmgate: loaded $policy (2 files"
    assert_policy_says "from a part"
    broken_policy >"$SANDBOX_CONF_DIR/rules.d/b.yaml"
    wait_until logged "rules.d/b.yaml:4:15: error"
    sandbox restart slurmctld
    assert_policy_says "from a part"
    mark_log
    rm "$SANDBOX_CONF_DIR"/rules.d/*
    wait_until logged "slurmgate: loaded $policy (1 file,"
}

@test "with no policy the controller starts, and says why only root may submit" {
    restart_without_any_policy
    sandbox start slurmctld
    run -1 as ana sbatch --wrap true
    assert_contains "$output" "only root may submit"
    assert_contains "$output" "cannot read $policy: No such file or directory"
    run -1 as ana srun true
    assert_contains "$output" "only root may submit"
    submit root --hold --wrap true
    logged "no policy is in force"

    policy_saying "at last" | put_in_force
    assert_policy_says "at last"
}

@test "with only a broken policy, users are told where it is broken and can still hold their jobs" {
    policy_saying hello | put_in_force
    job=$(submit ana --begin now+1hour -t 5 --wrap true)
    restart_without_any_policy
    broken_policy >"$policy"
    sandbox start slurmctld

    run -1 as ana sbatch --wrap true
    assert_contains "$output" "$policy:4:15: error"
    run ! as ana scontrol update job="$job" timelimit=10
    assert_field "$job" TimeLimit 00:05:00
    as ana scontrol hold "$job"
    assert_field "$job" Reason JobHeldUser
    as ana scontrol release "$job"
    as root scontrol update job="$job" timelimit=10
}

@test "a saved edit takes effect within 3 s, and is logged with a new digest" {
    policy_saying first | put_in_force
    assert_policy_says first
    before=$(jq -r .digest "$saved")

    mark_log
    policy_saying second >"$policy"
    wait_until logged "slurmgate: loaded $policy"
    delay=$(load_delay "$policy")
    ((delay >= 990 && delay <= 3000)) || fail "loaded after $delay ms"
    assert_policy_says second
    after=$(jq -r .digest "$saved")
    logged "(1 file, digest $after)"
    [[ $after != "$before" ]]
}

@test "a file that is being written is not loaded, though each part of it is valid" {
    policy_saying whole | put_in_force
    {
        echo "version: 1"
        for _ in {1..20}; do
            echo "# more to come"
            sleep 0.1
        done
        policy_saying "whole again" | tail -n +2
    } >"$policy"
    wait_until logged "slurmgate: loaded $policy"
    assert_policy_says "whole again"
    assert_equal "$(logged "slurmgate: loaded" | wc -l)" 1
}

@test "a broken edit is logged once, and the last good policy survives reconfigure and restart" {
    policy_saying "still good" | put_in_force
    broken_policy >"$policy"
    wait_until logged "stays in force"
    # Longer than it takes to notice a file and load it.
    sleep 2
    assert_policy_says "still good"
    assert_equal "$(logged "$policy:4:15: error" | wc -l)" 1

    as root scontrol reconfigure
    assert_policy_says "still good"
    sandbox restart slurmctld
    assert_policy_says "still good"
    logged "loaded the last good copy"
    assert_equal "$(jq .format "$saved")" 1

    policy_saying mended | put_in_force
    assert_policy_says mended
}

@test "a data file is watched like the policy, and is part of the last good copy" {
    data=$SANDBOX_CONF_DIR/banned.txt
    echo bo >"$data"
    put_in_force <<'END'
version: 1
data:
  banned: {file: banned.txt}
rules:
  - name: ban
    when: user.name in data.banned
    reject: you are banned
END
    submit ana --hold --wrap true

    mark_log
    echo ana >>"$data"
    wait_until logged "(2 files"
    run -1 as ana sbatch --wrap true
    assert_contains "$output" "you are banned"

    rm "$data"
    sandbox restart slurmctld
    run -1 as ana sbatch --wrap true
    assert_contains "$output" "you are banned"
}

@test "a file that a user could replace is not loaded until that is mended" {
    policy_saying trusted | put_in_force
    chmod o+w "$policy"
    policy_saying doubtful >"$policy"
    wait_until logged "$policy is writable by everyone"
    assert_policy_says trusted

    as root chown ana "$policy"
    chmod o-w "$policy"
    wait_until logged "$policy belongs to uid"
    chmod g+w "$SANDBOX_CONF_DIR"
    chown root "$policy"
    wait_until logged "$SANDBOX_CONF_DIR is writable by its group"
    assert_policy_says trusted

    chmod g-w "$SANDBOX_CONF_DIR"
    wait_until logged "slurmgate: loaded $policy"
    assert_policy_says doubtful
}

@test "a reconfigure can remove the plugin, with its threads, and add it again" {
    policy_saying governed | put_in_force
    assert_equal "$(plugin_threads)" "slurmgate-index slurmgate-load slurmgate-log slurmgate-reply slurmgate-state"

    sed -i 's/^JobSubmitPlugins=/#&/' "$SLURM_CONF"
    as root scontrol reconfigure
    run -0 as ana sbatch --hold --wrap true
    refute_contains "$output" governed
    assert_equal "$(plugin_threads)" ""

    sed -i 's/^#\(JobSubmitPlugins=\)/\1/' "$SLURM_CONF"
    as root scontrol reconfigure
    assert_policy_says governed
    policy_saying "watched again" | put_in_force
    assert_policy_says "watched again"
    assert_equal "$(plugin_threads)" "slurmgate-index slurmgate-load slurmgate-log slurmgate-reply slurmgate-state"
}
