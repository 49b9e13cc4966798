# SPDX-License-Identifier: GPL-2.0-or-later
# Mistakes in prices and budgets, and what a refusal advises.
bats_require_minimum_version 1.5.0
load ../assertions

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "check names a mistake in a price or a budget" {
    while IFS='|' read -r code price budget message; do
        cat >policy.yaml <<END
version: 1
partitions: {gpu: {nodes: n1, default: true}}
currencies: {su: [$price]}
accounts: {lab: {users: [ana], budget: {$budget}}}
END
        run "-$code" slurmgate check -f policy.yaml
        assert_contains "$output" "$message"
    done <<'END'
0|{when: 'run.partition == "gpux"', cost: 1}|su: 1|did you mean 'gpu'
0|{cost: 'if(run.state == "NODEFAIL", 0, 1)'}|su: 1|run.state is never 'NODEFAIL'
0|{cost: 1}, {cost: 2}|su: 1|never used
0|{cost: 1}|su: 1, users: {anna: 10%}|did you mean 'ana'
0|{cost: 1}|su: 1, overdraft: {up_to: 0.3}|write 30%
0|{cost: 1}|awards: [{su: 4, from: 2027-01-01, until: 2028-01-01, every: quarter, carry_over: 0.25}]|write 25%
1|{cost: -1}|su: 1|cannot be less than 0
1|{cost: job.cores}|su: 1|here the names are
1|{cost: 1}|su: 1, gpu_hours: 1, users: {ana: 5}|a bare amount is unclear
1|{cost: 1}|awards: [{su: 4, from: 2027-01-01, until: 2027-12-31, every: quarter}]|would end at 2028-01-01
1|{cost: 1}|awards: [{su: 4, from: 2027-01-01, until: 2026-01-01}]|must end after it starts
1|{cost: 1}|awards: [{su: 4, from: 2027-01-01, until: 2099-01-01, every: month}]|limit of 600 parts
END
}

@test "a refusal says that an award has ended, or what would help, and comes without a warning" {
    cat >policy.yaml <<'END'
version: 1
default_qos: normal
qos: {normal: {}, low: {}}
accounts:
  lab:
    users: [ana, bo]
    budget:
      awards: [{core_hours: 100, from: 2027-01-01, until: 2027-04-01}]
      overdraft: {up_to: 50%, qos: low}
      users: {ana: 10%}
tests:
  - user: bo
    now: 2027-04-02
    submit: sbatch -t 60 job.sh
    expect: {reject: its award ended at 2027-04-01}
  - user: ana
    now: 2027-03-25
    submit: sbatch -t 20:00:00 job.sh
    expect: {reject: a larger share, warn: false}
  - user: bo
    now: 2027-02-01
    submit: sbatch -t 60 job.sh
    update: scontrol update job=1 TimeLimit=120:00:00
    expect: {reject: use QOS=low for the overdraft}
END
    slurmgate test -f policy.yaml
}
