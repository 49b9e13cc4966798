#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# --benchmark-local-images beside the stand-ins, and the libraries of a staged program.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; see benchmark_run.bash

load harness
load images
load benchmark_run

setup_file() {
    start_sandbox_with_standins
    install -m 755 /dev/stdin "$BATS_FILE_TMPDIR/apptainer" <<<$'#!/bin/sh\nfor last; do :; done; echo "$last $(cat "$last")"'
}

# The job's output must be COUNT lines that name a copy of root's image and show its contents.
assert_copies_used() {
    assert_equal "$(grep -c "^/run/sandbox/local/slurmgate-.*/$2 contents$" log)" "$1" || fail "$(<log)"
}

@test "uenv, pyxis and Apptainer use each node's own copy of another user's image" {
    echo contents | tee a.squashfs b.sqsh >c.sif
    batch COMPLETED -N3 --benchmark-local-images --benchmark-report=r.json --wrap "set -e
        srun --uenv=$here/a.squashfs sh -c 'image=\${UENV_MOUNT_LIST%:*}; echo \$image \$(cat \$image)'
        for step in 1 2; do srun --container-image=./b.sqsh sh -c 'echo \$CONTAINER_IMAGE \$(cat \$CONTAINER_IMAGE)'; done
        srun $BATS_FILE_TMPDIR/apptainer exec --bind /tmp c.sif"
    assert_copies_used 3 a.squashfs
    assert_copies_used 6 b.sqsh
    assert_copies_used 3 c.sif
    assert_equal "$(grep b.sqsh log | sort -u | wc -l)" 1
    assert_report '.steps[] | select(.name == "local-images") | .outcome' '"ok"'
    assert_nothing_left_on_nodes
}

@test "the uenv of a batch job is copied for its steps" {
    echo contents >a.squashfs
    batch COMPLETED -N2 --benchmark-local-images --uenv="$here/a.squashfs" \
        --wrap 'srun sh -c "image=\${UENV_MOUNT_LIST%:*}; echo \$image \$(cat \$image)"'
    assert_copies_used 2 a.squashfs
}

@test "an srun that makes its own allocation is told what to use" {
    run ! ana srun --benchmark-local-images true
    assert_contains "$output" "works only with sbatch and salloc"
}

@test "if a node lacks room, the job uses the original and says so" {
    truncate --size=8T b.sqsh
    batch COMPLETED -N2 --benchmark-local-images --wrap 'srun --container-image=./b.sqsh printenv CONTAINER_IMAGE'
    assert_matches "$(<log)" "the job uses the original of .*b.sqsh: n\[1-2\]: its TmpFS lacks the room"
    assert_equal "$(grep -cx ./b.sqsh log)" 2
}

@test "a staged program brings its libraries" {
    ana mkdir lib
    cc -shared -fPIC -o lib/libanswer.so -x c - <<<'int answer(void) { return 42; }'
    cc -o program -x c - -Llib -lanswer -Wl,-rpath,"$here/lib" <<<$'#include <stdio.h>\nint answer(void); int main(void) { printf("%d\\n", answer()); }'
    batch COMPLETED -N2 --benchmark-stage-in=program --benchmark-pre='rm lib/libanswer.so' \
        --wrap 'srun $BENCHMARK_NODE_DIR/program'
    assert_equal "$(without_step_notices log | xargs)" "42 42"
}
