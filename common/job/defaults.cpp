// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/defaults.hpp"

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
    for (const auto& name : effective_partitions(job, facts)) {
        if (const auto* partition = find_named(layout->partitions, name))
            partitions.push_back(partition);
    }
    return partitions;
}

NodeRange nodes_allowed(const Job& /*job*/, const PartitionFacts& partition, Facts& /*facts*/) {
    return {partition.min_nodes, partition.max_nodes};
}

Duration effective_time(const Job& job, Facts& facts) {
    if (job.time) return *job.time;
    const auto partitions = partitions_of(job, facts);
    Duration longest = partitions.empty() ? Duration::unlimited() : Duration();
    for (const auto* partition : partitions) {
        longest = std::max(longest, partition->default_time.value_or(partition->max_time));
    }
    return longest;
}

}  // namespace slurmgate
