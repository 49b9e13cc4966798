# SPDX-License-Identifier: GPL-2.0-or-later
slurmgate_bats_tests(cluster)
