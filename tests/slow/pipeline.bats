# SPDX-License-Identifier: GPL-2.0-or-later
# The GitLab template, run by gitlab-ci-local as a user, with JUBE and a git server that wants a token.
# shellcheck disable=SC2016 # jobs and pipelines expand their own variables
load ../cluster/harness
load ../manual/examples

TEMPLATES=$BATS_TEST_DIRNAME/../../etc/gitlab
TOOLS=${SLURMGATE_TEST_TOOLS:-/var/cache/slurmgate-tests}
export COMMAND_TIMEOUT=300

setup_file() {
    [[ -x $TOOLS/node_modules/.bin/gitlab-ci-local ]] || fail "run this with: sudo tests/run --slow"
    install -D -t "$BATS_FILE_TMPDIR/bin" "$BATS_TEST_DIRNAME"/{../../tools/ci/slurmgate-ci,pipeline/git_server.py}
    export PATH=$BATS_FILE_TMPDIR/bin:$TOOLS/node_modules/.bin:/usr/bin:/bin:$PATH
    start_sandbox --no-accounting --user ana --user forge \
        --conf 'PartitionName=main Nodes=ALL' --conf 'PartitionName=other Nodes=ALL Default=YES'

    export FORGE=$SANDBOX_HOME_DIR/forge
    mcookie >"$FORGE/token"
    as forge setsid --fork python3 "$BATS_FILE_TMPDIR/bin/git_server.py" "$FORGE" \
        >"$BATS_FILE_TMPDIR/server.log" 2>&1 </dev/null
    wait_until test -s "$FORGE/port"
}

setup() {
    name=project$BATS_TEST_NUMBER
    project=$SANDBOX_HOME_DIR/ana/$name
    as forge git init --quiet --bare "$name.git"
    mkdir "$project"
    cp "$TEMPLATES/benchmark.yml" "$TEMPLATES"/example/primes.* "$project"
    cp "$TEMPLATES/example/gitlab-ci.yml" "$project/.gitlab-ci.yml"
    set_token "$(<"$FORGE/token")"
}

# Where gitlab-ci-local reads a project's CI/CD variables.
set_token() {
    install -D /dev/stdin "$BATS_TEST_TMPDIR/variables.yml" <<END
BENCHMARK_RECORD_TOKEN: "$1"
COPY_OF_IT: "oauth2:$1"
CI_PROJECT_URL: http://127.0.0.1:$(<"$FORGE/port")/$name
END
}

# Each argument is one include's inputs. Standard input adds to the pipeline.
write_pipeline() {
    {
        echo include:
        printf '  - {local: benchmark.yml, inputs: {prefix: p, machine: sandbox, %s}}\n' "$@"
        cat
    } >"$project/.gitlab-ci.yml"
}

in_project() { as ana env --chdir "$project" "$@"; }
on_forge() { as forge git -C "$name.git" "$@"; }
recorded() { on_forge ls-tree -r --name-only benchmark-results; }
recorded_reports() { recorded | grep '\.json$' | sed 's/^/benchmark-results:/' | as forge xargs git -C "$name.git" show; }

pipeline() {
    cp "$BATS_TEST_TMPDIR/variables.yml" "$SANDBOX_HOME_DIR/ana/variables.yml"
    chown -R --reference "$SANDBOX_HOME_DIR/ana" "$project"
    in_project sh -ec 'git init -q -b main; git add .; git remote add origin "$0" || :
        git -c user.name=ana -c user.email=ana@invalid commit -q --allow-empty -m Benchmark' \
        "http://127.0.0.1:$(<"$FORGE/port")/team/$name.git"
    in_project setsid --wait sh -c 'echo $$ >../pipeline.pid; exec "$@"' sh \
        gitlab-ci-local --no-color --shell-isolation --variables-file ../variables.yml
}

has_jobs() { [[ $(as root squeue --noheader | wc -l) == "$1" ]]; }

@test "two JUBE variants that push at once are both recorded, and the token shows nowhere" {
    # The trace holds the arguments of every process that git starts.
    local -x GIT_TRACE=$SANDBOX_HOME_DIR/ana/git.trace
    install -m 666 /dev/null "$GIT_TRACE"
    echo 'env >environment' >>"$project/primes.sbatch"
    as forge touch race
    run -0 pipeline
    assert_contains "$output" "push 1 of 12 failed"
    assert_contains "$output" "primes=78498"

    assert_equal "$(recorded_reports | jq -sc 'map([.tags.variant, .nodes]) | sort')" \
        '[["single-node",1],["strong-scaling",1],["strong-scaling",2],["strong-scaling",4]]'
    assert_equal "$(recorded_reports | jq -sc 'map([.state, .partition, .metrics.primes,
        (.tags | .prefix, .machine, .queue, .commit, has("pipeline"))]) | unique[]')" \
        "[\"completed\",\"main\",78498,\"primes\",\"sandbox\",\"main\",\"$(in_project git rev-parse HEAD)\",true]"
    assert_contains "$(on_forge show "benchmark-results:$(recorded | grep 'strong.*csv')")" "4,78498,"
    assert_equal "$(on_forge log --format=%s benchmark-results | grep -c '^Record primes/sandbox/')" 2
    assert_equal "$(on_forge rev-list --count --all)" 2
    assert_equal "$(find "$project/benchmark-results" -name '*.html' | wc -l)" 2

    echo "$output" >"$project/pipeline.log"
    on_forge log --patch benchmark-results >"$project/recorded.log"
    grep -qF 'password=%s' "$SANDBOX_HOME_DIR/ana/git.trace"
    assert_equal "$(find "$project" -name environment | wc -l)" 4
    run -1 grep -rlFf "$FORGE/token" "$project" "$SANDBOX_HOME_DIR/ana/git.trace" "$SANDBOX_LOG_DIR" \
        "$SANDBOX_STATE_DIR" "$BATS_FILE_TMPDIR/server.log"
}

@test "the manual's pipeline runs, with its fixture, and is recorded" {
    as root scontrol create PartitionName=normal Nodes=ALL
    example docs/user/ci.md 'include:' save "$project/.gitlab-ci.yml"
    install /dev/stdin "$BATS_FILE_TMPDIR/bin/module" <<<$'#!/bin/sh\necho "module: $*"'
    run -0 pipeline
    assert_contains "$output" "module: load jube"
    assert_equal "$(recorded_reports | jq -sc 'map([.state, .partition, .account, .tags.machine]) | unique')" \
        '[["completed","normal","g202","daint"]]'
}

@test "a batch script gets its fixture, account and reservation; a failure is recorded; inputs stay text" {
    as root scontrol create reservation ReservationName=slot StartTime=now Duration=10 Users=ana Nodes=n4
    local script="it's \$(touch hit) ;.sh"
    printf '#!/bin/sh\necho "$GREETING from $SLURMGATE_CI_PROJECT"; exit 3\n' >"$project/$script"
    write_pipeline "batch_script: \"$script\", fixture: .modules, project: climate, budget: ocean,
        reservation: slot, record: true" "variant: off, batch_script: none, enabled: false" \
        <<<'.modules: {before_script: [export GREETING=hello]}'
    run -1 pipeline
    as root scontrol delete ReservationName=slot
    assert_contains "$output" "hello from climate"
    refute_contains "$output" p.sandbox.off
    assert_equal "$(recorded_reports | jq -c '[.state, .exit_code, .account, .reservation]')" \
        '["failed",3,"ocean","slot"]'
    assert_equal "$(find "$project" -name hit)" ""
}

@test "a push to a branch with a merge request runs each benchmark once" {
    local kind source
    printf '#!/bin/sh\ntrue\n' >"$project/primes.sbatch"
    for kind in branch merge_request; do
        write_pipeline "batch_script: primes.sbatch, gate: false, pipeline: $kind" </dev/null
        for source in push merge_request_event; do
            set_token "$(<"$FORGE/token")"
            printf 'CI_PIPELINE_SOURCE: %s\nCI_OPEN_MERGE_REQUESTS: team/p!1\n' $source >>"$BATS_TEST_TMPDIR/variables.yml"
            run -0 pipeline
            [[ $output != *"submitted job"* ]] || echo "$kind:$source" >>"$BATS_TEST_TMPDIR/ran"
        done
    done
    assert_equal "$(xargs <"$BATS_TEST_TMPDIR/ran")" "branch:push merge_request:merge_request_event"
}

@test "a failed JUBE job fails the pipeline, which does not wait for its done_file" {
    printf '#!/bin/sh\nexit 4\n' >"$project/primes.sbatch"
    write_pipeline "jube_file: primes.xml" </dev/null
    run -1 pipeline
    assert_contains "$output" "failed, exit code 4"
    assert_equal "$(on_forge branch)" ""
}

@test "cancelling the pipeline cancels JUBE's jobs and the batch script, running or waiting" {
    printf '#!/bin/sh\n#SBATCH --exclusive\nsleep 600\n' >"$project/primes.sbatch"
    write_pipeline "variant: strong-scaling, jube_file: primes.xml" "batch_script: primes.sbatch" </dev/null
    for signal in TERM KILL; do
        pipeline >"$BATS_TEST_TMPDIR/log" 2>&1 3>&- &
        wait_until has_jobs 4 || fail "$(<"$BATS_TEST_TMPDIR/log")"
        local jobs job
        jobs=$(as root squeue --noheader --format %i)
        # As a runner does: the whole process group.
        as ana bash -c "kill -s $signal -- -$(<"$SANDBOX_HOME_DIR/ana/pipeline.pid")"
        for job in $jobs; do
            wait_for_state "$job" CANCELLED
        done
        wait $! || true
        wait_until queue_is_empty
    done
}

@test "SIGKILL of the script alone cancels JUBE's jobs" {
    printf '#!/bin/sh\nsleep 600\n' >"$project/primes.sbatch"
    chown -R --reference "$SANDBOX_HOME_DIR/ana" "$project"
    in_project SLURMGATE_CI_{PREFIX=p,MACHINE=m,VARIANT=strong-scaling,JUBE_FILE=primes.xml} \
        sh -c 'echo $$ >pid; exec slurmgate-ci' >/dev/null 2>&1 3>&- &
    wait_until has_jobs 3
    as ana kill -s KILL "$(<"$project/pid")"
    wait_until queue_is_empty
}

@test "a wrong token or a bad input is refused before anything is submitted" {
    set_token not-the-right-token
    write_pipeline "variant: a, batch_script: primes.sbatch, record: true" \
        "variant: b, batch_script: primes.sbatch, jube_file: primes.xml" \
        "variant: c, batch_script: primes.sbatch, record: true, record_branch: main" \
        "variant: d, batch_script: primes.sbatch, record: true, token_variable: UNSET" </dev/null
    run -1 pipeline
    assert_contains "$output" "check record_url and BENCHMARK_RECORD_TOKEN"
    assert_contains "$output" "give one of jube_file and batch_script"
    assert_contains "$output" "holds the code"
    assert_contains "$output" "masked variable UNSET"
    refute_contains "$output" not-the-right-token
    refute_contains "$output" "submitted job"
}
