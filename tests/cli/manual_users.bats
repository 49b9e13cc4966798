# SPDX-License-Identifier: GPL-2.0-or-later
# The offline examples about benchmarks and PBS. See tests/manual/examples.bash.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154 # the pages' own text; variables of examples.bash
bats_require_minimum_version 1.5.0
load ../assertions
load ../manual/examples
load reports

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export SLURM_CONF=$PWD/slurm.conf
}

@test "user/pbs.md: each row of the table of chunks" {
    echo '{version: 1, settings: {pbs: true}}' >slurmgate.yaml
    local resources gets
    while IFS='|' read -r resources gets; do
        printf '#!/bin/sh\n#PBS -l %s\n' "$resources" >job.pbs
        run slurmgate explain --offline --user ana --json -- sbatch job.pbs
        assert_contains "$gets" "$(jq -r 'if .verdict == "reject" then "a refusal" else .job |
            if .nodes > 1 then "\(.nodes) nodes, each with \(.ntasks / .nodes) tasks"
            elif .cpus_per_task > 1 then "\(.ntasks) tasks of \(.cpus_per_task) CPUs"
            else "\(.ntasks) tasks with \(.mem_per_cpu / 1024) GB each" end end' <<<"$output")"
    done < <(sed -nE 's/^\| `((select|nodes)=[^`]*)` \|/\1|/p' "$root/docs/user/pbs.md")
    [[ -e job.pbs ]]
}

@test "user/benchmarks.md: the table of one run" {
    write_report reports/1.json 1 120 '.tags = {} | .job_name = "job.sh"'
    example docs/user/benchmarks.md '$ slurmgate report' session 0
}

@test "reference/run-reports.md: it names every member of the command's JSON" {
    write_report results/1.json 4 100
    run -0 slurmgate report --json results --baseline results --html page.html
    assert_documented reference/run-reports.md "$(jq '. + .series[0] + .runs[0] + .comparison' <<<"$output")"
}

@test "user/reports.md: a table, a page, CSV and a comparison" {
    write_report results/1.json 4 100
    write_report new/1.json 4 101
    run -0 example docs/user/reports.md 'slurmgate report results/' run_script
    assert_contains "$output" unchanged
    assert_contains "$(<report.html)" "<svg"
    assert_equal "$(wc -l <runs.csv)" 2
}

@test "user/ci.md: plotting the recorded history" {
    write_report recorded/primes/1.json 4 100
    git -C recorded init --quiet --initial-branch benchmark-results
    git -C recorded add .
    git -C recorded -c user.name=ci -c user.email=ci@invalid commit --quiet -m Record
    paths=(URL "$PWD/recorded")
    example docs/user/ci.md 'git clone' run_script
    assert_contains "$(<history.html)" "<svg"
}

@test "admin/node-plugins.md: the plugstack line, and the settings that go on it" {
    paths=(/usr/lib "$(realpath "$(dirname "$(command -v slurmgate)")/..")/lib")
    example docs/admin/node-plugins.md 'optional /' shows "$(slurmgate conf plugstack)"
    example docs/admin/node-plugins.md 'max_stripe_count' save_policy slurmgate.yaml
    run -0 slurmgate conf plugstack
    assert_contains "$output" "stripe=32:4M max_stripe_count=64 check_above_nodes=512"
}
