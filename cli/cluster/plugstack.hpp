// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "common/base/text.hpp"

namespace slurmgate {

struct StackLine {
    std::string file;
    std::string plugin;
    Names arguments;
};

/// The lines that name any plugin, in a plugstack.conf and the files that it includes.
std::vector<StackLine> benchmark_stack_lines(const std::string& path);

}  // namespace slurmgate
