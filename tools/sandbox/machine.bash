# SPDX-License-Identifier: GPL-2.0-or-later
# Turns the fresh namespaces into a machine that Slurm can run on.
# shellcheck disable=SC2154 # see layout.bash and options.bash

make_network() {
    ip link set lo up
    # getaddrinfo(AI_ADDRCONFIG) finds nothing while 127.0.0.1 is the only address.
    ip address add 127.0.0.2/8 dev lo
    # The daemons of Open MPI 6 refuse the loopback interface. This one leads nowhere.
    if ip link add inner type bridge 2>/dev/null; then
        ip address add 192.0.2.1/24 dev inner
        ip link set inner up
        export PRTE_MCA_prte_if_include=inner
    fi
    hostname localhost
}

# Names resolve from a private copy of /etc alone, since no directory server can be reached.
make_etc() {
    cp -a /etc "$private/etc"
    rm -f "$private"/etc/{passwd,group,hosts,nsswitch.conf}
    cp /etc/{passwd,group} "$private/etc"
    echo "127.0.0.1 localhost" >"$private/etc/hosts"
    printf '%s: files\n' passwd group hosts >"$private/etc/nsswitch.conf"
    # A job that exports no environment gets that of a login.
    mkdir -p "$private/etc/profile.d"
    printf 'export PATH=%q\n' "$PATH" >"$private/etc/profile.d/slurmgate-sandbox.sh"
    mount --bind "$private/etc" /etc
}

make_files() {
    # So that the nodes see what is mounted later. The machine's own mounts are cut off already.
    mount --make-rshared /
    mount -t tmpfs -o mode=755 sandbox /run
    mkdir -p "$private"/{pid,spool,dev} /run/munge /run/mysqld
    mkdir -m 1777 "$private"/{tmp,local}
    mkdir "$private/disks"
    mkdir -p "$SANDBOX_CONF_DIR" "$SANDBOX_LOG_DIR" "$SANDBOX_STATE_DIR" "$SANDBOX_HOME_DIR"

    make_etc
    getent passwd "$slurm_user" >/dev/null || add_users <<<"$slurm_user"
    chown "$slurm_user" "$SANDBOX_LOG_DIR" "$SANDBOX_STATE_DIR" "$private/pid" /run/mysqld
}

# A copy serves users who cannot reach the original, and a rebuild does not disturb it.
copy_prefix() {
    local part
    mkdir -p "$SANDBOX_PREFIX"/{bin,lib/slurmgate}
    for part in bin/slurmgate lib/slurmgate libexec/slurmgate share/slurmgate; do
        if [[ -e $1/$part ]]; then
            (cd "$1" && cp -RL --parents "$part" "$SANDBOX_PREFIX")
        fi
    done
    ln -s ../libexec/slurmgate/sandbox/control "$SANDBOX_PREFIX/bin/sandbox"
    chmod -R a+rX,go-w "$SANDBOX_PREFIX"
}

make_environment() {
    # What points at the caller's own cluster or job must not reach this one.
    unset "${!SLURM_@}" "${!SBATCH_@}" "${!SRUN_@}" "${!SALLOC_@}" "${!SQUEUE_@}" "${!SINFO_@}" \
        "${!SCANCEL_@}" "${!SACCT_@}"
    local top=${keep:-$private}
    export SANDBOX_CONF_DIR=$top/conf SANDBOX_LOG_DIR=$top/log SANDBOX_STATE_DIR=$top/state \
        SANDBOX_HOME_DIR=$top/home SANDBOX_PREFIX=$private/prefix
    export SLURM_CONF=$SANDBOX_CONF_DIR/slurm.conf PATH=$SANDBOX_PREFIX/bin:$PATH TMPDIR=$private/tmp
    # Open MPI shuns the loopback interface, and spins while it waits for a rank that needs its CPU.
    export OMPI_MCA_{btl,oob}_tcp_if_include=lo OMPI_MCA_mpi_yield_when_idle=1
    # It names shared memory after the host, so ranks on different nodes would corrupt each other's.
    export OMPI_MCA_btl=self,tcp OMPI_MCA_pml=ob1
    # On a busy machine, Slurm's default fence lets one MPI_Init in a hundred end early, and a rank crashes.
    export SLURM_PMIX_FENCE=ring
}
