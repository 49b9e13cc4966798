# SPDX-License-Identifier: GPL-2.0-or-later
# For tests of the ledger. Load it after the harness.

settle() {
    as root slurmgate settle "$@"
}

# figure ACCOUNT CURRENCY NAME: of its budget.
figure() {
    as root slurmgate balance "$1" --json |
        jq -r --arg name "$1" ".balances[] | select(.name == \$name).currencies.$2.$3"
}

# has_figure ACCOUNT CURRENCY NAME VALUE
has_figure() {
    assert_equal "$(figure "$1" "$2" "$3")" "$4"
}

# run_job USER OPTION...: one that lasts for a second or two. Prints its id.
run_job() {
    local job
    job=$(submit "$1" -t 1 "${@:2}" --wrap 'sleep 1') && wait_for_state "$job" COMPLETED && echo "$job"
}

is_forgotten() {
    ! as root scontrol show job "$1"
}

# Keeps the passes coming, as the timer would.
settles_until_forgotten() {
    settle || true
    is_forgotten "$1"
}

# is_held_for JOB TEXT
is_held_for() {
    settle --quiet >/dev/null || true
    assert_contains "$(as root slurmgate why "$1")" "$2"
}

# Prints the time so many seconds from now, for a policy.
in_seconds() {
    date --utc --date "@$((EPOCHSECONDS + $1))" +%FT%TZ
}

sleep_until() {
    local left=$(($(date --date "$1" +%s) - EPOCHSECONDS + 1))
    ((left <= 0)) || sleep "$left"
}
