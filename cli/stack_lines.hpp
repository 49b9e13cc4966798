// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/cluster/plugstack.hpp"
#include "cli/cluster/slurm_conf.hpp"
#include "cli/command.hpp"

namespace slurmgate {

inline std::string plugstack_path(const SlurmConf& conf) {
    const auto chosen = conf.value("PlugStackConfig");
    return chosen.empty() ? beside_slurm_conf("plugstack.conf") : chosen;
}

/// The lines of this cluster's plugstack.conf that name the file `plugin`, in any directory.
inline std::vector<StackLine> lines_loading(const char* plugin, const SlurmConf& conf) {
    auto lines = benchmark_stack_lines(plugstack_path(conf));
    std::erase_if(lines, [&](const StackLine& line) {
        return std::filesystem::path(line.plugin).filename() != plugin;
    });
    return lines;
}

}  // namespace slurmgate
