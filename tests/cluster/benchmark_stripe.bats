#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Restriping of images. Slurm is real; lfs and uenv are the stand-ins in standins/.

load harness
load images

setup_file() {
    export LUSTRE=$BATS_FILE_TMPDIR/lustre LFS=$BATS_FILE_TMPDIR/lfs
    install -d -m 1777 "$LUSTRE"
    build_standin uenv "$BATS_FILE_TMPDIR/uenv.so"
    start_sandbox --no-accounting --user ana --user bo \
        --plugstack "lfs=$LFS" --plugstack "assume_lustre=$LUSTRE"
    # After ours, which is the harder order.
    echo "required $BATS_FILE_TMPDIR/uenv.so" >>"$SANDBOX_CONF_DIR/plugstack.conf"
}

setup() {
    install -m 755 "$BATS_TEST_DIRNAME/standins/lfs" "$LFS"
    directory="$LUSTRE/test $BATS_TEST_NUMBER"
    image="$directory/my \$(image).squashfs"
    as ana mkdir "$directory"
    as ana touch "$image"
    lock=$directory/.slurmgate-$(stat -c %i "$image").lock
}

# Sets the stand-in's layout, osts or fault for the image.
given() {
    as ana tee "$image.$1" <<<"$2" >/dev/null
}

# Runs a step on the image, and checks that it ran.
step() {
    run -0 as "${user:-ana}" srun --uenv="$image" "$@" echo ran
    assert_equal "${lines[-1]}" ran
}

# A batch job of two steps on the image, which must both run. Sets $output.
two_steps() {
    job=$(submit ana -N4 --uenv="$image" "$@" --wrap 'srun -n1 -N1 echo one; srun -n1 -N1 echo two')
    wait_for_state "$job" COMPLETED
    output=$(job_output "$job")
    assert_equal "$(grep -v ^benchmark: <<<"$output")" $'one\ntwo'
}

@test "a narrow image is migrated once, as the user, however many nodes and steps use it" {
    # A pipeline starts three at once. Slurm 25.05 blocks SIGCHLD, so dash's `wait` would hang.
    local one="srun --overlap --uenv='$image' true"
    job=$(submit ana -N4 -n8 --mem=1G --benchmark --wrap "$one | $one | $one; $one")
    wait_for_state "$job" COMPLETED
    assert_equal "$(<"$image.log")" "ana --non-block --stripe-count 20 --stripe-size 1M $image"
    assert_equal "$(<"$image.layout")" "20 1048576"
    assert_contains "$(job_output "$job")" "benchmark: $image: now has 20 stripes"
    assert_equal "$(find "$directory" -name '.slurmgate*')" ""
}

@test "a batch script with no step has its images migrated, as the user" {
    job=$(submit ana --benchmark-stripe=8:4M --uenv="$image" --wrap "cat '$image.layout'")
    wait_for_state "$job" COMPLETED
    assert_equal "$(job_output "$job" | tail -n 1)" "8 4194304"
    assert_matches "$(<"$image.log")" '^ana '
}

@test "a further file is found by a relative path and through a link, and acts alone" {
    as ana touch "$directory/uenv"
    as ana ln -s "$image" python.sqsh
    run -0 as ana salloc --benchmark-stripe-file=python.sqsh \
        env --chdir / srun --uenv="$directory/uenv" true
    assert_migrations 1
    [[ ! -e $directory/uenv.log ]]
}

@test "a wide image is never narrowed, nor copied for its stripe size" {
    for layout in "32 4194304" "20 65536"; do
        given layout "$layout"
        step --benchmark
        assert_equal "$output" "benchmark: $image: skipped: already has ${layout% *} stripes"$'\nran'
    done
    assert_migrations 0
}

@test "every component of a layout counts, and only distinct targets" {
    as ana truncate -s 5G "$image"
    for layout in $'1 1048576 0 1073741824\n4 1048576 0 4294967296\n32 1048576 0 EOF' "32 1048576 0 EOF flash 4"; do
        given layout "$layout"
        step --benchmark
        assert_contains "$output" "now has 20 stripes"
    done
    assert_contains "$(tail -n 1 "$image.log")" "--pool flash"
    # A first component of one stripe, and one beyond the file's end.
    given layout $'1 1048576 0 1048576\n32 1048576 0 8589934592\n1 1048576 0 EOF'
    step --benchmark
    assert_contains "$output" "already has 32 stripes"
}

@test "a mirrored image keeps its mirrors and their pools" {
    as ana truncate -s 1G "$image"
    given layout $'1 1048576 1 EOF flash\n32 1048576 2 EOF tape\n2 1048576 3 EOF disk'
    step --benchmark
    assert_equal "$(cut -d' ' -f1,5 "$image.layout" | xargs)" "32 tape 20 flash 20 disk"
}

@test "without an option that asks for it, no image is touched" {
    for options in --job-name=plain --benchmark-core-dumps=off "--benchmark --benchmark-stripe=off"; do
        # shellcheck disable=SC2086 # one or two options
        step $options
        assert_equal "$output" ran
    done
    step --benchmark-stripe=check
    assert_contains "$output" "warning: $image: has 1 stripe, fewer than 20"
    assert_migrations 0
}

@test "someone else's file and a file off Lustre are one-line skips" {
    local remedy=$'; --benchmark-local-images would copy it to each node\nran'
    user=bo step --benchmark
    assert_equal "$output" "benchmark: $image: skipped: has 1 stripe, but belongs to someone else$remedy"
    given fault not-lustre
    step --benchmark
    assert_equal "$output" "benchmark: $image: skipped: not on Lustre$remedy"
    assert_migrations 0
    as ana touch local.squashfs
    local_image="$SANDBOX_HOME_DIR/ana/local.squashfs"
    image=$local_image step --benchmark
    assert_equal "$output" "benchmark: $local_image: skipped: not on Lustre$remedy"
}

@test "a file whose count the file system capped is not tried again" {
    given osts 8
    given layout none
    step --benchmark
    assert_matches "$output" "now has 8 stripes.*gives no more"
    step --benchmark
    assert_contains "$output" "skipped: has 8 stripes, the most"
    assert_migrations 1
}

@test "a missing lfs or image warns, and the job runs" {
    rm "$LFS"
    two_steps --benchmark --benchmark-stripe-file="$directory/absent"
    assert_contains "$output" "warning: $image: cannot run $LFS: No such file"
    assert_contains "$output" "warning: $directory/absent: No such file"
}

@test "a failing lfs warns, the job runs, and only the next job tries again" {
    given fault quota
    two_steps --benchmark
    assert_matches "$output" "warning: .* exited with 122: .*Disk quota exceeded"
    assert_migrations 1
    rm "$image.fault"
    step --benchmark
    assert_contains "$output" "now has 20 stripes"
}

@test "a hanging lfs is stopped once, and the job runs" {
    for fault in hang hang-query; do
        given fault "$fault"
        two_steps --benchmark --benchmark-stage-timeout=3
        assert_equal "$(grep -c "warning: .* did not finish within" <<<"$output")" 1
        run -1 as root pgrep -fx 'sleep 600'
        [[ ! -e $lock ]]
    done
}

@test "a second job waits for the first one's migration" {
    given fault hold
    first=$(submit ana --mem=1G --benchmark --uenv="$image" --wrap true)
    wait_until assert_migrations 1
    second=$(submit ana --mem=1G --benchmark --uenv="$image" --wrap true)
    wait_until grep -q "waiting for another process" "$SANDBOX_HOME_DIR/ana/slurm-$second.out"
    # The holder renews its lock.
    touch -d '-10 seconds' "$lock"
    wait_until sh -c "find '$lock' -newermt '-5 seconds' | grep ."
    rm "$image.fault"
    wait_for_state "$first" COMPLETED
    wait_for_state "$second" COMPLETED
    assert_contains "$(job_output "$second")" "already has 20 stripes"
    assert_migrations 1
}

@test "the wait for a lock is bounded, and a dead holder's lock expires" {
    as ana mkdir "$lock"
    touch -d '+15 seconds' "$lock"
    step --benchmark --benchmark-stage-timeout=2
    assert_contains "$output" "another process was still striping it after 2 s"
    assert_migrations 0
    touch -d '-1 minute' "$lock"
    step --benchmark
    assert_migrations 1
    [[ ! -e $lock ]]
}

@test "a job cancelled during a migration frees the lock and never starts its script" {
    given fault hang
    job=$(submit ana --benchmark --uenv="$image" --wrap "touch '$directory/started'")
    wait_until assert_migrations 1
    as ana scancel "$job"
    wait_until queue_is_empty
    [[ ! -e $lock && ! -e $directory/started ]]
}
