// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/base/diagnostic.hpp"
#include "common/base/text.hpp"
#include "common/base/units.hpp"
#include "common/job/caps.hpp"
#include "common/policy/exception.hpp"
#include "common/policy/funds.hpp"
#include "common/policy/schedule.hpp"

// The sections of a policy that become Slurm's own settings. QOS and account names are in lower
// case, as in Slurm's database.
namespace slurmgate {

/// An entry of `slurm:` or a cap, as `parse_slurm_setting` spells it.
struct SlurmSetting {
    std::string name;
    std::string value;
    Place place;
};

using SlurmSettings = std::vector<SlurmSetting>;

struct Qos {
    std::string name;
    Place place;
    std::optional<Count> priority;
    std::optional<Duration> max_time;
    Names preempt;
    std::optional<double> usage_factor;
    std::optional<Funds> bank;
    /// The fairshare tree in which its jobs are ranked, or "" for the main one.
    std::string separate_fairshare;
    SlurmSettings slurm;
};

struct Partition {
    std::string name;
    Place place;
    /// A host list, or ALL.
    std::string nodes;
    bool is_default = false;
    /// Empty allows all.
    Names qos;
    Names accounts;
    std::optional<Count> priority_tier;
    std::optional<Duration> default_time;
    std::optional<Duration> max_time;
    /// The settings of its partition QOS.
    SlurmSettings caps;
    SlurmSettings slurm;

    /// The partition QOS that holds `caps`.
    std::string cap_qos() const { return "cap_" + lower(name); }
};

/// A share of the cluster's cores, from 0 to 100.
struct Percentage {
    double percent = 0;

    /// Rounded down; the nudge keeps 29% of 100 from coming out as 28.
    Count of(Count cores) const {
        return static_cast<Count>(static_cast<double>(cores) * percent / 100 + 1e-6);
    }
};

/// An account's own nodes: a hidden partition, whose partition QOS holds the cap and the bank.
struct Allocation {
    /// `own_ACCOUNT`, open to that account, with its priority tier filled in.
    Partition partition;
    /// `bank_ACCOUNT`.
    std::string bank_qos;
    std::optional<std::variant<Count, Percentage>> max_cores;
    /// `max_cores` is the QOS's MaxTRESPerAccount, since as its GrpTRES it would replace the caps
    /// of the associations.
    bool caps_each_account = false;
    std::optional<Funds> bank;
    /// Those for `bank_qos`.
    SlurmSettings slurm;
};

struct Member {
    std::string name;
    std::optional<Count> shares;
    /// Whether this is the user's default account. If no entry says, the first account is.
    std::optional<bool> is_default;
    SlurmSettings slurm;
    /// Further associations, each named for its partition.
    std::vector<Member> partitions;
    bool partitions_only = false;
};

constexpr int max_account_depth = 64;

/// An account's name in a separate fairshare tree.
inline std::string twin_name(const std::string& account, const std::string& tree) {
    return account + "_" + tree;
}

struct Account {
    std::string name;
    Place place;
    /// It need not be declared.
    std::string parent = "root";
    std::optional<Count> shares;
    /// Unix groups whose members belong to the account, beside `users`.
    Names groups;
    std::vector<Member> users;
    /// Somebody else manages its members, so `apply` enrols each of the above only once.
    bool has_external_members = false;
    Names coordinators;
    /// Both are filled in from the policy's sections where the account names none.
    Names qos;
    std::string default_qos;
    /// The association gets no default QOS of its own.
    bool inherits_default_qos = false;
    /// For each member's associations, unless they have their own.
    SlurmSettings member_caps;
    std::optional<Allocation> allocation;
    std::optional<Funds> budget;
    /// The names that it had before, whose usage is its own. `formerly: []` says that it is new.
    std::optional<Names> former_names;
    SlurmSettings slurm;
    /// Set on the accounts that `separate_fairshare` generates. Each but the top of a tree is the
    /// twin of a declared account.
    std::string tree;
    std::string twin_of;

    /// Whether the policy makes a user with these Unix groups a member.
    bool lists(const std::string& user, const Names& user_groups) const {
        return find_named(users, user) != nullptr ||
               std::find_first_of(groups.begin(), groups.end(), user_groups.begin(),
                                  user_groups.end()) != groups.end();
    }
};

/// The records that the policy may change although other clusters use them.
struct OwnedRecords {
    Names qos;
    Names accounts;
};

/// The settings of slurm.conf that `apply` sets if a policy needs them, unless told to keep them.
inline const Names scheduler_settings{
    "AccountingStorageEnforce", "AccountingStorageTRES",   "PriorityType",
    "PriorityWeightQOS",        "PriorityWeightFairshare", "PreemptType"};

/// Everything is in the order of the file.
struct Site {
    std::vector<Qos> qos;
    std::string default_qos;
    /// Without those of the allocations.
    std::vector<Partition> partitions;
    /// The declared ones, then the generated ones.
    std::vector<Account> accounts;
    /// The names under `currencies`.
    Names own_currencies;
    /// Their prices depend on a job's GPUs, and on its other generic resources and their types.
    bool prices_gpus = false;
    bool prices_gres = false;
    /// By their start.
    Schedule schedule;
    /// Root's associations are not given the policy's QOS.
    bool keeps_root_qos = false;
    std::vector<PolicyException> exceptions;
    OwnedRecords owns;
    /// Some of `scheduler_settings`.
    Names kept_settings;
    /// The plugin refuses no job for an account, a QOS, a cap or a partition.
    bool leaves_limits_to_slurm = false;
    /// The limits of all the above, in the form by which jobs are judged.
    CapTables caps;

    /// Whether jobs are judged by caps and by what their partitions take.
    bool has_limits() const {
        return !leaves_limits_to_slurm && (uses_database() || !partitions.empty());
    }
    /// Whether they are judged by their owner's accounts and QOS.
    bool has_access_limits() const { return !leaves_limits_to_slurm && uses_database(); }

    /// `partitions`, then those of the allocations.
    std::vector<const Partition*> all_partitions() const {
        std::vector<const Partition*> all;
        for (const auto& partition : partitions) all.push_back(&partition);
        for (const auto& account : accounts) {
            if (account.allocation) all.push_back(&account.allocation->partition);
        }
        return all;
    }

    bool uses_database() const { return !qos.empty() || !accounts.empty(); }
};

}  // namespace slurmgate
