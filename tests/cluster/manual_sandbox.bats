# SPDX-License-Identifier: GPL-2.0-or-later
# The manual's examples that boot a cluster of their own. See tests/manual/examples.bash.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154 # the pages' own text; variables of examples.bash
load harness
load ../manual/examples

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    PATH=$SLURMGATE_BUILD/bin:$PATH
    ln -s "$root"/{etc,tests} .
}

teardown() {
    stop_sandbox
}

@test "admin/accounts.md: a policy is tested, explained and booted" {
    example docs/admin/accounts.md 'name: route' save policy.yaml
    run -0 example docs/admin/accounts.md 'slurmgate test -f policy.yaml' run_script
    assert_contains "$output" "3 passed, 0 failed"
    assert_contains "$output" "partitions pool, qos long"
}

as_admin() {
    as root env --chdir "$PWD" "$@"
}

# Takes the sandbox's options. Slurm then runs as it did before slurmgate's packages came.
start_plain_cluster() {
    start_sandbox "$@"
    sed -i '/^PluginDir=/d; /^Include /d' "$SLURM_CONF"
    rm "$SANDBOX_CONF_DIR"/{slurmgate,plugstack}.conf
    sandbox restart slurmctld
    paths=(/etc/slurm "$SANDBOX_CONF_DIR" /var/log/slurm "$SANDBOX_LOG_DIR" systemctl sandbox
        'apply -f' 'apply --yes -f' 'deploy site' 'deploy --yes site')
}

# switch_on NODE...
switch_on() {
    example docs/admin/walkthrough.md 'Include slurmgate.conf' run_script as_admin
    for node; do
        sandbox restart "$node"
    done
}

# finish_walkthrough NODE...: from its second step on.
finish_walkthrough() {
    example docs/admin/walkthrough.md 'name: longest-job' tee -a site.yaml
    example docs/admin/walkthrough.md '$ slurmgate test' session 0 as_admin
    example docs/admin/walkthrough.md 'slurmgate apply' run_script as_admin
    switch_on "$@"
    example docs/admin/walkthrough.md '$ sudo slurmgate doctor' session 0 as_admin
    example docs/admin/walkthrough.md '$ srun' session 1 as ana
}

@test "admin/walkthrough.md: from an empty cluster to a policy in force" {
    start_plain_cluster --nodes 4 --user ana --user stranger
    sandbox stop slurmctld
    sed -i '/^PartitionName=/d' "$SLURM_CONF"
    example docs/admin/walkthrough.md 'default_qos' save site.yaml
    finish_walkthrough n1 n2 n3 n4
    run -1 submit stranger --wrap true
    assert_contains "$output" "has no account"
}

@test "admin/walkthrough.md: from an existing cluster to a policy in force" {
    start_plain_cluster --nodes 1 --user ana
    as root sacctmgr --immediate add account physics Fairshare=20
    as root sacctmgr --immediate add user ana Account=physics
    run -0 example docs/admin/walkthrough.md 'slurmgate import' run_script as_admin
    assert_contains "$output" "Nothing to change"
    finish_walkthrough n1
}

@test "admin/from-lua.md: a policy is audited beside a Lua filter, and then replaces it" {
    start_plain_cluster --nodes 1 --user ana
    cat >"$SANDBOX_CONF_DIR/job_submit.lua" <<'END'
function slurm_job_submit(job_desc) return job_desc.time_limit > 600 and slurm.ERROR or slurm.SUCCESS end
function slurm_job_modify() return slurm.SUCCESS end
END
    echo JobSubmitPlugins=lua >>"$SLURM_CONF"
    sandbox restart slurmctld
    printf 'version: 1\nrules: [{name: longest, when: job.time > 2h, reject: two hours at most}]\n' >draft.yaml
    as ana srun -t 3:00:00 true
    wait_until as root sh -c 'sacct --allusers --noheader --state COMPLETED --starttime now-1hour --endtime now | grep true'
    run -1 example docs/admin/from-lua.md '--sacct' run_script as_admin
    assert_contains "$output" "two hours at most"

    example docs/admin/from-lua.md 'mode: audit' tee -a draft.yaml
    as_admin slurmgate install draft.yaml
    sed -i 's/^JobSubmitPlugins=.*/JobSubmitPlugins=slurmgate,lua/' "$SLURM_CONF"
    as_admin slurmgate apply --yes
    switch_on n1
    submit ana --hold -t 3:00:00 --wrap true
    run -1 submit ana -t 11:00:00 --wrap true
    wait_until has_more_than 1 '"reject"' "$SANDBOX_LOG_DIR/decisions.jsonl"
    run -1 as_admin slurmgate replay --json "$SANDBOX_LOG_DIR/decisions.jsonl"
    assert_json .refused 2

    sed -i '/mode: audit/d' draft.yaml
    as_admin slurmgate install draft.yaml
    sed -i 's/^JobSubmitPlugins=.*/JobSubmitPlugins=slurmgate/' "$SLURM_CONF"
    sandbox restart slurmctld
    run -1 submit ana -t 3:00:00 --wrap true
    assert_contains "$output" "two hours at most"
    as_admin slurmgate doctor
}

@test "admin/accounts.md: the members of a group and a named user get their accounts" {
    start_plain_cluster --nodes 1 --user ana:physics --user carol
    example docs/admin/accounts.md 'guests' save site.yaml
    slurmgate check --strict -f site.yaml
    run -1 example docs/admin/accounts.md 'slurmgate deploy' run_script as_admin
    assert_contains "$output" "needs the restart that is named above"
    cmp site.yaml "$SANDBOX_CONF_DIR/slurmgate.yaml"
    run -0 as root sacctmgr -nP show associations Users=ana,carol format=User,Account,QOS
    assert_equal "$(sort <<<"$output" | xargs)" "ana|physics|long,short carol|guests|short"
}

@test "admin/budgets.md: the balance shows the deposits and a queued job" {
    example docs/admin/budgets.md 'proposal 17' save site.yaml
    slurmgate check --strict -f site.yaml
    slurmgate test -f site.yaml
    start_sandbox -f site.yaml --nodes 2
    as root slurmgate doctor
    submit ana --hold -n 8 -t 10:00:00 --wrap true
    example docs/admin/budgets.md '$ sudo slurmgate balance' session 0 as root
}

@test "user/limits-and-balance.md: a job is refused, changed and explained" {
    cat >site.yaml <<'END'
version: 1
default_qos: normal
qos: {normal: {}}
partitions:
  batch: {nodes: n1, default: true, max_time: 2h}
  long: {nodes: n1}
accounts:
  physics: {users: [bo]}
rules:
  - name: longest-job
    when: job.time > 72h
    reject: jobs may run 72 hours at most, and you asked for $(job.time)
  - name: long-jobs
    when: job.time > 2h
    set: {partition: long}
END
    start_sandbox -f site.yaml
    echo '#!/bin/sh' >"$SANDBOX_HOME_DIR/bo/job.sh"
    example docs/user/limits-and-balance.md '$ sbatch -t' session 1 as bo
    example docs/user/limits-and-balance.md '$ sbatch -p' session 0 as bo
    example docs/user/limits-and-balance.md '$ slurmgate explain' session 0 as bo
}

@test "reference/sandbox.md: a shell, and one command" {
    cp etc/examples/groups.yaml slurmgate.yaml
    example docs/reference/sandbox.md 'root@sandbox' save block
    sed -n 's/^root@sandbox[^#]*# //p' block >typed
    sed '/^root@sandbox/d; /^\$ /s/$/ <typed/' block | session 0

    printf '#!/bin/sh\n' >job.sh
    run -0 example docs/reference/sandbox.md '--test-only' run_script
    assert_contains "$output" "in partition pool"
}

@test "reference/example-site.md: the whole site boots" {
    run -0 example docs/reference/example-site.md 'slurmgate-sandbox' run_script
}

@test "reference/cookbook.md: comparing with recorded cases, offline and live" {
    cp etc/examples/niflheim.yaml policy.yaml
    cp tests/sites/sample.yaml cases.yaml
    run -0 example docs/reference/cookbook.md '--live' run_script
    assert_equal "$(grep -c "6 agree, 0 disagree" <<<"$output")" 2
}

# lua NAME: makes the block what job_submit.lua does with jobs of that name.
lua() {
    printf 'recipes.%s = function(job_desc)\n%s\nend\n' "$1" "$(cat)" >>job_submit.lua
}

# assert_lua NAME FIELD VALUE OPTION...
assert_lua() {
    assert_field "$(submit ana --hold --job-name "$1" "${@:4}" --wrap true)" "$2" "$3"
}

@test "reference/cookbook.md: the Lua does what the policy beside it replaces" {
    cat >job_submit.lua <<'END'
recipes = {}
cpus, mem, chosen, total = 60, 1, {}, 0
partitions = {{name = "main", cpus = 48, mem = 180}, {name = "gpu", cpus = 96, mem = 3000}}
function slurm_job_submit(job_desc)
    local verdict = recipes[job_desc.name](job_desc)
    job_desc.comment = (job_desc.qos or "") .. total
    return verdict or slurm.SUCCESS
end
END
    example docs/reference/cookbook.md 'tres_per_node' lua gpu
    example docs/reference/cookbook.md 'pn_min_memory' lua fill
    example docs/reference/cookbook.md '10080' lua qos
    example docs/reference/cookbook.md 'table.concat' lua table
    example docs/reference/cookbook.md 'work_dir' lua directory
    example docs/reference/cookbook.md 'gmatch' lua licences
    example docs/reference/cookbook.md 'function slurm_job_modify' tee -a job_submit.lua
    start_sandbox --no-accounting --user ana --node 'n1 Features=tmp01 Gres=gpu:1' --conf Licenses=matlab:9 \
        --conf 'PartitionName=main Nodes=ALL Default=YES' --conf 'PartitionName=gpu Nodes=ALL'
    cp job_submit.lua "$SANDBOX_CONF_DIR"
    echo JobSubmitPlugins=lua >>"$SLURM_CONF"
    sandbox restart slurmctld

    run -1 submit ana -J gpu -p gpu --gpus=1 --wrap true
    assert_lua gpu Partition gpu,main -p gpu,main
    assert_lua gpu Partition gpu -p gpu --gres=gpu:0
    assert_lua fill MinMemoryNode 2G
    assert_lua qos Comment long0 -t 361
    assert_lua table Partition gpu
    assert_lua directory Features tmp01 -D /groups/md/tmp01
    assert_lua licences Comment 3 -L matlab,matlab:2
    job=$(submit ana --hold -J fill --wrap true)
    as ana scontrol update JobId="$job" Nice=5
    run -1 as ana scontrol update JobId="$job" NumTasks=2
}
