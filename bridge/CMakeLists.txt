# SPDX-License-Identifier: GPL-2.0-or-later
slurmgate_folder(. USES common/decide slurm)
