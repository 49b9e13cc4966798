// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

namespace slurmgate {

/// What a site's own PBS resource can stand for. Apart from `ignore`, `gpu_type` and PBS's own
/// `ngpus`, these are options of sbatch.
constexpr auto pbs_meanings = std::to_array<std::string_view>(
    {"ignore", "constraint", "gpu_type", "ngpus", "gres", "tmp", "licenses", "partition", "qos",
     "account", "wckey", "reservation"});

struct PbsResource {
    /// One of `pbs_meanings`.
    std::string meaning;
    /// Slurm's name for the feature, generic resource or licence, if it has another.
    std::string name;
    /// Slurm's word for each value, by the value in lower case. If any are listed, no other is
    /// taken.
    std::map<std::string, std::string> values;
};

/// The policy's `settings.pbs`.
struct PbsSettings {
    /// By their names in lower case. Torque's node properties are among them.
    std::map<std::string, PbsResource, std::less<>> resources;
};

}  // namespace slurmgate
