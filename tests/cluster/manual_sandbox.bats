# SPDX-License-Identifier: GPL-2.0-or-later
# The manual's examples that boot a cluster of their own. See tests/manual/examples.bash.
# shellcheck disable=SC2016,SC2154 # the pages' own text; $root is from examples.bash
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

@test "README.md: a policy is tested, explained and booted" {
    example README.md 'default_qos: short' save policy.yaml
    run -0 example README.md 'slurmgate test -f policy.yaml' run_script
    assert_contains "$output" "3 passed, 0 failed"
    assert_contains "$output" "partitions pool, qos long"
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

@test "admin/walkthrough.md: the whole site boots" {
    run -0 example docs/admin/walkthrough.md 'slurmgate-sandbox' run_script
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
