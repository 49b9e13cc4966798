# SPDX-License-Identifier: GPL-2.0-or-later
# report --baseline.
bats_require_minimum_version 1.5.0
load ../assertions
load reports

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

verdicts() {
    jq -c '[.comparison.differences[] | "\(.nodes) \(.metric // "time") \(.verdict)"]' <<<"$output"
}

@test "a run slower than the tolerance exits 1, though its commit and pipeline differ" {
    write_report old/1.json 2 100
    write_report new/1.json 2 110
    run -1 slurmgate report new --baseline old
    assert_matches "$output" 'run time +lower +100 s +110 s +\+10.0% +1 / 1 +regressed'
    assert_contains "$output" "1 regression in 1 comparison, at a tolerance of 5%."
    run -1 slurmgate report new --baseline old --tolerance 9.9%
    run -0 slurmgate report --baseline old --tolerance 10 new
    run -0 slurmgate report old --baseline new
    assert_contains "$output" improved
}

@test "medians outvote one slow repeat, and failed runs do not count as fast" {
    write_report old/1.json 1 100
    for n in 2 3; do write_report old/$n.json 1 1 '.state = "failed"'; done
    for seconds in 99 101 500; do write_report new/$seconds.json 1 $seconds; done
    run -0 slurmgate report new --baseline old --json
    assert_equal "$(jq -c '.comparison.differences[0] | [.baseline, .current]' <<<"$output")" '[100,101]'
}

@test "a series that now only fails is a regression; a new, lost or cancelled one is only named" {
    for nodes in 1 2 4 8; do write_report old/$nodes.json $nodes 100; done
    write_report new/1.json 1 100
    write_report new/4.json 4 1 '.state = "cancelled"'
    write_report new/16.json 16 900
    run -0 slurmgate report new --baseline old --json
    assert_equal "$(verdicts)" \
        '["1 time unchanged","2 time missing","4 time missing","8 time missing","16 time no baseline"]'
    write_report new/8.json 8 1 '.state = "timeout"'
    run -1 slurmgate report new --baseline old --json
    assert_contains "$(verdicts)" '["8 time failed",'
}

@test "a run that completes without the baseline's result is a regression" {
    write_report old/1.json 1 100 '.metrics = {gflops: 100}'
    write_report new/1.json 1 1 '.metrics = {} | .problems = ["line 1 has no value"]'
    run -1 slurmgate report new --baseline old
    assert_contains "$output" "Staging or metrics went wrong in 1 run"
}

@test "a metric is judged in the direction that its name or an option gives" {
    write_report old/1.json 1 100 '.metrics = {gflops: 100, io_seconds: 10, score: -10}'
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
    write_report old/1.json 1 100 '.metrics.errors = 0'
    write_report new/1.json 1 100 '.metrics.errors = 2'
    run -1 slurmgate report new --baseline old --lower-is-better errors
    assert_matches "$output" 'errors +lower +0 +2 +- '
}

@test "nothing comparable exits 2, and names the tag in the way" {
    write_report old/1.json 1 100 '.tags.build = "7"'
    write_report new/1.json 1 200 '.tags.build = "8"'
    run -2 slurmgate report new --baseline old
    assert_contains "$output" "add --ignore-tag build"
    run -1 slurmgate report new --baseline old --ignore-tag build
    mkdir empty
    run -2 slurmgate report new --baseline empty
    assert_contains "$output" "no run report in empty"
}

@test "a history that holds the new run too does not hide it" {
    write_report history/1.json 1 100
    write_report new/2.json 1 108
    cp new/2.json history
    run -1 slurmgate report new --baseline history
    run -0 slurmgate report history --baseline history
}

@test "--baseline-runs forgets the slow past" {
    for n in 1 2; do write_report old/$n.json 1 200; done
    write_report old/3.json 1 100
    write_report new/1.json 1 150
    run -0 slurmgate report new --baseline old
    run -1 slurmgate report new --baseline old --baseline-runs 1
}

@test "with --csv the verdicts go to stderr" {
    write_report old/1.json 1 100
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
