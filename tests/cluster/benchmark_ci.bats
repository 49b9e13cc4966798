#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# slurmgate-ci with its gate, and with JUBE. tests/slow runs it under the GitLab template.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; see benchmark_run.bash

load harness
load benchmark_run

setup_file() {
    install -D -t "$BATS_FILE_TMPDIR/bin" "$BATS_TEST_DIRNAME/../../tools/ci/slurmgate-ci"
    start_sandbox --no-accounting --user ana
}

# pipeline BRANCH VARIABLE...
pipeline() {
    number=$((${number-0} + 1))
    ana env CI_PIPELINE_ID="$number" CI_COMMIT_REF_NAME="$1" CI_DEFAULT_BRANCH=main \
        SLURMGATE_CI_{PREFIX=p,MACHINE=m,GATE=true,RECORD=true,RECORD_URL="$here/forge.git"} \
        SLURMGATE_CI_GATE_OPTIONS="--tolerance 5000 --lower-is-better residual" "${@:2}" "$BATS_FILE_TMPDIR/bin/slurmgate-ci"
}

@test "a regression against the default branch's record fails the pipeline, and so does a crashed step" {
    ana git init --quiet --bare forge.git
    printf '#!/bin/sh\nsrun $STEP\necho residual=$RESIDUAL >>$BENCHMARK_METRICS\n' | ana tee job.sh
    export SLURMGATE_CI_BATCH_SCRIPT=job.sh STEP=true
    run -1 pipeline topic RESIDUAL=1 STEP=false
    assert_matches "$output" "a run has failed.*no baseline"
    for residual in 1.0 1.1 0.9; do pipeline main RESIDUAL=$residual; done
    number=10 run -1 pipeline topic RESIDUAL=900
    assert_matches "$output" "residual .* 3 / 1 +regressed"
    # The other branch's result has not become the norm, and a job without a token reads `origin`.
    ana sh -c 'git init --quiet; git remote add origin "$PWD/forge.git"'
    number=11 run -1 pipeline topic RESIDUAL=900 SLURMGATE_CI_RECORD{=false,_URL=}
    assert_matches "$output" "residual .* 3 / 1 +regressed"
}

@test "JUBE's results become the metrics of their work packages' reports" {
    type -P jube || skip "this system has no JUBE"
    ana git init --quiet --bare forge.git
    cp "$BATS_TEST_DIRNAME"/../../etc/gitlab/example/primes.* .
    pipeline main SLURMGATE_CI_{JUBE_FILE=primes.xml,VARIANT=strong-scaling}
    assert_equal "$(jq -sc 'map([.nodes, .metrics.primes, .metric_units.run_time]) | sort' benchmark-results/*/*/*/*/*.json)" \
        '[[1,78498,"ms"],[2,78498,"ms"],[4,78498,"ms"]]'
}
