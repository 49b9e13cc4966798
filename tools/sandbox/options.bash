# SPDX-License-Identifier: GPL-2.0-or-later
# The command line of slurmgate-sandbox.
# shellcheck disable=SC2034 # the settings are read by the other parts

# Each node is a slurmd process on this machine.
readonly max_nodes=64
readonly max_gpus=64
readonly name_pattern='[A-Za-z_][A-Za-z0-9_.@-]*'

usage() {
    cat <<END
Usage: slurmgate-sandbox [-f POLICY] [OPTION]... [-- COMMAND [ARGUMENT]...]

Boots a real Slurm cluster in private namespaces, runs COMMAND in it or opens a shell, and
removes the cluster. Needs root.

  -f, --file POLICY       govern the cluster by POLICY, and make the nodes, users and groups
                          that it names, with a user GROUP_user in each group
                          (default: a plain cluster, on which anyone may run jobs)
  -N, --nodes COUNT       make the nodes n1 to nCOUNT, besides any that are named
                          (default: 4 if none is named; at most $max_nodes in all)
      --cores COUNT       pretend CPUs on each node (default: 4)
      --memory SIZE       pretend memory on each node, such as 512M or 64G (default: 8G)
      --node 'NAMES [KEY=VALUE]...'
                          make or describe nodes as a NodeName line does; repeatable:
                          --node 'n[5-6] CPUs=8 RealMemory=64000 Features=big Gres=gpu:a100:2'
  -u, --user NAME[:GROUP,...]
                          make a user, with a home directory and these groups; repeatable
      --as NAME           run COMMAND or the shell as this user (default: root)
      --conf LINE         add a line to slurm.conf, in place of the sandbox's own setting of
                          that key; repeatable
      --plugstack ARGUMENT
                          add an argument to the SPANK plugin's line; repeatable
      --no-accounting     start neither MariaDB nor slurmdbd
      --keep DIRECTORY    put conf/, log/, state/ and home/ in this new directory, and leave it
  -h, --help              show this text

Inside:
  sandbox as USER [COMMAND...]        act as a user
  sandbox add-user NAME[:GROUP,...]   make a user, or add one to groups
  sandbox start|stop|restart DAEMON   slurmctld, slurmdbd, settle, or a node's name for its slurmd
  \$SANDBOX_CONF_DIR    slurm.conf, slurmgate.yaml, slurmgate.conf and plugstack.conf
  \$SANDBOX_LOG_DIR     slurmctld.log, slurmdbd.log and slurmd-NODE.log
  \$SANDBOX_STATE_DIR   the controller's StateSaveLocation
  \$SANDBOX_HOME_DIR    a home directory for each user
  \$SANDBOX_PREFIX      a copy of slurmgate that every user can read

Exit status: COMMAND's; 1 if the policy is invalid; 2 if the cluster could not start.
END
}

require_count() {
    [[ $2 =~ ^[1-9][0-9]{0,3}$ ]] || die "$1 takes a number from 1 to 9999, not '$2'"
}

require_user_spec() {
    [[ $1 =~ ^$name_pattern(:$name_pattern(,$name_pattern)*)?$ ]] ||
        die "'$1' is not a user; write NAME or NAME:GROUP,GROUP"
}

set_memory() {
    [[ ${1^^} =~ ^([1-9][0-9]{0,8})([MGT])(I?B)?$ ]] ||
        die "--memory takes a size with a unit, such as 512M or 64G, not '$1'"
    local -A mib_per=([M]=1 [G]=1024 [T]=1048576)
    memory_mib=$((BASH_REMATCH[1] * ${mib_per[${BASH_REMATCH[2]}]}))
}

parse_options() {
    policy='' node_count=0 cores=4 memory_mib=8192 run_as=root accounting=true keep=''
    node_specs=() user_specs=() conf_lines=() plugstack_arguments=()

    local parsed
    parsed=$(getopt --name slurmgate-sandbox --options +f:N:u:h --longoptions \
        file:,nodes:,cores:,memory:,node:,user:,as:,conf:,plugstack:,no-accounting,keep:,help \
        -- "$@") || die "see 'slurmgate-sandbox --help'"
    eval "set -- $parsed"

    while [[ $1 != -- ]]; do
        case $1 in
        -h | --help) usage && exit ;;
        --no-accounting) accounting=false && shift && continue ;;
        esac
        [[ $2 == *[![:space:]]* ]] || die "$1 needs a value"
        case $1 in
        -f | --file) policy=$2 ;;
        -N | --nodes) require_count "$1" "$2" && node_count=$2 ;;
        --cores) require_count "$1" "$2" && cores=$2 ;;
        --memory) set_memory "$2" ;;
        --node) node_specs+=("${2#NodeName=}") ;;
        -u | --user) require_user_spec "$2" && user_specs+=("$2") ;;
        --as) run_as=$2 ;;
        --conf)
            [[ ${2,,} != nodename=* ]] || die "give nodes with --node, not --conf: $2"
            conf_lines+=("$2")
            ;;
        --plugstack) plugstack_arguments+=("$2") ;;
        --keep) keep=$(realpath --canonicalize-missing -- "$2") ;;
        esac
        shift 2
    done
    shift
    command=("$@")

    [[ -z $policy || -f $policy ]] || die "the policy '$policy' is not a file"
    [[ -z $keep || ! -e $keep ]] || die "--keep needs a new directory, and '$keep' exists"
    [[ $keep != /@(etc|run|dev/shm)/* ]] ||
        die "the cluster has its own /etc, /run and /dev/shm, so '$keep' would vanish; keep it elsewhere"
    [[ $keep != *[[:space:]:#%\\]* ]] || die "slurm.conf cannot hold the path '$keep'; use a plainer one"
}
