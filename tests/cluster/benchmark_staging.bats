#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Stage-in, stage-out and the nodes' directories.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; see benchmark_run.bash

load harness
load benchmark_run

setup_file() {
    start_sandbox --no-accounting --user ana --user bo
}

WRITE='echo $SLURMD_NODENAME >$BENCHMARK_NODE_DIR/out/name; echo $BENCHMARK_NODE_DIR >>directories'

assert_directories_gone() {
    assert_equal "$(sort -u directories | wc -l)" 1
    assert_nothing_left_on_nodes
    rm directories
}

@test "stage-in opens its source once for four nodes, and brings directories" {
    odd=$'-a "$(touch owned)" <b>\n%n\\t'
    ana sh -c 'seq 100000 >data; mkdir -p "./$0/deep"; echo inner >"./$0/deep/tool"; chmod 750 "./$0/deep/tool"' "$odd"
    ana tee look <<'END'
cd "$BENCHMARK_NODE_DIR" && echo "$(stat -c '%U %a' .) $(wc -l <data) $(cat "./$1/deep/tool") $(stat -c %a "./$1/deep/tool")"
cd "$OLDPWD" && echo "$BENCHMARK_NODE_DIR" >>directories
END
    # The tracer sees the sender, and this path leads the nodes' steps, which run in /, nowhere.
    run -0 ana strace -f -e trace=openat -o opens salloc --quiet -N4 \
        --benchmark-stage-in="/proc/self/cwd/data,$odd/" srun sh look "$odd"
    assert_equal "$(uniq -c <<<"$output" | xargs)" "4 ana 700 100000 inner 750"
    assert_equal "$(grep -c 'openat(.*cwd/data' opens)" 1
    [[ ! -e owned ]]
    assert_directories_gone
}

@test "files go in and come out under sbatch, salloc and srun, also after a failure" {
    ana sh -c 'echo payload >data'
    options=(-N4 --benchmark-stage-in=data --benchmark-stage-out='$(out) put' --benchmark-report=r.json)
    work="$WRITE"'; cp $BENCHMARK_NODE_DIR/data $BENCHMARK_NODE_DIR/out; exit 5'
    check() {
        assert_equal "$(cat ./*put/n?/name ./*put/n?/data | xargs)" "n1 n2 n3 n4 payload payload payload payload"
        assert_equal "$(ls -A ./*put)" $'n1\nn2\nn3\nn4'
        assert_report '[.state, .exit_code]' '["failed",5]'
        assert_steps "stage-in:ok stage-out:ok"
        assert_directories_gone
        rm -r ./*put r.json
    }
    batch FAILED "${options[@]}" --wrap "srun sh -c '$work'"
    check
    run -5 ana salloc "${options[@]}" srun sh -c "$work"
    check
    run -5 ana srun -n16 "${options[@]}" sh -c "$work"
    check
}

@test "a link in out to a file beside it arrives as that file" {
    batch COMPLETED --benchmark-stage-out=got --wrap 'cd $BENCHMARK_NODE_DIR; echo data >big; echo own >out/own
        ln -s ../big out/near; ln -s $PWD/big out/far; ln -s own out/alias'
    assert_equal "$(cat got/n?/{near,far,alias} | xargs)" "data data own"
    assert_equal "$(readlink got/n?/alias)" own
}

@test "a failed copy leaves the node's files, and says where" {
    ana sh -c 'mkdir results; touch results/n2'
    options=(-N3 --benchmark-stage-out=results --benchmark-report=r.json)
    check() {
        assert_steps "stage-in:ok stage-out:failed"
        assert_matches "$1" 'the files of n2 stay there, in (/[^ ]*/out)'
        assert_equal "$(as ana cat "$(on_disk_of n2 "${BASH_REMATCH[1]}")/name")" n2
        clear_nodes
        assert_equal "$(cat results/n[13]/name | xargs)" "n1 n3"
        rm -r results/n[13]
    }
    batch COMPLETED "${options[@]}" --wrap "srun sh -c '$WRITE'"
    check "$(<log)"
    run -1 ana srun --benchmark-strict "${options[@]}" sh -c "$WRITE"
    check "$output"
}

@test "a missing source warns and the rest arrives, unless strict" {
    ana touch data
    options=('--benchmark-stage-in=missing,data' --benchmark-report=r.json)
    batch COMPLETED "${options[@]}" --wrap 'test -f $BENCHMARK_NODE_DIR/data'
    assert_contains "$(<log)" "warning: stage-in: cannot read $here/missing"
    batch FAILED "${options[@]}" --benchmark-strict --wrap 'touch ran'
    [[ ! -e ran ]]
    assert_steps stage-in:failed
}

@test "the stage timeout ends a copy that hangs" {
    ana sh -c 'mkdir bin; touch data; printf "#!/bin/sh\nexec sleep 600\n" >bin/sbcast; chmod +x bin/sbcast'
    batch COMPLETED --export="ALL,PATH=$here/bin:$PATH" --benchmark-stage-in=data \
        --benchmark-stage-timeout=3 --benchmark-report=r.json --wrap true
    assert_steps stage-in:timeout
}

@test "the script can name a program in the node directory, which is one path on separate disks" {
    printf '#!/bin/sh\necho "$SLURMD_NODENAME" >>"$BENCHMARK_NODE_DIR/out/names"\n' | install /dev/stdin solver
    ana salloc -N3 --benchmark-stage-in=solver --benchmark-stage-out=got sh -c 'srun $BENCHMARK_NODE_DIR/solver'
    assert_equal "$(cat got/n?/names | xargs)" "n1 n2 n3"
}

@test "the post hook reads what stage-out has gathered, and what it adds is gathered too" {
    batch COMPLETED -N2 --benchmark-stage-out=got/%j --benchmark-report=r.json \
        --benchmark-post='cat $BENCHMARK_STAGE_OUT/*/name >$BENCHMARK_NODE_DIR/out/all' --wrap "srun sh -c '$WRITE'"
    assert_equal "$(xargs <"got/$job/n1/all")" "n1 n2"
    assert_steps "stage-in:ok stage-out:ok post:ok"
}

@test "a later copy brings an old file that has moved into another's place" {
    batch COMPLETED --benchmark-stage-out=got --benchmark-post='cd $BENCHMARK_NODE_DIR; rm -r out/state; mv next out/state' \
        --wrap 'cd $BENCHMARK_NODE_DIR; mkdir next out/state; echo new >next/file; echo old >out/state/file; sleep 2'
    assert_equal "$(cat got/n?/state/file)" new
}

@test "a node's directory that is someone else's, or a link, is not used" {
    shared=$BATS_TEST_TMPDIR/shared
    install -d -m 1777 "$shared"
    as bo mkdir -m 777 "$shared/theirs"
    as ana mkdir -m 700 "$shared/mine"
    as bo ln -s mine "$shared/link"
    for name in theirs link; do
        run -0 ana SLURMD_NODENAME=n1 "$SANDBOX_PREFIX/libexec/slurmgate/slurmgate-stage" resident \
            < <(jq -nc --arg path "$shared/$name" '{do: "open", nodes: "n1", plan: {directory: $path | explode}}')
        assert_contains "$output" "is not a private directory of yours"
        run -0 ana salloc --quiet -w n1 env SLURM_BENCHMARK_RUN_NODE_DIR="$shared/$name" srun printenv BENCHMARK_NODE_DIR
        assert_equal "$output" /dev/null/no-node-directory
    done
    assert_equal "$(find "$shared" -name out)" ""
}

@test "a heterogeneous job is staged as a whole" {
    ana sh -c 'echo payload >data'
    ana tee script <<END
#!/bin/sh
#SBATCH -N1 --benchmark-stage-in=data --benchmark-stage-out=results --benchmark-report=r.json
#SBATCH hetjob
#SBATCH -N2
srun --het-group=0,1 sh -c 'cp \$BENCHMARK_NODE_DIR/data \$BENCHMARK_NODE_DIR/out'
END
    batch COMPLETED script
    assert_equal "$(cat results/*/data | xargs)" "payload payload payload"
    assert_report .nodes 3
}

@test "MPI starts under an srun that stages, even if its step takes all of the job's memory" {
    "$MPICC" -o pi "$BATS_TEST_DIRNAME/programs/pi.c"
    run -0 ana srun -N2 -n4 --mem=100M --mpi="$MPI" --benchmark-strict --benchmark-stage-in=pi \
        --benchmark-stage-out=results sh -c 'cd $BENCHMARK_NODE_DIR && ./pi >>out/log'
    assert_contains "$(<results/n1/log)" "on 4 ranks"
}

@test "a heterogeneous srun is staged as a whole" {
    ana sh -c 'echo payload >data'
    work='cp $BENCHMARK_NODE_DIR/data $BENCHMARK_NODE_DIR/out; echo $SLURMD_NODENAME=1 >>$BENCHMARK_METRICS'
    ana srun -N1 --benchmark-strict --benchmark-stage-in=data --benchmark-stage-out=results/%j \
        --benchmark-report=r.json sh -c "$work" : -N2 sh -c "$work"
    assert_equal "$(cat "results/$(jq .job_id r.json)"/*/data | xargs)" "payload payload payload"
    assert_report '[.nodes, (.metrics | length)]' '[3,3]'
}
