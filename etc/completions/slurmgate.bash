# SPDX-License-Identifier: GPL-2.0-or-later
_slurmgate() {
    mapfile -t COMPREPLY < <("$1" complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _slurmgate slurmgate
