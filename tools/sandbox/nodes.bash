# SPDX-License-Identifier: GPL-2.0-or-later
# The pretend nodes: which there are, and their lines in slurm.conf and gres.conf.
# shellcheck disable=SC2154 # see layout.bash and options.bash

readonly first_port=17001
declare -A node_settings=()

expand_hostlist() {
    # scontrol makes up names for an unclosed bracket.
    [[ $1 =~ ^([A-Za-z0-9_.,-]|\[[0-9,-]+\])+$ && $1 != -* ]] || return 0
    # scontrol wants a configuration even for this.
    printf 'ClusterName=sandbox\nSlurmctldHost=localhost\n' >"$private/minimal.conf"
    SLURM_CONF=$private/minimal.conf scontrol show hostnames "$1" 2>/dev/null
}

# Takes node names. Each later setting of a key replaces the earlier.
add_nodes() {
    local settings=$1 name
    shift
    for name; do
        [[ $name =~ ^[A-Za-z0-9][A-Za-z0-9_.-]*$ ]] || die "'$name' is not a node's name"
        node_settings[$name]+=" $settings"
        ((${#node_settings[@]} <= max_nodes)) ||
            die "more than $max_nodes nodes, and each is a process on this machine;" \
                "try a copy of the policy with a few nodes in each partition, or ask for fewer"
    done
}

# Takes the policy's nodes, and sets `nodes` to all of them.
choose_nodes() {
    local spec hostlist settings names
    add_nodes '' "$@"
    for spec in "${node_specs[@]}"; do
        read -r hostlist settings <<<"$spec"
        mapfile -t names < <(expand_hostlist "$hostlist")
        ((${#names[@]} > 0)) || die "--node: '$hostlist' is not a list of nodes"
        add_nodes "$settings" "${names[@]}"
    done
    ((node_count > 0 || ${#node_settings[@]} > 0)) || node_count=4
    mapfile -t names < <(seq -f 'n%.0f' "$node_count")
    add_nodes '' "${names[@]}"
    mapfile -t nodes < <(printf '%s\n' "${!node_settings[@]}" | sort -V)
}

# Slurm ignores a GPU without a device file, and wants a different file for each.
describe_gres() {
    local node=$1 item name type count devices device gpus=0
    for item in ${2//,/ }; do
        [[ $item =~ ^([A-Za-z_]+)(:([A-Za-z0-9_.-]+))?:([1-9][0-9]*[KMG]?)$ ]] ||
            die "--node: write Gres=NAME[:TYPE]:COUNT, not '$item'"
        name=${BASH_REMATCH[1]} type=${BASH_REMATCH[3]} count=${BASH_REMATCH[4]}
        if [[ $name != gpu ]]; then
            echo "NodeName=$node Name=$name${type:+ Type=$type} Count=$count"
            continue
        fi
        if [[ ! $count =~ ^[0-9]{1,3}$ ]] || ((gpus + count > max_gpus)); then
            die "--node: a node may have $max_gpus GPUs at most"
        fi
        devices=''
        for ((device = gpus; device < gpus + count; device++)); do
            ln -sf /dev/null "$private/dev/gpu$device"
            devices+=${devices:+,}$private/dev/gpu$device
        done
        gpus=$device
        echo "NodeName=$node Name=gpu${type:+ Type=$type} File=$devices"
    done
}

describe_node() {
    local node=$1 port=$2 word key words
    local -A setting=([realmemory]=RealMemory=$memory_mib)
    read -ra words <<<"${node_settings[$node]}"
    for word in "${words[@]}"; do
        [[ $word == ?*=* ]] || die "--node: write KEY=VALUE, not '$word'"
        key=${word%%=*}
        setting[${key,,}]=$word
    done
    # A line from a real site names addresses that do not exist here.
    unset 'setting[nodeaddr]' 'setting[nodehostname]' 'setting[port]'
    [[ " ${!setting[*]} " =~ \ (cpus|sockets|socketsperboard|corespersocket)\  ]] ||
        setting[cpus]=CPUs=$cores
    if [[ -v setting[gres] ]]; then
        describe_gres "$node" "${setting[gres]#*=}" >>"$SANDBOX_CONF_DIR/gres.conf"
    fi
    echo "NodeName=$node NodeAddr=127.0.0.1 Port=$port ${setting[*]}"
}

# Prints the lines for slurm.conf, and writes gres.conf.
describe_nodes() {
    local node port=$first_port
    : >"$SANDBOX_CONF_DIR/gres.conf"
    for node in "${nodes[@]}"; do
        describe_node "$node" $((port++))
        echo "127.0.0.1 $node" >>/etc/hosts
        mkdir "$private/spool/$node"
        mkdir -m 1777 "$private/disks/$node"
    done
}
