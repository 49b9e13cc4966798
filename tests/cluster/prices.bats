# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016 # variables of jq
# A real controller quotes each job of policies/prices.yaml. Its nodes are declared, and never come up.
load harness

PRICES=$BATS_TEST_DIRNAME/../policies/prices.yaml

# Runs a jq filter on that policy.
from_prices() {
    python3 -c 'import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)' <"$PRICES" | jq -r "$1"
}

setup_file() {
    from_prices '.tests[0].cluster |
        (.nodes | to_entries | to_entries[] | .key as $number | .value |
            "NodeName=\(.key) NodeAddr=127.9.\($number).\(.key[1:]) State=DOWN CPUs=\(.value.cores) " +
            "RealMemory=\(.value.memory[:-1])" + if .value.gres then " Gres=" + .value.gres else "" end),
        (.partitions | to_entries[] | "PartitionName=\(.key) Nodes=\(.value.nodes) DefMemPerCPU=100" +
            if .value.whole_nodes then " OverSubscribe=EXCLUSIVE" else "" end)' >"$BATS_FILE_TMPDIR/nodes.conf"
    start_sandbox -f "$PRICES" -N 1 --conf SelectTypeParameters=CR_Core_Memory --conf GresTypes=gpu \
        --conf "Include $BATS_FILE_TMPDIR/nodes.conf"
    # So that the plugin itself explains.
    chmod 640 "$SANDBOX_CONF_DIR/slurmgate.yaml"
    as root chgrp slurm "$SANDBOX_CONF_DIR/slurmgate.yaml"
}

teardown() {
    [[ -n ${BATS_TEST_COMPLETED-} ]] || print_logs
}

@test "each published price is what the plugin quotes, and what the queued job then holds" {
    count=0
    while read -r user currency cost options; do
        read -ra words <<<"$options"
        quoted=$(as "$user" slurmgate explain --json -- sbatch "${words[@]}" --wrap true </dev/null | jq ".cost.$currency")
        job=$(submit "$user" --hold "${words[@]}" --wrap true </dev/null)
        held=$(as "$user" slurmgate balance --json </dev/null | jq ".balances[0].currencies.$currency.queued")
        assert_equal "$options: $quoted $held" "$options: $cost $cost"
        as root scancel "$job" </dev/null
        count=$((count + 1))
    done < <(from_prices '.tests[] | "\(.user) \(.expect.cost | to_entries[0] | "\(.key) \(.value)") \(.submit[7:-7])"')
    assert_equal "$count" "$(from_prices '.tests | length')"
}
