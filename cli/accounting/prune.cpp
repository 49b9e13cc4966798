// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/prune.hpp"

#include <utility>

#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

using Kind = RecordId::Kind;

class Pruner {
  public:
    Pruner(const Site& site, const MembersByAccount& membership, const DatabaseContents& contents,
           const InUse& in_use, Records& wanted, Diagnostics& diagnostics)
        : site_(site),
          index_(site),
          membership_(membership),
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

    /// Whether it is a member who is held back, or anything that somebody else has made below an
    /// account of theirs.
    bool is_left_alone(const RecordId& id) const {
        if (id.kind == Kind::qos) return false;
        if (const auto members = membership_.find(id.name); members != membership_.end())
            return id.kind == Kind::user && members->second.keeps(id.user);
        for (const auto& above : lineage(actual_, id)) {
            if (const Account* declared = index_.account(above.name))
                return declared->has_external_members;
        }
        return false;
    }

    void clear_settings() {
        for (auto& [id, values] : wanted_) {
            const bool is_declared =
                id.kind == Kind::qos || (id.name != "root" && !site_.accounts.empty());
            if (!is_declared || !actual_.contains(id) || is_left_alone(id)) continue;
            for (const auto& [key, value] : actual_.at(id)) {
                const bool is_sites =
                    key == setting::is_default || key == setting::description ||
                    key == setting::organization || key == setting::coordinators ||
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
            if (id.name != "root" && !is_left_alone(id)) to_remove_.insert(id);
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
            if (id.kind == Kind::account && id.name != "root" && !wanted_.contains(id) &&
                !is_left_alone(id))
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
            if (!contents_.other_clusters.empty())
                keep(id, "other clusters share the database's QOS");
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
    const SiteIndex index_;
    const MembersByAccount& membership_;
    const DatabaseContents& contents_;
    const Records& actual_;
    const InUse& in_use_;
    Records& wanted_;
    Diagnostics& diagnostics_;
    std::set<RecordId> to_remove_;
};

}  // namespace

Changes prune(const Site& site, const MembersByAccount& membership,
              const DatabaseContents& contents, const InUse& in_use, Records& wanted,
              Diagnostics& diagnostics) {
    return Pruner(site, membership, contents, in_use, wanted, diagnostics).run();
}

std::string why_too_many(const Changes& removals, const Records& actual) {
    for (const auto& [kind, noun] :
         {std::pair(Kind::account, "accounts"), std::pair(Kind::user, "users' associations"),
          std::pair(Kind::qos, "QOS")}) {
        std::size_t lost = 0;
        std::size_t total = 0;
        for (const auto& removal : removals) lost += removal.record.kind == kind ? 1 : 0;
        for (const auto& [id, values] : actual)
            total += id.kind == kind && id.name != root_name ? 1 : 0;
        if (is_mass_loss(lost, total))
            return fmt::format("it would remove {} of the {} {}", lost, total, noun);
    }
    return {};
}

}  // namespace slurmgate
