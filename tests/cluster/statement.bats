# SPDX-License-Identifier: GPL-2.0-or-later
# What members and coordinators see of a budget, under PrivateData and without the policy file.
load harness
load settling

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
settings: {timezone: Europe/Zurich}
currencies: {su: 10 * run.cores}
accounts:
  physics:
    users: [ana, bo]
    coordinators: [pia]
    budget:
      awards: [{su: 1000, from: 2020-01-01, until: 2200-01-01, note: "<script>alert(1)</script>"}]
      users: {ana: 10%, bo: 500}
  other: {users: [pia, stranger], budget: {su: 77}}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" -N 1 --conf PrivateData=jobs,usage,users,accounts
    run_job ana -n 2 -J '=cmd|<b>x,y'
    run_job bo -n 3 -J secret
    settle
    chmod 640 "$SANDBOX_CONF_DIR/slurmgate.yaml"
    as root chgrp slurm "$SANDBOX_CONF_DIR/slurmgate.yaml"
}

@test "a member sees the budget and their own share, and a coordinator each share" {
    run -0 as ana slurmgate balance
    assert_matches "$output" 'physics +budget +su +1000 +50 +0 +950 +950 +2200-01-01 00:00 CET'
    assert_matches "$output" 'physics/ana +member +su +100 +20 +0 +80'
    refute_contains "$output" physics/bo
    assert_contains "$(as pia slurmgate balance)" physics/bo
}

@test "PrivateData hides the budgets of other accounts" {
    assert_equal "$(stat -c %a "$SANDBOX_STATE_DIR"/slurmgate_{ledger.sqlite,totals.json} | xargs)" "600 600"
    refute_contains "$(as stranger slurmgate balance --all)" physics
    run -1 as stranger slurmgate balance physics
    run -1 as stranger slurmgate balance --user ana
    run -1 as stranger slurmgate statement physics
    assert_contains "$output" "neither a member nor a coordinator"
    refute_contains "$(as stranger slurmgate snapshot 2>&1)" '"used": 50'
}

@test "a member's statement has their own lines, and a coordinator's has all" {
    run -0 as ana slurmgate statement --by job
    assert_matches "$output" 'total +20'
    refute_contains "$output" secret
    assert_contains "$output" "The account has used 50 of 1000 su"
    run -0 as pia slurmgate statement physics
    assert_matches "$output" 'ana +1 +20.*bo +1 +30.*total +50'
    assert_equal "$(as root slurmgate statement physics --json | jq -c 'del(.made, .settlement, .budget)')" \
        "$(as pia slurmgate statement physics --json | jq -c 'del(.made, .settlement, .budget)')"
    assert_matches "$(as pia slurmgate statement physics --by month)" "$(TZ=Europe/Zurich date +%Y-%m) +[12] "
    assert_equal "$(as pia slurmgate statement physics --until 2021-01-01 --json | jq -c .lines)" '[]'
}

@test "names and notes stay text in the page and in CSV" {
    as ana slurmgate statement --by job --html page.html
    page=$(<"$SANDBOX_HOME_DIR/ana/page.html")
    assert_contains "$page" '=cmd|&lt;b&gt;x,y'
    assert_contains "$page" '&lt;script&gt;alert(1)'
    assert_contains "$page" '<polyline'
    refute_contains "$page" '<script'
    assert_contains "$(as ana slurmgate statement --by job --csv)" ",\"'=cmd|<b>x,y\",ana,"
}

@test "a wrong option is named" {
    run -2 as ana slurmgate statement --by week
    assert_contains "$output" "--by takes user or job or month, not 'week'"
    run -2 as ana slurmgate statement --from 1.2.2027
    assert_contains "$output" "--from: '1.2.2027' is not a date"
    run -2 as ana slurmgate settle
    assert_contains "$output" "run this as root on the controller"
}

@test "a snapshot has the budget, and the plugin's quote needs no policy file" {
    as root slurmgate snapshot -o "$BATS_TEST_TMPDIR/cluster.yaml"
    assert_equal "$(as root slurmgate balance --all --cluster "$BATS_TEST_TMPDIR/cluster.yaml")" \
        "$(as root slurmgate balance --all)"
    assert_matches "$(as ana slurmgate explain -- sbatch -n 4 -t 5 --wrap true)" $'time limit\n  40 su'
}
