// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/base/units.hpp"

// The limits of QOS and associations, whether a policy declares them or Slurm has them.
namespace slurmgate {

/// One kind replaces only the same kind, in Slurm's order of limits.
enum class CapKind {
    per_job,
    per_node,
    least_per_job,
    per_user,
    per_account,
    /// Slurm's Grp limits: of all the holder's jobs together.
    shared,
    // The rest count the resource times the time limit.
    minutes_per_job,
    minutes_per_user,
    minutes_per_account,
    shared_minutes,
};

/// What Slurm limits beside its trackable resources.
namespace counts {
constexpr std::string_view jobs = "jobs";
constexpr std::string_view submitted = "submitted";
/// In minutes.
constexpr std::string_view wall = "wall";
}  // namespace counts

inline bool is_tres(std::string_view resource) {
    return resource != counts::jobs && resource != counts::submitted && resource != counts::wall;
}

struct Cap {
    CapKind kind = CapKind::per_job;
    /// A TRES in lower case, such as `cpu` or `gres/gpu:h200`, or one of `counts`.
    std::string resource;
    /// Memory is in MiB. Nullopt where a policy lifts the cap.
    std::optional<Count> amount;
    /// In place of `amount`, a share of the cluster's cores.
    std::optional<double> percent;
};

enum class QosFlag : unsigned {
    deny_on_limit = 1U << 0U,
    over_partition_qos = 1U << 1U,
    partition_max_nodes = 1U << 2U,
    partition_min_nodes = 1U << 3U,
    partition_time_limit = 1U << 4U,
    relative = 1U << 5U,
    requires_reservation = 1U << 6U,
    usage_factor_safe = 1U << 7U,
};

/// The limits of one QOS or association.
struct CapSet {
    /// Of the QOS or the account.
    std::string name;
    /// A user's association, as opposed to the account's own.
    bool is_member = false;
    std::vector<Cap> caps;
    unsigned flags = 0;
    /// A QOS's LimitFactor, which scales the caps of associations.
    std::optional<double> factor;

    bool has(QosFlag flag) const { return (flags & static_cast<unsigned>(flag)) != 0; }
    void set(QosFlag flag) { flags |= static_cast<unsigned>(flag); }
    bool empty() const { return caps.empty() && flags == 0 && !factor; }
};

/// What limits the jobs of one user in one account.
struct AssociationCaps {
    /// "" for the partitions that have no association of their own.
    std::string partition;
    /// The user's, then the account's and each parent's, without those that are empty.
    std::vector<CapSet> upwards;
};

struct AccountCaps {
    std::string parent;
    CapSet own;
    /// For the members that `members` lacks.
    CapSet each_member;
    /// By user and partition.
    std::map<std::pair<std::string, std::string>, CapSet> members;
};

struct CapTables {
    /// Whether AccountingStorageEnforce has `limits`. If not, only the flags of QOS are here.
    bool enforced = true;
    std::map<std::string, CapSet, std::less<>> qos;
    /// Filled only by a file. A cluster gives these with the user's `Association`.
    std::map<std::string, AccountCaps, std::less<>> accounts;
    /// False if `accounts` only lifts caps.
    bool caps_accounts = true;
    /// Each partition that a policy declares, with its partition QOS or "".
    std::map<std::string, std::string, std::less<>> partition_qos;
};

}  // namespace slurmgate
