# SPDX-License-Identifier: GPL-2.0-or-later
# Jobs with --gpus on several nodes that have hardware threads.
load harness

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
partitions:
  main: {nodes: "n[1-2]", default: true}
accounts:
  all: {users: [ana]}
rules:
  - name: capped
    when: job.job_name == "capped" and job.cores > 17
    reject: 17 cores at most
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --conf SelectTypeParameters=CR_Core,CR_ONE_TASK_PER_CORE \
        --node 'n[1-2] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 Gres=gpu:2'
}

# cores_of USER OPTION...: of the job, if it starts at once.
cores_of() {
    local job
    job=$(as "$1" salloc --no-shell --immediate -t 5 "${@:2}" 2>&1 | grep -oP 'Granted job allocation \K\d+') || return
    job_field "$job" NumCPUs
    cancel_all_jobs >/dev/null
}

@test "a node that Slurm adds for a GPU does not take the job past a rule" {
    assert_equal "$(cores_of root -n16 --gpus=3 --ntasks-per-core=2)" 18
    assert_equal "$(cores_of ana -J capped -n16 --gpus=3 --ntasks-per-core=2)" 16
}

@test "tasks that overfill the cores of their GPUs are refused where Slurm never starts them" {
    if cores_of root -N2 -n6 --gpus=2; then
        cores_of ana -N2 -n6 --gpus=2
    else
        run -1 as ana sbatch -N2 -n6 --gpus=2 --wrap true
        assert_contains "$output" "never start it; add --ntasks-per-core=1"
    fi
    assert_equal "$(cores_of ana -N2 -n6 --gpus=2 --ntasks-per-core=1)" 12
}
