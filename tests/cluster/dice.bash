# SPDX-License-Identifier: GPL-2.0-or-later
# Made-up cases. SLURMGATE_SEED picks other ones, and SLURMGATE_ROUNDS multiplies their number.
# A subshell has other random numbers, so each function leaves its result in a variable.

# cast_dice USUAL_ROUNDS: sets ROUNDS.
cast_dice() {
    RANDOM=${SLURMGATE_SEED:-1}
    # shellcheck disable=SC2034 # the caller's
    ROUNDS=$(($1 * ${SLURMGATE_ROUNDS:-1}))
    echo "SLURMGATE_SEED=${SLURMGATE_SEED:-1}"
}

# some_of CHANCES ITEM...: sets CHOSEN. Each item has one chance in CHANCES, and each <a|b> in it
# becomes one of those.
some_of() {
    local item choices pattern='<([^>]*)>'
    CHOSEN=()
    for item in "${@:2}"; do
        ((RANDOM % $1 == 0)) || continue
        while [[ $item =~ $pattern ]]; do
            IFS='|' read -ra choices <<<"${BASH_REMATCH[1]}"
            item=${item/"${BASH_REMATCH[0]}"/${choices[RANDOM % ${#choices[@]}]}}
        done
        CHOSEN+=("$item")
    done
}
