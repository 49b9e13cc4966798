# SPDX-License-Identifier: GPL-2.0-or-later
# Shared by the offline and the live tests of the sites' policies.
# shellcheck disable=SC2154 # bats sets `output`

root=$BATS_TEST_DIRNAME/../..
runner=$root/tests/sites/run
sample=$root/tests/sites/sample.yaml
recordings=${SLURMGATE_SITE_CASES-}

need_recordings() {
    [[ -d $recordings ]] || skip "no recorded cases; name their directory in SLURMGATE_SITE_CASES"
}

# agrees_with_recording SITE [--live]
agrees_with_recording() {
    need_recordings
    run -0 "$runner" "$root/etc/examples/$1.yaml" "$recordings/$1.yaml" "${@:2}" 3>&-
    assert_contains "$output" "$(grep -c ' verdict: ' "$recordings/$1.yaml") agree, 0 disagree"
    assert_contains "$output" "$(grep -c ' observed: ' "$recordings/$1.yaml") faults are mended, 0 remain"
}

# Runs the sample with a wrong expectation of each kind, and two cases left right.
finds_disagreements() {
    sed -e '/"sbatch job.sh"/s/reject/accept/' -e '/MAINT/s/reject/accept/' \
        -e 's/changes: {nodes: 1}, warns: true/changes: {ntasks: 3}/' \
        -e 's/{time: "2:00:00"}/{time: "3:00:00"}/' -e 's/observed: reject/observed: accept/' \
        "$sample" >"$BATS_TEST_TMPDIR/wrong.yaml"
    run -1 "$runner" "$root/etc/examples/niflheim.yaml" "$BATS_TEST_TMPDIR/wrong.yaml" "$@" 3>&-
    local line
    for line in "verdict: reject, not accept" "nodes: 1, not untouched" "ntasks: untouched, not 3" \
        "warns: true, not false" "time: 7200, not 10800" "2 agree, 4 disagree" \
        "0 faults are mended, 1 remain"; do
        assert_contains "$output" "$line"
    done
}
