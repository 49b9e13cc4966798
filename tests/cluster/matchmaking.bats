# SPDX-License-Identifier: GPL-2.0-or-later
# etc/examples/broker.yaml, whose tiers run against the sizes of its partitions.
load harness

setup_file() {
    start_sandbox -f "$BATS_TEST_DIRNAME/../../etc/examples/broker.yaml" --no-accounting --user ana \
        --node 'n[1-5] Features=openmpi' --node 'n[6-7] Features=openmpi,pacx'
}

# The plugin's counts may be a moment old.
goes_to() {
    [[ $(as ana sbatch --test-only "${@:2}" --wrap true 2>&1) == *" in partition $1" ]]
}

assert_starts_in() {
    local job
    wait_until goes_to "$@"
    job=$(submit ana "${@:2}" --wrap 'sleep 600')
    wait_for_state "$job" RUNNING
    assert_field "$job" Partition "$1"
}

ranking='[.partitions[] | select(.fits).name] | join(" ")'

@test "the rank decides where a job starts, though Slurm would go by tier" {
    job=$(submit ana -p santander,lisbon --wrap true)
    wait_for_state "$job" COMPLETED
    assert_field "$job" Partition lisbon
    assert_starts_in santander -n 10
    assert_starts_in lisbon -n 6
    assert_starts_in krakow -n 1
}

@test "where all are full, the fewest waiting jobs win" {
    for site in lisbon:8 santander:12 krakow:4; do
        wait_for_state "$(submit ana -p "${site%:*}" -n "${site#*:}" --wrap 'sleep 600')" RUNNING
    done
    submit ana -p lisbon --array 1-3 --wrap true
    submit ana -p santander,lisbon --array 1-2 --wrap true
    submit ana -p krakow --wrap true
    submit ana -p krakow --hold --array 1-9 --wrap true
    run -0 as ana slurmgate explain --json -- sbatch --wrap true
    assert_equal "$(jq -r "$ranking" <<<"$output")" "krakow santander lisbon"
    wait_until goes_to krakow
}

@test "explain ranks each component, gives the others' reasons, and the plugin agrees" {
    components=(-n 2 --comment anywhere : --constraint pacx : --constraint openmpi --comment data=ocean)
    run -0 as ana slurmgate explain --json -- sbatch "${components[@]}" --wrap true
    # The second component takes the only node of krakow.
    assert_equal "$(jq -r ".components[] | $ranking" <<<"$output")" $'santander lisbon krakow\nkrakow\nlisbon'
    assert_equal "$(jq -r '.components[2].partitions[] | select(.name == "santander").reason' <<<"$output")" \
        "it neither keeps ocean nor has room for a copy"
    wait_until goes_to santander
    job=$(submit ana --hold "${components[@]}" --wrap true)
    assert_equal "$(as root squeue -h -S i -o %P | xargs)" "santander krakow lisbon"
}

@test "naming a partition skips the matchmaking, but no limit" {
    assert_starts_in test_karlsruhe -p test_karlsruhe
    run -1 as ana sbatch -p test_karlsruhe -t 2:00:00 --wrap true
    assert_contains "$output" "it allows 1h at most"
    run -1 as ana sbatch -t 100:00:00 --wrap true
    assert_contains "$output" "partition lisbon: it allows 24h at most"
}
