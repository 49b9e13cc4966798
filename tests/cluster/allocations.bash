# SPDX-License-Identifier: GPL-2.0-or-later
# For a policy whose last rule sets the job's comment to what `allocated` prints.

# Nodes, cores, GPUs, the memory of the fullest node, and whether it may be requeued.
allocated() {
    as root scontrol --details show job "$1" | awk '
        match($0, /NumNodes=[0-9]+/) { nodes = substr($0, RSTART + 9, RLENGTH - 9) }
        match($0, /NumCPUs=[0-9]+/) { cores = substr($0, RSTART + 8, RLENGTH - 8) }
        match($0, / Mem=[0-9]+/) { here = substr($0, RSTART + 5, RLENGTH - 5) + 0; if (here > mem) mem = here }
        /JOB_GRES=/ { for (at = split($1, items, ","); at > 0; at--) { sub(/.*:/, "", items[at]); gpus += items[at] } }
        / Requeue=/ { requeue = / Requeue=1/ ? "true" : "false" }
        END { print nodes "," cores "," gpus + 0 "," mem "," requeue }'
}

# gets SIZE OPTION...: Slurm allocates that, and both the rules and `explain` say so.
gets() {
    local job
    job=$(submit ana -t 5 "${@:2}" --wrap 'sleep 300')
    wait_for_state "$job" RUNNING
    assert_equal "$(allocated "$job")" "$1"
    assert_field "$job" Comment "$1"
    assert_equal "$(as ana slurmgate explain --json -- sbatch -t 5 "${@:2}" --wrap true | jq -r .job.comment)" "$1"
    cancel_all_jobs
}
