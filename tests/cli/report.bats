# SPDX-License-Identifier: GPL-2.0-or-later
# report's table, CSV, JSON and page, with no policy and no cluster.
# shellcheck disable=SC2016,SC2154 # jq's variables; run sets stderr
bats_require_minimum_version 1.5.0
load ../assertions
load reports

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export SLURM_CONF=$PWD/absent.conf
}

@test "the table has a row of medians for each series and node count" {
    for seconds in 30 10 11; do write_report r/a/$seconds.json 2 $seconds ".metrics.gflops = $seconds"; done
    write_report r/a/deep/failed.json 2 1 '.state = "failed"'
    write_report r/a/wide.json 16 2.5
    write_report r/b.json 2 null '.state = "running" | .tags.variant = "b"'
    run -0 slurmgate report r r/b.json
    assert_equal "$output" "All series: prefix=solver
Series     Nodes  Runs  Run time  Fastest  Slowest  Newest  gflops  Not completed
variant=a      2     4      11 s     10 s     30 s    11 s      11  1 failed
variant=a     16     1     2.5 s    2.5 s    2.5 s   2.5 s       -
variant=b      2     1         -        -        -       -       -  1 running"
}

@test "untagged runs go by their job's name" {
    for name in a b; do write_report r/$name.json 1 1 ".tags = {} | .job_name = \"$name\""; done
    run -0 slurmgate report r --json
    assert_equal "$(json '[.series[].tags.job_name]')" '["a","b"]'
}

@test "files that cannot be used are named, and the rest are kept" {
    write_report r/good.json 1 10 '.added_later = true'
    write_report r/later.json 1 10 '.format = 2'
    write_report r/odd.json '"two"' 10
    write_report r/large.json 1 10 '.padding = "x" * 5000000'
    head -c 40 r/good.json >r/cut.json
    echo '[]' >r/other.json
    echo text >r/job.out
    mkfifo r/pipe.json
    ln -s . r/loop
    run -0 --separate-stderr slurmgate report r
    assert_contains "$stderr" "r/later.json: format 2 is later"
    assert_contains "$stderr" "r/odd.json: 'nodes' is not a number"
    assert_contains "$stderr" "r/large.json is over the file size limit"
    assert_contains "$stderr" "r/cut.json: not JSON: line"
    assert_contains "$stderr" "r/other.json: not a run report"
    assert_contains "$stderr" "r/pipe.json: not a regular file"
    run -0 slurmgate report r --json --html page.html
    assert_equal "$(json '[.runs[].path, (.skipped | length)]')" '["r/good.json",6]'
    assert_contains "$(<page.html)" "6 files skipped"
}

@test "a missing path, no report at all, and a page that cannot be written exit 2" {
    write_report r.json 1 10
    run -2 slurmgate report r.json absent
    assert_contains "$output" "cannot read absent: No such file"
    mkdir empty
    run -2 slurmgate report empty
    run -2 slurmgate report r.json --html absent/page.html
    run -2 slurmgate report r.json --html page.html --csv
    run -2 slurmgate report --html r.json r.json
    assert_equal "$(jq .run_seconds r.json)" 10
}

@test "CSV has a row for each run, and negative numbers stay numbers" {
    write_report r.json 2 10.25 '.tags = {shift: "-3"} | .metrics = {energy: -1.5e-7, note: "-1+1"} |
        .steps = [{name: "stage-in", seconds: 4.5, outcome: "failed", message: "full"}]'
    run -0 slurmgate report r.json --csv
    assert_matches "${lines[0]}" '^job_id,.*,stage_in_seconds,.*,tag:shift,metric:energy,metric:note,problems,path'
    assert_equal "${lines[1]}" \
        "101,,,,solver,completed,0,,,,,,,2,,,,,,,10.25,,2025-08-22 11:53:20,,,4.5,,,,,,,,,-3,-1.5e-7,'-1+1,stage-in failed: full,r.json"$'\r'
}

@test "users' text stays text in every output" {
    local file="=${HOSTILE//\//}.json"
    write_report "$file" 1 10 '.job_name = $text | .tags = {($text): $text} | .problems = [$text] |
        .metrics = {($text): 1, note: $text} | .user = "\u001b[2J"'

    run -0 slurmgate report "$file" --json
    assert_equal "$(jq -r '.series[0].tags[]' <<<"$output")" "$HOSTILE"
    assert_equal "$(jq -r '.runs[0].path' <<<"$output")" "$file"

    run -0 slurmgate report "$file"
    assert_equal "${#lines[@]}" 3

    run -0 slurmgate report "$file" --csv
    assert_contains "$output" ",\"'${HOSTILE//\"/\"\"}\","
    refute_contains "$output" ',"='
    refute_contains "$output" $'\e'

    echo broken >"broken$file"
    run -0 slurmgate report . --baseline "$file" --html page.html
    assert_contains "$(<page.html)" '&lt;script&gt;document.title=&quot;pwned&quot;&lt;/script&gt;\n&amp;lt;'
    refute_contains "$(<page.html)" '<script'
    [[ ! -e pwned ]]
}

@test "the page plots scaling as the tags say, and both ideals if they do not" {
    write_report r/1.json 2 100 '.tags.scaling = "strong"'
    write_report r/2.json 8 50 '.tags.scaling = "strong"'
    write_report r/3.json 2 100 '.tags.variant = "weak-scaling"'
    write_report r/4.json 8 125 '.tags.variant = "weak-scaling"'
    run -0 slurmgate report r --html page.html
    assert_matches "$(grep 'Strong scaling' page.html)" 'Speed-up over 2 nodes.*8 nodes: 50 s, 50% efficient'
    assert_contains "$(grep 'Weak scaling' page.html)" '8 nodes: 125 s, 80% efficient'
    run -0 slurmgate report r --ignore-tag scaling,variant --html page.html
    assert_matches "$(grep '<h3>Scaling' page.html)" 'ideal strong.*ideal weak'
}

@test "the page leads with the rates, and plots them against nodes with their spread" {
    for seconds in 100 110 50 60; do
        write_report r/$seconds.json $((seconds < 100 ? 2 : 1)) $seconds \
            '.metrics = {A: 1, B: 1, C: 1, D: 1, E: .run_seconds, HPL_Tflops: (6600 / .run_seconds)}'
    done
    run -0 slurmgate report r --html page.html
    page=$(<page.html)
    assert_contains "${page%%<details>*}" "2 nodes: 121, from 110 to 132"
    run -0 slurmgate report r
    assert_matches "$output" 'Newest +HPL_Tflops +E +A'
}

@test "extreme and absent values still give finite plots" {
    write_report r/1.json 1 0 '.start_time = 0 | .metrics = {a: 1.7e308, b: 5e-324, c: 0, d: -1.7e308}'
    write_report r/2.json 2 1e-320 '.start_time = 253402300799 | .metrics = {a: 1e-308, d: 1.7e308}'
    write_report r/3.json 1000000000 1e11 '.tags.scaling = "strong"'
    write_report r/4.json 999999999 1e-320 '.tags.scaling = "strong"'
    echo '{"format": 1, "state": "completed"}' >r/5.json
    run -0 slurmgate report r --baseline r --html page.html
    run -1 grep -E '(points|d|x|y|width)="[^"]*(nan|inf)' page.html
}

@test "2,000 reports make a small page that refers to nothing outside" {
    write_campaign r 2000
    run -0 slurmgate report r --html page.html
    assert_equal "$output" "Wrote page.html with 2000 runs."
    (($(stat -c %s page.html) < 500000))
    assert_equal "$(grep -o 'class="cross"' page.html | wc -l)" 54
    run -1 grep -E 'https?:|src=|url\(|href="[^#]' page.html
}
