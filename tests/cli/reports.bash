# SPDX-License-Identifier: GPL-2.0-or-later
# Made-up run reports.

# write_report FILE NODES SECONDS [JQ]: a completed run, later than the last, changed by JQ.
# JQ may use $text, which is HOSTILE.
write_report() {
    mkdir -p "$(dirname "$1")"
    job_id=$((${job_id:-100} + 1))
    jq -n --argjson id "$job_id" --argjson nodes "$2" --argjson seconds "$3" --arg text "$HOSTILE" '{
        format: 1, state: "completed", exit_code: 0, job_id: $id, job_name: "solver", nodes: $nodes,
        start_time: (1755500000 + $id * 3600), run_seconds: $seconds, steps: [], metrics: {},
        tags: {prefix: "solver", variant: "a", commit: "c\($id)", pipeline: "\($id)"}
    } | '"${4:-.}" >"$1"
}

# shellcheck disable=SC2016 # must stay as it is
HOSTILE='=cmd|"a", '\''b'\'' $(touch pwned) </title></svg><script>document.title="pwned"</script>'$'\n''&lt;'

# write_campaign DIRECTORY COUNT: a history of four benchmarks, with noise and some failures.
write_campaign() {
    mkdir -p "$1"
    jq -nc --argjson count "$2" '
        ([1, 2, 4, 8, 16 | ["strong", .]] + [1, 4, 16 | ["weak", .]] +
         [["single-node", 1]]) as $nightly |
        (if $count > 100 then $nightly + [2, 8, 32 | ["io", .]] else $nightly end) as $cases |
        range($count) as $id | $cases[$id % ($cases | length)] as [$variant, $nodes] |
        ($id / ($cases | length) | floor) as $day | ($id % 37 == 12) as $fails |
        ((1 + ($id * $id | sin) / 40) * (if $day > 90 then 0.85 else 1 end) *
         if $variant == "strong" then 30 + 900 / $nodes
         elif $variant == "weak" then 240 + 14 * ($nodes | log2)
         else 80 + 200 / $nodes end) as $seconds | {
            format: 1, job_id: (4000 + $id), job_name: "solver", nodes: $nodes,
            state: (if $fails then "failed" else "completed" end),
            exit_code: (if $fails then 139 else 0 end),
            start_time: (1755500000 + $day * 86400 + $id % ($cases | length) * 900),
            run_seconds: (if $fails then 3 else $seconds end),
            tags: {prefix: "solver", machine: "alpine", queue: "normal", variant: $variant,
                   commit: "c\(70000 + $day)", pipeline: "\(900 + $day)"},
            steps: [{name: "stripe", seconds: 1.5, outcome: "ok"},
                    {name: "stage-in", seconds: (4 + ($nodes | log2) * 1.3), outcome: "ok"},
                    {name: "pre", seconds: 2.2, outcome: "ok"}],
            metrics: (if $fails then {} else
                {gflops: ((if $variant == "weak" then $nodes else 4 end) * 90000 / $seconds)} end)
        }' | split --lines=1 --suffix-length=5 --numeric-suffixes --additional-suffix=.json - "$1/"
}
