# SPDX-License-Identifier: GPL-2.0-or-later
# For the tests of spares, retries and the watchdog. Load it after benchmark_run.
# shellcheck disable=SC2154 # see benchmark_run.bash

# The controller's plugin adds the spares, so the cluster needs a policy.
start_sandbox_with_solver() {
    local flavour
    for flavour in openmpi mpich; do
        "mpicc.$flavour" -o "$BATS_FILE_TMPDIR/solver.$flavour" "$BATS_TEST_DIRNAME/../cluster/programs/solver.c"
    done
    echo "${POLICY:-version: 1}" >"$BATS_FILE_TMPDIR/policy.yaml"
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --user ana --nodes 6 --conf KillWait=5 "$@"
}

# solver LAUNCHER: the line with which a script starts the solver.
solver() {
    local network=
    # From version 6, Open MPI's own TCP code refuses nodes that share an address.
    if (($(ompi_info --version | grep -oP -m 1 'v\K\d+') >= 6)); then
        network=' --mca pml cm --mca mtl ofi --mca mtl_ofi_provider_include tcp'
    fi
    case $1 in
    srun) echo "srun --mpi=$MPI $BATS_FILE_TMPDIR/solver.${MPICC#*.}" ;;
    mpirun) echo "mpirun.openmpi --bind-to none$network $BATS_FILE_TMPDIR/solver.openmpi" ;;
    mpiexec) echo "mpiexec.mpich $BATS_FILE_TMPDIR/solver.mpich" ;;
    esac
}

# A check that fails on the nodes that match the pattern.
failing_on() {
    echo "--benchmark-check=case \$SLURMD_NODENAME in $1) echo ECC errors; exit 1; esac"
}

assert_said() {
    assert_contains "$(<log)" "$1"
}

assert_attempts() {
    assert_report '[.attempts[] | "\(.state) \(.node_list)"] | join(", ")' "\"$1\""
}

assert_bad_nodes() {
    assert_report '[.bad_nodes[].node] | join(" ")' "\"$1\""
}

nodes_are_idle() {
    assert_equal "$(as root sinfo --noheader --format %T | sort -u)" idle
}

revive() {
    sandbox restart "$1"
    as root scontrol update NodeName="$1" State=RESUME || true
    wait_until queue_is_empty
    wait_until nodes_are_idle
    clear_nodes
}
