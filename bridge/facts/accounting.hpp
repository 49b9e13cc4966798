// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurmdb.h>

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bridge/api/memory.hpp"
#include "common/job/facts.hpp"

// The controller's copy of the accounting database as facts.
namespace slurmgate::bridge {

struct NumberedQos {
    std::uint32_t id = 0;
    std::string name;
};
/// Sorted by name.
using QosList = std::vector<NumberedQos>;
using Associations = std::vector<const slurmdb_assoc_rec_t*>;

/// The position of CPUs in every array of trackable resources.
constexpr std::size_t cpu_position = 0;

bool has_database(const slurm_conf_t& configuration);

QosList read_qos(SlurmList qos_list);

/// One user's accounts, sorted. `root` is the association at the top of the tree, or null.
std::vector<Association> read_associations(const Associations& of_user,
                                           const slurmdb_assoc_rec_t* root, const QosList& qos);

/// From an association that has no user.
AccountFacts read_account(const slurmdb_assoc_rec_t& association);

/// The names of the trackable resources, in the order of every array of them.
using ResourceNames = std::span<char* const>;

/// Nullopt if there is no such QOS.
std::optional<Balance> read_bank(SlurmList qos_list, const std::string& qos,
                                 ResourceNames resources);

Balance read_bank(const slurmdb_qos_rec_t& qos, ResourceNames resources);

/// From an association that has no user.
Balance read_budget(const slurmdb_assoc_rec_t& association, ResourceNames resources);

}  // namespace slurmgate::bridge
