// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/base/diagnostic.hpp"
#include "common/base/result.hpp"
#include "common/base/text.hpp"
#include "common/base/units.hpp"

// The site's slurm.conf, read without libslurm, which tells neither what the nodes are nor where a
// setting came from.
namespace slurmgate {

/// The file that `apply` writes beside slurm.conf, for slurm.conf to include.
constexpr const char* generated_conf_name = "slurmgate.conf";

constexpr const char* needs_slurmdbd =
    "the policy's QOS and accounts need slurmdbd, but slurm.conf does not set "
    "AccountingStorageType=accounting_storage/slurmdbd";

/// `Key=value`, or a line that describes something, such as `NodeName=n1 CPUs=4`.
struct ConfEntry {
    /// Keys are in lower case.
    std::string key;
    std::string value;
    std::map<std::string, std::string> attributes;
    Place place;
    /// It comes after `Include slurmgate.conf`, so it wins over that file.
    bool follows_generated = false;

    /// "" if absent.
    std::string attribute(const std::string& name) const;
};

struct SlurmConf {
    /// In Slurm's order of reading, through all included files but slurmgate.conf.
    std::vector<ConfEntry> entries;
    /// The lines that include slurmgate.conf.
    std::vector<Place> generated_includes;

    /// The entry that Slurm obeys, which is the last; or null.
    const ConfEntry* find(std::string_view key) const;
    std::string value(std::string_view key) const;
    std::vector<const ConfEntry*> all(std::string_view key) const;
    bool uses_slurmdbd() const { return value("AccountingStorageType").ends_with("slurmdbd"); }
};

Result<SlurmConf> read_slurm_conf(const std::string& path);

/// As slurm.conf spells a flag that is on.
inline bool is_yes(std::string_view value) {
    return contains(Names{"yes", "true", "up", "1"}, lower(value));
}

/// Those of a node's settings that scontrol can change until the next reconfigure.
struct NodeSettings {
    /// Sorted.
    Names features;
    Count weight = 1;

    bool operator==(const NodeSettings&) const = default;
};

struct NodeInventory {
    /// What a partition's `Nodes` may name: nodes and node sets.
    std::set<std::string> names;
    /// Without the nodes that are marked FUTURE.
    Count cpus = 0;
    std::map<std::string, NodeSettings> settings;
    /// The generic resources and their types, as TRES: `gres/gpu`, `gres/gpu:h200`.
    std::set<std::string> gres;
};

Result<NodeInventory> node_inventory(const SlurmConf& conf);

/// The nodes that a partition's `Nodes` stands for, with ALL and node sets spelled out.
Names nodes_in(const std::string& list, const SlurmConf& conf, const NodeInventory& inventory);

}  // namespace slurmgate
