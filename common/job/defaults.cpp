// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/defaults.hpp"

#include "common/job/cap_order.hpp"

namespace slurmgate {

std::string effective_account(const Job& job, Facts& facts) {
    if (!job.account.empty()) return job.account;
    const Membership* membership = facts.membership();
    return membership != nullptr ? membership->default_account : std::string();
}

const Association* association_of(const Job& job, Facts& facts) {
    const Membership* membership = facts.membership();
    if (membership == nullptr) return nullptr;
    return find_named(membership->accounts, effective_account(job, facts));
}

std::string effective_qos(const Job& job, Facts& facts) {
    if (!job.qos.empty()) return job.qos;
    const Association* association = association_of(job, facts);
    return association != nullptr ? association->default_qos : facts.default_qos();
}

std::string normal_qos(std::string_view text) {
    if (!contains(text, ',')) return lower(text);
    Names names = split(lower(text));
    drop_repeated(names);
    return join(names, ",");
}

Names effective_partitions(const Job& job, Facts& facts) {
    if (!job.partitions.empty()) return job.partitions;
    if (const auto* all = job.reservation.empty() ? nullptr : facts.reservations()) {
        const ReservationFacts* reservation = find_named(*all, job.reservation);
        if (reservation != nullptr && !reservation->partition.empty())
            return {reservation->partition};
    }
    const Layout* layout = facts.layout();
    if (layout == nullptr || layout->default_partition.empty()) return {};
    return {layout->default_partition};
}

std::vector<const PartitionFacts*> partitions_of(const Job& job, Facts& facts) {
    std::vector<const PartitionFacts*> partitions;
    const Layout* layout = facts.layout();
    if (layout == nullptr) return partitions;
    const Names implied = job.partitions.empty() ? effective_partitions(job, facts) : Names();
    for (const auto& name : job.partitions.empty() ? implied : job.partitions) {
        if (const auto* partition = find_named(layout->partitions, name))
            partitions.push_back(partition);
    }
    return partitions;
}

NodeRange nodes_allowed(const Job& job, const PartitionFacts& partition, Facts& facts) {
    NodeRange range{partition.min_nodes, partition.max_nodes};
    // A QOS lifts these only for a job that says how many nodes it wants.
    if (!job.max_nodes) return range;
    const auto lifts = [&](QosFlag flag) {
        return has_qos_flag(job, flag, facts, facts.declared_caps());
    };
    if (*job.max_nodes < range.least && lifts(QosFlag::partition_min_nodes)) range.least = 0;
    if (range.most && job.max_nodes > range.most && lifts(QosFlag::partition_max_nodes))
        range.most.reset();
    return range;
}

Duration default_time(const Job& job, const PartitionFacts* partition, Facts& facts,
                      const CapTables* declared) {
    if (partition != nullptr && partition->default_time) return *partition->default_time;
    return time_from_caps(caps_in_force(job, partition, facts, declared), job, partition, facts)
        .value_or(partition != nullptr ? partition->max_time : Duration::unlimited());
}

Duration effective_time(const Job& job, Facts& facts) {
    if (job.time) return *job.time;
    const auto partitions = partitions_of(job, facts);
    if (partitions.empty()) return default_time(job, nullptr, facts, facts.declared_caps());
    Duration longest;
    for (const auto* partition : partitions)
        longest = std::max(longest, default_time(job, partition, facts, facts.declared_caps()));
    return longest;
}

}  // namespace slurmgate
