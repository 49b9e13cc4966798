// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>

#include "bridge/facts/accounting.hpp"

// The limits of the controller's QOS and associations as facts.
namespace slurmgate::bridge {

/// Whether AccountingStorageEnforce has `limits`.
bool enforces_limits(const slurm_conf_t& configuration);

struct CountedResources {
    CountedResources(ResourceNames all, const slurm_conf_t& configuration);

    ResourceNames names;
    /// Unless SelectTypeParameters has Memory, a job gets none, so no limit on it holds a job back.
    bool has_memory;
};

CapTables read_qos_caps(SlurmList qos_list, const CountedResources& resources, bool enforced);

/// What an association sets itself. Slurm has copied into it the limits that it inherits.
CapSet read_association_caps(const slurmdb_assoc_rec_t& association,
                             const CountedResources& resources);

/// Null above the root, and where PrivateData hides the parent.
using ParentOf = std::function<const slurmdb_assoc_rec_t*(const slurmdb_assoc_rec_t&)>;

/// Fills in the `caps` of one user's `accounts`.
void add_caps(const Associations& of_user, const ParentOf& parent_of,
              const CountedResources& resources, std::vector<Association>& accounts);

}  // namespace slurmgate::bridge
