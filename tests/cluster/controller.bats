#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The plugin inside slurmctld: what it exports, the facts that it reads, and who may update a job.

load harness

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
default_qos: short
qos:
  short: {priority: 100}
  long: {priority: 10}
partitions:
  batch: {nodes: "n[1-2]", default: true, qos: [short, long], max_time: 48h}
accounts:
  grp1:
    groups: [grp1]
    users: [ana, lead]
    allocation:
      nodes: n1
      qos: [long]
      bank: {core_hours: 100}
  guests: {users: [ana, bo, op, slow, stuck]}
rules:
  - name: longest
    when: job.time > 24h and has(job.time)
    reject: $(job.job_name) may run 24 hours at most
  - name: route
    when: job.comment == "routed" and job.time > 2h
    set: {qos: long}
  - name: fact
    first:
      - when: job.comment == "groups"
        warn: groups=$(user.groups.join("+")).
      - when: job.comment == "accounts"
        warn: accounts=$(user.accounts.join("+")) default=$(user.default_account) qos=$(user.default_qos).
      - when: job.comment == "parent"
        warn: parent=$(account.parent).
      - when: job.comment == "running"
        warn: running=$(user.running_cores).
      - when: job.comment == "bank"
        warn: bank=$(account.allocation.bank.left).
      - when: job.comment == "partitions"
        rules:
          - name: each-partition
            for: {p: cluster.partitions}
            warn: $(p.name) max=$(p.max_time) idle=$(p.idle_cores).
      - when: job.comment == "reservations"
        rules:
          - name: each-reservation
            for: {r: cluster.reservations}
            warn: lasts=$(r.end - r.start) maint=$("MAINT" in r.flags) all=$(r.all_nodes).
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --user ana:grp1,extra --user newcomer
    as root sacctmgr -i modify user op set adminlevel=operator
    as root sacctmgr -i add coordinator account=grp1 names=lead
}

# assert_fact USER FACT TEXT [SBATCH_OPTION]...
assert_fact() {
    local said
    said=$(as "$1" sbatch --hold -t 5 --comment "$2" "${@:4}" --wrap true 2>&1)
    assert_contains "$said" "$3"
}

controller_log() {
    cat "$SANDBOX_LOG_DIR/slurmctld.log"
}

exported_symbols() {
    nm --dynamic --defined-only --format=just-symbols "$SLURMGATE_BUILD/lib/slurmgate/$1" | LC_ALL=C sort
}

@test "the plugins export only Slurm's symbols" {
    assert_equal "$(exported_symbols job_submit_slurmgate.so | xargs)" \
        "fini init job_modify job_submit plugin_name plugin_type plugin_version"
    symbols=$(exported_symbols spank_benchmark.so)
    assert_contains "$symbols" slurm_spank_init
    run ! grep -Ev '^(slurm_spank_[a-z_]+|spank_(options|plugin_version)|plugin_(name|type|version))$' <<<"$symbols"
}

@test "a rule reads the user's groups and accounts" {
    assert_fact ana groups "groups=ana+"
    assert_fact ana groups extra
    assert_fact ana accounts "accounts=grp1+guests default=grp1 qos=short."
    assert_fact ana parent "parent=root."
}

@test "a new association and a changed default are seen without a reconfigure" {
    run -1 as newcomer sbatch -t 5 --wrap true
    as root sacctmgr -i add account sub parent=guests
    as root sacctmgr -i add user newcomer account=guests,sub defaultaccount=guests
    wait_until assert_fact newcomer accounts "accounts=guests+sub default=guests"
    as root sacctmgr -i modify user newcomer set defaultaccount=sub
    wait_until assert_fact newcomer accounts "default=sub"
    assert_fact newcomer parent "parent=guests."
}

@test "running cores, idle cores and the bank follow a running job" {
    assert_fact ana running "running=0."
    assert_fact ana bank "bank=100."
    wait_until assert_fact ana partitions "batch max=48h idle=8."

    job=$(submit ana -p own_grp1 -q long -n 3 -t 2:00:00 --wrap 'sleep 600')
    wait_for_state "$job" RUNNING
    assert_fact ana running "running=3."
    assert_fact bo running "running=0."
    assert_fact ana bank "bank=94."
    wait_until assert_fact ana partitions "batch max=48h idle=5."
    assert_fact ana partitions "own_grp1 max=unlimited idle=1."
}

@test "a changed partition and a new reservation are seen at once" {
    for hours in 30 31 48; do
        as root scontrol update partitionname=batch maxtime=$hours:00:00
        assert_fact ana partitions "batch max=${hours}h"
    done
    as root scontrol create reservation reservationname=service starttime=now+7days duration=90 \
        nodes=ALL flags=maint users=root
    assert_fact ana reservations "lasts=1h30m maint=true all=true."
    as root scontrol delete reservationname=service
    run -0 as ana sbatch --hold -t 5 --comment reservations --wrap true
    refute_contains "$output" lasts=
}

@test "a refusal reaches sbatch, salloc and srun, none of which tries again" {
    for client in "sbatch --wrap" salloc srun; do
        # shellcheck disable=SC2086 # the client and its option
        run ! as ana env S{BATCH,ALLOC}_TIMELIMIT=2-0 SLURM_TIMELIMIT=2-0 $client true
        assert_equal "$(grep -c "may run 24 hours at most" <<<"$output")" 1
        assert_contains "$output" "Requested time limit is invalid"
    done
}

@test "an operator's update is exempt, and a coordinator's is not" {
    job=$(submit ana --hold -t 5 --wrap true)
    run ! as lead scontrol update job="$job" timelimit=30:00:00
    assert_contains "$(controller_log)" "refused the update of job $job by uid $(as lead id -u): wrap may run"
    as lead scontrol update job="$job" timelimit=4
    assert_field "$job" TimeLimit 00:04:00
    as op scontrol update job="$job" timelimit=30:00:00
    assert_field "$job" TimeLimit 1-06:00:00
}

@test "an operator's submission is judged" {
    run -1 as op sbatch -t 30:00:00 --wrap true
    assert_contains "$output" "may run 24 hours at most"
}

@test "a stranger gets one answer, whatever the policy would say of the update" {
    job=$(submit ana --hold -t 5 --wrap true)
    run ! as bo scontrol update job="$job" timelimit=4
    harmless=$output
    run ! as bo scontrol update job="$job" timelimit=30:00:00
    assert_equal "$output" "$harmless"
    assert_contains "$output" "Invalid user id"
}

@test "one component's new route does not spread to the others" {
    job=$(submit ana --hold -t 5 --comment routed --wrap true : --hold -t 5)
    as ana scontrol update job="$job" timelimit=3:00:00 || true
    assert_contains "$(controller_log)" "scontrol update job=$job+0"
    assert_field "$job+0" TimeLimit 00:05:00

    as ana scontrol update job="$job+0" timelimit=3:00:00
    assert_field "$job+0" QOS long
    assert_field "$job+1" QOS short
}

@test "holding and releasing a job from srun logs no error" {
    as ana srun --begin now+1hour -t 5 -J waiting true >/dev/null 2>&1 &
    wait_until as ana sh -c 'squeue -h -n waiting | grep .'
    job=$(as ana squeue -h -n waiting -o %i)
    as ana scontrol hold "$job"
    assert_field "$job" Reason JobHeldUser
    as ana scontrol release "$job"
    refute_contains "$(controller_log)" "environment file for JobId=$job"
}

@test "a newline in a job's name stays on one line of the log" {
    job=$(submit ana --hold -t 5 -J $'two\nlines %s%n' --wrap true)
    run ! as ana scontrol update job="$job" timelimit=30:00:00
    assert_contains "$(controller_log)" 'two\nlines %s%n may run 24 hours at most'
    run ! grep '^lines' "$SANDBOX_LOG_DIR/slurmctld.log"
}

@test "a hanging group look-up makes its user's client retry, and holds up nobody else" {
    hang_lookups_of slow stuck

    said=$BATS_TEST_TMPDIR/said
    as slow sbatch --hold -t 5 --comment groups --wrap true >"$said" 2>&1 &
    client=$!
    wait_until grep -q retrying "$said"
    assert_fact ana groups "groups=ana+"
    rm "$SLOW_DIRECTORY/slow"
    wait "$client"
    assert_contains "$(<"$said")" "groups=slow."

    # The plugin can be unloaded while a look-up hangs, and the look-up can end afterwards.
    run -1 as stuck sbatch --test-only -t 5 --comment groups --wrap true
    assert_contains "$output" "Resource temporarily unavailable"
    sed -i 's/^JobSubmitPlugins=/#&/' "$SANDBOX_CONF_DIR/slurmgate.conf"
    as root scontrol reconfigure
    submit stuck --hold -t 5 --comment groups --wrap true
    rm "$SLOW_DIRECTORY/stuck"
    sed -i 's/^#\(JobSubmitPlugins=\)/\1/' "$SANDBOX_CONF_DIR/slurmgate.conf"
    as root scontrol reconfigure
    assert_fact stuck groups "groups=stuck."
}
