# SPDX-License-Identifier: GPL-2.0-or-later
# The manual's examples for those who run benchmarks. See tests/manual/examples.bash.
# shellcheck disable=SC2016,SC2034,SC2154 # the pages' own text; variables of the files loaded
load harness
load images
load benchmark_run
load ../manual/examples

setup_file() {
    # Four real nodes, and enough that never start for the large jobs to be queued.
    echo 'NodeName=far[1-2350] CPUs=4 State=CLOUD' >"$BATS_FILE_TMPDIR/far.conf"
    echo 'version: 1' >"$BATS_FILE_TMPDIR/policy.yaml"
    start_sandbox_with_standins -f "$BATS_FILE_TMPDIR/policy.yaml" --conf "Include $BATS_FILE_TMPDIR/far.conf"
    as root scontrol update 'NodeName=far[1-2350]' State=DRAIN Reason=pretend
}

teardown() {
    [[ -n ${BATS_TEST_COMPLETED-} ]] || print_logs
    cancel_all_jobs
}

# Makes narrow images in the directory that stands for /scratch/ana.
scratch_has() {
    for name; do
        new_image "$name"
    done
    paths=(/scratch/ana "${image%/*}")
}

# program NAME BODY
program() {
    printf '#!/bin/bash\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

# Runs a block of a batch script to its end, with these options.
batch_script() {
    program job.sh "$(cat)"
    batch COMPLETED "$@" job.sh
}

@test "reference/benchmark-options.md: a large job, and a bad value" {
    scratch_has store.squashfs
    program job.sh true
    run -0 example docs/reference/benchmark-options.md 'sbatch -N 2000' run_script ana
    assert_field "${output##* }" NumNodes 2000-2000
    example docs/reference/benchmark-options.md '20:100K' session '1|255' ana
}

@test "reference/benchmark-options.md: what steps inherit" {
    program solver 'echo "solver: cores $(ulimit -c), waits ${SLURM_PMIX_TIMEOUT-}"'
    program postprocess 'echo "postprocess: waits ${SLURM_PMIX_TIMEOUT-as before}"'
    example docs/reference/benchmark-options.md './postprocess' batch_script
    assert_equal "$(without_step_notices log)" "solver: cores 0, waits 300
solver: cores $(ulimit -Hc), waits 300
postprocess: waits as before"
}

@test "reference/benchmark-options.md: hooks and staging" {
    program check-nodes 'echo checked'
    program notify 'echo "told $1"'
    example docs/reference/benchmark-options.md './check-nodes' batch_script
    assert_equal "$(<log)" $'checked\ntold completed'

    program solver 'cat "$1"'
    ana sh -c 'echo cells >mesh.h5; mkdir inputs'
    example docs/reference/benchmark-options.md 'stage-in=mesh.h5' batch_script -N2
    assert_equal "$(cat "results/$job"/n{1/log.0,2/log.1})" $'cells\ncells'
}

@test "reference/run-reports.md: tags, a metric and every member" {
    example docs/reference/run-reports.md 'gflops=' batch_script
    assert_report '[.tags, .metrics]' '[{"case":"small","commit":"4f2a"},{"gflops":812.5}]' "reports/$job.json"
    assert_documented reference/run-reports.md "$(<"reports/$job.json")"
}

@test "reference/run-reports.md: patterns" {
    mkdir bin
    program bin/lmp 'printf "Performance: 18.2 ns/day, 1.3 hours/ns\nTotal wall time: 0:00:07\n"'
    PATH=$here/bin:$PATH example docs/reference/run-reports.md 'srun lmp' batch_script
    assert_report '[.state, .metrics, .metric_units]' '["completed",{"speed":18.2},{"speed":"ns/day"}]'
}

@test "reference/striping.md: the advice at submission" {
    scratch_has store.squashfs
    program job.sh true
    example docs/reference/striping.md '$ sbatch -N 2350' session 0 ana
}

@test "user/benchmarks.md: from a job script to a table and a page" {
    program job.sh 'srun true'
    example docs/user/benchmarks.md '--benchmark-dry-run' session 0 ana
    queue_is_empty
    # A cluster without the plugin.
    cp -r "$SANDBOX_CONF_DIR" without
    rm without/plugstack.conf
    run ! ana env SLURM_CONF="$PWD/without/slurm.conf" sbatch --benchmark --benchmark-dry-run job.sh
    assert_contains "$output" "unrecognized option"

    example docs/user/benchmarks.md 'sbatch --wait --benchmark ' run_script ana
    assert_report '[.state, .nodes]' '["completed",1]' reports/*.json
    # The figures differ from the page's; tests/cli/manual_users.bats compares those.
    example docs/user/benchmarks.md '$ slurmgate report' sed -n 's/^\$ //p' >table.sh
    run -0 run_script ana <table.sh
    assert_matches "${lines[1]}" '^job_name=job.sh +1 +1 '

    example docs/user/benchmarks.md 'gflops=' tee job.sh
    program solver 'exit 139'
    ana sbatch --wait --benchmark-report=crashed.json job.sh
    assert_report .state '"failed"' crashed.json
    program solver '((SLURM_PROCID > 0)) || echo 812.5'
    batch COMPLETED job.sh
    example docs/user/benchmarks.md 'for nodes in' run_script ana
    assert_contains "$(<report.html)" "Strong scaling"
    run -0 run_script ana <table.sh
    assert_matches "${lines[0]}" ' gflops '
    assert_equal "$(awk '/^case=small.* 812.5/ { print $3 }' <<<"$output" | xargs)" "1 2 4"
}

@test "user/run-day.md: from restriping to the queued runs" {
    scratch_has python.squashfs store.squashfs
    example docs/user/run-day.md 'slurmgate prepare' run_script ana
    assert_migrations 1

    as root scontrol create reservation ReservationName=g200 Users=ana StartTime=now+1days \
        Duration=3:00:00 Nodes=ALL
    program solver 'cp "$1" "$2"'
    program last-rate 'echo 812.5'
    ana touch mesh.h5
    example docs/user/run-day.md '#!/bin/bash' ana tee job.sh
    example docs/user/run-day.md '--benchmark-dry-run' run_script ana
    assert_report '[.state, .nodes, .metrics.gflops]' '["completed",2,812.5]' reports/*.json
    assert_equal "$(find results -name mesh.h5 | wc -l)" 2

    example docs/user/run-day.md 'for nodes in' run_script ana
    assert_equal "$(ana squeue --noheader --reservation g200 --sort i --format %D | xargs)" "2020 1010 505 253"
    cancel_all_jobs
    as root scontrol delete ReservationName=g200
}

@test "reference/spares-and-hangs.md: the options together, and the nodes to exclude" {
    example docs/reference/spares-and-hangs.md '--nodes=4' sed 's/=4/=2/' >lines
    echo 'srun hostname' >>lines
    ana mkdir reports
    for _ in 1 2; do
        batch_script --benchmark-report=reports/%j.json --benchmark-check='[ $(hostname) != n2 ]' <lines
    done
    program job.sh 'srun -N3 hostname'
    sed -i '1a #SBATCH -N3 --wait --output=hosts' job.sh
    example docs/reference/spares-and-hangs.md '--exclude' run_script ana
    assert_equal "$(sort hosts | xargs)" "n1 n3 n4"
}

@test "user/hpcc.md: from Debian's hpcc to a plot and a verdict" {
    needs_pmix
    # Beside other tests, hpcc's ranks wait for the processor at each message, and `sbatch --wait`
    # then looks only every 32 s.
    COMMAND_TIMEOUT=360
    example docs/user/hpcc.md '#!/bin/bash' ana tee hpcc.sh
    example docs/user/hpcc.md '--html hpcc.html' run_script ana
    assert_equal "$(jq -sc 'map([.state, .nodes, .metrics.CommWorldProcs, .metrics.HPL_Tflops > 0]) | sort' reports/*)" \
        '[["completed",1,1,true],["completed",2,2,true],["completed",4,4,true]]'
    assert_matches "$(grep -m 1 -o '<figcaption.\{0,120\}' hpcc.html | head -n 1)" 'HPL_Tflops.*against nodes'
    run example docs/user/hpcc.md 'mv reports baseline' run_script ana
    assert_equal "$(grep -cE 'HPL_Tflops +higher .* (unchanged|inconclusive)' <<<"$output")" 3
}

# `run` shows these states only if it looks at the right moment.
without_brief_states() {
    "$@" 2>&1 | grep --line-buffered -vE '^slurmgate: job [0-9]+: (pending|completing.*)$'
    return "${PIPESTATUS[0]}"
}

@test "user/ci.md: run follows a job that has to wait" {
    program job.sh "until grep -q running $BATS_TEST_TMPDIR/said; do sleep 0.2; done; echo pi is 3.1416"
    start -N4 --exclusive --wrap "until grep -q Resources $BATS_TEST_TMPDIR/said; do sleep 0.2; done"
    wait_for_state "$job" RUNNING
    example docs/user/ci.md '$ slurmgate run' session 0 without_brief_states ana
}
