# SPDX-License-Identifier: GPL-2.0-or-later
# What every part of the sandbox shares: where things are, and how to fail.
# shellcheck disable=SC2034 # read by the other parts

# On the sandbox's own tmpfs.
readonly private=/run/sandbox
readonly slurm_user=slurm

die() {
    printf 'slurmgate-sandbox: %s\n' "$*" >&2
    exit 2
}
