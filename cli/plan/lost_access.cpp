// SPDX-License-Identifier: GPL-2.0-or-later
// Which users a change keeps from submitting where they could.
#include "cli/plan/consequences.hpp"

namespace slurmgate {
namespace {

bool is_open(const ClusterState& state, const RecordId& id) {
    return state.records().contains(id) && value_in(state.records(), id, setting::submitted) != "0";
}

bool admits(const PartitionFacts* partition, const ClusterState& state, const RecordId& id,
            const Names& usable, const PartitionEntry& entry) {
    if (partition == nullptr || !entry.obstacle_for(id.user, *state.line(partition->name)).empty())
        return false;
    const auto line = SLURM_VERSION_NUMBER >= SINCE_ACCOUNT_LISTS_COVER_SUBACCOUNTS
                          ? lineage(state.records(), id)
                          : std::vector{id};
    const auto names_account = [&](const Names& list) {
        return std::ranges::any_of(line,
                                   [&](const RecordId& one) { return contains(list, one.name); });
    };
    const auto takes_qos = [&](const std::string& qos) {
        return partition->allow_qos.empty() ? !contains(partition->deny_qos, qos)
                                            : contains(partition->allow_qos, qos);
    };
    return (partition->allow_accounts.empty() ? !names_account(partition->deny_accounts)
                                              : names_account(partition->allow_accounts)) &&
           (!state.enforces("qos") || std::ranges::any_of(usable, takes_qos));
}

auto access_lists(const ClusterState& state, const PartitionFacts& partition) {
    const PartitionLine& line = *state.line(partition.name);
    return std::tuple(partition.allow_accounts, partition.deny_accounts, partition.allow_qos,
                      partition.deny_qos, line.attribute("AllowGroups"),
                      is_yes(line.attribute("RootOnly")));
}

/// By user, for those whose default account changes.
Values new_default_accounts(const Records& before, const Records& after) {
    Values accounts;
    for (const auto& [id, values] : after) {
        if (values.contains(setting::is_default) &&
            value_in(before, id, setting::is_default).empty())
            accounts[id.user] = id.name;
    }
    return accounts;
}

}  // namespace

std::vector<LostAccess> lost_access(const ClusterState& before, const ClusterState& after) {
    std::vector<const PartitionFacts*> all;
    std::vector<const PartitionFacts*> changed;
    for (const auto& partition : before.layout().partitions) {
        all.push_back(&partition);
        const PartitionFacts* coming = after.partition(partition.name);
        if (coming == nullptr || access_lists(after, *coming) != access_lists(before, partition))
            changed.push_back(&partition);
    }
    const Values new_defaults = new_default_accounts(before.records(), after.records());
    const PartitionEntry entry;
    std::vector<LostAccess> lost;
    for (const auto& [id, values] : before.records()) {
        if (id.kind != RecordId::Kind::user || id.user == root_name || !is_open(before, id))
            continue;
        const auto add = [&, &id = id](const std::string& what) {
            lost.push_back({id.user, id.name, what});
        };
        if (!is_open(after, id)) {
            add("account " + id.name);
            continue;
        }
        if (values.contains(setting::is_default) && new_defaults.contains(id.user) &&
            new_defaults.at(id.user) != id.name)
            add("default account " + id.name);
        const Names had = usable_qos(before.records(), id);
        const Names has = usable_qos(after.records(), id);
        for (const auto& qos : had) {
            if (after.enforces("qos") && !contains(has, qos)) add("QOS " + qos);
        }
        for (const auto* partition : std::ranges::includes(has, had) ? changed : all) {
            if (admits(partition, before, id, had, entry) &&
                !admits(after.partition(partition->name), after, id, has, entry))
                add("partition " + partition->name);
        }
    }
    return lost;
}

}  // namespace slurmgate
