# SPDX-License-Identifier: GPL-2.0-or-later
# docs/admin/everyday-changes.md, from its first line to its last.
# shellcheck disable=SC2016 # the page's own text
load harness
load ../manual/examples

setup_file() {
    example docs/admin/everyday-changes.md 'version: 1' save "$BATS_FILE_TMPDIR/site.yaml"
    start_sandbox -f "$BATS_FILE_TMPDIR/site.yaml" -u ana:physics -u bo:physics -u pi:chem
}

admin() {
    as root env --chdir "$BATS_FILE_TMPDIR" HOME="$BATS_FILE_TMPDIR" "$@"
}

@test "a new project, a leaver, a raise, a maintenance window, and going back" {
    site=$BATS_FILE_TMPDIR/site.yaml
    admin sh -c 'git init -q && git config user.name admin && git config user.email admin@localhost &&
        git add site.yaml && git commit -qm start'
    example docs/admin/everyday-changes.md 'coordinators: [pi]' sed 's/^/  /' >>"$site"
    example docs/admin/everyday-changes.md 'Add the chemists' session 0 admin

    as root sed -i -E 's/^(physics:.*)bo,/\1/' /etc/group
    example docs/admin/everyday-changes.md '$ sudo slurmgate plan' session 1 admin
    admin slurmgate apply --yes

    example docs/admin/everyday-changes.md 'exceptions:' cat >>"$site"
    example docs/admin/everyday-changes.md 'Raise for ticket' session 0 admin
    example docs/admin/everyday-changes.md 'State=DOWN' session 0 admin

    job=$(submit ana --hold -N2 --qos long -t 5-0 --wrap true)
    example docs/admin/everyday-changes.md 'git checkout' session 1 admin
    example docs/admin/everyday-changes.md '--strand-jobs' run_script admin
    run -1 admin slurmgate doctor
    assert_contains "$output" "job $job can no longer start"
}
