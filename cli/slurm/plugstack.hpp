// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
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

/// The line of pyxis, if the benchmark plugin does not come before it. pyxis moves a task into its
/// container, where that plugin cannot start its program.
std::optional<StackLine> pyxis_line_too_early(const std::vector<StackLine>& lines);

/// `text` with `ours` at its top, and without its earlier lines for slurmgate's plugins or those.
std::string with_lines_first(const std::string& text, const Strings& ours);

}  // namespace slurmgate
