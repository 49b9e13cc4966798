// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <set>

#include "cli/accounting/state.hpp"
#include "cli/slurm/state_directory.hpp"

// What `apply` remembers between runs, since the database cannot tell its work from an admin's.
namespace slurmgate {

/// An account's members at the last run.
struct MemberHistory {
    std::set<std::string> from_groups;
    std::set<std::string> listed;
    std::map<std::string, Count> group_sizes;

    bool operator==(const MemberHistory&) const = default;
};

/// A setting that `apply` has changed for a while, and is to put back.
struct Override {
    std::string before;
    std::string after;
    /// What it added to a list.
    Names added;
    /// The earlier values of `after`, which the setting still has if a run was interrupted.
    Strings superseded;

    bool operator==(const Override&) const = default;
};

/// A record, and the name of one of its settings.
using SettingId = std::pair<RecordId, std::string>;
using Overrides = std::map<SettingId, Override>;
/// Each with its value. After an interrupted run, a cap may have its old value or its new one.
using GivenCaps = std::set<std::pair<SettingId, std::string>>;

struct History {
    std::map<std::string, MemberHistory> accounts;
    Overrides overrides;
    /// The limits that the policy has set, and not sacctmgr.
    GivenCaps caps;
    /// The accounts that had a budget.
    Names budgets;
    /// New QOS that every association is yet to get.
    Names qos_to_grant;
    /// Those of the policy's schedule, by their names in Slurm.
    Names reservations;
    /// A run has changed the cluster, and did not get to route all jobs.
    bool owes_routes = false;
    /// The slurmgate.conf that slurmctld read last, while a run owes it a reconfigure; else "".
    std::string conf_in_force;

    bool operator==(const History&) const = default;
};

class HistoryFile {
  public:
    explicit HistoryFile(const SlurmConf& conf) : directory_(conf) {}

    std::string path() const;
    bool is_reachable() const { return directory_.is_reachable(); }
    /// Empty if there is no such file yet, or if it is out of reach.
    Result<History> read() const;
    /// Also tells the plugin who has which QOS through an exception.
    Result<> write(const History& history) const;

  private:
    StateDirectory directory_;
};

}  // namespace slurmgate
