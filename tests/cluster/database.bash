# SPDX-License-Identifier: GPL-2.0-or-later
# What slurmdbd holds, and whether `apply` has changed anything. Load it after the harness.

# qos NAME FORMAT
qos() {
    as root sacctmgr -nP show qos "$1" "format=$2"
}

# association ACCOUNT USER FORMAT, with '' for the account's own.
association() {
    as root sacctmgr -nP show assoc cluster=sandbox "account=$1" "format=user,$3" | sed -n "s/^$2|//p"
}

reconfigures() {
    grep -cE 'Processing Reconfiguration Request|Attempting to reconfigure' "$SANDBOX_LOG_DIR/slurmctld.log" || true
}

everything_applied() {
    as root sacctmgr -nP show transactions format=time,action,info
    stat -c '%i %y' "$SANDBOX_CONF_DIR/slurmgate.conf"
    reconfigures
}

assert_apply_does_nothing() {
    local before said
    before=$(everything_applied)
    said=$(as root slurmgate apply --yes)
    assert_contains "$said" "Nothing to change"
    assert_equal "$(everything_applied)" "$before"
}
