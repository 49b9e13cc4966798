// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Partitions as slurm.conf spells them, from the policy or from the running controller.
#include <string>
#include <utility>
#include <vector>

#include "cli/slurm/slurm_conf.hpp"
#include "common/base/result.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

struct PartitionLine {
    std::string name;
    std::vector<std::pair<std::string, std::string>> attributes;

    /// In any letter case; "" if absent.
    std::string attribute(std::string_view key) const;
    bool has(std::string_view key) const;
    void set(std::string_view key, std::string_view value);
    std::string to_text() const;
};

/// A line of the site's slurm.conf, with the defaults that hold at that place.
struct SitePartition {
    std::string name;
    const ConfEntry* entry = nullptr;
    PartitionLine line;
    PartitionLine defaults;
};

std::vector<SitePartition> site_partitions(const SlurmConf& conf);
/// What the `PartitionName=DEFAULT` lines before `Include slurmgate.conf` give its partitions.
PartitionLine generated_defaults(const SlurmConf& conf);
/// A PartitionName line as slurmgate writes them.
PartitionLine parse_partition_line(std::string_view text);
/// Those in the text of a slurmgate.conf.
std::vector<PartitionLine> partition_lines_in(std::string_view text);
/// The keys whose values differ in more than spelling.
Names differing_keys(const PartitionLine& one, const PartitionLine& other);

/// The line as Slurm takes it, where one key stands for others or overrides them.
PartitionLine in_force(PartitionLine line);
/// The keys of `wanted` in which the `running` partition departs from it. An operator may change a
/// partition's state, so that is not among them.
Names drifting_keys(const PartitionLine& wanted, const PartitionLine& running);
/// In lower case.
Names qos_named_by(const std::vector<PartitionLine>& lines);

/// How the `running` partitions depart from what the `wanted` lines say, one line each.
Messages partition_drift(const std::vector<PartitionLine>& wanted,
                         const std::vector<PartitionLine>& running);

}  // namespace slurmgate
