// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>

// Every release exports these, without declaring them in a public header.
extern "C" {
/// Stable only while a hook or init() runs.
extern slurm_conf_t slurm_conf;
/// The path of a file beside slurm.conf.
char* slurm_get_extra_conf_path(const char* name);
}
