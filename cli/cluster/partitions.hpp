// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Partitions as slurm.conf spells them, from the policy or from the running controller.
#include <string>
#include <utility>
#include <vector>

#include "common/base/result.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

struct PartitionLine {
    std::string name;
    std::vector<std::pair<std::string, std::string>> attributes;

    /// In any letter case; "" if absent.
    std::string attribute(std::string_view key) const;
    std::string to_text() const;
};

/// With every attribute that `scontrol show partition` prints.
Result<std::vector<PartitionLine>> running_partitions();

/// How the `running` partitions depart from what the `wanted` lines say, one line each.
Names partition_drift(const std::vector<PartitionLine>& wanted,
                      const std::vector<PartitionLine>& running);

}  // namespace slurmgate
