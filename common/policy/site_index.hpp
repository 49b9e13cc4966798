// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>
#include <unordered_map>

#include "common/policy/site.hpp"

namespace slurmgate {

/// Look-ups in a site that take the same time however many accounts it has. The site must
/// outlive the index, unchanged. Each returns null for what the policy does not declare.
class SiteIndex {
  public:
    explicit SiteIndex(const Site& site) {
        for (const auto& qos : site.qos) {
            qos_[qos.name] = &qos;
            has_banks_ |= qos.bank.has_value();
            if (!qos.separate_fairshare.empty())
                add_once(twin_suffixes_, twin_name("", qos.separate_fairshare));
        }
        for (const auto* partition : site.all_partitions())
            partitions_[partition->name] = partition;
        for (const auto& account : site.accounts) {
            accounts_[account.name] = &account;
            if (account.budget) note_budget(*account.budget);
            if (account.former_names) {
                for (const auto& name : *account.former_names) renamed_[name] = &account;
            }
            has_banks_ |= account.allocation && account.allocation->bank;
            if (account.allocation) owners_[account.allocation->partition.name] = &account;
        }
    }

    bool has_budgets() const { return has_budgets_; }
    bool has_funds() const { return has_banks_ || has_budgets_; }
    bool has_member_shares() const { return has_member_shares_; }
    bool has_overdraft_qos() const { return has_overdraft_qos_; }
    /// Whether the cost to some budget depends on more than a job's cores, GPUs, QOS and time.
    bool has_priced_budgets() const { return has_priced_budgets_; }
    bool has_fairshare_trees() const { return !twin_suffixes_.empty(); }

    /// The declared account for one of its twins, also one that the policy no longer generates; any
    /// other name as it is.
    std::string declared_name(const std::string& name) const {
        for (const auto& suffix : twin_suffixes_) {
            if (!name.ends_with(suffix)) continue;
            const Account* own = account(name);
            const Account* stem =
                account(std::string_view(name).substr(0, name.size() - suffix.size()));
            if (stem != nullptr && (own == nullptr || !own->tree.empty())) return stem->name;
        }
        return name;
    }

    /// The account that pays for what is or was run under that name.
    std::string current_name(const std::string& name) const {
        const Account* renamed = find(renamed_, name);
        return renamed != nullptr ? renamed->name : declared_name(name);
    }

    const Qos* qos(std::string_view name) const { return find(qos_, name); }
    const Partition* partition(std::string_view name) const { return find(partitions_, name); }
    const Account* account(std::string_view name) const { return find(accounts_, name); }
    /// The account whose allocation a partition is.
    const Account* owner(std::string_view partition) const { return find(owners_, partition); }

  private:
    template <class T>
    using ByName = std::unordered_map<std::string_view, const T*>;

    template <class T>
    static const T* find(const ByName<T>& map, std::string_view name) {
        const auto found = map.find(name);
        return found != map.end() ? found->second : nullptr;
    }

    void note_budget(const Funds& budget) {
        has_budgets_ = true;
        has_member_shares_ |= !budget.members.empty();
        has_overdraft_qos_ |= budget.overdraft && !budget.overdraft->qos.empty();
        for (const auto& grants : budget.currencies)
            has_priced_budgets_ |= !contains(bank_currencies, grants.name);
    }

    bool has_banks_ = false;
    bool has_member_shares_ = false;
    bool has_overdraft_qos_ = false;
    bool has_priced_budgets_ = false;
    bool has_budgets_ = false;
    Names twin_suffixes_;
    ByName<Qos> qos_;
    ByName<Partition> partitions_;
    ByName<Account> accounts_;
    ByName<Account> owners_;
    ByName<Account> renamed_;
};

}  // namespace slurmgate
