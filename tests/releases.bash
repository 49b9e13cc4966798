# SPDX-License-Identifier: GPL-2.0-or-later
# For tests that concern only some releases of Slurm.

# slurm_since RELEASE: whether slurmgate was built for that release, such as 24.11, or a later one.
slurm_since() {
    [[ $("${SLURMGATE_BUILD:+$SLURMGATE_BUILD/bin/}slurmgate" --version) =~ Slurm\ ([0-9]{2})\.([0-9]{2}) ]] ||
        fail "slurmgate --version names no Slurm" || exit
    ((${BASH_REMATCH[1]}${BASH_REMATCH[2]} >= ${1/./}))
}

needs_slurm() {
    slurm_since "$1" || skip "this came with Slurm $1"
}
