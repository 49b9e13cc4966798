// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "cli/slurm/installation.hpp"
#include "cli/slurm/partitions.hpp"
#include "cli/slurm/slurm_conf.hpp"
#include "common/policy/site.hpp"

// slurmgate.conf: the part of slurm.conf that a policy needs.
namespace slurmgate {

constexpr const char* generated_conf_heading =
    "# Made by slurmgate from the policy. Edits here are overwritten.\n";

/// A setting without which the policy would silently do nothing.
struct Requirement {
    enum class Kind {
        /// Only `value` will do.
        exactly,
        /// The site's own value stays, unless it is 0 or OFF.
        switched_on,
        /// The items of `value` are added to the site's list.
        listed,
    };

    std::string key;
    Kind kind = Kind::exactly;
    std::string value;
    /// Before Slurm 23.11, a reconfigure does not put it into effect.
    bool read_at_start = false;

    /// The value to set when the present one is `current`; `current` itself if that will do.
    std::string merged_with(const std::string& current) const;
    bool is_met_by(const std::string& current) const { return merged_with(current) == current; }
};

struct GeneratedConf {
    std::string text;
    /// The requirements that are met once slurm.conf includes `text`.
    std::vector<Requirement> requirements;
    std::vector<PartitionLine> partitions;
    /// The QOS that the partitions name. slurmctld does not start without them.
    Names qos;

    bool sets(std::string_view key) const;
    /// Adds a partition that the policy no longer has, but that cannot go yet.
    void keep(PartitionLine line);
};

/// A line of slurm.conf that undoes ours is a warning; what would stop slurmctld is an error.
GeneratedConf generate_conf(const Site& site, const SlurmConf& conf, const NodeInventory& nodes,
                            const Installation& installation, Diagnostics& diagnostics);

/// The partitions that the text of a slurmgate.conf declares.
Names partitions_in(std::string_view text);

}  // namespace slurmgate
