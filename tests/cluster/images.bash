# SPDX-License-Identifier: GPL-2.0-or-later
# A real cluster with the stand-ins for lfs, uenv and pyxis. Load it after the harness.

start_sandbox_with_standins() {
    export LUSTRE=$BATS_FILE_TMPDIR/lustre
    install -d -m 1777 "$LUSTRE"
    install -m 755 "$BATS_TEST_DIRNAME"/standins/{lfs,uenv} "$BATS_FILE_TMPDIR"
    start_sandbox --no-accounting --user ana "$@" --plugstack "assume_lustre=$LUSTRE" \
        --plugstack "lfs=$BATS_FILE_TMPDIR/lfs" --plugstack "uenv=$BATS_FILE_TMPDIR/uenv"
    # After ours, which is the harder order.
    local name
    for name in uenv pyxis; do
        build_standin "$name" "$BATS_FILE_TMPDIR/$name.so"
        echo "required $BATS_FILE_TMPDIR/$name.so" >>"$SANDBOX_CONF_DIR/plugstack.conf"
    done
}

# Makes a narrow image of ana's, at this path within the test's own directory. Sets $image.
new_image() {
    image=$LUSTRE/$BATS_TEST_NUMBER/$1
    as ana install -D -m 644 /dev/null "$image"
}

assert_migrations() {
    local count=0
    [[ ! -e $image.log ]] || count=$(wc -l <"$image.log")
    assert_equal "$count migrations" "$1 migrations"
}
