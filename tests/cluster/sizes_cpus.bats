# SPDX-License-Identifier: GPL-2.0-or-later
# As sizes.bats, where Slurm allocates single threads.
load harness
load allocations

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
accounts:
  all: {users: [ana]}
rules:
  - name: seen
    set: {comment: "$(job.nodes),$(job.cores),$(job.gpus),$(job.mem_per_node / 1M),$(job.requeue)"}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --conf SelectTypeParameters=CR_CPU_Memory \
        --conf DefMemPerNode=4000 \
        --node 'n[1-2] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=32000 Gres=gpu:2'
}

@test "older releases fill the cores of a job's tasks with its spare CPUs" {
    gets 1,3,1,4000,true -N1 -n3 --gres=gpu:1
    if slurm_since 24.11; then
        gets 1,3,1,4000,true -N1 -n3 --gres=gpu:1 --mincpus=6
    elif ! slurm_since 23.11; then
        gets 1,4,1,4000,true -N1 -n3 --gres=gpu:1 --mincpus=6
        gets 1,4,1,4000,true -N1 -n2 --gres=gpu:1 --mincpus=6 --threads-per-core=1
        gets 1,6,1,4000,true -N1 -n2 --gres=gpu:1 --mincpus=6 --ntasks-per-core=1
        gets 1,3,1,4000,true -N1 -n1 -c3 --gres=gpu:1 --mincpus=4
        gets 1,2,0,4000,true -N1 -n6 --overcommit --mincpus=3
    fi
}
