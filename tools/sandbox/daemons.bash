# SPDX-License-Identifier: GPL-2.0-or-later
# Starts and stops the daemons. `start` returns once the daemon serves, `stop` once it has gone.
# shellcheck disable=SC2154 # see layout.bash

readonly patience_seconds=120

die_with_log() {
    local message=$1
    shift
    tail -q -n 20 "$@" >&2 2>/dev/null || true
    die "$message"
}

is_running() {
    local pid
    [[ -e $private/pid/$1 ]] && read -r pid <"$private/pid/$1" && [[ -d /proc/$pid ]]
}

# The daemon gets a session of its own, so that Ctrl-C does not reach it, and none of the caller's
# open files, which would keep a pipe's reader waiting.
launch() {
    local name=$1
    shift
    (
        for descriptor in /proc/self/fd/*; do
            descriptor=${descriptor##*/}
            ((descriptor <= 2)) || exec {descriptor}>&-
        done
        cd /
        setsid env --default-signal "$@" &
        echo $! >"$private/pid/$name"
    ) </dev/null >"$SANDBOX_LOG_DIR/$name.stderr" 2>&1
}

launch_unprivileged() {
    launch "$1" setpriv --reuid "$slurm_user" --regid "$(id -g "$slurm_user")" --init-groups "${@:2}"
}

# Waits for a command to succeed, while the daemon lives.
await() {
    local name=$1 deadline=$((SECONDS + patience_seconds))
    shift
    until "$@" >/dev/null 2>&1; do
        is_running "$name" || die_with_log "$name did not start" "$SANDBOX_LOG_DIR/$name.stderr"
        ((SECONDS < deadline)) ||
            die_with_log "$name was not ready in $patience_seconds s" "$SANDBOX_LOG_DIR/$name.stderr"
        sleep 0.05
    done
}

# Slurm's commands sleep between tries at a closed port, so look before calling one.
is_listening() {
    grep -q "$(printf ':%04X 00000000:0000 0A' "$1")" /proc/net/tcp
}

# start_munged NAME DIRECTORY: one that listens in that directory.
start_munged() {
    [[ -e $private/munge.key ]] || head -c 128 /dev/urandom | install -m 600 /dev/stdin "$private/munge.key"
    install -d -m 755 "$2"
    launch "$1" munged --foreground --force --key-file "$private/munge.key" --socket "$2/munge.socket.2" \
        --seed-file "$2/munge.seed" --pid-file "$private/pid/$1.pid"
    await "$1" test -S "$2/munge.socket.2"
}

start_mariadb() {
    local options=(--no-defaults --datadir="$private/database" --user="$slurm_user"
        --innodb-buffer-pool-size=32M --innodb-log-file-size=8M --innodb-use-native-aio=0
        --innodb-flush-method=fsync --loose-innodb-snapshot-isolation=OFF)
    mariadb-install-db "${options[@]}" --skip-test-db --skip-name-resolve \
        >"$SANDBOX_LOG_DIR/mariadb.stderr" 2>&1 ||
        die_with_log "the database could not be made" "$SANDBOX_LOG_DIR/mariadb.stderr"
    # slurmdbd would make its database after a failed connect, and Debian 13's libmariadb3 allows
    # no columns in any answer on a connection that has once failed.
    install -d -o "$slurm_user" "$private/database/slurm_acct_db"
    launch mariadb mariadbd "${options[@]}" --skip-grant-tables --bind-address=127.0.0.1 \
        --socket=/run/mysqld/mysqld.sock
    await mariadb is_listening 3306
}

start_slurmdbd() {
    launch_unprivileged slurmdbd slurmdbd -D
    await slurmdbd is_listening 6819
}

start_slurmctld() {
    launch_unprivileged slurmctld slurmctld -D
    await slurmctld is_listening 6817
    await slurmctld scontrol ping
}

# What the timer does on a real controller, only more often.
start_settle() {
    # shellcheck disable=SC2016 # expanded by the new shell
    launch settle bash -c 'trap exit TERM; while sleep 5 & wait $!; do slurmgate settle --quiet; done'
}

has_registered() {
    [[ $(scontrol show node "$1") =~ SlurmdStartTime=[0-9] ]]
}

# Each node has a host name and a munged of its own. Without them, only a Slurm that was built with
# --enable-multiple-slurmd would run several nodes on one machine. Its TmpFS is its own too.
start_nodes() {
    local node
    for node; do
        is_running "munged-$node" || start_munged "munged-$node" "$private/munge-$node"
        # shellcheck disable=SC2016 # expanded by the new shell
        launch "slurmd-$node" unshare --uts --mount --propagation slave sh -ec \
            'echo "$0" >/proc/sys/kernel/hostname; mount --bind "$1" /run/munge; mount --bind "$2" "$3"
            exec slurmd -D -N "$0"' "$node" "$private/munge-$node" "$private/disks/$node" "$private/local"
    done
    for node; do
        await "slurmd-$node" has_registered "$node"
    done
}

stop_daemon() {
    local deadline=$((SECONDS + patience_seconds)) next_signal=$SECONDS
    while is_running "$1"; do
        # A daemon that is restarting itself for a reconfigure loses the signal.
        if ((SECONDS >= next_signal)); then
            kill "$(<"$private/pid/$1")" 2>/dev/null || true
            next_signal=$((SECONDS + 3))
        fi
        ((SECONDS < deadline)) ||
            die_with_log "$1 did not stop in $patience_seconds s" "$SANDBOX_LOG_DIR/$1.stderr"
        sleep 0.05
    done
}
