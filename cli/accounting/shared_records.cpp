// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/shared_records.hpp"

#include "cli/slurm/controller.hpp"

namespace slurmgate {
namespace {

Changes changes_to_common_records(Changes changes, const DatabaseContents& contents) {
    for (auto& change : changes) {
        const RecordId& id = change.record;
        const bool is_common_account =
            id.kind == RecordId::Kind::account && contents.accounts.contains(id.name);
        std::erase_if(change.edits, [&](const Edit& edit) {
            if (id.kind == RecordId::Kind::qos) return change.is_new;
            return !is_common_account ||
                   (edit.key != setting::description && edit.key != setting::organization &&
                    edit.key != setting::coordinators);
        });
    }
    std::erase_if(changes, [](const Change& change) { return change.edits.empty(); });
    return changes;
}

/// The database knows no partitions, so only a cluster's controller can tell which QOS they name.
Result<Names> qos_of_partitions_in(std::string cluster) {
    const OwnedList found(slurmdb_get_info_cluster(cluster.data()));
    if (!found || slurm_list_count(found.get()) == 0)
        return failure("its controller is not registered");
    working_cluster_rec =
        const_cast<slurmdb_cluster_rec_t*>(items_of<slurmdb_cluster_rec_t>(found.get()).front());
    const auto partitions = running_partitions();
    working_cluster_rec = nullptr;
    return partitions.map(qos_named_by);
}

}  // namespace

Result<std::vector<SharedChange>> find_shared_changes(const Site& site, const Changes& changes,
                                                      const DatabaseContents& contents,
                                                      Database& database) {
    std::vector<SharedChange> shared;
    if (contents.other_clusters.empty()) return shared;
    const Changes candidates = changes_to_common_records(changes, contents);
    if (candidates.empty()) return shared;
    auto users = database.records_used_by(contents.other_clusters, contents.numbering);
    if (!users) return tl::make_unexpected(users.error());
    for (const auto& cluster : contents.running_clusters) {
        // Without an answer, each QOS counts as one that the cluster uses.
        const auto named = qos_of_partitions_in(cluster);
        for (const auto& [name, number] : contents.numbering.qos) {
            if (!named || contains(*named, name))
                add_once((*users)[RecordId::of_qos(name)], cluster);
        }
    }
    for (const auto& change : candidates) {
        const RecordId& id = change.record;
        const Names& owned = id.kind == RecordId::Kind::qos ? site.owns.qos : site.owns.accounts;
        if (users->contains(id))
            shared.push_back({change, users->at(id), contains(owned, id.name)});
    }
    return shared;
}

void check_owned_records(const OwnedRecords& owns, const Records& wanted,
                         Diagnostics& diagnostics) {
    const auto check = [&](const RecordId& id) {
        if (!wanted.contains(id))
            diagnostics.warning(
                {},
                fmt::format("'owns' names {}, which the policy does not declare", id.to_text()));
    };
    for (const auto& name : owns.qos) check(RecordId::of_qos(name));
    for (const auto& name : owns.accounts) check(RecordId::of_account(name));
}

}  // namespace slurmgate
