// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/reconciler.hpp"

#include "cli/accounting/stages.hpp"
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
    auto membership = resolve_members(site, database->keeps_user_case(), diagnostics);
    if (!membership) return tl::make_unexpected(membership.error());
    Reconciler reconciler(site, cluster_cpus, std::move(*database), std::move(*membership));
    reconciler.in_use_ = std::move(in_use);
    if (auto read = reconciler.refresh(diagnostics); !read)
        return tl::make_unexpected(read.error());
    check_records(site, reconciler.wanted_, reconciler.snapshot_.records, diagnostics);
    return reconciler;
}

Result<> Reconciler::refresh(Diagnostics& diagnostics) {
    return database_.read().map([&](Snapshot&& snapshot) {
        snapshot_ = std::move(snapshot);
        wanted_ = wanted_records(*site_, membership_, cluster_cpus_, snapshot_.records);
        const auto removals =
            in_use_ ? prune(*site_, snapshot_, *in_use_, wanted_, diagnostics) : Changes();
        changes_ = difference(wanted_, snapshot_.records);
        changes_.insert(changes_.end(), removals.begin(), removals.end());
    });
}

Result<> Reconciler::confirm_unchanged(std::optional<InUse> in_use) {
    const auto shown = changes_;
    in_use_ = std::move(in_use);
    Diagnostics said_before;
    if (auto read = refresh(said_before); !read || changes_ == shown) return read;
    return failure(
        "the database or the queue has changed since the changes were shown; run apply again");
}

Result<> Reconciler::carry_out(const std::function<void(std::string)>& announce) {
    std::set<RecordId> agreed_removals;
    for (const auto& change : changes_) {
        if (change.is_removal) agreed_removals.insert(change.record);
    }
    // Groundwork, the changes themselves, their moves and the removals.
    for (auto stages = changes_.size() + 3; stages > 0; --stages) {
        const bool is_last = next_stage(changes_, snapshot_).is_last;
        auto done = database_.commit(changes_, snapshot_, announce);
        if (!done) return done;
        announce("verifying");
        Diagnostics said_before;
        done = refresh(said_before);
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
