#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# One made-up site after another, on a real slurmdbd. agreement.bats has the made-up command lines.

load harness
load dice

setup_file() {
    printf 'version: 1\npartitions: {main: {nodes: ALL, default: true}}\n' >"$BATS_FILE_TMPDIR/policy.yaml"
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --nodes 2 --user ana --user ben --user cy
}

# entry NAME SETTING...
entry() {
    some_of 2 "${@:2}"
    echo "  $1: {$(IFS=, && echo "${CHOSEN[*]}")}"
}

made_up_site() {
    local name parents=root
    printf '%s\n' 'version: 1' 'default_qos: short' qos:
    some_of 2 long scavenge
    for name in short "${CHOSEN[@]}"; do
        entry "$name" 'priority: <0|5>' 'max_time: <90s|2h|unlimited>' 'usage_factor: <0|1|0.1234567>' \
            'max_cores_per_user: <1|3>' '<bank: {core_hours: 1.5}|separate_fairshare: apart>' \
            'slurm: {GrpJobs: <-1|4>}'
    done
    echo partitions:
    some_of 1 '  main: {nodes: ALL, default: true, <max_cores_per_user: 1|max_time: 1h>}'
    echo "${CHOSEN[0]}"
    echo accounts:
    some_of 2 a b c
    for name in "${CHOSEN[@]}" d; do
        entry "$name" "parent: <$parents>" 'shares: <0|1|7>' 'max_cores_per_user: 4' 'qos: [short]' \
            'budget: {gpu_hours: 2}' 'allocation: {nodes: n1, max_cores: 25%}' \
            'users: <[ana]|[ana, ben]|{ben: {shares: 3}, cy: {partitions: {main: {max_cores: 2}}}}>'
        parents+="|$name"
    done
}

@test "after apply, plan finds nothing to do" {
    local round prune said
    cast_dice 4
    for ((round = 0; round < ROUNDS; round++)); do
        made_up_site >"$SANDBOX_CONF_DIR/slurmgate.yaml"
        some_of 2 --prune
        prune=("${CHOSEN[@]}" --remove-many)
        echo "== apply ${prune[*]}" && cat "$SANDBOX_CONF_DIR/slurmgate.yaml"
        run -1 as root slurmgate plan "${prune[@]}"
        run -0 as root slurmgate apply --yes "${prune[@]}"
        said=$output
        [[ $said != *'Restart slurmctld'* ]] || sandbox restart slurmctld
        run -0 as root slurmgate plan "${prune[@]}"
    done
}
