// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/reconciler.hpp"

#include "cli/accounting/batches.hpp"
#include "cli/accounting/dropped_caps.hpp"
#include "cli/accounting/wanted.hpp"

namespace slurmgate {

Reconciler::Reconciler(const Policy& policy, ReconcileTerms terms, Database database)
    : policy_(&policy), terms_(std::move(terms)), database_(std::move(database)) {}

Result<Reconciler> Reconciler::compare(const Policy& policy, const SlurmConf& conf,
                                       ReconcileTerms terms, Diagnostics& diagnostics) {
    auto database = Database::connect(conf);
    if (!database) return tl::make_unexpected(database.error());
    Reconciler own(policy, std::move(terms), std::move(*database));
    if (auto done = own.read(); !done) return tl::make_unexpected(done.error());
    const Site& site = policy.site;
    const History& history = own.terms_.history;
    const auto former = former_accounts(site, own.records(), history);
    own.directory_ = read_directory(site, former, own.contents_.users,
                                    own.database_.keeps_user_case(), diagnostics);
    const auto resolve = [&](const std::vector<Account>& accounts, Diagnostics& findings) {
        return resolve_members(accounts, own.directory_, own.records(), history,
                               own.terms_.removes_many, findings);
    };
    Diagnostics unreported;
    own.membership_ = resolve(site.accounts, diagnostics);
    own.former_membership_ = resolve(former, unreported);
    own.qos_to_grant_ = new_open_qos(site, own.records());
    for (const auto& name : history.qos_to_grant) {
        if (find_named(site.qos, name) != nullptr) add_once(own.qos_to_grant_, name);
    }
    own.work_out_changes(diagnostics);
    auto shared = find_shared_changes(site, own.changes_, own.contents_, own.database_);
    if (!shared) return tl::make_unexpected(shared.error());
    own.shared_ = std::move(*shared);
    if (!own.shared_.empty()) own.work_out_changes(unreported);
    check_owned_records(site.owns, own.wanted_, diagnostics);
    check_records(site, own.wanted_, own.records(), diagnostics);
    check_renames(site, own.wanted_, own.records(), history, diagnostics);
    return own;
}

Result<> Reconciler::read() {
    const bool needs_coordinators =
        terms_.prunes ||
        std::ranges::any_of(policy_->site.accounts,
                            [](const auto& one) { return !one.coordinators.empty(); }) ||
        std::ranges::any_of(terms_.history.overrides, [](const auto& one) {
            return one.first.second == setting::coordinators;
        });
    return database_.read(needs_coordinators).map([&](DatabaseContents&& contents) {
        contents_ = std::move(contents);
    });
}

Changes Reconciler::choose_removals(const DatabaseContents& plain, Diagnostics& diagnostics) {
    if (!terms_.prunes || !held_removals_.empty()) return {};
    Records pruned = wanted_;
    Changes removals = prune(policy_->site, membership_, plain, terms_.in_use.value_or(InUse()),
                             pruned, diagnostics);
    if (!terms_.removes_many && !removals.empty()) {
        held_removals_ = policy_->empty_includes.empty()
                             ? why_too_many(removals, plain.records)
                             : fmt::format("the policy includes {}, which gives nothing",
                                           first_few(policy_->empty_includes));
    }
    if (!held_removals_.empty()) return {};
    wanted_ = std::move(pruned);
    return removals;
}

void Reconciler::work_out_changes(Diagnostics& diagnostics) {
    const Site& site = policy_->site;
    // After a commit, the records have the new overrides already.
    const Overrides earlier = either_of(terms_.history.overrides, overrides_);
    DatabaseContents plain = contents_;
    plain.records = without_overrides(std::move(plain.records), earlier);
    wanted_ = wanted_records(site, membership_, terms_.cluster_cpus, plain.records, qos_to_grant_);
    caps_ = caps_given_by(*policy_->index, wanted_);
    lift_dropped_caps(*policy_->index, terms_.history.caps, plain.records, wanted_);
    for (const auto& [fund, opening] : terms_.openings) {
        const auto bank =
            fund.is_budget() ? wanted_.end() : wanted_.find(RecordId::of_qos(fund.name));
        if (bank == wanted_.end()) continue;
        std::string& limit = bank->second[setting::minutes_of(fund.currency)];
        if (const auto minutes = parse_count(limit)) limit = mended_limit(*minutes, opening.lost);
    }
    const Changes removals = choose_removals(plain, diagnostics);
    const Records coming =
        changed_by(removals, changed_by(difference(wanted_, plain.records), plain.records));
    auto outcome = add_overrides({site, membership_, former_membership_, directory_, earlier,
                                  terms_.in_use ? &*terms_.in_use : nullptr, now_},
                                 coming, wanted_, diagnostics);
    overrides_ = std::move(outcome.overrides);
    lingering_grants_ = std::move(outcome.lingering);
    for (const auto& [change, clusters, is_owned] : shared_) {
        for (const auto& edit : is_owned ? std::vector<Edit>() : change.edits) {
            wanted_[change.record].erase(edit.key);
            overrides_.erase({change.record, edit.key});
            if (const auto old = terms_.history.overrides.find({change.record, edit.key});
                old != terms_.history.overrides.end())
                overrides_.insert(*old);
        }
    }
    changes_ = difference(wanted_, contents_.records);
    changes_.insert(changes_.end(), removals.begin(), removals.end());
}

std::vector<HeldBack> Reconciler::held_back() const {
    std::vector<HeldBack> all;
    for (const auto& account : policy_->site.accounts) {
        const std::string& reason = membership_.at(account.name).held_back;
        if (reason.empty()) continue;
        all.push_back({account.place,
                       fmt::format("the members of account {} stay as they are, since {}",
                                   account.name, reason),
                       "check with 'getent group'; take a group that is gone out of the policy, "
                       "and if one has rightly shrunk, apply once with --remove-many"});
    }
    for (const auto& grant : lingering_grants_)
        all.push_back({{}, printable(grant), "the first apply after those jobs takes it away"});
    if (!held_removals_.empty())
        all.push_back({{},
                       "--prune removes nothing, since " + held_removals_,
                       "if that is intended, add --remove-many"});
    for (const auto& [change, clusters, is_owned] : shared_) {
        if (is_owned) continue;
        Names edits;
        for (const auto& edit : change.edits) edits.push_back(edit.to_text(false));
        all.push_back(
            {{},
             printable(fmt::format("{} is not changed, since cluster {} uses it too: {}",
                                   change.record.to_text(), join(clusters), join(edits, "; "))),
             fmt::format("give it the values that it has; or, to change it for all clusters, add "
                         "'owns: {{{}: [{}]}}'",
                         change.record.kind == RecordId::Kind::qos ? "qos" : "accounts",
                         change.record.name)});
    }
    return all;
}

void Reconciler::add_to_history(History& meanwhile, History& after) const {
    meanwhile.overrides = either_of(terms_.history.overrides, overrides_);
    if (policy_->site.accounts.empty()) meanwhile.qos_to_grant = qos_to_grant_;
    meanwhile.caps.insert(caps_.begin(), caps_.end());
    after.caps = meanwhile.caps.empty()
                     ? GivenCaps()
                     : caps_held_by(without_overrides(changed_by(changes_, records()), overrides_),
                                    meanwhile.caps);
    after.overrides = overrides_;
    after.qos_to_grant.clear();
    after.budgets.clear();
    for (const auto& account : policy_->site.accounts) {
        if (account.budget) after.budgets.push_back(account.name);
    }
    // That of an account which is missing from the policy for a while is needed when it returns.
    std::erase_if(after.accounts, [&](const auto& one) {
        return !records().contains(RecordId::of_account(one.first));
    });
    for (const auto* accounts : {&membership_, &former_membership_}) {
        for (const auto& [name, members] : *accounts) after.accounts[name] = members.history;
    }
}

Result<> Reconciler::carry_out(const Announce& announce) { return commit_all(false, announce); }

Result<> Reconciler::remove_qos(const Announce& announce) { return commit_all(true, announce); }

Result<> Reconciler::commit_all(bool removes_qos, const Announce& announce) {
    std::set<RecordId> agreed_removals;
    for (const auto& change : changes_) {
        if (change.is_removal) agreed_removals.insert(change.record);
    }
    const auto due = [&] {
        Changes changes = changes_;
        std::erase_if(changes, [&](const Change& change) {
            return removes_qos != (change.is_removal && change.record.kind == RecordId::Kind::qos);
        });
        return changes;
    };
    // The prerequisites, the changes themselves, their moves, the removals and the coordinators.
    const auto max_batches = changes_.size() + 6;
    for (std::size_t batch = 0; batch < max_batches && (!due().empty() || !new_cluster().empty());
         ++batch) {
        const bool is_last = next_batch(due(), contents_).is_last;
        auto done = database_.commit(due(), contents_, announce);
        if (!done && batch > 0) {
            return failure(
                "{}; {} had to go before it and stay committed, and the next apply goes on from "
                "there",
                done.error(), counted(batch, "earlier transaction"));
        }
        announce("verifying");
        if (done) done = read();
        if (!done) return done;
        Diagnostics said_before;
        // What is left of the removals is no longer to be weighed against the whole.
        terms_.removes_many = true;
        work_out_changes(said_before);
        // A record that somebody added meanwhile is not removed, since the admin has not seen that
        // change.
        std::erase_if(changes_, [&](const Change& change) {
            return change.is_removal && !agreed_removals.contains(change.record);
        });
        if (is_last) break;
    }
    const Changes left = due();
    if (left.empty()) return {};
    return failure("slurmdbd committed, but reading back shows {} not made, first: {}",
                   counted(left.size(), "change"), left.front().to_text());
}

Result<> Reconciler::send_again(const Changes& changes) {
    return database_.commit(changes, contents_, [](const std::string&) {});
}

}  // namespace slurmgate
