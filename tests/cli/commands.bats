# SPDX-License-Identifier: GPL-2.0-or-later
# check, test, explain and install, with no cluster.
bats_require_minimum_version 1.5.0
load ../assertions

example=$BATS_TEST_DIRNAME/../../etc/examples/groups.yaml

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -m 755 conf
    echo "SlurmUser=$(id -un)" >conf/slurm.conf
    export SLURM_CONF=$PWD/conf/slurm.conf
    printf '#!/bin/sh\n#SBATCH -t 10:00:00\n#SBATCH -n 4\n' >job.sh
}

@test "check lists every error with its place, and exits 1" {
    cat >policy.yaml <<'END'
version: 1
rules:
  - name: long
    when: job.tme > 2h
    rejct: too long
END
    run -1 slurmgate check -f policy.yaml
    assert_equal "$output" "policy.yaml:4:15: error: job has no field 'tme'
    4 |     when: job.tme > 2h
      |               ^~~
help: did you mean 'time'?
policy.yaml:5:5: error: a rule has no key 'rejct'
    5 |     rejct: too long
      |     ^~~~~
help: did you mean 'reject'?
slurmgate: policy.yaml has 2 errors"
    run -1 slurmgate check -f policy.yaml --json
    assert_equal "$(json '[.format, .valid, (.diagnostics[] | [.line, .column])]')" '[1,false,[4,15],[5,5]]'
}

@test "a policy that cannot be read exits 2" {
    for command in check test; do
        run -2 slurmgate $command -f nosuch.yaml
        assert_contains "$output" "cannot read nosuch.yaml: No such file"
    done
}

@test "check refuses an installed policy that others could replace" {
    install -m 666 "$example" conf/slurmgate.yaml
    run -1 slurmgate check
    assert_contains "$output" "conf/slurmgate.yaml"
    chmod 644 conf/slurmgate.yaml
    run -0 slurmgate check
}

@test "test says what went wrong, and which rules no test reached" {
    sed '/expect:/s/qos: long}$/qos: short}/' "$example" >policy.yaml
    run -1 slurmgate test -f policy.yaml
    assert_contains "$output" "qos is 'long', not 'short'"
    assert_contains "$output" "route/2 (policy.yaml:39:9)"
    run -1 slurmgate test -f policy.yaml --json
    assert_equal "$(json '[.passed, .failed, .tests[0].passed, .unreached_rules[0].name]')" '[1,1,false,"route/1"]'
}

@test "explain reads the script, and gives the changes and each partition" {
    run -0 slurmgate explain -f "$example" --offline --user ana --group grp1 --json -- sbatch job.sh
    assert_equal "$(json '[.verdict, .rule, .changes]')" '["accept",null,{"qos":"long","partition":["own_grp1","pool"]}]'
    assert_equal "$(json '.job | [.account, .time, .cores, .core_hours]')" '["grp1",36000,4,40]'
    assert_equal "$(json '[.partitions[] | select(.fits).name]')" '["own_grp1","pool"]'
    run -0 slurmgate explain -f "$example" --offline --user ana --group grp1 -- sbatch job.sh
    assert_contains "$output" "partition = own_grp1,pool; qos = long"
    assert_contains "$output" "batch     it takes QOS tiny or short, not long"
    assert_contains "$output" "sizes are unknown here"
}

@test "explain exits 1 for a refused job, also in a later component" {
    run -1 slurmgate explain -f "$example" --offline --user carol --json -- srun -t 5 a : -t 4-0 b
    assert_equal "$(json '[.verdict, .rule, [.components[].verdict]]')" '["reject","longest-job",["accept","reject"]]'
}

@test "explain takes node sizes from --cluster" {
    echo 'nodes: {"n[1-6]": {cores: 128, memory: 256G}}' >cluster.yaml
    run -1 slurmgate explain -f "$example" --cluster cluster.yaml --user carol -- salloc -N3 --exclusive
    assert_contains "$output" "needs 384 cores"
}

@test "explain exits 2 for a command line that the client would refuse" {
    run -2 slurmgate explain -f "$example" --offline -- sbatch --tme 5 job.sh
    assert_contains "$output" "--tme"
}

@test "install puts a policy in place with its data, and only if its tests pass" {
    mkdir -p draft/lists
    echo ana >draft/lists/blocked.txt
    cat >draft/new.yaml <<'END'
version: 1
data:
  blocked: {file: lists/blocked.txt}
rules:
  - {name: blocked, when: user.name in data.blocked, reject: blocked}
tests:
  - {user: ana, submit: sbatch job.sh, expect: {reject: blocked}}
END
    run -0 slurmgate install draft/new.yaml
    cmp draft/new.yaml conf/slurmgate.yaml
    run -0 slurmgate test

    echo bo >draft/lists/blocked.txt
    run -1 slurmgate install draft/new.yaml
    assert_contains "$output" "nothing was installed"
    assert_equal "$(<conf/lists/blocked.txt)" ana
}

@test "install moves nothing outside the policy's directory" {
    mkdir -p work/draft conf
    printf 'version: 1\ninclude: ../*.yaml\n' >work/draft/new.yaml
    echo 'other: program' >other.yaml
    run ! slurmgate install work/draft/new.yaml
    assert_contains "$output" "outside the policy's directory"
    [[ -f other.yaml ]]
}

@test "install brings included files, and sets aside those that the new policy lacks" {
    mkdir -p draft/parts conf/parts
    printf 'version: 1\ninclude: parts/*.yaml\n' >draft/new.yaml
    echo 'rules: [{name: new, warn: hello}]' >draft/parts/a.yaml
    echo 'rules: [{name: old, reject: untested}]' >conf/parts/b.yaml
    run -0 slurmgate install draft/new.yaml
    assert_equal "$(cd conf/parts && echo .?*.old ./*)" ".b.yaml.old ./a.yaml"
    run -0 slurmgate explain --offline --user ana -- sbatch --wrap true
    assert_contains "$output" hello
}

@test "install refuses a place that the plugin would not trust" {
    chmod 777 conf
    run -2 slurmgate install "$example"
    [[ ! -e conf/slurmgate.yaml ]]
}

@test "install warns of a policy that was not applied, and of one that cannot be" {
    printf '%s\n' 'NodeName=n[1-2]' 'PartitionName=old Nodes=n1' >>conf/slurm.conf
    echo 'PartitionName=applied Nodes=n1' >conf/slurmgate.conf
    printf '%s\n' 'version: 1' 'qos: {short: {}}' 'partitions:' '  old: {nodes: n1}' \
        '  applied: {nodes: n1}' '  new: {nodes: n2}' 'default_qos: short' >policy.yaml
    run -0 slurmgate install policy.yaml
    assert_equal "$(grep 'has no partition' <<<"$output")" \
        "policy.yaml:6:3: warning: Slurm has no partition new yet, and no job can go there"
    assert_contains "$output" "apply will refuse: the policy's QOS and accounts need slurmdbd"
    echo AccountingStorageType=accounting_storage/slurmdbd >>conf/slurm.conf
    run -0 slurmgate install policy.yaml
    run -1 grep 'need slurmdbd' <<<"$output"
}
