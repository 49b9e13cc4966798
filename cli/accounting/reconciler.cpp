// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/reconciler.hpp"

#include "cli/accounting/batches.hpp"
#include "cli/accounting/wanted.hpp"

namespace slurmgate {

Reconciler::Reconciler(const Site& site, Count cluster_cpus, Database database,
                       MembersByAccount membership)
    : site_(&site),
      cluster_cpus_(cluster_cpus),
      database_(std::move(database)),
      membership_(std::move(membership)) {}

Result<Reconciler> Reconciler::compare(const Site& site, const SlurmConf& conf, Count cluster_cpus,
                                       Diagnostics& diagnostics, std::optional<InUse> in_use) {
    auto database = Database::connect(conf);
    if (!database) return tl::make_unexpected(database.error());
    auto snapshot = database->read();
    if (!snapshot) return tl::make_unexpected(snapshot.error());
    auto membership =
        resolve_members(site, snapshot->users, database->keeps_user_case(), diagnostics);
    if (!membership) return tl::make_unexpected(membership.error());
    Reconciler reconciler(site, cluster_cpus, std::move(*database), std::move(*membership));
    reconciler.in_use_ = std::move(in_use);
    reconciler.adopt(std::move(*snapshot), diagnostics);
    check_records(site, reconciler.wanted_, reconciler.snapshot_.records, diagnostics);
    return reconciler;
}

void Reconciler::adopt(Snapshot snapshot, Diagnostics& diagnostics) {
    snapshot_ = std::move(snapshot);
    wanted_ = wanted_records(*site_, membership_, cluster_cpus_, snapshot_.records);
    const auto removals =
        in_use_ ? prune(*site_, snapshot_, *in_use_, wanted_, diagnostics) : Changes();
    changes_ = difference(wanted_, snapshot_.records);
    changes_.insert(changes_.end(), removals.begin(), removals.end());
}

Result<> Reconciler::refresh() {
    Diagnostics said_before;
    return database_.read().map(
        [&](Snapshot&& snapshot) { adopt(std::move(snapshot), said_before); });
}

Result<> Reconciler::confirm_unchanged(std::optional<InUse> in_use) {
    const auto shown = changes_;
    in_use_ = std::move(in_use);
    if (auto read = refresh(); !read || changes_ == shown) return read;
    return failure(
        "the database or the queue has changed since the changes were shown; run apply again");
}

Result<> Reconciler::carry_out(const std::function<void(std::string)>& announce) {
    std::set<RecordId> agreed_removals;
    for (const auto& change : changes_) {
        if (change.is_removal) agreed_removals.insert(change.record);
    }
    // Groundwork, the changes themselves, their moves and the removals.
    const auto most_stages = changes_.size() + 3;
    for (std::size_t stage = 0; stage < most_stages; ++stage) {
        const bool is_last = next_stage(changes_, snapshot_).is_last;
        auto done = database_.commit(changes_, snapshot_, announce);
        if (!done && stage > 0) {
            return failure(
                "{}; {} had to go before it and stay committed, and the next apply goes on from "
                "there",
                done.error(), counted(stage, "earlier transaction"));
        }
        if (!done) return done;
        announce("verifying");
        done = refresh();
        // What somebody adds meanwhile is not removed unseen.
        std::erase_if(changes_, [&](const Change& change) {
            return change.is_removal && !agreed_removals.contains(change.record);
        });
        if (!done || changes_.empty()) return done;
        if (is_last) break;
    }
    return failure("slurmdbd committed, but reading back shows {} not made, first: {}",
                   counted(changes_.size(), "change"), changes_.front().to_text());
}

}  // namespace slurmgate
