# SPDX-License-Identifier: GPL-2.0-or-later
# etc/examples/groups.yaml on six nodes of 128 cores: routing, shares, priorities and caps.
load harness

setup_file() {
    start_sandbox -f "$BATS_TEST_DIRNAME/../../etc/examples/groups.yaml" --cores 128 \
        --user ana:grp1 --user amy:grp1 --user nobody_yet
}

# assert_route USER PARTITION QOS TIME OPTION...
assert_route() {
    local job
    job=$(submit "$1" --hold "${@:5}" --wrap true)
    assert_equal "$(as root squeue --all -h -j "$job" -o '%P %q %l')" "$2 $3 $4"
}

@test "jobs land where their time says" {
    assert_route ana batch tiny 20:00 -t 20:00
    assert_route ana batch short 21:00 -t 20:01
    assert_route ana batch short 2:00:00 -t 2:00:00
    assert_route ana own_grp1,pool long 2:01:00 -t 2:00:01
    assert_route carol pool long 2:01:00 -t 2:00:01
    assert_route ana own_grp1,pool long 3-00:00:00 -t 72:00:00
    assert_route ana batch short 2:00:00
    assert_route carol idle idle 10:00:00 -p idle -t 10:00:00
    assert_route carol idle idle 2:00:00 --qos idle
}

@test "a job over 72 hours is refused with the figure and Slurm's code for time" {
    run -1 as ana sbatch -t 72:00:01 --wrap true
    assert_contains "$output" "jobs may run 72 hours at most, and you asked for 72h1m"
    assert_contains "$output" "Requested time limit is invalid"
}

@test "salloc and srun are routed and refused alike" {
    run -0 as ana srun -t 10 printenv SLURM_JOB_PARTITION SLURM_JOB_QOS
    assert_equal "$output" $'batch\ntiny'
    run -0 as ana salloc -t 3:00:00 printenv SLURM_JOB_PARTITION
    assert_contains "$output" own_grp1
    run ! as ana srun -t 4-0 true
    assert_contains "$output" "72 hours at most"
    run ! as ana salloc -t 4-0 true
    assert_contains "$output" "72 hours at most"
}

@test "a user whose value is overridden is told, and --parsable stays clean" {
    run -0 --separate-stderr as ana sbatch --parsable --hold -p pool -t 5 --wrap true
    assert_matches "$output" '^[0-9]+$'
    # shellcheck disable=SC2154 # set by run
    assert_contains "$stderr" "changed your --partition=pool to batch"
    run -0 --separate-stderr as ana sbatch --parsable --hold -t 5 --wrap true
    assert_equal "$stderr" ""
}

@test "an update that is overridden is logged" {
    job=$(submit ana --hold -t 5 --wrap true)
    as ana scontrol update job="$job" partition=pool
    assert_field "$job" Partition batch
    assert_contains "$(grep "accepted the update of job $job " "$SANDBOX_LOG_DIR/slurmctld.log")" \
        "changed your --partition=pool to batch"
}

@test "sshare shows the shares" {
    run -0 as ana sshare --noheader --parsable2 --format Account,User,RawShares -A grp1,guests
    assert_contains "$output" "grp1||20"
    assert_contains "$output" "guests||1"
}

@test "jobs that compete for one node start in the order tiny, short, long" {
    local order=$BATS_TEST_TMPDIR/order blocker last time
    install -m 666 /dev/null "$order"
    blocker=$(submit ana -w n5 --exclusive -t 5 --wrap 'sleep 600')
    wait_for_state "$blocker" RUNNING
    for time in 10:00:00 1:00:00 10:00; do
        job=$(submit carol -w n5 --exclusive -t $time --wrap "printenv SLURM_JOB_QOS >>$order")
        last=${last:-$job}
    done
    as ana scancel "$blocker"
    wait_for_state "$last" COMPLETED
    assert_equal "$(<"$order")" $'tiny\nshort\nlong'
}

@test "a job that alone exceeds a per-user cap is refused" {
    run -1 as ana sbatch -n 257 --wrap true
    assert_contains "$output" "allows 256 cores per user, and this job alone needs 257 cores"
    assert_contains "$output" "ask for less"
    run -1 as ana sbatch -p idle -n 513 --wrap true
    assert_contains "$output" "QOS idle allows 512 cores per user, and this job alone needs 513"
}

@test "jobs that exceed a cap together pend, while another user's start" {
    first=$(submit ana -n 200 --wrap 'sleep 600')
    wait_for_state "$first" RUNNING
    second=$(submit ana -n 100 -t 10 --wrap 'sleep 600')
    other=$(submit amy -n 100 --wrap 'sleep 600')
    wait_for_state "$other" RUNNING
    wait_for_field "$second" Reason QOSMaxCpuPerUserLimit
    as ana scancel "$first"
    wait_for_state "$second" RUNNING
}

@test "a partition that could never run the job is dropped, or the job refused" {
    assert_route ana own_grp1 long 3:00:00 -t 3:00:00 -n 150
    run -1 as ana sbatch -t 3:00:00 -n 200 --wrap true
    assert_contains "$output" "it gives grp1 153 cores at once"
    assert_contains "$output" "partition pool cannot run this job: the job needs 200 cores, and it has 128"
}

@test "a user with no account is told so, and the next user is served" {
    run -1 as nobody_yet sbatch --wrap true
    assert_contains "$output" "user nobody_yet has no account on this cluster"
    assert_contains "$output" "Invalid account"
    assert_route carol batch short 2:00:00
}

@test "no bypass: a list of partitions" {
    assert_route carol pool long 10:00:00 -p idle,batch -t 10:00:00
    assert_route carol pool long 10:00:00 -p batch,own_grp1 --qos short -t 10:00:00
    assert_route carol idle idle 10:00:00 -p idle,idle -t 10:00:00
}

@test "no bypass: an account in capitals, or another group's account or partition" {
    assert_route ana own_grp1,pool long 10:00:00 -A GRP1 -t 10:00:00
    for account in grp1 GRP1; do
        run -1 as carol sbatch -A $account -t 10:00:00 --wrap true
        assert_contains "$output" "you are not a member of account grp1; your accounts: guests"
    done
    assert_route carol pool long 10:00:00 -p own_grp1 -t 10:00:00
    run -1 as carol sbatch -w n1 -t 10:00:00 --wrap true
    assert_contains "$output" "does not have all of the nodes n1"
}

@test "no bypass: -t 0 and --time-min" {
    run -1 as ana sbatch -t 0 --wrap true
    assert_contains "$output" "you asked for unlimited"
    run -1 as ana sbatch -t 100:00:00 --time-min 10 --wrap true
    assert_contains "$output" "you asked for 100h"
    run -1 as ana sbatch --time-min 10:00:00 --wrap true
    assert_contains "$output" "--time-min=10h is above the job's time limit of 2h"
    assert_route carol pool long 10:00:00 -t 10:00:00 --time-min 10
}

@test "no bypass: --exclusive and a range of nodes" {
    run -1 as ana sbatch -N3 --exclusive --wrap true
    assert_contains "$output" "needs 384 cores, as it takes whole nodes"
    # Slurm counts one core on each node, so the cap on cores has nothing against it.
    job=$(submit ana -N3 --mem=0 --wrap 'sleep 600')
    wait_for_state "$job" RUNNING
    assert_field "$job" NumCPUs 3
    as ana scancel "$job"
    run -1 as ana sbatch -N3-4 --ntasks-per-node 100 --wrap true
    assert_contains "$output" "needs 300 cores"
    job=$(submit ana -N2-4 --exclusive --wrap 'sleep 600')
    wait_for_state "$job" RUNNING
    assert_field "$job" NumCPUs 256
    job=$(submit ana --hold -N1 --exclusive --wrap true)
    run -1 as ana scontrol update job="$job" NumNodes=6-6 OverSubscribe=yes
    assert_field "$job" NumNodes 1-1
    as ana scontrol update job="$job" NumNodes=1-6
    assert_field "$job" NumNodes 1-2
}

@test "no bypass: an array" {
    run -1 as ana sbatch --array 1-3 -t 4-0 --wrap true
    run -1 as ana sbatch --array 1-3 -n 257 --wrap true
    job=$(submit ana --array 1-3 -n 128 -t 10 --wrap 'sleep 600')
    wait_for_state "${job}_2" RUNNING
    wait_for_field "${job}_3" Reason QOSMaxCpuPerUserLimit
    run -1 as ana scontrol update JobId="${job}_3" TimeLimit=10:00:00
    assert_field "${job}_3" TimeLimit 00:10:00
}

@test "no bypass: a heterogeneous component" {
    run -1 as ana sbatch -t 10 : -t 4-0 --wrap true
    assert_contains "$output" "72 hours at most"
    run -1 as ana sbatch -n 1 : -n 257 --wrap true
    assert_contains "$output" "needs 257 cores"
    run ! as ana salloc -n 1 : -n 257 true
    assert_contains "$output" "needs 257 cores"
    job=$(submit carol --hold -t 10 : -t 10:00:00 -p batch --wrap true)
    assert_field "$job+0" Partition batch
    assert_field "$job+1" Partition pool
    run -1 as carol scontrol update JobId="$job+1" TimeLimit=4-0
}

@test "no bypass: an update of the time routes a pending job again" {
    job=$(submit ana --hold -t 10 --wrap true)
    as ana scontrol update JobId="$job" TimeLimit=10:00:00
    assert_equal "$(as root squeue --all -h -j "$job" -o '%P %q %l')" "own_grp1,pool long 10:00:00"
    run -1 as ana scontrol update JobId="$job" TimeLimit=4-0
    assert_contains "$output" "time limit is invalid"
    wait_for_log slurmctld "you asked for 96h"
    run -1 as ana scontrol update JobId="$job" TimeLimit=UNLIMITED
    run -1 as ana scontrol update JobId="$job" TimeLimit+=70:00:00
    as ana scontrol update JobId="$job" TimeLimit=1:00:00
    assert_equal "$(as root squeue --all -h -j "$job" -o '%P %q %l')" "batch short 1:00:00"
}

@test "no bypass: an update of the partition, the QOS, the account or the CPUs" {
    job=$(submit carol --hold -t 10:00:00 --wrap true)
    for change in Partition=batch Partition=own_grp1 Partition=batch,idle QOS=tiny Account=grp1 \
        Account=GRP1 'Partition=batch QOS=short' NumCPUs=129; do
        # shellcheck disable=SC2086 # two words in one case
        as carol scontrol update JobId="$job" $change || true
        assert_equal "$(as root squeue --all -h -j "$job" -o '%a %P %q %C')" "guests pool long 1"
    done
    job=$(submit ana --hold --wrap true)
    for change in NumCPUs=257 NumTasks=257 'NumNodes=3 OverSubscribe=no' 'NumNodes=3 MinCPUsNode=100'; do
        # shellcheck disable=SC2086
        run -1 as ana scontrol update JobId="$job" $change
    done
    as ana scontrol update JobId="$job" NumCPUs=256
    assert_equal "$(as root squeue -h -j "$job" -o %C)" 256
}

@test "a running job may be renamed and shortened, and stays where it is" {
    job=$(submit ana -t 10:00:00 --wrap 'sleep 600')
    wait_for_state "$job" RUNNING
    as ana scontrol update JobId="$job" JobName=renamed
    as ana scontrol update JobId="$job" TimeLimit=10
    run -1 as ana scontrol update JobId="$job" QOS=tiny
    assert_equal "$(as root squeue --all -h -j "$job" -o '%j %P %q %l')" "renamed own_grp1 long 10:00"
}

@test "hold and release still work" {
    job=$(submit ana --begin now+1hour --wrap true)
    as ana scontrol hold "$job"
    assert_field "$job" Priority 0
    as ana scontrol update JobId="$job" StartTime=now
    as ana scontrol release "$job"
    wait_for_state "$job" COMPLETED
}
