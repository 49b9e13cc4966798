#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Many jobs on one image, and staged MPI runs.
# shellcheck disable=SC2154 # $image is from images.bash

load harness
load images

setup_file() {
    local flavour
    for flavour in openmpi mpich; do
        "mpicc.$flavour" -o "$BATS_FILE_TMPDIR/pi.$flavour" "$BATS_TEST_DIRNAME/programs/pi.c"
    done
    start_sandbox_with_standins --cores 8 --conf "PartitionName=all Nodes=ALL Default=YES" \
        --conf "PartitionName=left Nodes=n[1-2]" --conf "PartitionName=right Nodes=n[3-4]"
}

setup() {
    new_image store.squashfs
    directory=${image%/*}
}

# Submits that many jobs on the image, and releases them at once.
start_together() {
    # shellcheck disable=SC2016 # expanded inside
    as ana bash -c 'for ((i = 0; i < $0; i++)); do sbatch --parsable --hold "$@"; done |
        paste -sd, | xargs scontrol release' "$1" --mem=100M --benchmark --uenv="$image" \
        --output="$directory/%j.out" --wrap "cat $image.layout" 2>/dev/null
}

assert_jobs_saying() {
    assert_equal "$(cat "$directory"/*.out | grep -c "$2") say '$2'" "$1 say '$2'"
}

# The job restriped its image, and its ranks were one MPI world.
assert_staged_pi() {
    wait_for_state "$1" COMPLETED
    output=$(cat "$directory/out")
    assert_matches "$output" "pi is 3.14160098692312[0-9]* on $2 ranks"
    assert_equal "$(grep -c '^pi is' <<<"$output")" 1
    assert_equal "$(grep -c '^waits 300, cores 0$' <<<"$output")" "$2"
    assert_migrations 1
}

# Prints the path of a program that shows a rank's settings and then computes pi.
rank_program() {
    # shellcheck disable=SC2016 # expanded by the rank
    printf '#!/bin/bash\necho "waits $PMI_MMAP_SYNC_WAIT_TIME, cores $(ulimit -c)"\nexec %s\n' \
        "$BATS_FILE_TMPDIR/pi.$1" | install -m 755 /dev/stdin "$directory/rank"
    echo "$directory/rank"
}

@test "twenty jobs that start together on one narrow image cause one migration" {
    as ana tee "$image.fault" <<<hold
    start_together 20
    wait_until assert_jobs_saying 19 "waiting for another process"
    rm "$image.fault"
    wait_until queue_is_empty
    assert_migrations 1
    assert_jobs_saying 1 "now has 20 stripes"
    assert_jobs_saying 20 "^20 1048576"
    assert_jobs_saying 0 warning
}

@test "a killed lock holder does not block the rest, of which one takes over" {
    as ana tee "$image.fault" <<<hold
    start_together 5
    wait_until assert_jobs_saying 4 "waiting for another process"
    wait_until assert_migrations 1
    # As when its node dies: neither the holder nor its lfs can tidy up.
    lfs=$(as ana pgrep --oldest -f "^/bin/bash $BATS_FILE_TMPDIR/lfs migrate")
    holder=$(as ana ps -o ppid= -p "$lfs")
    as ana kill -KILL "${holder// /}" "$lfs"
    rm "$image.fault"
    [[ -d $directory/.slurmgate-$(stat -c %i "$image").lock ]]
    WAIT_TIMEOUT=90 wait_until queue_is_empty
    assert_migrations 2
    assert_jobs_saying 4 "^20 1048576"
    assert_equal "$(find "$directory" -name '.slurmgate*')" ""
}

@test "Open MPI with pmix runs staged" {
    needs_pmix
    job=$(submit ana -N4 --benchmark --uenv="$image" -o "$directory/out" \
        --wrap "srun --mpi=pmix $(rank_program openmpi)")
    assert_staged_pi "$job" 4
}

@test "MPICH with pmi2 runs staged" {
    job=$(submit ana -N4 --benchmark --uenv="$image" -o "$directory/out" \
        --wrap "srun --mpi=pmi2 $(rank_program mpich)")
    assert_staged_pi "$job" 4
}

@test "a heterogeneous job runs staged as one MPI world across two partitions" {
    rank=$(rank_program "${MPICC#mpicc.}")
    job=$(submit ana --benchmark --uenv="$image" -o "$directory/out" -p left -N2 : -p right -N2 -n3 \
        --wrap "srun --mpi=$MPI $rank : $rank")
    assert_staged_pi "$job" 5
    assert_equal "$(job_field "$job+0" Partition) $(job_field "$job+1" Partition)" "left right"
}
