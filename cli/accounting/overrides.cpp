// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/overrides.hpp"

#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

std::string list_without(const std::string& list, const Names& names) {
    return list_value(without(split(list), names));
}

class Overrider {
  public:
    Overrider(const OverrideTerms& terms, const Records& plain, Diagnostics& diagnostics)
        : terms_(terms), index_(terms.site), plain_(plain), diagnostics_(diagnostics) {}

    OverrideOutcome run() {
        for (const auto& account : terms_.site.accounts) appoint_coordinators(account);
        for (const auto& [id, values] : plain_) {
            if (id.kind != RecordId::Kind::user) continue;
            if (is_leaver(id))
                overrides_[{id, setting::submitted}] = {value_of(values, setting::submitted), "0"};
            grant_qos(id);
        }
        return {std::move(overrides_), std::move(lingering_)};
    }

    /// A leaver whom the policy gives no other default account takes any that is open to them.
    void move_defaults(Records& wanted) const {
        std::set<std::string> without;
        std::set<std::string> with;
        for (const auto& [id, values] : plain_) {
            if (values.contains(setting::is_default))
                (is_leaver(id) ? without : with).insert(id.user);
        }
        for (const auto& [id, values] : plain_) {
            if (id.kind == RecordId::Kind::user && without.contains(id.user) && !is_leaver(id) &&
                index_.declared_name(id.name) == id.name && with.insert(id.user).second)
                wanted[id][setting::is_default] = "yes";
        }
    }

  private:
    bool is_leaver(const RecordId& id) const {
        for (const auto* accounts : {&terms_.membership, &terms_.former_membership}) {
            if (const auto members = accounts->find(id.name); members != accounts->end())
                return members->second.leavers.contains(id.user);
        }
        return terms_.earlier.contains({id, setting::submitted});
    }

    const Names& added_earlier(const RecordId& id, const std::string& key) const {
        static const Names none;
        const auto found = terms_.earlier.find({id, key});
        return found != terms_.earlier.end() ? found->second.added : none;
    }

    void appoint_coordinators(const Account& account) {
        const auto id = RecordId::of_account(account.name);
        Names appointed;
        for (const auto& name : account.coordinators) {
            const auto unusable = terms_.directory.unusable_users.find(name);
            if (unusable == terms_.directory.unusable_users.end() ||
                contains(added_earlier(id, setting::coordinators), name)) {
                appointed.push_back(name);
                continue;
            }
            diagnostics_.warning(
                account.place,
                fmt::format("user '{}' does not become a coordinator of account {}: {}", name,
                            account.name, unusable->second.message),
                unusable->second.help);
        }
        if (appointed.empty()) return;
        const std::string others =
            list_without(value_in(plain_, id, setting::coordinators), appointed);
        overrides_[{id, setting::coordinators}] = {
            others, list_value(split(others + "," + join(appointed))), appointed};
    }

    // The members of a group that cannot be read keep what they have.
    Names groups_of(const RecordId& id, const PolicyException& exception,
                    const std::string& qos) const {
        Names groups = exception.groups;
        std::erase_if(groups, [&](const auto& name) {
            const auto& members = terms_.directory.groups.at(name).members;
            return members.empty() ? !contains(added_earlier(id, setting::qos), qos)
                                   : !members.contains(id.user);
        });
        return groups;
    }

    // The plugin refuses new jobs from the end on, but Slurm would strand those in the queue.
    bool is_still_needed(const RecordId& id, const std::string& qos) const {
        return contains(added_earlier(id, setting::qos), qos) &&
               (terms_.in_use == nullptr ||
                terms_.in_use->qos_of_jobs.contains({RecordId::of_user(id.name, id.user), qos}));
    }

    void grant_qos(const RecordId& id) {
        Names granted;
        Names still_needed;
        const std::string account(index_.declared_name(id.name));
        for (const auto& exception : terms_.site.exceptions) {
            for (const auto& qos : exception.qos) {
                const bool is_needed = is_still_needed(id, qos);
                if (is_needed) add_once(still_needed, qos);
                if (exception.covers(id.user, account,
                                     [&] { return groups_of(id, exception, qos); }) &&
                    (!exception.is_over(terms_.now) || is_needed) && is_for_tree_of(id, qos))
                    add_once(granted, qos);
            }
        }
        for (const auto& qos : still_needed) {
            if (contains(granted, qos)) continue;
            granted.push_back(qos);
            if (terms_.in_use != nullptr)
                lingering_.push_back(fmt::format(
                    "{} keeps QOS {} for their jobs, although no exception covers them any more",
                    id.to_text(), qos));
        }
        if (granted.empty()) return;
        Names usable = usable_qos(plain_, id);
        granted = without(std::move(granted), usable);
        if (granted.empty()) return;
        // A whole list, since slurmctld forgets a `+name` when the account's list changes.
        usable.insert(usable.end(), granted.begin(), granted.end());
        overrides_[{id, setting::qos}] = {value_in(plain_, id, setting::qos), list_value(usable),
                                          granted};
    }

    bool is_for_tree_of(const RecordId& id, const std::string& qos) const {
        const Account* account = index_.account(id.name);
        return account == nullptr || account->tree.empty() ||
               account->tree == index_.qos(qos)->separate_fairshare;
    }

    const OverrideTerms& terms_;
    const SiteIndex index_;
    const Records& plain_;
    Diagnostics& diagnostics_;
    Overrides overrides_;
    Messages lingering_;
};

}  // namespace

Records without_overrides(Records actual, const Overrides& overrides) {
    for (const auto& [where, values] : overrides) {
        const auto& [id, key] = where;
        if (!actual.contains(id)) continue;
        std::string& value = actual[id][key];
        // Otherwise somebody has changed it since.
        value = value == values.after || contains(values.superseded, value)
                    ? values.before
                    : list_without(value, values.added);
        if (value.empty()) actual[id].erase(key);
    }
    return actual;
}

OverrideOutcome add_overrides(const OverrideTerms& terms, const Records& plain, Records& wanted,
                              Diagnostics& diagnostics) {
    for (const auto& [where, values] : terms.earlier) {
        const auto& [id, key] = where;
        // An account that the policy no longer declares keeps its coordinators.
        if (plain.contains(id) &&
            (key != setting::coordinators || terms.membership.contains(id.name)))
            wanted[id][key] = value_in(plain, id, key);
    }
    Overrider overrider(terms, plain, diagnostics);
    overrider.move_defaults(wanted);
    OverrideOutcome outcome = overrider.run();
    for (const auto& [where, values] : outcome.overrides)
        wanted[where.first][where.second] = values.after;
    return outcome;
}

Overrides either_of(const Overrides& earlier, Overrides coming) {
    for (const auto& [where, values] : earlier) {
        Override& kept = coming.try_emplace(where, values).first->second;
        for (const auto& name : values.added) add_once(kept.added, name);
        for (const auto& value : values.superseded) add_once(kept.superseded, value);
        if (values.after != kept.after) add_once(kept.superseded, values.after);
    }
    return coming;
}

}  // namespace slurmgate
