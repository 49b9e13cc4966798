# SPDX-License-Identifier: GPL-2.0-or-later
# report --baseline.
bats_require_minimum_version 1.5.0
load ../assertions
load reports

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# write_baseline NODES SECONDS [JQ]: three runs, half a percent apart.
write_baseline() {
    local factor
    for factor in 0.995 1 1.005; do
        write_report "old/$1-$2-$factor.json" "$1" "$2" "${3:-.} | .run_seconds *= $factor"
    done
}

verdicts() {
    jq -c '[.comparison.differences[] | "\(.nodes) \(.metric // "time") \(.verdict)"]' <<<"$output"
}

@test "a run slower than the tolerance exits 1, though its commit and pipeline differ" {
    write_baseline 2 100
    write_report new/1.json 2 110
    run -1 slurmgate report new --baseline old
    assert_matches "$output" 'run time +lower +100 s +110 s +\+10.0% +3 / 1 +regressed'
    assert_contains "$output" "1 regression in 1 comparison, at a tolerance of 5%."
    run -1 slurmgate report new --baseline old --tolerance 9.9%
    run -0 slurmgate report --baseline old --tolerance 10 new
    write_report new/1.json 2 90
    run -0 slurmgate report new --baseline old
    assert_contains "$output" improved
}

@test "a change within the noise is inconclusive, until there are as many runs as it asks for" {
    for seconds in 90 95 100 105 110; do write_report old/$seconds.json 1 $seconds; done
    write_report new/0.json 1 120
    run -0 slurmgate report new --baseline old --json
    assert_equal "$(verdicts)" '["1 time inconclusive"]'
    needed=$(jq '.comparison.differences[0].runs_needed' <<<"$output")
    run -0 slurmgate report new --baseline old
    assert_contains "$output" "inconclusive: needs $needed runs on each side"
    for ((n = 1; n < needed; n++)); do write_report new/$n.json 1 120; done
    run -1 slurmgate report new --baseline old
}

@test "a worse result against a baseline too short to show its noise exits 2" {
    write_report old/1.json 1 100
    write_report new/1.json 1 200
    run -2 slurmgate report new --baseline old
    assert_contains "$output" "inconclusive: needs 3 runs on each side"
    write_report new/1.json 1 101
    run -0 slurmgate report new --baseline old
}

@test "one wild repeat does not hide what the others show" {
    write_baseline 1 100
    for seconds in 115 116 900; do write_report new/$seconds.json 1 $seconds; done
    run -1 slurmgate report new --baseline old
}

@test "one wild run of the baseline does not hide a regression" {
    for seconds in 99 100 100.5 101 400; do write_report old/$seconds.json 1 $seconds; done
    for seconds in 114 115 116; do write_report new/$seconds.json 1 $seconds; done
    run -1 slurmgate report new --baseline old
}

@test "a metric whose unit has changed says so" {
    write_baseline 1 100 '.metrics.latency = "5 ms"'
    write_report new/1.json 1 100 '.metrics.latency = "900 us"'
    run -0 slurmgate report new --baseline old
    assert_contains "$output" "no baseline: the baseline has it in ms"
}

# steps COMMAND...: JQ for a step of each, on 1, 2, 3... nodes.
steps() {
    jq -nr '".user_steps = \([$ARGS.positional | to_entries[] |
        {command: .value, nodes: (.key + 1), attempt: 1, exit_code: 0, seconds: 10}])"' --args "$@"
}

@test "a scaling study that has gone is missing, unless its job has one by a new name" {
    write_baseline 3 100 "$(steps solve solve solve)"
    write_report new/1.json 3 100 "$(steps solve)"
    run -1 slurmgate report new --baseline old --json
    assert_equal "$(verdicts)" '["1 time missing","2 time missing","3 time missing","3 time unchanged"]'
    write_report new/1.json 3 100 "$(steps solve-anew solve-anew solve-anew)"
    run -0 slurmgate report new --baseline old
}

@test "a study holds all its node counts, whatever numbers its commands share with one another or with the job's id" {
    local names='[.series[] | select(.tags.step) | "\(.nodes) \(.tags.step)"]'
    write_report r.json 3 100 "$(steps 'lu -P 1' 'lu -P 1' 'lu -P 2')"
    run -0 slurmgate report r.json --json
    assert_json "$names" '["1 lu -P N","2 lu -P N","3 lu -P N"]'
    write_report r.json 2 100 ".job_id = 64 | $(steps 'lu mesh64 out.64' 'lu mesh64 out.64')"
    run -0 slurmgate report r.json --json
    assert_json "$names" '["1 lu mesh64 out.%j","2 lu mesh64 out.%j"]'
    write_report r.json 2 100 "$(steps 'lu /tmp/tmp.a1B2c3D4e5/x' 'lu /tmp/tmp.ZyXwVuTsRq/x')"
    run -0 slurmgate report r.json --json
    assert_json "$names" '["1 lu /tmp/tmp.X/x","2 lu /tmp/tmp.X/x"]'
}

@test "runs on other hardware are left out, and that is said" {
    write_baseline 1 100 '.cluster = "alpine" | .gpus = 1'
    write_report new/1.json 1 30 '.cluster = "coastal" | .gpus = 4'
    run -2 slurmgate report new --baseline old
    assert_contains "$output" "other hardware: without 3 runs with cluster alpine, now coastal; gpus 1, now 4"
    run -0 slurmgate report new --baseline old --ignore-hardware
    assert_contains "$output" improved
    write_baseline 1 20 '.cluster = "coastal" | .gpus = 4'
    run -1 slurmgate report new --baseline old
    assert_contains "$output" "regressed: without 3 runs"
}

@test "medians outvote one slow repeat, and failed runs do not count as fast" {
    write_report old/1.json 1 100
    for n in 2 3; do write_report old/$n.json 1 1 '.state = "failed"'; done
    for seconds in 99 101 500; do write_report new/$seconds.json 1 $seconds; done
    run -0 slurmgate report new --baseline old --json
    assert_equal "$(jq -c '.comparison.differences[0] | [.baseline, .current]' <<<"$output")" '[100,101]'
}

@test "a crashed, unfinished or missing run is a regression, and a new node count is not" {
    for nodes in 1 2 4 8 32; do write_baseline $nodes 100; done
    write_report new/1.json 1 100
    write_report new/16.json 16 900
    run -0 slurmgate report new --baseline old --allow-missing
    write_report new/4.json 4 1 '.state = "cancelled"'
    write_report new/8.json 8 100
    for n in 1 2 3 4; do write_report new/8-$n.json 8 1 '.state = "failed"'; done
    write_report new/32.json 32 null '.state = "running"'
    run -1 slurmgate report new --baseline old --json
    assert_equal "$(verdicts)" "$(jq -c . <<<'["2 time missing", "4 time unfinished", "8 time failed",
        "32 time unfinished", "1 time unchanged", "16 time no baseline"]')"
    run -1 slurmgate report new --baseline old
    assert_contains "$output" "failed: 4 failed of 5 runs"
    assert_contains "$output" "1 result has no baseline, and was not compared."
}

@test "a run that completes without the baseline's result is a regression" {
    write_report old/1.json 1 100 '.metrics = {gflops: 100}'
    write_report new/1.json 1 1 '.metrics = {} | .problems = ["line 1 has no value"]'
    run -1 slurmgate report new --baseline old
    assert_contains "$output" "staging or metrics went wrong in 1 run"
}

@test "a metric is judged in the direction that its name or an option gives" {
    write_baseline 1 100 '.metrics = {gflops: 100, io_seconds: 10, score: -10}'
    write_report new/1.json 1 100 '.metrics = {gflops: 80, io_seconds: 8, score: -20}'
    run -1 slurmgate report new --baseline old --json
    assert_equal "$(verdicts)" \
        '["1 gflops regressed","1 time unchanged","1 io_seconds improved","1 score not judged"]'
    run -0 slurmgate report new --baseline old --ignore-metric gflops --lower-is-better score
    run -1 slurmgate report new --baseline old --ignore-metric gflops --higher-is-better score
    run -1 slurmgate report new --baseline old --higher-is-better scoer
    assert_contains "$output" "did you mean 'score'?"
}

@test "a rise from a baseline of zero is a regression" {
    write_baseline 1 100 '.metrics.errors = 0'
    write_report new/1.json 1 100 '.metrics.errors = 2'
    run -1 slurmgate report new --baseline old --lower-is-better errors
    assert_matches "$output" 'errors +lower +0 +2 +- '
}

@test "nothing comparable exits 2, and names the tag in the way" {
    write_baseline 1 100 '.tags.build = "7"'
    write_report new/1.json 1 200 '.tags.build = "8"'
    run -2 slurmgate report new --baseline old
    assert_contains "$output" "add --ignore-tag build"
    run -1 slurmgate report new --baseline old --ignore-tag build
    mkdir empty
    run -2 slurmgate report new --baseline empty
    assert_contains "$output" "no run report in empty"
}

@test "a history that holds the new run too does not hide it" {
    write_baseline 1 100
    write_report new/2.json 1 108
    cp new/2.json old
    run -1 slurmgate report new --baseline old
    run -0 slurmgate report old --baseline old
}

@test "--baseline-runs forgets the slow past" {
    write_baseline 1 200
    write_baseline 1 100
    write_report new/1.json 1 150
    run -0 slurmgate report new --baseline old
    run -1 slurmgate report new --baseline old --baseline-runs 3
}

@test "with --csv the verdicts go to stderr" {
    write_baseline 1 100
    write_report new/1.json 1 200
    run -1 --separate-stderr slurmgate report new --baseline old --csv
    assert_equal "${#lines[@]}" 2
    # shellcheck disable=SC2154 # set by run
    assert_contains "$stderr" regressed
}

@test "bad options are refused" {
    write_report r.json 1 100
    for value in -1 nan five 5x %; do
        run -2 slurmgate report r.json --baseline r.json --tolerance=$value
        assert_contains "$output" "--tolerance takes a percentage"
    done
    run -2 slurmgate report r.json --baseline r.json --baseline-runs 0
    run -2 slurmgate report r.json --tolerance 5
    assert_contains "$output" "--tolerance needs --baseline"
}
