# SPDX-License-Identifier: GPL-2.0-or-later
# The RPMs, as Debian's rpmbuild makes them. It knows no installed package, hence --nodeps.
# shellcheck disable=SC2154 # variables of installed.bash
load installed

setup_file() {
    make_clone
    as_builder packaging/build-rpm --revision 7 --slurm-package slurm -- --nodeps --define 'optflags -O0'
}

# Whether man pages are compressed is up to the distribution's rpmbuild.
query() {
    rpm --query --package "${@:2}" "$clone/build-packages/$1"-[0-9]*.rpm | sed 's/\.gz$//'
}

@test "rpm: each package holds its part, and none holds a setting" {
    assert_equal "$(query slurmgate-controller --list | grep -v /.build-id | xargs)" "/usr/lib/slurmgate \
/usr/lib/slurmgate/job_submit_slurmgate.so /usr/lib/systemd/system/slurmgate-apply.service \
/usr/lib/systemd/system/slurmgate-apply.timer /usr/share/man/man8/job_submit_slurmgate.8"
    run -0 query slurmgate-node --list
    for file in lib/slurmgate/spank_{benchmark,pbs_extras}.so libexec/slurmgate/slurmgate-stage; do
        assert_contains "$output" "/usr/$file"
    done
    run -0 query slurmgate --list
    for file in bin/slurmgate{,-ci} lib/slurmgate share/slurmgate/slurmgate.yaml share/man/man5/slurmgate.yaml.5; do
        assert_contains "$output" "/usr/$file"$'\n'
    done
    assert_contains "$(query slurmgate-sandbox --list)" /usr/libexec/slurmgate/sandbox/init
    for package in slurmgate{,-controller,-node,-sandbox}; do
        assert_equal "$(query "$package" --list | grep -v ^/usr/)" ""
        assert_equal "$(query "$package" --queryformat '%{PREIN}%{POSTIN}%{POSTTRANS}')" "(none)(none)(none)"
    done
}

@test "rpm: the packages are tied to the Slurm that they were built against" {
    assert_equal "$(query slurmgate --queryformat '%{RELEASE}')" "slurm$slurm_version.7"
    assert_contains "$(query slurmgate-controller --requires)" $'\n'"slurm = $slurm_version"$'\n'
    for package in slurmgate slurmgate-node; do
        run -0 query $package --requires
        assert_contains "$output" "(slurm >= $slurm_release with slurm < $slurm_release.999)"
        assert_contains "$output" libslurm.so
    done
    refute_contains "$(query slurmgate-node --provides)" spank_
}

@test "rpm: a wrong option is refused before anything is built" {
    run -2 as_builder packaging/build-rpm --revision 0
    assert_contains "$output" "--revision takes a number"
    run -2 as_builder packaging/build-rpm --slurm-prefix /opt/nowhere
    assert_contains "$output" "there is no /opt/nowhere/include/slurm/slurm_version.h"
}
