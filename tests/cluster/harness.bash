# SPDX-License-Identifier: GPL-2.0-or-later
# One real cluster for each bats file:
#
#     load harness
#     setup_file() { start_sandbox --no-accounting --user ana:grp1; }  # slurmgate-sandbox's options
#
#     @test "a job runs" {
#         job=$(submit ana -t 5 --wrap 'echo hello')
#         wait_for_state "$job" COMPLETED
#         assert_equal "$(job_output "$job")" hello
#         run -1 as ana sbatch -p nowhere --wrap true
#         assert_contains "$output" "invalid partition"
#     }
#
# By hand, as root: `bats tests/cluster/FILE.bats`. SLURMGATE_BUILD names the build tree (default:
# build-root/, which tests/run makes).
#
# Tests run outside the sandbox, and `as` enters it. These directories have the same path on both
# sides, and every user can read them, so plain shell commands reach their files:
#     $SANDBOX_CONF_DIR  $SANDBOX_LOG_DIR  $SANDBOX_STATE_DIR  $SANDBOX_HOME_DIR/USER
#     $BATS_FILE_TMPDIR (also before start_sandbox: put stand-ins there)  $BATS_TEST_TMPDIR
# The checkout may be unreadable to the users. $SANDBOX_PREFIX, slurmgate's tree, is inside only.
#
#     as USER COMMAND...          in USER's home, killed after $COMMAND_TIMEOUT s; exported
#                                 variables and standard input pass through; USER may be root
#     sandbox ARGUMENT...         restart slurmctld, stop slurmdbd, add-user bo:grp2, ...
#     run_sandbox ARGUMENT...     slurmgate-sandbox itself, for a test that needs its own boot
#     submit USER ARGUMENT...     sbatch; prints the job's id
#     job_field JOB FIELD         as `scontrol show job` names it: Partition, QOS, TimeLimit, ...
#     job_output JOB              the contents of its StdOut
#     wait_until COMMAND...       until it succeeds; fails after $WAIT_TIMEOUT s
#     wait_for_field JOB FIELD VALUE, wait_for_state JOB STATE, wait_for_log DAEMON TEXT
#     slurm_since RELEASE         whether the Slurm at hand is that one, such as 24.11, or later
#     needs_slurm RELEASE, needs_pmix, needs_program NAME     skip the test otherwise, and say why
#     cancel_all_jobs             and waits until they have gone
#     assert_equal ACTUAL EXPECTED, assert_contains TEXT PART, refute_contains TEXT PART,
#     assert_matches TEXT REGEX, assert_field JOB FIELD VALUE, assert_no_node_drained, fail MESSAGE
#
# The teardown here prints the logs after a failure, cancels all jobs and asserts that no node is
# drained. A file with its own `teardown` or `teardown_file` ends it with `finish_test` or
# `stop_sandbox`.

bats_require_minimum_version 1.5.0
load ../assertions
load ../releases

SLURMGATE_BUILD=${SLURMGATE_BUILD:-$BATS_TEST_DIRNAME/../../build-root}
COMMAND_TIMEOUT=${COMMAND_TIMEOUT:-120}
WAIT_TIMEOUT=${WAIT_TIMEOUT:-90}

# The tests of the packages begin with no build, and take Debian's Slurm.
built_for=$SLURMGATE_BUILD/libexec/slurmgate/sandbox/slurm.bash
# shellcheck source=tools/sandbox/slurm.bash.in
[[ ! -e $built_for ]] || source "$built_for"
SLURM_HEADERS=$slurm_prefix/include
load ../cluster/mpi

umask 022
chmod a+x "$BATS_RUN_TMPDIR"

needs_pmix() {
    [[ $MPI == pmix ]] || skip "this Slurm was built without pmix"
}

# For the programs that Slurm builds only on request.
needs_program() {
    [[ -x $slurm_prefix/bin/$1 || -x $slurm_prefix/sbin/$1 ]] || skip "this Slurm was built without $1"
}

start_sandbox() {
    local top
    top=$(mktemp -u "$BATS_FILE_TMPDIR/sandbox.XXXX")
    # --pdeathsig ends the cluster with bats, however bats ends.
    # shellcheck disable=SC2016 # expanded inside
    setpriv --pdeathsig KILL "$SLURMGATE_BUILD/bin/slurmgate-sandbox" --keep "$top" "$@" -- \
        bash -c 'env >"$0.new" && mv "$0.new" "$0" && exec sleep infinity' "$top/environment" \
        </dev/null >"$top.log" 2>&1 3>&- &
    export SANDBOX_PID=$!

    until [[ -e $top/environment ]]; do
        kill -0 "$SANDBOX_PID" 2>/dev/null || fail "the sandbox did not start: $(<"$top.log")" || return
        sleep 0.1
    done

    local setting
    while read -r setting; do
        export "${setting?}"
    done < <(grep -E '^(SANDBOX_[A-Z]+_DIR|SANDBOX_PREFIX|SLURM_CONF|SLURM_PMIX_FENCE|(OMPI|PRTE)_MCA_\w+)=' "$top/environment")
    SANDBOX_TMPDIR=$(sed -n 's/^TMPDIR=//p' "$top/environment")
    SANDBOX_INIT=$(pgrep -P "$(pgrep -P "$SANDBOX_PID")")
    export SANDBOX_TMPDIR SANDBOX_INIT
}

stop_sandbox() {
    # LeakSanitizer looks only at an orderly exit.
    [[ -z ${LSAN_OPTIONS-} || -z ${SANDBOX_INIT-} ]] || sandbox stop slurmctld || true
    if [[ -n ${SANDBOX_PID-} ]]; then
        kill "$SANDBOX_PID" 2>/dev/null || true
        wait "$SANDBOX_PID" 2>/dev/null || true
    fi
    [[ -z ${SANDBOX_INIT-} ]] || wait_until test ! -e "/proc/$SANDBOX_INIT/ns/mnt"
    unset SANDBOX_PID SANDBOX_INIT
}

run_sandbox() {
    timeout -s KILL "$COMMAND_TIMEOUT" "$SLURMGATE_BUILD/bin/slurmgate-sandbox" "$@" 3>&-
}

enter_sandbox() {
    local directory=$1
    shift
    timeout -s KILL "$COMMAND_TIMEOUT" \
        nsenter --target "$SANDBOX_INIT" --mount --pid --net --uts --ipc --root \
        env --chdir "$directory" PATH="$SANDBOX_PREFIX/bin:$PATH:/usr/sbin" TMPDIR="$SANDBOX_TMPDIR" \
        "$@" 3>&-
}

sandbox() {
    enter_sandbox / sandbox "$@"
}

as() {
    if [[ $1 == root ]]; then
        enter_sandbox "$SANDBOX_HOME_DIR" "${@:2}"
    else
        enter_sandbox "$SANDBOX_HOME_DIR/$1" sandbox as "$@"
    fi
}

submit() {
    as "$1" sbatch --parsable "${@:2}"
}

job_field() {
    local description
    description=$(as root scontrol show job "$1") || return
    # A value runs to the next key or the end of its line, and may hold spaces.
    grep -oP "(?:^|\s)\Q$2\E=\K.*?(?= [A-Z][\w:/]*=|\s*$)" <<<"$description" | head -n 1
}

# srun says this when the step before it had not quite ended.
without_step_notices() {
    sed '/^srun: Step created for /d' "$1"
}

job_output() {
    without_step_notices "$(job_field "$1" StdOut)"
}

wait_until() {
    local deadline=$((SECONDS + WAIT_TIMEOUT)) said
    until said=$("$@" 2>&1); do
        ((SECONDS < deadline)) || fail "waited $WAIT_TIMEOUT s for: $*" "$said" || return
        sleep 0.2
    done
}

assert_field() {
    local actual
    actual=$(job_field "$1" "$2")
    [[ $actual == "$3" ]] || fail "job $1 has $2=$actual, not $3"
}

wait_for_field() {
    wait_until assert_field "$@"
}

has_reached_or_ended() {
    [[ $(job_field "$1" JobState) =~ ^($2|COMPLETED|FAILED|CANCELLED|TIMEOUT|NODE_FAIL)$ ]]
}

# Gives up at once when the job ends in another state.
wait_for_state() {
    wait_until has_reached_or_ended "$1" "$2" || true
    assert_field "$1" JobState "$2"
}

# DAEMON is slurmctld, slurmdbd or slurmd-NODE.
wait_for_log() {
    wait_until grep -qF -- "$2" "$SANDBOX_LOG_DIR/$1.log"
}

# has_more_than COUNT TEXT FILE: lines with that text.
has_more_than() {
    (($(grep -cF -- "$2" "$3") > $1))
}

# Runs a command that edits the policy, and waits until the controller has loaded it.
reloading() {
    local log=$SANDBOX_LOG_DIR/slurmctld.log loads
    loads=$(grep -cF "slurmgate: loaded" "$log")
    "$@"
    wait_until has_more_than "$loads" "slurmgate: loaded" "$log"
}

# build_standin NAME LIBRARY: compiles standins/NAME.c.
build_standin() {
    cc -shared -fPIC -I "$SLURM_HEADERS" -o "$2" "$BATS_TEST_DIRNAME/standins/$1.c"
}

# Restarts slurmctld so that the look-up of a user hangs while $SLOW_DIRECTORY/USER exists.
hang_lookups_of() {
    export SLOW_DIRECTORY=$BATS_TEST_TMPDIR/hanging
    mkdir "$SLOW_DIRECTORY"
    (cd "$SLOW_DIRECTORY" && touch "$@")
    build_standin slow_directory "$SLOW_DIRECTORY.so"
    as root env LD_PRELOAD="$SLOW_DIRECTORY.so" sandbox restart slurmctld
}

queue_is_empty() {
    local jobs
    jobs=$(as root squeue --all --noheader) && assert_equal "$jobs" ""
}

cancel_all_jobs() {
    local jobs
    jobs=$(as root squeue --all --noheader --format %F) || return
    [[ -n $jobs ]] || return 0
    # A job may end by itself in between.
    sort -u <<<"$jobs" | as root xargs scancel --quiet || true
    wait_until queue_is_empty
}

assert_no_node_drained() {
    local nodes
    nodes=$(as root sinfo --all --noheader --list-reasons) || return
    [[ -z $nodes ]] || fail "nodes are drained or down:" "$nodes"
}

print_logs() {
    tail -n 25 "$SANDBOX_LOG_DIR"/slurm{ctld,dbd}.log 2>/dev/null || true
    tail -n 8 "$SANDBOX_LOG_DIR"/slurmd-*.log
    COMMAND_TIMEOUT=10 as root squeue --all --states all || true
}

finish_test() {
    [[ -n ${SANDBOX_INIT-} ]] || return 0
    [[ -n ${BATS_TEST_COMPLETED-} ]] || print_logs
    cancel_all_jobs && assert_no_node_drained
}

teardown() {
    finish_test
}

teardown_file() {
    stop_sandbox
}
