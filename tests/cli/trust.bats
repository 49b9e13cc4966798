# SPDX-License-Identifier: GPL-2.0-or-later
# What `install` does as root with an author's draft, and the tests that docs/reference/trust.md names.
bats_require_minimum_version 1.5.0
load ../assertions

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -m 755 conf conf/parts draft draft/parts draft/lists
    echo "SlurmUser=$(id -un)" >conf/slurm.conf
    export SLURM_CONF=$PWD/conf/slurm.conf
    printf 'version: 1\ninclude: parts/*.yaml\n' >conf/slurmgate.yaml
    echo 'rules: [{name: old, warn: old}]' >conf/parts/a.yaml
    echo 'rules: [{name: stray, warn: stray}]' >conf/parts/b.yaml
    printf 'version: 1\ninclude: parts/*.yaml\ndata: {staff: {file: lists/staff.txt}}\n' >draft/new.yaml
    echo 'rules: [{name: new, when: user.name in data.staff, warn: new}]' >draft/parts/a.yaml
    echo ana >draft/lists/staff.txt
}

installed() {
    find conf -type f -printf '%p %m %i ' -exec cat {} \; -o -print | sort
}

@test "an install that fails half-way is undone" {
    mkdir -p conf/parts/.b.yaml.old/in-the-way
    before=$(installed)
    run -2 slurmgate install draft/new.yaml
    assert_matches "$output" "cannot move .*b.yaml aside: .*; nothing was changed"
    assert_equal "$(installed)" "$before"

    rm -r conf/parts/.b.yaml.old
    run -0 slurmgate install draft/new.yaml
    assert_equal "$(find conf -name '.*')" conf/parts/.b.yaml.old
}

@test "install follows no link of the draft's author" {
    ((EUID == 0)) || skip "needs root"
    install -m 600 <(echo root-secret) secret
    ln -sf "$PWD/secret" draft/lists/staff.txt
    chown -h nobody draft/lists/staff.txt
    run -1 slurmgate install draft/new.yaml
    assert_contains "$output" "staff.txt is a symbolic link of uid $(id -u nobody)"
    [[ ! -e conf/lists ]]

    chown -h root draft/lists/staff.txt
    run -0 slurmgate install draft/new.yaml
    cmp secret conf/lists/staff.txt
}

@test "install writes in no directory that a user could change" {
    mkdir -m 777 conf/lists
    before=$(installed)
    run -2 slurmgate install draft/new.yaml
    assert_contains "$output" "conf/lists is writable by everyone"
    assert_equal "$(installed)" "$before"
}

@test "every test that the page on trust names exists" {
    cd "$BATS_TEST_DIRNAME/.."
    # shellcheck disable=SC2016 # Markdown's backquotes
    named=$(grep -oP '`\K[\w/]+\.(bats|cpp)`: "[^"]+"' ../docs/reference/trust.md)
    assert_equal "$(wc -l <<<"$named")" "$(grep -oP '\.(bats|cpp)`' ../docs/reference/trust.md | wc -l)"
    while IFS='"' read -r file name _; do
        grep -qF -e "@test \"$name\" {" -e ", $name) {" "${file%\`: }" || fail "there is no $file$name"
    done <<<"$named"
}
