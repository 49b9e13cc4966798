#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The run report, and the options that change how the others act.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; see benchmark_run.bash

load harness
load benchmark_run

setup_file() {
    export LFS=$BATS_FILE_TMPDIR/lfs LUSTRE=$BATS_FILE_TMPDIR/lustre
    install -m 755 "$BATS_TEST_DIRNAME/standins/lfs" "$LFS"
    install -d -m 1777 "$LUSTRE"
    start_sandbox --no-accounting --user ana --node 'n[1-4] Gres=gpu:2' \
        --plugstack "lfs=$LFS" --plugstack "assume_lustre=$LUSTRE"
}

@test "a report describes the job, is there while it runs, and never holds the environment" {
    CI_TOKEN=s3cret batch COMPLETED -N2 -n4 -c2 --gres=gpu:1 -t 5 -J solver --export=ALL \
        --benchmark-report='reports/%j.json' --benchmark-tag=a=1,b=2 --benchmark-tag=b=3 --wrap '
        cp reports/*.json early.json
        srun --export=NONE /bin/sh -c "echo rank\$SLURM_PROCID=1.5e3 >>\$BENCHMARK_METRICS"'
    assert_report '[.state, .exit_code, .end_time, .run_seconds]' '["running",null,null,null]' early.json
    assert_equal "$(ls -A reports)" "$job.json"
    cp "reports/$job.json" r.json
    assert_report '[.format, .state, .exit_code, .job_id, .job_name, .user, .cluster, .partition]' \
        "[1,\"completed\",0,$job,\"solver\",\"ana\",\"sandbox\",\"main\"]"
    assert_report '[.nodes, .tasks, .cpus_per_task, .cores, .gpus, .node_list, .time_limit]' '[2,4,2,8,2,"n[1-2]",300]'
    assert_report '.submit_time <= .start_time and .start_time <= .end_time and .run_seconds > 0' true
    assert_report '[.tags, .problems, .array_job_id]' '[{"a":"1","b":"3"},[],null]'
    assert_report .metrics '{"rank0":1500,"rank1":1500,"rank2":1500,"rank3":1500}'
    refute_contains "$(<r.json)" s3cret
}

@test "hostile text stays text, and a malformed metrics line is reported" {
    text=$'=cmd "q" \'$(touch owned)\' `touch owned` <script>\nline'
    printf '%s\n' 'good=1' 'no equals sign' "<b>=${text%$'\n'*}" '=cmd' 'good=2' | ana tee metrics
    batch COMPLETED -J "$text" --benchmark-report="$text/r.json" --benchmark-tag="<k>=$text"'\,x' \
        --benchmark-pre=true --benchmark-verbose=3 --wrap 'cat metrics >>"$BENCHMARK_METRICS"'
    cp "$text/r.json" r.json
    assert_equal "$(jq -r .job_name r.json)" "$text"
    assert_equal "$(jq -r '.tags["<k>"]' r.json)" "$text,x"
    assert_equal "$(jq -r '.metrics["<b>"]' r.json)" "${text%$'\n'*}"
    assert_report '[.metrics.good, .problems]' \
        '[2,["metrics line 2: expected NAME=VALUE: no equals sign","metrics line 4: expected NAME=VALUE: =cmd"]]'
    assert_equal "$(grep -vc '^benchmark: ' log)" 0
    [[ ! -e owned ]]
}

@test "the options act alike as flags of sbatch, salloc and srun, #SBATCH lines and variables" {
    flags=(--benchmark-report=r.json --benchmark-tag=k=v --benchmark-pre=pwd --benchmark-post=false)
    work='echo m=7 >>$BENCHMARK_METRICS; exit 3'
    printf '%s\n' '#!/bin/sh' "${flags[@]/#/#SBATCH }" "$work" | ana tee script
    check() {
        assert_report '[.state, .exit_code, .tags, .metrics]' '["failed",3,{"k":"v"},{"m":7}]'
        assert_steps "pre:ok post:failed"
        assert_equal "$(grep -cx "$here" log)" 1
        rm r.json log
    }
    batch FAILED "${flags[@]}" --wrap "$work"
    assert_field "$job" ExitCode 3:0
    check
    batch FAILED --export=NONE script
    check
    for command in salloc srun; do
        run -3 ana "$command" "${flags[@]}" sh -c "$work"
        echo "$output" >log
        check
    done
    SLURM_BENCHMARK_REPORT=r.json SLURM_BENCHMARK_TAG=k=v SLURM_BENCHMARK_PRE=pwd \
        SLURM_BENCHMARK_POST=false batch FAILED --wrap "$work"
    check
}

@test "restripes reach the report, also those of later steps" {
    ana touch "$LUSTRE/early" "$LUSTRE/late"
    batch COMPLETED --benchmark-report=r.json --benchmark-stripe-file="$LUSTRE/early" \
        --wrap "srun true; srun --benchmark-stripe=8:4M --benchmark-stripe-file=$LUSTRE/late true"
    assert_report '[.images[] | [(.path | sub(".*/"; "")), .before.stripe_count, .after[]]]' \
        '[["early",1,20,1048576],["late",1,8,4194304]]'
    assert_steps "stripe:ok stripe:ok"
}

@test "SLURM_BENCHMARK=1 acts when it is only in the job's environment" {
    batch COMPLETED --export=ALL,SLURM_BENCHMARK=1 --wrap 'srun printenv SLURM_PMIX_TIMEOUT; ulimit -c'
    assert_equal "$(<log)" $'300\n0'
}

@test "strict turns a failed restripe or report into a failed job, but not a skip" {
    missing=--benchmark-stripe-file=$LUSTRE/missing
    batch FAILED --benchmark-strict "$missing" --wrap 'touch ran'
    batch FAILED --benchmark-strict "$missing" --benchmark-report=r.json --wrap 'touch ran'
    assert_steps stripe:failed
    batch FAILED --benchmark-strict --benchmark-report=/proc/r.json --wrap 'touch ran'
    batch FAILED --benchmark-strict --wrap "srun $missing touch ran"
    run -1 ana srun --benchmark-strict "$missing" touch ran
    [[ ! -e ran ]]
    batch COMPLETED --benchmark-strict --benchmark-stripe-file=/etc/passwd --wrap true
    batch COMPLETED --benchmark-report=/proc/r.json --wrap 'echo a=1 >>"$BENCHMARK_METRICS"'
    assert_contains "$(<log)" "warning: cannot write /proc/r.json"
}

@test "a dry run prints the plan, and submits and changes nothing" {
    ana touch "$LUSTRE/dry"
    before=$(submit ana --hold --wrap true)
    for command in sbatch salloc srun; do
        run -0 ana "$command" --benchmark-dry-run --benchmark --benchmark-pre='touch ran' \
            --benchmark-stripe-file="$LUSTRE/dry" --benchmark-report=r.json "$LFS"
        assert_matches "$output" "would restripe.*pre +touch ran.*report +$here/r.json.*nothing was submitted"
    done
    assert_equal "$(submit ana --hold --wrap true)" $((before + 1))
    [[ -z $(ls -A) && ! -e $LUSTRE/dry.log ]]
}

@test "a strict dry run fails on whatever would fail the run" {
    ana sh -c 'touch data plain; mkdir taken inputs; touch inputs/shut; chmod 0 inputs/shut'
    sound=(--benchmark-stage-in=data --benchmark-stage-out=got/%j --benchmark-report=new/r.json
        --benchmark-pre='A=b cd taken && ./later' --benchmark-post='"$HOME/notify"')
    run -0 ana sbatch --benchmark-dry-run --benchmark-strict "${sound[@]}" --wrap true
    for fault in stage-in=absent stage-in=inputs report=/proc/r.json report=taken stage-out=data/x 'pre=./absent x' pre=./plain \
        post=no-such-command "post=echo 'open" "stripe-file=$LUSTRE/absent"; do
        run -1 ana sbatch --benchmark-dry-run --benchmark-strict "${sound[@]}" "--benchmark-$fault" --wrap true
        assert_contains "$output" "part of this would fail"
    done
    run -0 ana sbatch --benchmark-dry-run --benchmark-pre=./absent --wrap true
    assert_contains "$output" "./absent: No such file"
}

@test "a strict job fails on an image that stays narrow" {
    touch "$LUSTRE/roots"
    ana touch "$LUSTRE/checked" "$LUSTRE/capped"
    ana tee "$LUSTRE/capped.osts" <<<8
    for options in roots capped "checked --benchmark-stripe=check"; do
        # shellcheck disable=SC2086 # one or two options
        run -1 ana srun --benchmark-strict --benchmark-stripe-file=$LUSTRE/$options touch ran
        assert_contains "$output" "a strict job needs 20"
    done
    [[ ! -e ran ]]
    ana srun --benchmark-strict --benchmark-stripe=8 --benchmark-stripe-file="$LUSTRE/capped" true
}

@test "under plain --benchmark, metrics go nowhere and fail nothing" {
    work='echo a=1 >>"$BENCHMARK_METRICS"'
    batch COMPLETED --benchmark --wrap "set -e; $work; srun sh -c '$work'"
    ana salloc --benchmark sh -c "$work"
}

@test "each level of verbosity adds to the one before" {
    said() { ana srun "$@" --benchmark-pre=true --benchmark-stage-out=out true 2>&1; }
    assert_equal "$(said --benchmark-verbose=off)" ""
    run -0 said --benchmark-verbose
    assert_contains "$output" "pre: done in"
    refute_contains "$output" "each node's directory"
    run -0 said --benchmark-verbose=2
    assert_contains "$output" "each node's directory"
    refute_contains "$output" running
    SLURM_BENCHMARK_VERBOSE=3 run -0 said
    assert_contains "$output" "running /bin/sh -c -- true"
}
