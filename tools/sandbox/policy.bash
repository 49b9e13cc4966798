# SPDX-License-Identifier: GPL-2.0-or-later
# Sets the cluster up from a policy, by the commands that an admin would use.
# shellcheck disable=SC2154 # see layout.bash and options.bash

check_policy() {
    local status=0
    slurmgate check -f "$policy" --json >"$private/check.json" 2>/dev/null || status=$?
    if ((status != 0)); then
        slurmgate check -f "$policy" >&2 || true
        exit $((status == 1 ? 1 : 2))
    fi
}

# Prints what the policy names of `nodes`, `partitions`, `reservations`, `users` or `groups`, one a line.
named_in_policy() {
    [[ -z $policy ]] || jq -r --arg kind "$1" '.site[$kind][]' "$private/check.json"
}

# Prints NAME[:GROUP] for each user that the policy needs.
policy_users() {
    local name
    named_in_policy users
    named_in_policy groups | while read -r name; do
        echo "${name}_user:$name"
    done
}

# Files in and under the policy's directory keep their places relative to it.
copy_policy() {
    local directory file relative
    directory=$(realpath --no-symlinks -- "$(dirname -- "$policy")")
    while read -r file; do
        relative=$(realpath --no-symlinks --relative-base="$directory" -- "$file")
        if [[ $relative != /* && ! $file -ef $policy ]]; then
            install -D -m 644 -- "$file" "$SANDBOX_CONF_DIR/$relative"
        elif [[ $relative == /* ]]; then
            copy_outer_file "$file" "$directory"
        fi
    done < <(jq -r '.files[]' "$private/check.json")
    install -m 644 -- "$policy" "$SANDBOX_CONF_DIR/slurmgate.yaml"
}

# A path such as ../data/users.txt is copied too, while it stays within the sandbox's own files.
copy_outer_file() {
    local target
    target=$(realpath -ms -- "$SANDBOX_CONF_DIR/$(realpath -s --relative-to="$2" -- "$1")")
    if [[ $target == "${SANDBOX_CONF_DIR%/*}"/* && ! -e $target ]]; then
        install -D -m 644 -- "$1" "$target"
    fi
}

apply_policy() {
    local log=$SANDBOX_LOG_DIR/apply.log
    if $accounting; then
        slurmgate apply --yes >"$log" 2>&1 || die_with_log "the policy could not be applied" "$log"
    else
        slurmgate conf slurm >"$private/slurmgate.conf" 2>"$log" ||
            die_with_log "the policy could not be applied without accounting" "$log"
        cp "$private/slurmgate.conf" "$SANDBOX_CONF_DIR"
    fi
}

# They need the running controller and its nodes.
apply_reservations() {
    local log=$SANDBOX_LOG_DIR/apply.log
    slurmgate apply --yes >>"$log" 2>&1 || die_with_log "the reservations could not be made" "$log"
}
