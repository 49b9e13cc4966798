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
    auto contents = database->read();
    if (!contents) return tl::make_unexpected(contents.error());
    auto membership =
        resolve_members(site, contents->users, database->keeps_user_case(), diagnostics);
    if (!membership) return tl::make_unexpected(membership.error());
    Reconciler reconciler(site, cluster_cpus, std::move(*database), std::move(*membership));
    reconciler.in_use_ = std::move(in_use);
    reconciler.adopt(std::move(*contents), diagnostics);
    check_records(site, reconciler.wanted_, reconciler.contents_.records, diagnostics);
    return reconciler;
}

void Reconciler::adopt(DatabaseContents contents, Diagnostics& diagnostics) {
    contents_ = std::move(contents);
    wanted_ = wanted_records(*site_, membership_, cluster_cpus_, contents_.records);
    const auto removals =
        in_use_ ? prune(*site_, contents_, *in_use_, wanted_, diagnostics) : Changes();
    changes_ = difference(wanted_, contents_.records);
    changes_.insert(changes_.end(), removals.begin(), removals.end());
}

Result<> Reconciler::refresh() {
    Diagnostics said_before;
    return database_.read().map(
        [&](DatabaseContents&& contents) { adopt(std::move(contents), said_before); });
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
    // The prerequisites, the changes themselves, their moves and the removals.
    const auto max_batches = changes_.size() + 3;
    for (std::size_t batch = 0; batch < max_batches; ++batch) {
        const bool is_last = next_batch(changes_, contents_).is_last;
        auto done = database_.commit(changes_, contents_, announce);
        if (!done && batch > 0) {
            return failure(
                "{}; {} had to go before it and stay committed, and the next apply goes on from "
                "there",
                done.error(), counted(batch, "earlier transaction"));
        }
        if (!done) return done;
        announce("verifying");
        done = refresh();
        // A record that somebody added meanwhile is not removed, since the admin has not seen that
        // change.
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
