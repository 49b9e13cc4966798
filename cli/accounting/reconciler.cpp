// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/reconciler.hpp"

#include "cli/accounting/wanted.hpp"

namespace slurmgate {

Reconciler::Reconciler(const Site& site, Count cluster_cpus, Database database,
                       MembersByAccount membership)
    : site_(&site),
      cluster_cpus_(cluster_cpus),
      database_(std::move(database)),
      membership_(std::move(membership)) {}

Result<Reconciler> Reconciler::compare(const Site& site, const SlurmConf& conf, Count cluster_cpus,
                                       Diagnostics& diagnostics) {
    auto database = Database::connect(conf);
    if (!database) return tl::make_unexpected(database.error());
    auto membership = resolve_members(site, database->keeps_user_case(), diagnostics);
    if (!membership) return tl::make_unexpected(membership.error());
    Reconciler reconciler(site, cluster_cpus, std::move(*database), std::move(*membership));
    if (auto read = reconciler.refresh(); !read) return tl::make_unexpected(read.error());
    check_records(site, reconciler.wanted_, reconciler.snapshot_.records, diagnostics);
    return reconciler;
}

Result<> Reconciler::refresh() {
    return database_.read().map([&](Snapshot&& snapshot) {
        snapshot_ = std::move(snapshot);
        wanted_ = wanted_records(*site_, membership_, cluster_cpus_, snapshot_.records);
        changes_ = difference(wanted_, snapshot_.records);
    });
}

Result<> Reconciler::confirm_unchanged() {
    const auto shown = changes_;
    if (auto read = refresh(); !read || changes_ == shown) return read;
    return failure("the database has changed since the changes were shown; run apply again");
}

Result<> Reconciler::carry_out() {
    const auto prepared = database_.prepare(changes_, snapshot_);
    if (!prepared) return tl::make_unexpected(prepared.error());
    Result<> done;
    if (*prepared) done = refresh();
    if (!done || changes_.empty()) return done;
    done = database_.commit(changes_, snapshot_).and_then([&] { return refresh(); });
    if (!done || changes_.empty()) return done;
    return failure("slurmdbd committed, but reading back shows {} not made, first: {}",
                   counted(changes_.size(), "change"), changes_.front().to_text());
}

}  // namespace slurmgate
