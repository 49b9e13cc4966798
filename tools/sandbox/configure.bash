# SPDX-License-Identifier: GPL-2.0-or-later
# Slurm's configuration files.
# shellcheck disable=SC2154 # see layout.bash, options.bash and slurm.bash

default_settings() {
    cat <<END
ClusterName=sandbox
SlurmctldHost=localhost
SlurmUser=$slurm_user
AuthType=auth/munge
PluginDir=$slurm_plugin_dir:$SANDBOX_PREFIX/lib/slurmgate
StateSaveLocation=$SANDBOX_STATE_DIR
SlurmctldPidFile=$private/pid/slurmctld.pid
SlurmctldLogFile=$SANDBOX_LOG_DIR/slurmctld.log
SlurmdPidFile=$private/pid/slurmd-%n.pid
SlurmdLogFile=$SANDBOX_LOG_DIR/slurmd-%n.log
SlurmdSpoolDir=$private/spool/%n
TmpFS=$private/local
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
MailProg=/bin/true
ReturnToService=2
MessageTimeout=30
KillWait=5
END
    local gres_types
    gres_types=$(sed -E 's/.* Name=([^ ]+).*/\1/' "$SANDBOX_CONF_DIR/gres.conf" | sort -u | paste -sd,)
    [[ -z $gres_types ]] || echo "GresTypes=$gres_types"
    if $accounting; then
        echo AccountingStorageType=accounting_storage/slurmdbd
        echo AccountingStorageHost=localhost
        [[ ,$gres_types, != *,gpu,* ]] || echo AccountingStorageTRES=gres/gpu
    fi
}

# Slurm complains of a repeated key in every command, so ours give way to the lines given.
without_keys_of() {
    awk -F= 'FILENAME != "-" { given[tolower($1)]; next } !(tolower($1) in given)' "$1" -
}

# Takes whether the policy declares partitions.
write_slurm_conf() {
    describe_nodes >"$private/nodes.conf"
    printf '%s\n' "${conf_lines[@]}" >"$private/extra.conf"
    if ! $1 && ! grep -qi '^PartitionName=' "$private/extra.conf"; then
        echo "PartitionName=main Nodes=ALL Default=YES" >>"$private/extra.conf"
    fi
    # Every Slurm command remarks on an empty file.
    echo "# No policy has been applied." >"$SANDBOX_CONF_DIR/slurmgate.conf"
    {
        default_settings | without_keys_of "$private/extra.conf"
        cat "$private/nodes.conf"
        echo "Include $SANDBOX_CONF_DIR/slurmgate.conf"
        cat "$private/extra.conf"
    } >"$SLURM_CONF"

    # Newer releases set up cgroups unless told not to; older ones refuse the line.
    local release
    release=$(slurmd -V)
    release=${release##* }
    if grep -qi '^ProctrackType=proctrack/cgroup' "$SLURM_CONF"; then
        # slurmd refuses cgroup v2 without systemd.
        printf '%s\n' CgroupPlugin=cgroup/v1 CgroupMountpoint=/sys/fs/cgroup >"$SANDBOX_CONF_DIR/cgroup.conf"
    elif ((${release%%.*} >= 24)); then
        echo CgroupPlugin=disabled >"$SANDBOX_CONF_DIR/cgroup.conf"
    fi
}

write_slurmdbd_conf() {
    install -m 600 -o "$slurm_user" /dev/stdin "$SANDBOX_CONF_DIR/slurmdbd.conf" <<END
AuthType=auth/munge
DbdHost=localhost
SlurmUser=$slurm_user
PidFile=$private/pid/slurmdbd.pid
LogFile=$SANDBOX_LOG_DIR/slurmdbd.log
MessageTimeout=30
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=$slurm_user
END
}

write_plugstack_conf() {
    local plugin=$SANDBOX_PREFIX/lib/slurmgate/spank_benchmark.so line=''
    if [[ -n $policy ]]; then
        line=$(slurmgate conf plugstack) || die "'slurmgate conf plugstack' failed"
    elif [[ -e $plugin ]]; then
        line="optional $plugin"
    elif ((${#plugstack_arguments[@]} > 0)); then
        die "--plugstack needs spank_benchmark.so, which has not been built"
    fi
    echo "$line" "${plugstack_arguments[@]}" >"$SANDBOX_CONF_DIR/plugstack.conf"
}
