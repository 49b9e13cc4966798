#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What a report says of the user's steps, their metrics, and how to repeat them.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; see benchmark_run.bash

load harness
load benchmark_run

setup_file() {
    start_sandbox --no-accounting --user ana --node 'n[1-4] Gres=gpu:a100:1'
}

@test "each srun is recorded, and one that crashes fails the run whatever the script does next" {
    batch COMPLETED -N4 --benchmark-report=r.json --benchmark-pre='srun false; true' \
        --wrap 'srun -O -n8 sleep 0.3; srun -N2 -n2 sh -c "kill -SEGV \$\$"; srun -n999 true; echo done'
    assert_report '[.user_steps[] | [.command, .nodes, .tasks, .exit_code]]' \
        '[["sleep 0.3",4,8,0],["sh -c '\''kill -SEGV $$'\''",2,2,139],["srun -n999 true",0,0,1]]'
    assert_report '.user_steps[0] | [.seconds > 0.3, .launch_skew > 0, .launch_skew < .seconds, .slowest_node[:1]]' '[true,true,true,"n"]'
    assert_report '[.state, .exit_code]' '["failed",0]'
    assert_matches "$(<log)" "counts as failed, since step [0-9] .* exited with 139"
    assert_equal "$(ana slurmgate report --json r.json | jq -c '.series[0] | [.completed, .run_seconds]')" '[0,null]'
}

@test "a step that may fail leaves the run completed" {
    batch COMPLETED --benchmark-report=r.json --wrap 'srun --benchmark-may-fail false; srun true'
    assert_report '[.state, .user_steps[].may_fail]' '["completed",true,false]'
    batch COMPLETED --benchmark-report=r.json --benchmark-may-fail --wrap 'srun false; true'
    assert_report .state '"completed"'
    ana srun -N2 --benchmark-report=r.json true
    assert_report '[.state, (.user_steps[] | .command, .nodes, .exit_code)]' '["completed","true",2,0]'
}

@test "the node whose tasks start last is named" {
    # slurmd reads this file for each step, and stands before the plugin with it.
    cat >slow.c <<'END'
#include <stdint.h>
#include <string.h>
#include <unistd.h>
#include <slurm/spank.h>
SPANK_PLUGIN(slow, 1)
int slurm_spank_task_init(spank_t handle, int count, char** arguments) {
    char node[9] = "";
    spank_getenv(handle, "SLURMD_NODENAME", node, sizeof node);
    return strcmp(node, "n3") == 0 ? sleep(2) : 0;
}
END
    cc -shared -fPIC -I "$SLURM_HEADERS" -o slow.so slow.c
    sed -i "1i required $here/slow.so" "$SANDBOX_CONF_DIR/plugstack.conf"
    batch COMPLETED -N4 --benchmark-report=r.json --wrap 'srun true'
    sed -i 1d "$SANDBOX_CONF_DIR/plugstack.conf"
    assert_report '.user_steps[0] | [.slowest_node, .launch_skew > 1]' '["n3",true]'
}

@test "a series of sruns in one allocation is a scaling study" {
    ana tee solver <<<'[ $SLURM_PROCID != 0 ] || echo "rate: $((100 * SLURM_NNODES)) cells"; [ $SLURM_NNODES != 3 ]'
    batch COMPLETED -N4 --benchmark-report=r.json --benchmark-metric='rate:cells/s=^rate: (\d+)' \
        --wrap 'for n in 1 2 3 4; do srun -N$n -n$n sh solver $n; echo size=$n >>$BENCHMARK_METRICS; done'
    assert_equal "$(ana slurmgate report --json r.json |
        jq -c '[.series[] | select(.tags.step == "sh solver N") | [.nodes, .metrics.rate, .metrics.size]]')" \
        '[[1,100,1],[2,200,2],[3,null,null],[4,400,4]]'
}

# study SCRIPT OPTION...: each series of steps, as [step, nodes, completed, metrics].
study() {
    batch COMPLETED -N2 --benchmark-report=r.json "${@:2}" --wrap "$1" >&2
    ana slurmgate report --json r.json | jq -c '[.series[] | select(.tags.step) | [.tags.step, .nodes, .completed, .metrics[]]]'
}

@test "a study keeps each value and verdict with its own step" {
    assert_equal "$(study 'for s in a1 a2; do for n in 1 2; do srun -N$n -n$n true $s out.$SLURM_JOB_ID; done; done')" \
        '[["true a1 out.%j",1,1],["true a1 out.%j",2,1],["true a2 out.%j",1,1],["true a2 out.%j",2,1]]'
    assert_equal "$(study 'for n in 1 2; do echo size=$n >>$BENCHMARK_METRICS; srun -N$n -n$n true; done')" \
        '[["true",1,1,1],["true",2,1,2]]'
    ana tee solver <<<'[ $SLURM_PROCID = 0 ] || exit 0; [ $SLURM_NNODES = 1 ] || echo PASSED; printf "rate $SLURM_NNODES\ntime $$\n" >own.log'
    assert_equal "$(study 'srun -N1 -n1 sh solver; srun sh solver' --benchmark-success=PASSED)" '[["sh solver",1,0],["sh solver",2,1]]'
    # The second step writes the file anew.
    assert_equal "$(study 'srun -N1 -n1 sh solver; srun sh solver' --benchmark-output=own.log --benchmark-metric='rate=rate (.*)')" \
        '[["sh solver",1,1,null],["sh solver",2,1,2]]'
}

@test "a step is judged by its own output, also if that comes late or is overwritten" {
    ana tee solver <<<'[ $SLURM_PROCID = 0 ] || exit 0; [ $SLURM_NNODES = "$BAD" ] && echo FAILED || echo PASSED'
    local loop='for n in 1 2; do srun -N$n -n$n sh solver' success=--benchmark-success=PASSED
    assert_equal "$(study "export BAD=2; $loop | tail -n 1; done" $success)" '[["sh solver",1,1],["sh solver",2,0]]'
    ana slurmgate report r.json --html page.html
    assert_matches "$(<page.html)" "Failed runs.*no line of its output matches"
    assert_matches "$(ana slurmgate report r.json --csv)" ",failed,.*sh solver,no line of its output matches"
    assert_equal "$(study "$loop >/dev/null; done; echo PASSED" $success)" '[["sh solver",1,1],["sh solver",2,1]]'
    assert_equal "$(study "$loop >log; done" $success --benchmark-output=log)" '[["sh solver",1,1],["sh solver",2,1]]'
    assert_contains "$(jq -r '.problems[]' r.json)" "overwritten the output"
    batch FAILED --benchmark-report=r.json $success --benchmark-pre='echo PASSED' --benchmark-post='echo PASSED' \
        --wrap 'echo FAILED'
    assert_report .success_matched false
}

@test "a metric that some ranks give as nan is left out" {
    batch COMPLETED -N2 --benchmark-report=r.json \
        --wrap 'srun sh -c "{ [ \$SLURM_PROCID = 0 ] && echo error=1e-9 || echo error=nan; } >>\$BENCHMARK_METRICS"'
    assert_report '.metrics' '{}'
    assert_contains "$(jq -r '.problems[]' r.json)" "a rank on n2 gives 'nan' in place of a number"
}

@test "neither a pattern for any name nor a malformed line brings the environment into a report" {
    batch COMPLETED --export=ALL,API_TOKEN=hunter22,PLAIN=hunter33 --benchmark-report=r.json '--benchmark-metric=*=^([^ =]+)=(.+)' \
        --wrap 'export DB_PASSWORD=hunter44 DB=postgres://ana:hunter55@db.invalid; env; echo rate=3; echo "oh $API_TOKEN" >>$BENCHMARK_METRICS'
    assert_report '[.metrics.rate, .metrics.SLURM_JOB_ID, .problems]' '[3,null,["metrics line 1: expected NAME=VALUE: oh ***"]]'
    refute_contains "$(<r.json)" hunter
}

@test "a metric that ranks give in different units is left out" {
    batch COMPLETED -N2 --benchmark-report=r.json --wrap 'srun sh -c "echo lag=1 \$SLURMD_NODENAME >>\$BENCHMARK_METRICS"'
    assert_report '[.metrics, .problems]' '[{},["metric lag is left out, since the ranks give it in several units: n1, n2"]]'
}

@test "ranks that write one name give its spread, and write nothing to the shared file system" {
    batch COMPLETED -N4 --benchmark-report=r.json --wrap 'srun sh -c "echo bandwidth=1 >>\$BENCHMARK_METRICS
        echo bandwidth=\$((SLURM_PROCID == 2 ? 10 : 100 + SLURM_PROCID)) GB/s >>\$BENCHMARK_METRICS"
        before=$(cat .slurmgate-*/[jm]* | wc -c); srun -O -n4 true; few=$(cat .slurmgate-*/[jm]* | wc -c)
        srun -O -n64 true; echo $((few - before)) $(($(cat .slurmgate-*/[jm]* | wc -c) - few)) >growth'
    assert_report .metric_spread.bandwidth '{"min":10,"median":100.5,"max":103,"min_node":"n3","max_node":"n4","ranks":4}'
    assert_report '[.metrics, .metric_units]' '[{"bandwidth":100.5},{"bandwidth":"GB/s"}]'
    read -r few many <growth
    ((many <= few + 8))
    ana slurmgate report r.json --html page.html
    assert_matches "$(<page.html)" "Spread over the ranks.*10 GB/s<td>n3"
}

@test "patterns read only this run's output, and decide its success" {
    ana sh -c 'echo "Time 9.0D+00 PASSED" | tee log >result'
    options=(--benchmark-report=r.json --benchmark-metric='time:s=Time (\S+)' --benchmark-success=PASSED)
    batch FAILED "${options[@]}" --wrap 'echo FAILED'
    assert_report '[.state, .success_matched, .metrics]' '["failed",false,{}]'
    assert_contains "$(<r.json)" "metric time: no line of the output matches"
    batch COMPLETED "${options[@]}" --benchmark-metric='error:lower=off by (.*)' --error=errors \
        --wrap 'printf "Time 1\r\nTime 1.5D+03 PASSED\r\n"; echo off by 2 >&2'
    assert_report '[.metrics, .metric_units, .metric_directions]' '[{"error":2,"time":1500},{"time":"s"},{"error":"lower"}]'

    run -1 ana salloc "${options[@]}" --benchmark-output=result true
    ana salloc "${options[@]}" --benchmark-output=result sh -c 'echo "Time 2.0D+00 PASSED, and is longer" >result'
    assert_report .metrics '{"time":2}'
    run -1 ana srun --benchmark-success=PASSED --benchmark-output=result true
}

@test "a pattern that cannot work is refused at submission" {
    echo '#!/bin/sh' >job.sh
    refused() {
        run ! ana "${@:2}" ./job.sh
        assert_contains "$output" "$1"
    }
    refused "'a(' is not a regular expression" sbatch --benchmark-success='a('
    refused "put parentheses around the value" sbatch --benchmark-report=r.json --benchmark-metric='x=\d+'
    refused "to have lost a backslash" sbatch --benchmark-report=r.json --benchmark-metric='x=rate: (S+)'
    refused "needs --benchmark-report" sbatch --benchmark-metric='x=(.)'
    refused "--benchmark-output" salloc --benchmark-success=x
    queue_is_empty
}

@test "a report holds what it takes to repeat the run, and no secret" {
    "$MPICC" -o pi "$BATS_TEST_DIRNAME/programs/pi.c"
    ana tee job.sh <<END
#!/bin/sh
export LOADEDMODULES=gcc/13:fftw/3 MY_TOKEN=hunter22
srun --mpi=$MPI ./pi
srun true env.sif --api-key=hunter33 \$MY_TOKEN
END
    ana sh -c 'echo layers >env.sif; git init -q; git add job.sh; git -c user.name=a -c user.email=a@invalid commit -qm a'
    batch COMPLETED -N2 --gres=gpu:1 --benchmark-report=r.json job.sh --password hunter44
    assert_report '.provenance | [.directory, .script, .script_sha256, .git_commit, .git_changed, .modules, .images[].path]' \
        "$(jq -nc --arg sum "$(sha256sum <job.sh | cut -c-64)" --arg commit "$(ana git rev-parse HEAD)" --arg here "$here" \
            '[$here, $here + "/job.sh", $sum, $commit, false, ["gcc/13", "fftw/3"], $here + "/env.sif"]')"
    assert_equal "$(jq -r '.provenance.mpi_libraries[]' r.json)" "$(realpath "$(ldd pi | awk '/libmpi(ch)?\.so/ { print $3 }')")"
    assert_report '[.cpu_model, .gpu_model, .energy_joules]' "[\"$(sed -n '/^model name/ { s/.*: //p; q }' /proc/cpuinfo)\",\"a100\",null]"
    refute_contains "$(<r.json)" hunter
}

@test "a report from 9f91d59 stands in one series with a new one" {
    old=$BATS_TEST_DIRNAME/../stored/9f91d59/report.json
    cp "$old" old.json
    batch COMPLETED -N "$(jq .nodes "$old")" --benchmark-report=r.json \
        --benchmark-tag="$(jq -r '.tags | to_entries | map("\(.key)=\(.value)") | join(",")' "$old")" --wrap 'srun true'
    assert_equal "$(ana slurmgate report --json . | jq -c '[.series[].runs, .skipped]')" '[2,[]]'
}
