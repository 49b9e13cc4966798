# SPDX-License-Identifier: GPL-2.0-or-later
slurmgate_folder(api USES common/base slurm)
slurmgate_folder(facts USES bridge/api common/ledger)
