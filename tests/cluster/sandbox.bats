#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The cluster that slurmgate-sandbox makes.
# shellcheck disable=SC2016 # jobs expand their own variables

load harness

setup_file() {
    start_sandbox --nodes 3 --cores 2 --memory 4G --user ana:grp1,grp2 --user bo \
        --node 'n3 CPUs=8 RealMemory=64000 Features=big Gres=gpu:a100:2,gpu:t4:1' --conf KillWait=2
}

@test "a job runs on every node as an unprivileged user with their groups" {
    run -0 as ana srun -N3 sh -c 'echo $SLURMD_NODENAME $(id -Gn)'
    assert_equal "$(sort <<<"$output")" "$(printf '%s ana grp2 grp1\n' n1 n2 n3)"
}

@test "a batch job writes to its user's home and is accounted" {
    job=$(submit bo -J 'two words' --wrap pwd)
    wait_for_state "$job" COMPLETED
    assert_field "$job" JobName 'two words'
    assert_equal "$(job_output "$job")" "$SANDBOX_HOME_DIR/bo"
    is_accounted() { [[ $(as bo sacct -XnP -j "$job" -o user,state) == 'bo|COMPLETED' ]]; }
    wait_until is_accounted
}

@test "nodes and slurm.conf are as the options say" {
    run -0 as bo sinfo -hN -o '%N %c %m %f %P'
    assert_equal "$output" $'n1 2 4096 (null) main*\nn2 2 4096 (null) main*\nn3 8 64000 big main*'
    run -0 as bo scontrol show config
    assert_matches "$output" 'KillWait += 2 sec'
}

@test "pretend GPUs are handed out by count and by type" {
    run -0 as ana srun --gpus 3 sh -c 'echo $SLURMD_NODENAME $CUDA_VISIBLE_DEVICES'
    assert_equal "$output" "n3 0,1,2"
    run -0 as ana srun --gres gpu:t4:1 printenv CUDA_VISIBLE_DEVICES
    assert_equal "$output" 2
}

@test "MPI runs across nodes, with several ranks on each" {
    "$MPICC" -x c -o "$BATS_TEST_TMPDIR/count" - <<'END'
#include <mpi.h>
#include <stdio.h>
int main(void) {
    int one = 1, ranks = 0;
    MPI_Init(NULL, NULL);
    MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("%d\n", ranks);
    return MPI_Finalize();
}
END
    run -0 --separate-stderr as ana srun --mpi="$MPI" -N2 --ntasks-per-node=2 "$BATS_TEST_TMPDIR/count"
    assert_equal "$output" $'4\n4\n4\n4'
}

@test "slurmctld and slurmdbd are not root" {
    run -0 as root ps -o user= -C slurmctld,slurmdbd
    assert_equal "$(sort -u <<<"$output")" slurm
}

@test "a user can be added later, and the machine never sees it" {
    sandbox add-user sandbox_guest:grp1
    run -0 as sandbox_guest id -Gn
    assert_equal "$output" "sandbox_guest grp1"
    run ! getent passwd sandbox_guest
}

@test "daemons stop and start, and the queue survives" {
    job=$(submit ana --hold --wrap true)
    sandbox stop slurmdbd
    run ! as root pgrep -x slurmdbd
    sandbox start slurmdbd
    run -0 as root sacctmgr -nP list cluster format=cluster
    assert_equal "$output" sandbox

    before=$(as root pgrep -ox slurmctld)
    sandbox restart slurmctld
    [[ $(as root pgrep -ox slurmctld) != "$before" ]]
    sandbox restart n1
    as ana scontrol release "$job"
    wait_for_state "$job" COMPLETED
}
