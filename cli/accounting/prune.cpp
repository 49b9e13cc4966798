// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/prune.hpp"

#include "cli/slurm/messages.hpp"
#include "common/base/directory.hpp"

#include <utility>

namespace slurmgate {
namespace {

using Kind = RecordId::Kind;

class Pruner {
  public:
    Pruner(const Site& site, const DatabaseContents& contents, const InUse& in_use, Records& wanted,
           Diagnostics& diagnostics)
        : site_(site),
          contents_(contents),
          actual_(contents.records),
          in_use_(in_use),
          wanted_(wanted),
          diagnostics_(diagnostics) {}

    Changes run() {
        clear_settings();
        if (!site_.accounts.empty()) {
            choose_users();
            choose_accounts();
        }
        choose_qos();
        Changes removals;
        for (const auto& id : to_remove_) removals.push_back({.record = id, .is_removal = true});
        return removals;
    }

  private:
    void keep(const RecordId& id, std::string_view reason) {
        if (to_remove_.erase(id) > 0)
            diagnostics_.warning({}, fmt::format("{} is kept: {}", id.to_text(), reason));
    }

    void clear_settings() {
        for (auto& [id, values] : wanted_) {
            const bool is_declared =
                id.kind == Kind::qos || (id.name != "root" && !site_.accounts.empty());
            if (!is_declared || !actual_.contains(id)) continue;
            for (const auto& [key, value] : actual_.at(id)) {
                const bool is_sites =
                    key == setting::is_default || key == setting::description ||
                    key == setting::organization ||
                    (site_.qos.empty() && (key == setting::qos || key == setting::default_qos));
                if (!is_sites) values.try_emplace(key);
            }
        }
    }

    void choose_users() {
        std::set<std::string> enrolled;
        std::set<std::string> with_default;
        for (const auto& [id, values] : wanted_) {
            enrolled.insert(id.user);
            if (values.contains(setting::is_default)) with_default.insert(id.user);
        }
        std::set<std::string> staying = enrolled;
        for (const auto& [id, values] : actual_) {
            if (id.kind != Kind::user || wanted_.contains(id)) continue;
            if (id.name != "root") to_remove_.insert(id);
            const Account* account = find_named(site_.accounts, id.name);
            if (account != nullptr && !enrolled.contains(id.user) &&
                find_named(account->users, id.user) != nullptr)
                keep(id, "the policy lists the user");
            if (in_use_.by_jobs.contains(RecordId::of_user(id.name, id.user)))
                keep(id, "it has queued or running jobs");
            if (!to_remove_.contains(id)) staying.insert(id.user);
        }
        for (const auto& [id, values] : actual_) {
            if (values.contains(setting::is_default) && staying.contains(id.user) &&
                !with_default.contains(id.user))
                keep(id, "it is the default account of a user who stays");
        }
    }

    std::string coming_value(const RecordId& id, const std::string& key) const {
        return value_in(wanted_.contains(id) && wanted_.at(id).contains(key) ? wanted_ : actual_,
                        id, key);
    }

    // Slurm removes an account with all that is below it.
    void choose_accounts() {
        for (const auto& [id, values] : actual_) {
            if (id.kind == Kind::account && id.name != "root" && !wanted_.contains(id))
                to_remove_.insert(id);
        }
        for (const Records* records : {&std::as_const(wanted_), &actual_}) {
            for (const auto& [id, values] : *records) {
                if (id.kind == Kind::qos || to_remove_.contains(id)) continue;
                auto above = RecordId::of_account(id.name);
                for (int depth = 0; !above.name.empty() && depth <= max_account_depth; ++depth) {
                    keep(above, id.to_text() + " is below it");
                    above.name = coming_value(above, setting::parent);
                }
            }
        }
    }

    void choose_qos() {
        for (const auto& [id, values] : actual_) {
            if (id.kind != Kind::qos || id.name == "normal" || wanted_.contains(id)) continue;
            if (site_.qos.empty() && !id.name.starts_with("bank_") && !id.name.starts_with("cap_"))
                continue;
            to_remove_.insert(id);
            if (contents_.has_other_clusters) keep(id, "other clusters share the database's QOS");
            if (in_use_.by_jobs.contains(id)) keep(id, "it has queued or running jobs");
            if (contains(in_use_.by_partitions, id.name)) keep(id, "a partition names it");
        }
        for (std::size_t before = 0; before != to_remove_.size();) {
            before = to_remove_.size();
            keep_named_qos();
        }
        for (const auto& [id, values] : actual_) {
            const auto list = coming_value(id, setting::qos);
            if (gets_policy_qos(id) && is_own_list(list) && without_removed(list) != list)
                wanted_[id][setting::qos] = without_removed(list);
        }
    }

    // Keeps each QOS that a remaining record names, since slurmdbd corrupts a list from which it
    // has to remove a QOS itself.
    void keep_named_qos() {
        for (const Records* records : {&std::as_const(wanted_), &actual_}) {
            for (const auto& [id, values] : *records) {
                if (to_remove_.contains(id)) continue;
                Values coming;
                for (const char* key : {setting::qos, setting::default_qos, setting::preempt})
                    coming[key] = coming_value(id, key);
                const auto& list = coming[setting::qos];
                if (gets_policy_qos(id) && is_own_list(list) && !without_removed(list).empty())
                    coming.erase(setting::qos);
                for (const auto& name : qos_named_in(coming))
                    keep(RecordId::of_qos(name), id.to_text() + " names it");
            }
        }
    }

    /// Whether `apply` adds the policy's QOS to this association's list.
    bool gets_policy_qos(const RecordId& id) const {
        return id.kind != Kind::qos && (id.name == "root" || site_.accounts.empty());
    }

    std::string without_removed(const std::string& list) const {
        auto names = split(list);
        std::erase_if(
            names, [&](const auto& name) { return to_remove_.contains(RecordId::of_qos(name)); });
        return list_value(names);
    }

    const Site& site_;
    const DatabaseContents& contents_;
    const Records& actual_;
    const InUse& in_use_;
    Records& wanted_;
    Diagnostics& diagnostics_;
    std::set<RecordId> to_remove_;
};

}  // namespace

Result<std::set<RecordId>> records_with_jobs() {
    std::set<RecordId> records;
    std::set<std::pair<uid_t, std::string>> owners;
    const auto read = for_each_unfinished_job([&](const slurm_job_info_t& job) {
        if (job.account != nullptr) owners.emplace(job.user_id, lower(job.account));
        for (const auto& qos : split(bridge::view_of(job.qos)))
            records.insert(RecordId::of_qos(lower(qos)));
    });
    if (!read) return tl::make_unexpected(read.error());
    for (const auto& [uid, account] : owners) {
        const auto user = find_user(uid);
        if (!user) return tl::make_unexpected(user.error());
        if (!*user)
            return failure("user {} has jobs, but this machine has no name for that number", uid);
        records.insert({RecordId::of_user(account, (*user)->name),
                        RecordId::of_user(account, lower((*user)->name))});
    }
    return records;
}

Changes prune(const Site& site, const DatabaseContents& contents, const InUse& in_use,
              Records& wanted, Diagnostics& diagnostics) {
    return Pruner(site, contents, in_use, wanted, diagnostics).run();
}

}  // namespace slurmgate
