// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/facts.hpp"
#include "common/policy/cap_settings.hpp"
#include "common/yaml/section.hpp"

// The keys that stand for settings of Slurm's become the very settings that `slurm:` would give.
namespace slurmgate {

/// Adds the section's caps to `settings`; of an account, those for its members or the others.
void read_caps(const yaml::Section& section, SettingHolder holder, bool for_members,
               SlurmSettings& settings, Diagnostics& diagnostics);

/// Adds the section's `size_keys` to a partition's `settings`.
void read_size_keys(const yaml::Section& section, SlurmSettings& settings,
                    Diagnostics& diagnostics);

/// A cluster file's `limits`.
CapTables read_cluster_caps(const yaml::Node& node, const std::vector<AccountFacts>& accounts,
                            Diagnostics& diagnostics);

/// Reports the caps that contradict each other, or that Slurm's order of limits would undo.
void check_caps(const Site& site, Diagnostics& diagnostics);

/// The last step for a site without errors. Fills in `caps_each_account` and `Site::caps`.
void settle_caps(Site& site, Diagnostics& diagnostics);

}  // namespace slurmgate
