# SPDX-License-Identifier: GPL-2.0-or-later
# What the tests of each way to install share: the builder, and the main job on a real cluster.
# shellcheck disable=SC2016,SC2034,SC2154 # expanded inside the cluster; variables of the files loaded

[[ -v PACKAGES_WORK ]] || { echo "these tests install into /usr; start them with tests/packages/run" >&2 && exit 2; }

load ../cluster/harness
load ../manual/examples

clone=$PACKAGES_WORK/home/slurmgate
slurm_version=$(slurmd -V | grep -oP '\d+\.\d+\.\d+')
slurm_release=${slurm_version%.*}

make_clone() {
    rm -rf "$clone"
    git config --file "$PACKAGES_WORK/gitconfig" safe.directory '*'
    GIT_CONFIG_GLOBAL=$PACKAGES_WORK/gitconfig git clone --quiet "file://$(realpath "$root")" "$clone"
    chown -R builder: "$clone"
}

# Runs a command in the clone. Every way of building gets the same flags, so only the first compiles.
as_builder() {
    setpriv --reuid builder --regid builder --clear-groups env --ignore-environment --chdir "$clone" \
        PATH=/usr/bin:/bin HOME="$PACKAGES_WORK/home" TMPDIR="$PACKAGES_WORK/tmp" \
        CCACHE_DIR="$PACKAGES_WORK/ccache" CCACHE_BASEDIR="$PACKAGES_WORK" CMAKE_CXX_COMPILER_LAUNCHER=ccache \
        CMAKE_GENERATOR=Ninja CMAKE_BUILD_TYPE=None CXXFLAGS=-O0 \
        DEB_BUILD_OPTIONS="noopt noautodbgsym" DEB_CXXFLAGS_SET=-O0 DEB_CPPFLAGS_SET= "$@" 3>&-
}

# Runs the lines of standard input there: as root after `sudo`, else as the builder.
follow_in_clone() {
    local line
    while read -r line; do
        if [[ $line == sudo\ * ]]; then
            env --chdir "$clone" bash -c "${line#sudo }"
        else
            as_builder bash -c "$line"
        fi </dev/null || return
    done
}

# Boots a cluster that knows nothing of slurmgate, and switches on the one under the prefix given as
# the README says.
switch_on() {
    SLURMGATE_BUILD=$1 start_sandbox --no-accounting --nodes 1 --user ana
    sed -i '/^PluginDir=/d; /^Include /d' "$SLURM_CONF"
    as root sh -c 'cd "$SANDBOX_PREFIX" && rm -r bin/slurmgate lib libexec/slurmgate/slurmgate-stage'
    rm "$SANDBOX_CONF_DIR"/{slurmgate,plugstack}.conf

    paths=(/usr/share "$1/share" /etc/slurm "$SANDBOX_CONF_DIR" systemctl sandbox 'apply -f' 'apply --yes -f')
    example README.md 'Include slurmgate.conf' run_script as root
    sandbox restart n1
}

# The policy governs, --benchmark writes its report, and the plugins are those under the prefix given.
assert_main_job() {
    local job
    run -1 as ana sbatch --time 0 --wrap true
    assert_contains "$output" "give the job a time limit"

    job=$(submit ana --benchmark --benchmark-report=%j.json --wrap 'echo answer=42 >>"$BENCHMARK_METRICS"')
    assert_field "$job" TimeLimit 02:00:00
    wait_for_state "$job" COMPLETED
    assert_equal "$(jq -c '[.state, .user, .metrics.answer]' "$SANDBOX_HOME_DIR/ana/$job.json")" '["completed","ana",42]'

    run -0 as root sh -c 'cat "/proc/$(pgrep -ox slurmctld)/maps"'
    assert_contains "$output" " $1/lib/slurmgate/job_submit_slurmgate.so"$'\n'
    run -0 as root slurmgate doctor --nodes all
    assert_contains "$output" "loads $1/lib/slurmgate/spank_benchmark.so"
}

assert_unit_runs() {
    local unit=$1/lib/systemd/system/slurmgate-apply
    grep -qx "ExecStart=$1/bin/slurmgate apply --yes" "$unit.service"
    systemd-analyze verify --man=no "$unit.service" "$unit.timer"
}

teardown() {
    [[ -n ${BATS_TEST_COMPLETED-} || -z ${SANDBOX_INIT-} ]] || print_logs
    stop_sandbox
}
