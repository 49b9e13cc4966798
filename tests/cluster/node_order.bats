# SPDX-License-Identifier: GPL-2.0-or-later
# Nodes whose order in Slurm is not their order as text.
load harness

setup_file() {
    echo '{version: 1, settings: {pbs: true}}' >"$BATS_FILE_TMPDIR/policy.yaml"
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --no-accounting --user ana --node 'n[9-10] CPUs=4'
}

# shellcheck disable=SC2016 # for the job to expand
@test "PBS_NODEFILE has a line for each rank, on the node where srun starts it" {
    printf '%s\n' '#!/bin/sh' '#PBS -N order' 'xargs <"$PBS_NODEFILE"' \
        'srun --label printenv SLURMD_NODENAME | sort -n | cut -d" " -f2 | xargs' | as ana tee job.pbs >/dev/null
    job=$(submit ana -N2 -n5 --output out job.pbs)
    wait_for_state "$job" COMPLETED
    assert_equal "$(job_output "$job")" $'n9 n9 n9 n9 n10\nn9 n9 n9 n9 n10'
}

@test "srun and explain keep the same nodes of a list that is too long" {
    cd "$BATS_TEST_TMPDIR"
    run -0 --separate-stderr as ana srun -N2 -n1 -w 'n[9-10]' printenv SLURM_JOB_NODELIST
    assert_equal "$(as ana slurmgate explain --json -- srun -N2 -n1 -w 'n[9-10]' true | jq -r .job.nodelist)" "$output"
}
