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

namespace slurmgate {

/// One of Slurm's GrpTRESMins counters, in minutes.
struct Counter {
    double limit = 0;
    double used = 0;
    /// What running jobs will still use if they run to their time limits.
    double running = 0;

    double left() const { return std::max(limit - used - running, 0.0); }
};

}  // namespace slurmgate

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

/// The counter of that currency; nullopt if it has no limit.
std::optional<Counter> read_counter(const slurmdb_qos_rec_t& qos, const std::string& currency,
                                    ResourceNames resources);
std::optional<Counter> read_counter(const slurmdb_assoc_rec_t& association,
                                    const std::string& currency, ResourceNames resources);

/// A bank as its users see it. `lost` is what `settle` has taken off the limit.
Usage bank_usage(const Counter& counter, double lost, Instant now);

}  // namespace slurmgate::bridge
