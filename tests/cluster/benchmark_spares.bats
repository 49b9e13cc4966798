#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# --benchmark-check and --benchmark-spares: the work starts on healthy nodes only.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; see benchmark_run.bash

load harness
load benchmark_run
load benchmark_slot

setup_file() {
    export POLICY='{version: 1, rules: [
        {name: small, when: job.job_name == "small" and job.nodes > 4, reject: small jobs get 4 nodes},
        {name: anywhere, when: job.job_name == "anywhere" and has(job.nodelist), reject: name no nodes}]}'
    start_sandbox_with_solver --no-accounting --plugstack "check_program=$BATS_FILE_TMPDIR/site-check" \
        --node 'n[1-6] Gres=gpu:2'
    install -m 755 /dev/stdin "$BATS_FILE_TMPDIR/site-check" <<<$'#!/bin/sh\n! grep -s . "fault.$SLURMD_NODENAME"'
}

SPARES=(-N4 --benchmark-spares=2 --benchmark-report=r.json)

@test "a spare replaces a node that fails the check, under each launcher" {
    local launcher script=
    for launcher in srun mpirun mpiexec; do script+="$(solver $launcher) 1; "; done
    batch COMPLETED "${SPARES[@]}" -n8 "$(failing_on n2)" --wrap "set -e; $script
        squeue -h -j \$SLURM_JOB_ID -o 'holds %N'; echo sees \$SLURM_JOB_NODELIST \$SLURM_NNODES \$SLURM_NTASKS"
    assert_equal "$(grep -c '^the sum is 28 on 8 ranks' log)" 3 || fail "$(<log)"
    assert_said "holds n[1,3-5]"
    assert_said "sees n[1,3-5] 4 8"
    assert_matches "$(jq -r '.bad_nodes[] | "\(.node): \(.reason)"' r.json)" '^n2: the check failed: .*ECC errors'
    assert_report '[.state, .nodes, .tasks, .spares, .node_list]' '["completed",4,8,2,"n[1,3-5]"]'
    assert_attempts "completed n[1,3-5]"
    assert_nothing_left_on_nodes
}

@test "no rank runs on a bad first node, although the script does" {
    local launcher
    install -m 755 /dev/stdin where <<<$'#!/bin/sh\necho "$1 $(hostname)"'
    batch COMPLETED "${SPARES[@]}" --ntasks-per-node=1 "$(failing_on n1)" --wrap "set -e
        srun ./where srun; srun --overlap -x n6 ./where overlap; srun -N1 -n1 ./where one
        for place in 0 1 2 3; do srun -N1 -n1 -r \$place ./where relative; done
        srun -N2 -n2 --overlap --relative=1 ./where pair; srun -N1 -n1 --overlap echo -r1 -xa
        mpirun.openmpi ./where mpirun; mpiexec.mpich ./where mpiexec; $(solver mpirun) 1; $(solver mpiexec) 1"
    assert_said "-r1 -xa"$'\n'
    for launcher in srun overlap relative mpirun mpiexec; do
        assert_equal "$(sed -n "s/^$launcher //p" log | sort | xargs)" "n2 n3 n4 n5" || fail "$(<log)"
    done
    assert_equal "$(sed -n 's/^pair //p' log | sort | xargs)" "n3 n4"
    assert_matches "$(grep '^one' log)" '^one n[2-5]$'
    assert_equal "$(grep -c '^the sum is 6 on 4 ranks' log)" 2
    assert_bad_nodes n1
}

@test "tasks that do not divide evenly keep their number, and a share of the nodes is rounded up" {
    batch COMPLETED -N4 -n6 --benchmark-spares=10% --benchmark-report=r.json "$(failing_on n4)" \
        --wrap 'srun hostname | sort | uniq -c | xargs'
    assert_said "2 n1 2 n2 1 n3 1 n5"
    assert_report .spares 1
}

@test "a slow node is replaced" {
    # Once its check has run, n3's resident step gets a tenth of the time.
    install -m 755 /dev/stdin throttle <<'END'
#!/bin/bash
[[ $SLURMD_NODENAME == n3 ]] || exit 0
for ((pid = PPID; pid > 1; pid = $(ps -o ppid= $pid))); do
    [[ $(ps -o comm= $pid) != slurmgate-stage ]] || { echo $pid >resident; break; }
done
until [[ -e throttled ]]; do sleep 0.1; done
END
    start "${SPARES[@]}" --ntasks-per-node=1 --benchmark-check=./throttle --wrap "$(solver srun) 1"
    wait_until test -s resident
    as root timeout 100 chrt --fifo 1 python3 -c 'import os, signal, sys, time
open(sys.argv[2], "w")
while True:
    os.kill(int(sys.argv[1]), signal.SIGSTOP); time.sleep(0.2)
    os.kill(int(sys.argv[1]), signal.SIGCONT); time.sleep(0.005)' "$(<resident)" "$here/throttled" 2>/dev/null &
    finishes COMPLETED
    assert_said "the sum is 6 on 4 ranks"
    assert_matches "$(jq -r '.bad_nodes[] | "\(.node): \(.reason)"' r.json)" "^n3: it is slow: .*% of its peers'\$"
}

@test "a node whose slurmd is dead is replaced" {
    sandbox stop n3
    start "${SPARES[@]}" --ntasks-per-node=1 --wrap "set -e; $(solver srun) 1; $(solver mpirun) 1; $(solver mpiexec) 1"
    wait_until grep -q end_time.:.[0-9] r.json
    revive n3
    assert_equal "$(grep -c '^the sum is 6 on 4 ranks' log)" 3 || fail "$(<log)"
    assert_bad_nodes n3
    assert_attempts "completed n[1-2,4-5]"
    assert_field "$job" JobState COMPLETED
}

@test "with more bad nodes than spares, the job ends at once and names them" {
    batch FAILED "${SPARES[@]}" "$(failing_on 'n[245]')" --wrap 'touch ran'
    [[ ! -e ran ]]
    assert_matches "$(<log)" 'n\[2,4-5\]: the check failed.*needs 4 nodes, and has 3'
    assert_bad_nodes "n2 n4 n5"
    assert_nothing_left_on_nodes
}

@test "the site's check runs too, and without spares a bad node stops sbatch, salloc and srun" {
    echo "the fan has stopped" >fault.n2
    batch FAILED -N2 --benchmark-check --wrap 'touch ran'
    assert_matches "$(<log)" 'n2: the check failed.*the fan has stopped'
    local command
    for command in salloc srun; do
        run -1 ana $command -N2 --benchmark-check touch ran
        assert_contains "$output" "the fan has stopped"
    done
    [[ ! -e ran ]]
    batch COMPLETED -N2 --benchmark --wrap true
}

@test "a node is bad if it lacks a GPU, the working directory or room" {
    install -D -m 755 /dev/stdin bin/nvidia-smi <<<$'#!/bin/sh\necho GPU 0: A\n[ $(hostname) = n2 ] || echo GPU 1: A'
    local gpu_job=(env PATH="$here/bin:$PATH" sbatch --wait -o log -N2 -w 'n[1-2]' --gres=gpu:2 --benchmark-check --wrap true)
    run -1 ana "${gpu_job[@]}"
    assert_said "n2: nvidia-smi finds 1 of its 2 GPUs"
    install -m 755 /dev/stdin bin/rocm-smi <<<$'#!/bin/sh\necho card0,a; echo card1,a'
    ana "${gpu_job[@]}"

    wait_until nodes_are_idle
    as root install -d -o ana /run/sandbox/disks/n1/own
    batch FAILED -N2 --chdir=/run/sandbox/local/own --output="$here/log" --benchmark-check --wrap true
    assert_said "n2: it cannot enter the working directory"

    ana truncate --size=8T input
    batch FAILED -N2 --benchmark-check --benchmark-stage-in=input --wrap true
    assert_matches "$(<log)" 'its TmpFS has [0-9]+ MiB free'
}

@test "a node that the user names does the work" {
    batch COMPLETED -N2 -w n5 --benchmark-spares=1 --wrap 'srun hostname'
    assert_said n5
}

@test "a job that is resized while it waits keeps the size of its work" {
    start --hold "${SPARES[@]}" --wrap 'srun hostname | wc -l'
    ana scontrol update JobId="$job" NumNodes=5-5
    ana scontrol release "$job"
    finishes COMPLETED
    assert_said "the job has 4 nodes for its work, and 1 spare"
    assert_equal "$(tail -n 1 log)" 4
}

@test "rules count the spares" {
    run -0 ana sbatch --test-only -J small -N4 --wrap true
    run -1 ana sbatch -J small -N4 --benchmark-spares=1 --wrap true
    assert_contains "$output" "small jobs get 4 nodes"
    assert_contains "$output" "judged with its 1 spare node"
}

@test "a rule against --nodelist does not keep the spares in the job" {
    start --hold -J anywhere "${SPARES[@]}" --wrap 'squeue -h -j $SLURM_JOB_ID -o "holds %N"'
    run -1 ana scontrol update JobId="$job" NodeList=n1
    ana scontrol release "$job"
    finishes COMPLETED
    assert_said "holds n[1-4]"
}

@test "a request that cannot take spares is refused with the cause" {
    run -1 ana sbatch -N2-4 --benchmark-spares=1 --wrap true
    assert_contains "$output" "--benchmark-spares needs one number for --nodes"
    run -1 ana sbatch -N2 --gpus=2 --benchmark-spares=1 --wrap true
    assert_contains "$output" "--gpus-per-node in place of --gpus"
    run ! ana srun -N2 --benchmark-spares=1 true
    assert_contains "$output" "only with sbatch"
}

@test "report --nodes lists a node that was bad in several runs, for --exclude" {
    local nodes
    for nodes in n2 'n[23]' '*' '*'; do
        start -N4 --benchmark-spares=2 --benchmark-report=reports/%j.json "$(failing_on "$nodes")" --wrap true
        wait_until queue_is_empty
    done
    assert_equal "$(ana slurmgate report --nodes reports 2>/dev/null)" n2
    assert_equal "$(ana slurmgate report --nodes --json reports | jq -c '[.exclude, .nodes[0].bad]')" '["n2",2]'
}
