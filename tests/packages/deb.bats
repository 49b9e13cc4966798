# SPDX-License-Identifier: GPL-2.0-or-later
# The life of the Debian packages on one machine; each test goes on from the last.
# shellcheck disable=SC2016,SC2034,SC2154 # dpkg's own fields; variables of installed.bash
load installed

debs=$PACKAGES_WORK/given
systemctl_calls=$PACKAGES_WORK/systemctl.log

setup_file() {
    if [[ -z $(ls "$debs") ]]; then
        make_clone
        example README.md 'packaging/build-deb' | grep -v 'apt-get install' | follow_in_clone
        cp "$clone"/build-packages/*.deb "$debs"
        rm -r "$clone"
    fi
    # Makes the packages' scripts believe in a running systemd, and records what they ask of it.
    mkdir -p /run/systemd/system
    rm -f /usr/sbin/policy-rc.d
    touch "$systemctl_calls"
    install /dev/stdin /usr/bin/systemctl <<<$'#!/bin/sh\necho "$*" >>'"$systemctl_calls"
    # Slim images leave out man pages and documents.
    rm -f /etc/dpkg/dpkg.cfg.d/*
}

settings() {
    find /etc \( -type f -exec sha256sum {} + \) -o -printf '%p %m %l\n' | grep -v ld.so.cache | sort
}

install_debs() {
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@"
}

# admits PACKAGE VERSION: whether it can stand beside that version of Slurm.
admits() {
    local relation bound count=0
    while read -r relation bound; do
        dpkg --compare-versions "$2" "$relation" "$bound" || return
        count=$((count + 1))
    done < <(dpkg-deb --field "$debs/$1"_*.deb Depends | grep -oP 'slurm-(wlm-basic-plugins|smd) \(\K[^)]+')
    ((count >= 2))
}

@test "deb: lintian has no error and no warning" {
    run -0 setpriv --reuid builder --regid builder --clear-groups env HOME="$PACKAGES_WORK/home" \
        lintian --fail-on error,warning "$debs"/*.deb
}

@test "deb: the packages are tied to the Slurm that they were built against" {
    assert_contains "$(dpkg-deb --field "$debs"/slurmgate_*.deb Version)" "+slurm$slurm_version+"
    local micro=${slurm_version##*.} year=${slurm_version%%.*}
    admits slurmgate-controller "$slurm_version-1"
    admits slurmgate-controller "$slurm_version-99+deb99u9"
    run ! admits slurmgate-controller "$slurm_release.$((micro + 1))-1"
    run ! admits slurmgate-controller "$slurm_release.$((micro - 1))-1"
    for package in slurmgate slurmgate-node; do
        admits $package "$slurm_release.$((micro + 1))-1"
        run ! admits $package "$((year + 1)).02.0-1"
        run ! admits $package "$((year - 1)).11.9-1"
    done
}

@test "deb: the command alone works, and names the package that is missing" {
    settings >"$BATS_FILE_TMPDIR/before"
    install_debs "$debs"/slurmgate_*.deb
    cd /
    run -0 slurmgate test -f /usr/share/slurmgate/examples/kaust.yaml
    run -0 slurmgate conf plugstack
    assert_contains "$output" "/usr/lib/slurmgate/spank_benchmark.so is missing"
    assert_contains "$output" "install slurmgate-node"
    run -0 slurmgate conf slurm -f /usr/share/slurmgate/slurmgate.yaml
    assert_contains "$output" "install slurmgate-controller"
    test -d /usr/lib/slurmgate
}

@test "deb: installing changes nothing in /etc, and enables and starts no unit" {
    paths=(./build-packages "$debs" 'apt-get' 'apt-get -qq --no-install-recommends')
    example README.md 'packaging/build-deb' | grep ' install ' | run_script env DEBIAN_FRONTEND=noninteractive
    install_debs "$debs"/slurmgate-sandbox_*.deb
    settings | diff "$BATS_FILE_TMPDIR/before" -
    run -1 grep -E 'start|enable|preset' "$systemctl_calls"
    assert_unit_runs /usr
    for source in "$root"/docs/man/*.scd; do
        page=$(basename "$source" .scd)
        test -s "/usr/share/man/man${page##*.}/$page.gz"
    done
}

@test "deb: the sandbox boots a policy from the installed files" {
    cd /
    SLURMGATE_BUILD=/usr run -1 run_sandbox -f /usr/share/slurmgate/slurmgate.yaml --no-accounting \
        --nodes 1 --user ana --as ana -- sbatch --benchmark --time 0 --wrap true
    assert_contains "$output" "give the job a time limit"
}

@test "deb: the main job runs, before and after an upgrade that keeps the site's settings" {
    switch_on /usr
    assert_main_job /usr
    cp "$SANDBOX_CONF_DIR"/{slurmgate.yaml,slurmgate.conf,plugstack.conf} /etc/slurm
    echo "# The site's own." >>/etc/slurm/slurmgate.yaml
    settings >"$BATS_FILE_TMPDIR/before"

    # The same files under a higher version.
    old=$(dpkg-query --show --showformat '${Version}' slurmgate)
    cd "$BATS_TEST_TMPDIR"
    for package in slurmgate{,-controller,-node,-sandbox}; do
        dpkg-deb --raw-extract "$debs/$package"_*.deb "$package"
        sed -i "s/$old/&0/g" "$package/DEBIAN/control"
        dpkg-deb -Znone --build "$package" "$package.deb"
    done
    install_debs ./*.deb
    assert_equal "$(dpkg-query --show --showformat '${Version}' slurmgate-controller)" "${old}0"
    settings | diff "$BATS_FILE_TMPDIR/before" -
    run -1 grep -E 'start|stop|enable|preset' "$systemctl_calls"

    run -1 as ana sbatch --time 0 --wrap true
    sandbox restart slurmctld
    assert_main_job /usr
}

@test "deb: a purge warns, stops the timer, and leaves the site's settings alone behind" {
    run -0 apt-get -qq purge slurmgate{,-controller,-node,-sandbox}
    assert_contains "$output" "slurmctld will not start again"
    grep -q 'stop.*slurmgate-apply.timer' "$systemctl_calls"
    settings | diff "$BATS_FILE_TMPDIR/before" -
    grep -q "The site's own" /etc/slurm/slurmgate.yaml
    assert_equal "$(find /usr/{bin,lib,libexec,share} -maxdepth 3 -name '*slurmgate*')" ""
}
