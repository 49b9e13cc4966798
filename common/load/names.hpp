// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Names and node lists end up in slurm.conf and in Slurm's SQL, where anything else would be
// syntax.
#include "common/base/diagnostic.hpp"
#include "common/base/result.hpp"
#include "common/base/text.hpp"
#include "common/yaml/node.hpp"

namespace slurmgate {

/// `also` are further characters to allow.
void check_name(const std::string& name, const Place& place, Diagnostics& diagnostics,
                std::string_view also = "");

/// A list of such names, each once.
Names read_names(const yaml::Node* node, Diagnostics& diagnostics, std::string_view also = "");

/// A host list, or ALL.
Result<std::string> parse_nodes(const std::string& list);

}  // namespace slurmgate
