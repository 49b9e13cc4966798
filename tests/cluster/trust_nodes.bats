#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# No option, variable or link of a user's makes root read, write or run anything.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; see benchmark_run.bash

load harness
load benchmark_run

setup_file() {
    export VAULT=$BATS_FILE_TMPDIR/vault
    mkdir -m 755 "$VAULT"
    install -m 600 <(echo root-secret) "$VAULT/secret"
    start_sandbox --no-accounting --nodes 2 --user ana --plugstack "assume_lustre=$VAULT"
}

assert_vault_is_untouched() {
    assert_equal "$(ls -A "$VAULT") $(stat -c '%U %a' "$VAULT/secret") $(<"$VAULT/secret")" \
        "secret root 600 root-secret"
    run -1 grep -rl root-secret "$here" "$SANDBOX_LOG_DIR"
    assert_equal "$(find "$here" ! -user ana)" ""
}

@test "no option reads or writes what only root may, by name or through a link" {
    ana ln -s "$VAULT" link
    for place in "$VAULT" link; do
        options=(-N2 --benchmark-stage-in="$place/secret" --benchmark-stage-out="$place/out"
            --benchmark-report="$place/secret" --benchmark-stripe-file="$place/secret")
        work='cat $BENCHMARK_NODE_DIR/secret; touch $BENCHMARK_NODE_DIR/out/file'
        batch COMPLETED "${options[@]}" --wrap "$work"
        assert_contains "$(<log)" "Permission denied"
        run -0 ana srun "${options[@]}" sh -c "$work"
        refute_contains "$output" root-secret
    done
    assert_vault_is_untouched
}

@test "nor does a link that the job leaves for the plugin to find" {
    batch COMPLETED --benchmark-stage-out=results --benchmark-report=r.json --wrap "
        ln -s $VAULT/secret \$BENCHMARK_NODE_DIR/out/link
        ln -sf $VAULT/secret \$BENCHMARK_METRICS
        ln -s $VAULT \$BENCHMARK_NODE_DIR/vault"
    assert_equal "$(readlink results/*/link)" "$VAULT/secret"
    assert_contains "$(jq -r '.problems[]' r.json)" "Permission denied"
    assert_vault_is_untouched
}

@test "nor do the plugin's own variables, when a user sets them" {
    # To root, this would pass for a node's directory, to be gathered and removed.
    private=$BATS_TEST_TMPDIR/private
    mkdir -m 700 "$private" "$private/out"
    cp "$VAULT/secret" "$private/out"
    run -0 ana salloc --quiet env SLURM_BENCHMARK_RUN_{NODE_DIR="$private",GATHER="$here/taken"} \
        SLURM_BENCHMARK_RUN_RECORD="$VAULT" srun sh -c 'ps -o user=,comm= $PPID'
    assert_matches "$output" 'ana +slurmgate-stage'
    assert_equal "$(cd "$private" && find . -type f)" ./out/secret
    assert_vault_is_untouched
}

@test "every program that a job's variables choose runs as its user" {
    mkdir bin
    for tool in tar sbcast srun; do
        printf '#!/bin/sh\necho %s $(id -ru) $(id -u) >>%s/trace\nexec %s "$@"\n' \
            "$tool" "$here" "$(type -P "$tool")" >"bin/$tool"
        chmod +x "bin/$tool"
    done
    ana mkdir input
    hook='echo hook $(id -ru) $(id -u) >>trace'
    batch COMPLETED --wrap true --export="ALL,PATH=$here/bin:/usr/bin:/bin,SLURM_BENCHMARK_PRE=$hook" \
        --benchmark-stage-in=input --benchmark-stage-out=results
    assert_equal "$(cut -d' ' -f1 trace | sort -u | xargs)" "hook sbcast srun tar"
    uid=$(ana id -u)
    assert_equal "$(cut -d' ' -f2- trace | sort -u)" "$uid $uid"
}

@test "a bad value starts no line of slurmd's log" {
    run -0 ana srun --export=$'ALL,SLURM_BENCHMARK_CORE_DUMPS=x\nforged,SLURM_BENCHMARK_MPI_INIT_TIMEOUT=x\nforged' true
    assert_contains "$output" 'SLURM_BENCHMARK_CORE_DUMPS=x\nforged'
    run -1 grep -r '^forged' "$SANDBOX_LOG_DIR"
}

@test "root does none of the work when it submits in a user's name" {
    hook=(--uid=ana --chdir="$here" --benchmark-pre='id -un >>trace')
    run -1 as root sbatch "${hook[@]}" --benchmark-dry-run --wrap true
    assert_contains "$output" "these options would act as root"
    run ! as root srun "${hook[@]}" true
    assert_matches "$output" "these options would act as root|unrecognized option"
    # shellcheck disable=SC2034 # read by finishes
    job=$(as root sbatch --parsable "${hook[@]}" --gid="$(ana id -g)" --wrap true)
    finishes COMPLETED
    assert_equal "$(<trace)" ana
}
