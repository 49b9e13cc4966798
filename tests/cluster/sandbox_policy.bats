#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What slurmgate-sandbox makes of a policy.
# shellcheck disable=SC2016 # commands in the sandbox expand their own variables

load harness

# The policy lies where only root can read it.
setup() {
    mkdir -m 700 "$BATS_TEST_TMPDIR/my site"
    cd "$BATS_TEST_TMPDIR/my site" || return
}

@test "the policy's nodes, users and groups exist, and its accounts govern jobs" {
    cat >site.yaml <<'END'
version: 1
partitions:
  work: {nodes: "nid[008-010]", default: true}
accounts:
  physics: {groups: [phys]}
  guests: {users: [carol]}
END
    run -0 run_sandbox -f site.yaml --user ana:phys --user stranger -- bash -ec '
        sinfo -h -o "%P %N"
        for user in ana phys_user carol; do sandbox as $user srun -Q printenv SLURM_JOB_ACCOUNT; done
        sandbox as stranger srun true 2>/dev/null || echo refused'
    assert_equal "$output" $'work* nid[008-010]\nphysics\nphysics\nguests\nrefused'
}

@test "rules alone need no database, and the files that they read come along" {
    mkdir lists
    echo bo >lists/banned.txt
    cat >site.yaml <<'END'
version: 1
data:
  banned: {file: lists/banned.txt}
rules:
  - name: ban
    when: user.name in data.banned
    reject: talk to the help desk
END
    run -0 run_sandbox -f site.yaml --no-accounting --user ana --user bo -- bash -ec '
        sandbox as ana srun -Q printenv SLURM_JOB_PARTITION
        sandbox as bo srun true || echo refused'
    assert_matches "$output" '^main.*talk to the help desk.*refused$'
}

@test "an invalid policy is shown with its place, and nothing boots" {
    printf 'version: 1\nrulez: []\n' >site.yaml
    run -1 run_sandbox -f site.yaml -- echo booted
    assert_contains "$output" "site.yaml:2:1"
    refute_contains "$output" booted
}

@test "a policy with too many nodes is refused with advice" {
    printf 'version: 1\npartitions:\n  all: {nodes: "n[1-2350]", default: true}\n' >site.yaml
    run -2 run_sandbox -f site.yaml -- true
    assert_matches "$output" "more than 64 nodes.*a copy of the policy"
}
