#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# After an upgrade, the controller can start on the last good copy that an earlier release saved.

load harness

stored=$BATS_TEST_DIRNAME/../stored/9f91d59

setup_file() {
    start_sandbox -f "$stored/policy/slurmgate.yaml" --node 'g1 Gres=gpu:a100:2' --conf Licenses=common:9
}

@test "with the policy gone, the rules and data of each of its files are in force" {
    sandbox stop slurmctld
    rm -r "$SANDBOX_CONF_DIR"/{slurmgate.yaml,accounts.yaml,gpu-users.txt,rules.d}
    install -m 600 -o "$(as root id -u slurm)" "$stored/slurmgate_policy.json" "$SANDBOX_STATE_DIR"
    sandbox start slurmctld
    assert_contains "$(grep 'loaded the last good copy' "$SANDBOX_LOG_DIR/slurmctld.log")" 1fccbcba16b97a7e
    run -1 as ben sbatch --gpus=1 --wrap true
    assert_contains "$output" "GPUs are not for ben"
    job=$(submit ana --hold --gpus=1 --wrap true)
    assert_equal "$(job_field "$job" Partition) $(job_field "$job" Account)" "gpu physics_quick"
}
