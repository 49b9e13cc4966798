// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "cli/slurm/slurm_conf.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

struct StackLine {
    std::string file;
    std::string plugin;
    Arguments arguments;
};

/// The lines that name any plugin, in a plugstack.conf and the files that it includes.
std::vector<StackLine> stack_lines(const std::string& path);

std::string plugstack_path(const SlurmConf& conf);

/// The lines of this cluster's plugstack.conf that name the file `plugin`, in any directory.
std::vector<StackLine> lines_loading(const char* plugin, const SlurmConf& conf);

}  // namespace slurmgate
