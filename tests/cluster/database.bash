# SPDX-License-Identifier: GPL-2.0-or-later
# What slurmdbd holds. Load it after the harness.

# qos NAME FORMAT
qos() {
    as root sacctmgr -nP show qos "$1" "format=$2"
}

# association ACCOUNT USER FORMAT, with '' for the account's own.
association() {
    as root sacctmgr -nP show assoc cluster=sandbox "account=$1" "format=user,$3" | sed -n "s/^$2|//p"
}
