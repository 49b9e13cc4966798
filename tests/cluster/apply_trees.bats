#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Account trees, funds and `slurm:` settings. Each test starts from what the one before left.

load harness
load database

setup_file() {
    start_sandbox --nodes 2 --user ana:grp1 --user ben
}

# Applies the policy on standard input.
apply() {
    { echo 'version: 1' && cat; } >"$SANDBOX_CONF_DIR/slurmgate.yaml"
    as root slurmgate apply --yes
}

# As slurmctld has it, indented by depth.
tree_is() {
    assert_equal "$(as root sshare -nP -o account | grep -vx ' *root' | paste -sd/)" "$1"
}

@test "shares beside user root give the expected NormShares" {
    run -0 apply <<'END'
accounts: {a: {shares: 1}, b: {shares: 20}, c: {shares: 5}, d: {shares: 1}, e: {shares: 10},
           f: {shares: 1}, g: {shares: 20}, h: {shares: 1}}
END
    sandbox restart slurmctld
    normalised() {
        assert_equal "$(as root sshare -nP -A a,b,c,d,e,f,g,h -o normshares | grep . | xargs)" \
            "0.016667 0.333333 0.083333 0.016667 0.166667 0.016667 0.333333 0.016667"
    }
    wait_until normalised
    as root sacctmgr -i delete account a,b,c,d,e,f,g,h
}

@test "parents come before children, and a tree can be turned upside down" {
    as root sacctmgr -i add account theirs
    run -0 apply <<<'accounts: {a1: {parent: m, users: ana}, m: {parent: z}, z: {parent: theirs}}'
    wait_until tree_is " theirs/  z/   m/    a1"
    run -0 apply <<<'accounts: {a1: {users: ana}, new: {parent: a1}, m: {parent: new}, z: {parent: m}}'
    assert_contains "$output" "~ account z: Parent theirs -> m"
    wait_until tree_is " a1/  new/   m/    z/ theirs"
    wait_for_state "$(submit ana -t 5 --wrap true)" COMPLETED

    run -1 apply <<<'accounts: {a1: {parent: nowhere}}'
    assert_contains "$output" "the parent 'nowhere' of account a1 is in neither the policy nor the database"
    run -1 apply <<<'accounts: {a1: {parent: z}}'
    assert_contains "$output" "account a1 would end up below itself"
}

@test "each kind of bank limits core-minutes and GPU-minutes, also to 0, and a budget sets no limit in Slurm" {
    run -0 apply <<'END'
default_qos: paid
qos:
  paid: {bank: {core_hours: 4.1, gpu_hours: 2}}
  quick: {separate_fairshare: fast}
accounts:
  a1:
    users: ana
    allocation: {nodes: n1, bank: {core_hours: 1, gpu_hours: 0}}
  poor: {users: ben, budget: {deposits: [{date: 2099-01-01, core_hours: 5, gpu_hours: 5}]}}
END
    assert_equal "$(qos paid flags,grptresmins)" "NoDecay|cpu=246,gres/gpu=120"
    assert_equal "$(qos bank_a1 flags,grptresmins)" "NoDecay|cpu=60,gres/gpu=0"
    assert_equal "$(association poor '' grptresmins)" ""
    assert_equal "$(association a1_fast '' parentname,qos)" "all_fast|quick"
    assert_equal "$(association all_fast '' share)" 0
    sandbox restart slurmctld
    config=$(as root scontrol show config)
    assert_matches "$config" "AccountingStorageEnforce += [a-z,]*safe"
    assert_matches "$config" "AccountingStorageTRES += [a-z,/]*gres/gpu"
}
