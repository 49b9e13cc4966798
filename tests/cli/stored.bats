# SPDX-License-Identifier: GPL-2.0-or-later
# What users stored with an earlier release opens whole. See tests/stored/README.md.
bats_require_minimum_version 1.5.0
load ../assertions

setup() {
    cd "$BATS_TEST_DIRNAME/../stored/9f91d59" || return
}

@test "a policy loads without a warning and passes its tests" {
    run -0 slurmgate test -f policy/slurmgate.yaml --json
    assert_json '[.passed, .failed, .diagnostics]' '[5,0,[]]'
    run -0 slurmgate check -f policy/slurmgate.yaml --json
    assert_json '[(.files | length), .site.reservations]' '[4,["course"]]'
}

@test "a decision log is replayed to its last line, with the outcomes that it records" {
    run -0 slurmgate replay -f policy/slurmgate.yaml --cluster cluster.yaml --json decisions.jsonl
    assert_json '[.requests, .would_change, .malformed]' '[13,0,0]'
}

@test "each section of a snapshot reaches the rules, from YAML and from JSON" {
    cat >"$BATS_TEST_TMPDIR/facts.yaml" <<'END'
version: 1
qos: {short: {}, long: {bank: {core_hours: 500}}}
default_qos: short
rules:
  - name: facts
    reject: >-
      $(user.groups) $(user.accounts) $(user.running_cores) $(account.parent)
      $(cluster.partitions.map(p, p.idle_cores)) $(job.time) $(job.cores) $(cluster.qos.size())
      $(cluster.reservations["course"].end - cluster.reservations["course"].start)
END
    for file in cluster.yaml cluster.json; do
        run -1 slurmgate explain -f "$BATS_TEST_TMPDIR/facts.yaml" --cluster $file --user ana --json -- \
            sbatch --exclusive --wrap true
        assert_json '[.diagnostics, .messages]' '[[],["ana, lab physics, physics_quick 3 root 5, 4, 1 30m 4 4 4h"]]'
        run -1 slurmgate explain -f policy/slurmgate.yaml --cluster $file --user ben -- \
            sbatch -t 48:00:00 --wrap true
        assert_contains "$output" "has 47 core-hours free"
    done
}

@test "a run report gives the figures that it gave then" {
    run -0 slurmgate report report.json --csv
    assert_equal "${lines[1]%$'\r'}" "1,,,0,solver,completed,0,ana,sandbox,batch,physics_quick,short,,2,2,1,2,0,n[1-2],3600,0.055,2026-12-29 06:13:34,2026-12-29 06:13:34,2026-12-29 06:13:35,,0.125,0.001,0.001,0.05,,,,,,small,12.5,,report.json"
}
