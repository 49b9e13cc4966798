#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `slurmgate explain` reads a command line, and the plugin reads what a real client made of it.
# Both must reach the same verdict and the same job.

load harness
load dice

setup_file() {
    start_sandbox -f "$BATS_TEST_DIRNAME/agreement/policy.yaml" \
        --node 'n[1-4] CPUs=4 RealMemory=8192 Features=fast' \
        --node 'g[1-2] CPUs=4 RealMemory=8192 Gres=gpu:a100:4' \
        --conf Licenses=matlab:4,common:9,comsol:4 --conf AllowSpecResourcesUsage=yes \
        --conf PreemptType=preempt/partition_prio --conf PreemptMode=CANCEL \
        --conf AccountingStorageTRES=gres/gpu,license/matlab \
        --conf SlurmctldParameters=enable_expedited_requeue
    as ana tee job.sh <<<$'#!/bin/sh\ntrue' >/dev/null
    as ben tee job.sh <<<$'#!/bin/sh\ntrue' >/dev/null
}

script() {
    printf '%s\n' '#!/bin/sh' "${@:2}" | as ana tee "$1" >/dev/null
}

# Slurm's own record of a job, and explain's job, each as "account qos partitions minutes name".
assert_slurm_holds() {
    local record expected
    record=$(as root squeue --noheader --jobs "$1" --format '%a %q %P %l %j')
    expected=$(jq -r '(.components // [.]) | .[].job |
        [.account, .qos, (.partitions | join(",")), .time / 60, .job_name] | join(" ")' <<<"$2")
    assert_equal "$(awk '{
        n = split($4, part, /[-:]/)
        $4 = part[n - 1] + 60 * part[n - 2] + 1440 * part[n - 3]
    } 1' <<<"$record" | sort)" "$(sort <<<"$expected")"
}

# agree VERDICT [USER] [VARIABLE=VALUE]... CLIENT ARGUMENT...
# A batch job is held, so that Slurm's record can be compared; the others really run.
agree() {
    local verdict=$1 user=ana variables=() words explained said status=0 message
    shift
    if [[ $1 == ben ]]; then user=$1 && shift; fi
    while [[ $1 == *=* ]]; do variables+=("$1") && shift; done
    words=("$@")
    [[ $1 != sbatch ]] || words=(sbatch --hold "${@:2}")
    echo "== ${variables[*]} ${words[*]}"

    explained=$(as "$user" env "${variables[@]}" slurmgate explain --json -- "${words[@]}") || true
    said=$(as "$user" env "${variables[@]}" "${words[@]}" 2>&1 </dev/null) || status=$?
    assert_equal "$(jq -r .verdict <<<"$explained")" "$verdict"
    [[ $verdict-$status =~ ^(accept-0|reject-1)$ ]] || fail "exit status $status: $said"

    local messages
    messages=$(jq -r '(.components // [.]) | .[] | select(.verdict == $verdict) | .messages[]' \
        --arg verdict "$verdict" <<<"$explained")
    [[ -n $messages ]] || fail "explain has no message: $explained"
    while read -r message; do
        assert_contains "$said" "$message"
    done <<<"$messages"
    [[ $verdict == accept ]] || return 0

    assert_contains "$messages" "fields: "
    if [[ $1 == sbatch ]]; then
        JOB=${said##*Submitted batch job }
        assert_slurm_holds "$JOB" "$explained"
    fi
    EXPLAINED=$explained
}

# Runs the job that `agree` left held. It gets as many cores as explain said.
assert_granted() {
    as ana scontrol release "$JOB"
    wait_for_state "$JOB" COMPLETED
    assert_field "$JOB" NumCPUs "$(jq .job.cores <<<"$EXPLAINED")"
    while (($#)); do
        assert_field "$JOB" "${1%%=*}" "${1#*=}"
        shift
    done
}

@test "accounts, partitions and times" {
    agree accept sbatch job.sh
    agree accept ben sbatch --wrap true
    agree accept sbatch -A PHYSICS --qo=SHORT job.sh
    agree accept sbatch -p batch,spare,batch job.sh
    agree accept sbatch -t 0:01 job.sh
    agree accept sbatch -t 2:00:00 job.sh
    agree accept sbatch -t 2:00:01 job.sh
    agree accept sbatch --time=2-12 --time-min=90 job.sh
    agree accept sbatch --begin=2036-01-15T08:00 --deadline=2036-02-01 job.sh
    agree reject sbatch -t 72:00:01 job.sh
    agree reject sbatch -t 0 job.sh
    agree reject ben sbatch -A physics job.sh
}

@test "nodes, tasks and CPUs" {
    agree accept sbatch -N2-4 job.sh
    agree accept sbatch -N2 --ntasks-per-node=3 job.sh
    agree accept sbatch -N2-3 --tasks-per-node=2 job.sh
    agree accept sbatch -n5 --ntasks-per-node=2 job.sh
    agree accept sbatch -N4 -n2 job.sh
    agree accept sbatch -n3 -c2 job.sh
    agree accept sbatch -N2 --mincpus=3 job.sh
    agree accept sbatch -n40 -O job.sh
    agree accept sbatch -w n2,n1 -x n4 job.sh
    agree accept sbatch -N2 --hint=nomultithread job.sh
    agree accept sbatch -B 1:1:1 --ntasks-per-core=1 job.sh
    agree accept sbatch -N2 --exclusive --contiguous job.sh
    agree accept sbatch --exclusive=user job.sh
    agree accept sbatch -s job.sh
    agree reject sbatch -t 3:00:00 -n13 job.sh
    agree reject sbatch -t 3:00:00 -N4 --exclusive job.sh
    agree reject sbatch -t 3:00:00 -N4 -n5 --ntasks-per-node=4 job.sh
    agree reject sbatch -N5 job.sh
}

@test "memory and GPUs" {
    agree accept sbatch --mem=500 job.sh
    agree accept sbatch --mem=1500k job.sh
    agree accept sbatch -n4 --mem=0 job.sh
    agree accept sbatch -c2 --mem-per-cpu=1GB job.sh
    agree accept sbatch --gres=gpu job.sh
    agree accept sbatch --gres=gpu:0 job.sh
    agree accept sbatch --gres=gpu:a100:2 --mem-per-gpu=1G job.sh
    agree accept sbatch -G2 --cpus-per-gpu=2 job.sh
    agree accept sbatch -G4 --gpus-per-node=2 job.sh
    agree accept sbatch -G2 --ntasks-per-gpu=2 job.sh
    agree accept sbatch -n2 --gpus-per-task=a100:1 job.sh
    agree accept sbatch --gpus-per-socket=1 --sockets-per-node=1 job.sh
    agree reject sbatch --mem=7G job.sh
    agree reject sbatch -c2 --mem-per-cpu=4G job.sh
    agree reject sbatch --gres=gpu:5 job.sh
}

@test "arrays, labels and paths" {
    agree accept sbatch -a 1-10:3%2 job.sh
    agree accept sbatch -J 'two words' --comment="it's \$HOME" --nice=5 --no-requeue job.sh
    agree accept sbatch --mail-type=ALL,TIME_LIMIT_80 --mail-user=ana job.sh
    agree accept sbatch -D run/.. -o out/%j -e ../errors -i job.sh job.sh one -n2 'three four'
    agree accept sbatch -L matlab:2,common -C fast --prefer=fast -d singleton job.sh
    agree accept SLURM_BENCHMARK=1 sbatch job.sh
    agree reject sbatch --array=0-15,20-25 job.sh
}

@test "#SBATCH lines and variables" {
    script lines.sh '#SBATCH -t 3:00:00 -J "my job" # -N9' '' '# a note' '#SBATCH --ntasks 4' \
        ' #SBATCH -c9' true '#SBATCH -t 0'
    script endless.sh '#SBATCH --time=UNLIMITED' true
    agree accept sbatch lines.sh
    agree accept sbatch -n2 -t 10 lines.sh
    agree accept SBATCH_TIMELIMIT=20 SBATCH_PARTITION=spare sbatch lines.sh
    agree accept SBATCH_MEM_PER_NODE=7G SBATCH_TIMELIMIT=0 sbatch -t 5 --mem-per-cpu=10 job.sh
    agree accept SBATCH_GPUS=1 SBATCH_EXCLUSIVE= sbatch job.sh
    agree reject sbatch endless.sh
}

@test "heterogeneous jobs" {
    script parts.sh '#SBATCH -t 3:00:00 -n2 --mem=1G' '#SBATCH hetjob' '#SBATCH --gres=gpu:1' true
    agree accept sbatch -t 10 -p spare -n2 : -c3 job.sh
    agree accept sbatch parts.sh
    agree reject sbatch -n1 : -t 4-0 job.sh
    agree reject salloc -n1 : -t 4-0 true
    agree reject srun -t 3:00:00 true : -n13 true
}

@test "salloc and srun" {
    agree accept srun true
    agree accept ben srun -N2 -n3 --ntasks-per-node=2 --mem=100 -D /tmp -o /dev/null /bin/true
    agree accept srun --exclusive -t 3:00:00 -G1 true
    agree accept SLURM_NTASKS=2 SRUN_CPUS_PER_TASK=2 srun true
    agree accept salloc -N2-4 --ntasks-per-node=2 -D /tmp true
    agree accept SALLOC_PARTITION=spare salloc --no-shell
    agree reject srun -t 4-0 true
    agree reject salloc --mem=7G true
}

@test "Slurm grants what the policy set" {
    agree accept sbatch -J narrow -n1 -c4 --mem-per-cpu=1G --wrap 'srun echo task'
    assert_granted NumCPUs=2 NumTasks=2 CPUs/Task=1 MinMemoryNode=300M
    assert_equal "$(job_output "$JOB")" $'task\ntask'

    agree accept sbatch -J wide --ntasks-per-node=1 --mem=1G --wrap 'srun echo task'
    assert_granted NumCPUs=8 NumNodes=2 NumTasks=4 MinMemoryCPU=100M
    assert_equal "$(job_output "$JOB")" $'task\ntask\ntask\ntask'

    agree accept sbatch -J whole job.sh
    assert_granted NumCPUs=4

    agree accept sbatch -J accelerated --wrap 'printenv SLURM_GPUS_ON_NODE'
    assert_granted Partition=gpu
    assert_equal "$(job_output "$JOB")" 2

    agree accept sbatch -J plain --gres=gpu:2 -C fast --mem=1G job.sh
    assert_granted Partition=batch 'Features=(null)' TresPerNode=
}

@test "--ntasks-per-node takes its room even with fewer tasks" {
    agree accept sbatch -N2 -n3 --ntasks-per-node=4 job.sh
    if slurm_since 25.05 && ! slurm_since 25.11; then
        # This release alone gives such a job less than rules count.
        assert_equal "$(jq .job.cores <<<"$EXPLAINED")" 8
        as ana scontrol release "$JOB"
        wait_for_state "$JOB" COMPLETED
        assert_field "$JOB" NumCPUs 3
    else
        assert_granted NumCPUs=8
    fi
}

@test "options that tune a job" {
    agree accept sbatch --switches=2@1:30 --spread-job --use-min-nodes -N1-2 --batch=fast -C fast \
        --network=x --delay-boot=2 --wait-all-nodes=1 --kill-on-invalid-dep=no -k job.sh
    agree accept sbatch -m '*:*:block,NoPack' --mem-bind=v,map_mem:0*2,1 --signal=B:sigusr1 \
        --cpu-freq=lo-hi:Perf --open-mode=a --profile=Task,energy --acctg-freq=task=5 job.sh
    agree accept sbatch -n2 -m plane=2 --signal=R:15@5 --cpu-freq=2400000 --profile=all \
        --export=NONE --container=/bundle job.sh
    if sbatch --help | grep -qe --power; then agree accept sbatch --power=level job.sh; fi
    agree accept sbatch -G1 --gpu-bind=closest --gpu-freq=high --gres-flags=enforce-binding job.sh
    agree accept SBATCH_SIGNAL=TERM@9 SBATCH_SPREAD_JOB=1 sbatch job.sh
    agree accept sbatch --signal=TERM --switches=1 -k : -n2 job.sh
    agree accept SLURM_BENCHMARK_TAG=a=b sbatch --benchmark-strict --benchmark-core-dumps=off job.sh
    agree accept srun --cpu-bind=q,cores,none --benchmark-mpi-init-timeout=600 --mem-bind=local true
    agree accept srun --hint=nomultithread -I true
    agree accept srun --threads-per-core=1 echo --pty
    agree accept srun --ntasks-per-core=1 --pty true
    agree reject sbatch -G1 --mem-per-gpu=0 job.sh
}

# getopt lists every long option, hidden ones too, when it is given an abbreviation of them all.
@test "explain knows every option that this Slurm's sbatch, salloc and srun have" {
    local client theirs ours
    for client in sbatch salloc srun; do
        theirs=$(as ana "$client" --= 2>&1 | grep -oP "(?<= '--)[\w-]+(?=')" | sort -u)
        ours=$(as ana slurmgate explain -- "$client" --= 2>&1 | grep -oP '(?<= --)[\w-]+' | sort -u)
        assert_contains "$theirs" ntasks-per-node
        assert_equal "$client $(comm -23 <(echo "$theirs") <(echo "$ours") | xargs)" "$client "
    done
}

@test "a rule sees each licence of a choice, and one that it adds ends the choice" {
    needs_slurm 25.05
    agree accept sbatch -L 'comsol|matlab:2' job.sh
    assert_field "$JOB" Licenses 'comsol|matlab:2'
    as ana scontrol update job="$JOB" Licenses='matlab|comsol'
    run ! as ana scontrol update job="$JOB" Licenses='comsol|matlab:4'
    assert_field "$JOB" Licenses 'matlab|comsol'
    agree reject sbatch -L 'comsol|matlab:4' job.sh
    agree accept sbatch -J licensed -L 'comsol|matlab:2' job.sh
    assert_contains "$EXPLAINED" "changed your --licenses=comsol|matlab:2 to comsol,common"
    assert_granted Licenses=comsol,common
    agree accept sbatch -J licensed -L 'comsol|common:2' job.sh
    assert_granted Licenses=common:2
    agree accept sbatch -J choosy job.sh
    assert_field "$JOB" Licenses 'matlab|comsol'
}

@test "a rule sees the licences of each task" {
    needs_slurm 23.11
    agree accept sbatch -n2 -L common --tres-per-task=license/matlab=1 job.sh
    assert_matches "$(job_field "$JOB" Licenses)" '^common,matlab[:=]2$'
    run ! as ana scontrol update job="$JOB" NumTasks=4
    agree reject sbatch -n2 --tres-per-task=license/matlab=2 job.sh
    agree accept sbatch -J licensed -n2 --tres-per-task=license/matlab=1 job.sh
    assert_matches "$(job_field "$JOB" Licenses)" '^common,matlab[:=]2$'
}

@test "--external" {
    needs_slurm 25.05
    agree accept sbatch --external -N2
    assert_equal "$(jq -c '.job | [.external, .interactive]' <<<"$EXPLAINED")" '[true,false]'
    as ana scontrol update job="$JOB" Comment=later
    agree accept SBATCH_SEGMENT_SIZE=1 sbatch job.sh
}

@test "expedited requeue, --resources and the segments' options" {
    needs_slurm 25.11
    agree accept sbatch --requeue=expedite job.sh
    assert_field "$JOB" ExpeditedRequeue Yes
    agree accept sbatch -J patient --requeue=expedite job.sh
    assert_field "$JOB" ExpeditedRequeue ""
    agree accept sbatch --requeue=expedite --spread-segments : -n2 job.sh
    agree accept sbatch --consolidate-segments --spread-segments job.sh
    agree accept SLURM_SPREAD_SEGMENTS=1 srun true
    agree accept sbatch -L common --resources=matlab:2 job.sh
    agree reject sbatch --resources=matlab:4 job.sh
}

@test "--mem-update and --container-type" {
    needs_slurm 26.05
    agree accept sbatch --mem=1G --mem-update=20@1:30 --container-type=oci job.sh
    as ana scontrol update job="$JOB" Comment=later
    agree accept sbatch -J thrifty --mem=1G job.sh
    assert_field "$JOB" MemUpdate 30%@10min
    agree accept sbatch -J patient --mem=1G --mem-update=20@5 job.sh
    assert_field "$JOB" MemUpdate ""
    agree accept srun --exclusive=allocation true
}

@test "--core-spec and --thread-spec take whole nodes" {
    agree reject sbatch -t 3:00:00 -N4 --core-spec=0 job.sh
    agree reject sbatch -t 3:00:00 -N4 --thread-spec=1 job.sh
    agree accept sbatch --core-spec=0 job.sh
    assert_granted NumCPUs=4
    agree accept sbatch -J untuned --core-spec=0 --signal=TERM --spread-job --switches=1 job.sh
    assert_granted NumCPUs=1 'CoreSpec=*'
}

@test "Slurm holds the tuning that the policy set, and lets the job be updated" {
    agree accept sbatch -J tuned -C fast job.sh
    run -0 as ana scontrol show job "$JOB"
    local part
    for part in Switches=2@00:01:30 DelayBoot=00:02:00 SpreadJob=Yes BatchFeatures=fast \
        GresEnforceBind=Yes InvalidDependent=Yes CPU_min_freq=Low CPU_max_freq=High; do
        assert_contains "$output" "$part"
    done
    as ana scontrol update job "$JOB" comment=later
    assert_field "$JOB" Comment later
}

@test "made-up command lines" {
    local round verdict verdicts=''
    cast_dice 25
    for ((round = 0; round < ROUNDS; round++)); do
        some_of 4 '-t<1|0:30|2:00:00|121|3-0|3-0:0:1|0>' '-N<1|2|1-2|2-4|5>' \
            '<-n1|-n3|-n8|-n13|--ntasks-per-node=2>' '-c<1|2|4>' '--gres=gpu<:1|:a100:2|:0|:5>' \
            '<--mem=500|--mem=7G|--mem=0|--mem-per-cpu=1G>' '-p<batch|spare|batch,spare>' \
            '-q<short|long|LONG>' '-A<physics|PHYSICS|physics|biology>' '-J<narrow|wide|whole|plain|a>' \
            '<--exclusive|--contiguous|--no-requeue|--nice=3>' '--array=<1-3|0-40:2|1-9%2>' \
            '-L<matlab:2|common>' '--signal=<TERM|B:USR1@9>' '--mail-type=<ALL|END,FAIL>'
        verdict=$(as ana slurmgate explain --json -- sbatch "${CHOSEN[@]}" job.sh | jq -r .verdict)
        agree "$verdict" sbatch "${CHOSEN[@]}" job.sh
        verdicts+=" $verdict"
    done
    assert_contains "$verdicts" accept
    assert_contains "$verdicts" reject
}
