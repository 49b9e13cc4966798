# SPDX-License-Identifier: GPL-2.0-or-later
# Members follow the directory, and exceptions their dates.
load harness
load database
load deploying

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<END
version: 1
settings: {timezone: UTC, log: $BATS_FILE_TMPDIR/log/decisions.jsonl}
default_qos: short
qos:
  short: {}
  long: {}
accounts:
  physics: {groups: [g1], qos: [short]}
  chem: {groups: [g2], qos: [short]}
  portal: {members: external, users: [pi, di], coordinators: [pi], max_jobs_per_user: 5}
rules:
  - {name: longest-job, when: job.time > 2h, reject: two hours at most}
END
    install -d -m 777 "$BATS_FILE_TMPDIR/log"
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" -N 1 -u ana:g1,g2 -u pi:g1 -u bo:g1 -u cy:g1 -u ed -u guest \
        --conf PriorityType=priority/multifactor
    as root cp /etc/group "$BATS_FILE_TMPDIR/group"
}

teardown() {
    finish_test
    restore_groups
    deploy_first_policy
}

restore_groups() {
    as root cp "$BATS_FILE_TMPDIR/group" /etc/group
}

# set_members GROUP NAME,...
set_members() {
    as root sed -i -E "s/^($1:x:[0-9]+:).*/\\1$2/" /etc/group
}

user_field() {
    as root sacctmgr -nP show user "$1" withcoord "format=$2"
}

@test "a leaver loses access at the next apply and gets it back, with their usage, jobs and roles" {
    as root sacctmgr -i add coordinator account=physics names=bo
    as root sacctmgr -i add user guest account=physics
    as root sacctmgr -i modify user bo set GrpSubmitJobs=7
    as bo srun -t 5 -n 4 sleep 2
    job=$(submit bo -t 5 --hold --wrap true)
    set_members g1 ana,pi,cy,g1_user
    run -1 as root slurmgate plan
    assert_contains "$output" "account physics: bo"
    run -1 as root slurmgate doctor
    run -0 as root slurmgate apply --yes
    sandbox restart slurmctld
    run ! submit bo -t 5 --wrap true
    assert_contains "$output" "account physics is for the Unix group g1, and you are no longer in it"
    may_submit guest
    as bo scontrol release "$job"
    wait_for_state "$job" COMPLETED
    assert_apply_does_nothing

    restore_groups
    as root slurmgate apply --yes
    may_submit bo
    assert_equal "$(association physics bo grpsubmitjobs) $(user_field bo coord)" "7 physics"
    (($(as root sshare -nP -u bo -U -o rawusage) > 0))
    as root sacctmgr -i remove user guest
}

@test "someone who moves to another group gets that account as their default, also in slurmctld" {
    set_members g1 ana,pi,cy,g1_user
    set_members g2 ana,g2_user,bo
    run -0 as root slurmgate apply --yes
    assert_field "$(submit bo -t 5 --hold --wrap true)" Account chem
    assert_apply_does_nothing
}

@test "a leaver also loses an account that the policy has dropped" {
    draft 's/physics:/physik:/'
    run -0 deploy
    assert_contains "$output" "default account physics: "
    set_members g1 ana,pi,cy,g1_user
    run -0 as root slurmgate apply --yes
    run ! may_submit bo -A physics
    assert_equal "$(association physics bo grpsubmitjobs) $(association physics cy grpsubmitjobs)" "0 "
}

@test "someone who leaves an exception's group keeps its QOS for their queued job, and stops no apply" {
    draft "\$a exceptions: [{group: g2, until: 2099-01-01, reason: a, qos: long}, {user: nobody_here, until: 2099-01-01, reason: b, qos: long}]"
    run -0 deploy
    assert_contains "$output" "this exception names the user 'nobody_here', which this machine does not know"
    job=$(submit ana -A physics -q long -t 5 --hold --wrap true)
    set_members g2 g2_user
    run -1 as root slurmgate apply --yes
    assert_contains "$output" "user ana in physics keeps QOS long for their jobs"
    assert_equal "$(association chem ana grpsubmitjobs)" 0
    as ana scontrol release "$job"
    wait_for_state "$job" COMPLETED
    run -0 as root slurmgate apply --yes
    run ! may_submit ana -A physics -q long
}

@test "a group that is empty, missing or much smaller holds back its account alone" {
    as root sacctmgr -i add coordinator account=physics names=cy
    for edit in 's/^(g1:x:[0-9]+:).*/\1/' '/^g1:/d' 's/^(g1:x:[0-9]+:).*/\1ana/'; do
        restore_groups
        as root sed -i -E "$edit" /etc/group
        set_members g2 ana,g2_user,ed
        run -1 as root slurmgate apply --yes --prune --json
        assert_matches "$(jq -r '.held_back | join("; ")' <<<"$output")" \
            '^the members of account physics stay as they are, since the Unix group g1 [^;]*$'
        assert_equal "$(user_field ana defaultaccount) $(user_field cy coord)" "physics physics"
        may_submit cy
        may_submit ed -A chem
        run -1 as root slurmgate doctor
        assert_contains "$output" "the members of account physics stay"
    done
    run -0 as root slurmgate apply --yes --remove-many
    assert_equal "$(association physics cy grpsubmitjobs)" 0
    as root sed -i '/^g2:/d' /etc/group
    run -1 as root slurmgate apply --yes --remove-many
    may_submit ed -A chem
}

@test "a directory that cannot be listed is named" {
    build_standin unlisted_groups "$BATS_TEST_TMPDIR/unlisted.so"
    run as root env LD_PRELOAD="$BATS_TEST_TMPDIR/unlisted.so" slurmgate plan
    assert_contains "$output" "the directory cannot be listed, so new members are missed if their primary group is g1, g2"
    run as root slurmgate plan
    refute_contains "$output" "cannot be listed"
}

@test "what a coordinator adds, removes or caps stays, also under --prune" {
    assert_equal "$(user_field pi coord)" portal
    as root sacctmgr -i add user di account=root
    as root sacctmgr -i modify user di set defaultaccount=root
    as pi sacctmgr -i remove user di account=portal
    as pi sacctmgr -i add user guest account=portal
    as pi sacctmgr -i modify user guest where account=portal set grptres=cpu=2 grpjobs=1
    as pi sacctmgr -i add account class parent=portal
    as root sacctmgr -i add user cy account=portal
    as root sacctmgr -i modify user cy set defaultaccount=portal
    as root slurmgate apply --yes --prune
    assert_equal "$(as root sacctmgr -nP show assoc account=portal,class format=account,user,grptres,grpjobs | sort)" "\
class|||
portal|cy||5
portal|guest|cpu=2|1
portal|pi||5
portal|||"
    assert_equal "$(user_field cy defaultaccount)" portal
    run ! may_submit guest -n 3
    assert_contains "$output" "allows you 2 cores"
    assert_apply_does_nothing
}

@test "the policy's coordinators come and go, and others stay" {
    as root sacctmgr -i add coordinator account=chem names=ana
    sandbox add-user secretary
    draft 's/chem: \{/&coordinators: [secretary, bo], /'
    deploy
    as secretary sacctmgr -i modify user ana where account=chem set maxjobs=3
    draft 's/secretary, //'
    deploy
    assert_equal "$(as root sacctmgr -nP show account chem withcoord format=coord | tr , '\n' | sort | xargs)" "ana bo"
    # One user's roles in several accounts change at once.
    draft 's/(physics|chem): \{(coordinators: \[bo\], )?/\1: {coordinators: [ed], /'
    deploy
    assert_equal "$(user_field ed coord | tr , '\n' | sort | xargs)" "chem physics"
    draft 's/coordinators: \[ed\], //; s/coordinators: \[pi/&, ed/'
    deploy
    assert_equal "$(user_field ed coord | tr , '\n' | grep -vx class)" portal
}

@test "--prune removes nothing when an included file is empty, or when most would go" {
    echo 'accounts: {arts: {users: [ed]}}' >"$BATS_FILE_TMPDIR/more.yaml"
    draft "\$a include: more.yaml"
    deploy
    echo 'accounts:' >"$BATS_FILE_TMPDIR/more.yaml"
    run -1 deploy --prune
    assert_contains "$output" "--prune removes nothing, since the policy includes $BATS_FILE_TMPDIR/more.yaml"
    draft '/include|physics|chem|portal/d; s/^accounts:/accounts: {one: {users: [ed]}}/'
    run -1 as root slurmgate apply --yes --prune -f "$DRAFT"
    assert_matches "$output" 'it would remove [0-9]+ of the [0-9]+ accounts'
    assert_equal "$(association arts ed account) $(association physics pi account)" "arts physics"
}

@test "an exception lifts a rule and grants a QOS, until plugin, explain and apply all end it" {
    until=$(date -u -d '+9 seconds' '+%F %T')
    draft "\$a exceptions: [{user: ana, until: '$until', reason: ticket 4711, skip: [longest-job], qos: [long]}]"
    deploy
    job=$(submit ana -q long -t 10:00:00 --hold --wrap true)
    run ! may_submit pi -q long -A physics
    run ! may_submit pi -t 10:00:00
    run -0 as ana slurmgate explain -- sbatch -q long -t 10:00:00 --wrap true
    assert_contains "$output" "the exception 'ticket 4711' lifts rule 'longest-job' until"
    log=$BATS_FILE_TMPDIR/log/decisions.jsonl
    wait_until grep -q '"exceptions":\["ticket 4711"\]' "$log"

    is_over() { [[ ! $(date -u '+%F %T') < $until ]]; }
    wait_until is_over
    run ! may_submit ana -t 10:00:00
    run ! may_submit ana -q long
    assert_contains "$output" "the exception that gave you QOS long ended at"
    run -1 as ana slurmgate explain -- sbatch -q long -t 5 --wrap true
    run -0 as root slurmgate check
    assert_contains "$output" "this exception has been over since"
    grep -F 'ticket 4711' "$log" >"$BATS_TEST_TMPDIR/under_it.jsonl"
    run -0 as root slurmgate replay --json "$BATS_TEST_TMPDIR/under_it.jsonl"
    assert_equal "$(jq -c '[.requests, .would_change]' <<<"$output")" "[1,0]"

    # The job that came in time still runs.
    as root slurmgate apply --yes
    as ana scontrol release "$job"
    wait_for_state "$job" COMPLETED
    as root slurmgate apply --yes
    assert_equal "$(association physics ana qos)" short
}

@test "an exception for a group or an account grants its QOS, and takes it away when it is deleted" {
    draft "\$a exceptions: [{group: g2, until: 2099-01-01, reason: a, qos: long}, {account: physics, user: [bo], until: 2099-01-01, reason: b, qos: long}]"
    deploy
    may_submit ana -q long -A chem
    may_submit bo -q long
    run ! may_submit pi -q long -A physics
    draft 's/(physics: .*)qos: \[short\]/\1qos: [short, normal]/; s/^  long: \{\}/&\n  normal: {}/'
    deploy
    may_submit bo -q long
    may_submit bo -q normal
    draft '/exceptions/d'
    deploy
    run ! may_submit bo -q long
    may_submit bo -q normal
}

@test "whom an exception no longer covers keeps its QOS for their jobs, but gets no new ones there" {
    draft "\$a exceptions: [{group: g2, until: 2099-01-01, reason: a, qos: long}]"
    deploy
    job=$(submit ana -q long -A physics --hold -t 5 --wrap true)
    as root sacctmgr -i modify user bo account=physics set qos+=long
    set_members g2 g2_user
    run -1 as root slurmgate apply --yes --remove-many
    assert_contains "$output" "keeps QOS long for their jobs"
    # The plugin's note of ana's groups may be half a minute old.
    sandbox restart slurmctld
    run ! may_submit ana -q long -A physics
    assert_contains "$output" "the exception that gave you QOS long no longer covers you"
    may_submit bo -q long
    # Just after a restart, Slurm 22.05 may ask to try again.
    wait_until as ana scontrol release "$job"
    wait_for_state "$job" COMPLETED
    as root sacctmgr -i modify user bo account=physics set qos-=long
}
