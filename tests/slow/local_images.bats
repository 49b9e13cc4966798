#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# --benchmark-local-images under the real Apptainer, with an image of this machine's Python and numpy.
# Each node sees the image through a bindfs of its own, and so has its own cache, as on a shared file system.
# shellcheck disable=SC2154 # see benchmark_run.bash

load ../cluster/harness
load ../cluster/benchmark_run

SHARED=/run/sandbox/local/shared

make_image() {
    local root=$BATS_FILE_TMPDIR/root numpy
    numpy=$(/usr/bin/python3 -c 'import numpy; print(numpy.__path__[0])')
    mkdir -p "$root"/usr/{bin,lib,lib64}
    ln -s usr/{bin,lib,lib64} "$root"
    {
        printf '%s\n' /usr/bin/{python3,sh} /usr/lib/python3.* "$numpy"
        find /usr/bin/python3 /usr/lib/python3.* "$numpy" \( -name python3 -o -name '*.so' \) -exec ldd {} + |
            grep -oP '\s\K/\S+(?= \()' | sed 's|^/lib|/usr/lib|' | sort -u
    } | tar --create --dereference --ignore-failed-read --exclude={tests,'config-*'} --files-from=- 2>/dev/null |
        tar --extract --directory="$root"
    apptainer --silent build "$1" "$root"
}

setup_file() {
    command -v apptainer >/dev/null || skip "apptainer is not in PATH"
    export DISK=$BATS_FILE_TMPDIR/disk SERVERS=
    mkdir "$DISK"
    make_image "$DISK/python.sif"
    local node
    for node in n{1..16}; do
        mkdir "$DISK.$node"
        bindfs -f "$DISK" "$DISK.$node" 3>&- &
        SERVERS+=" $!"
        wait_until test -e "$DISK.$node/python.sif"
    done
    start_sandbox --no-accounting --user ana --nodes 16
    for node in n{1..16}; do as root ln -s "$DISK.$node" "$(on_disk_of "$node" "$SHARED")"; done
}

teardown_file() {
    stop_sandbox
    xargs --no-run-if-empty kill <<<"${SERVERS-}"
}

bytes_served() {
    local server
    for server in $SERVERS; do cat "/proc/$server/io"; done | awk '/^rchar/ { sum += $2 } END { printf "%.0f", sum }'
}

# reads_of_image NODES OPTION...: sets $percent to the bytes read, as a share of the image.
reads_of_image() {
    local before after
    before=$(bytes_served)
    # With --unsquash, users need no access to /dev/fuse.
    WAIT_TIMEOUT=300 batch COMPLETED -N "$@" \
        --wrap "srun apptainer --silent exec --unsquash $SHARED/python.sif python3 -c 'import numpy; print(numpy.arange(10).sum())'"
    after=$(bytes_served)
    assert_equal "$(grep -cx 45 log)" "$1" || fail "$(<log)"
    rm log
    percent=$((100 * (after - before) / $(stat -c %s "$DISK/python.sif")))
    echo "# -N $*: $((after - before)) bytes, $percent% of the image" >&3
}

@test "the image is read once, for 2 nodes and for 16" {
    reads_of_image 2
    ((percent > 150))
    reads_of_image 2 --benchmark-local-images
    assert_equal "$percent" 100
    reads_of_image 16 --benchmark-local-images
    assert_equal "$percent" 100
}
