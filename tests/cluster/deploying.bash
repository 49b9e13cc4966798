# SPDX-License-Identifier: GPL-2.0-or-later
# Edits of the installed policy. Load it after the harness.

DRAFT=$BATS_FILE_TMPDIR/draft.yaml

# draft SED-SCRIPT: the installed policy with that edit.
draft() {
    sed -E "$1" "$SANDBOX_CONF_DIR/slurmgate.yaml" >"$DRAFT"
}

deploy() {
    as root slurmgate deploy --yes "$@" "$DRAFT"
}

# Goes back to the policy that the file of tests began with.
deploy_first_policy() {
    cancel_all_jobs
    cp "$BATS_FILE_TMPDIR/policy.yaml" "$DRAFT"
    deploy "$@" >/dev/null
}

# partition_field PARTITION KEY
partition_field() {
    as root scontrol --oneliner show partition "$1" | grep -oP "(?:^| )$2=\K\S*"
}

may_submit() {
    local job
    job=$(submit "$1" --hold -t 5 "${@:2}" --wrap true) && as root scancel "$job"
}
