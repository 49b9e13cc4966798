// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/job/facts.hpp"

// A cluster in words: the file of `--cluster`, or the `cluster` of a test. Whatever it leaves out
// comes from the policy's own sections, or is unknown.
namespace slurmgate {

/// By `AllocationUnit`.
inline const Names allocation_unit_names{"cpu", "core", "socket", "node"};

struct UserDescription {
    std::string name;
    std::optional<Names> groups;
    std::optional<Names> accounts;
    std::optional<std::string> default_account;
    std::optional<std::string> default_qos;
    std::optional<Count> running_cores;
    std::optional<Count> running_gpus;
};

struct PartitionDescription {
    std::string name;
    /// A host list, or ALL.
    std::optional<std::string> nodes;
    std::optional<bool> is_default;
    std::optional<bool> hidden;
    std::optional<bool> open;
    std::optional<bool> whole_nodes;
    std::optional<Duration> max_time;
    std::optional<Duration> default_time;
    std::optional<Count> priority_tier;
    std::optional<Count> min_nodes;
    std::optional<Count> max_nodes;
    std::optional<Size> default_mem_per_cpu;
    std::optional<Size> default_mem_per_node;
    std::optional<Size> max_mem_per_cpu;
    std::optional<Size> max_mem_per_node;
    std::optional<Count> default_cpus_per_gpu;
    std::optional<Size> default_mem_per_gpu;
    std::optional<Count> max_cpus_per_node;
    std::optional<AllocationUnit> unit;
    std::optional<Names> allow_accounts;
    std::optional<Names> deny_accounts;
    std::optional<Names> allow_qos;
    std::optional<Names> deny_qos;
    std::optional<Names> allow_groups;
    std::optional<std::string> qos;
    std::optional<Count> idle_cores;
    std::optional<Count> waiting_jobs;
};

struct FundDescription {
    std::optional<double> deposited;
    /// In the current period, and before it.
    double used = 0;
    std::vector<Spending> earlier;
    Held held;
};

struct ClusterDescription {
    std::vector<NodeGroup> nodes;
    std::optional<Selection> selection;
    std::optional<bool> requeues_by_default;
    std::vector<PartitionDescription> partitions;
    std::optional<Names> qos;
    std::vector<AccountFacts> accounts;
    std::vector<UserDescription> users;
    std::map<Fund, FundDescription> funds;
    std::optional<std::vector<ReservationFacts>> reservations;
    std::optional<CapTables> caps;
};

}  // namespace slurmgate
