// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>

#include "cli/accounting/reconciler.hpp"
#include "cli/invocation/command.hpp"
#include "cli/plan/reservations.hpp"
#include "cli/slurm/generated_conf.hpp"
#include "cli/slurm/paths.hpp"

// How a cluster differs from a policy. Working that out changes nothing.
namespace slurmgate {

/// Everything that `apply` would do.
struct Plan {
    SlurmConf conf;
    GeneratedConf generated;
    std::string generated_path = beside_slurm_conf(generated_conf_name);
    std::string old_text;
    bool prunes = false;
    /// Absent if the policy needs no database.
    std::optional<Reconciler> database;
    bool controller_is_up = false;
    /// How the running partitions depart from those that the files already declare, a line each.
    Messages partition_drift;

    /// Empty while slurmctld is down.
    std::vector<ReservationChange> reservations;

    bool is_empty() const {
        return !changes_database() && !changes_file() && partition_drift.empty() &&
               reservations.empty();
    }
    bool is_included() const { return !conf.generated_includes.empty(); }
    bool was_applied() const { return old_text.starts_with(generated_conf_heading); }
    /// Lines of slurmgate.conf. Comments, order and the spelling of a partition do not count.
    Strings removed_lines() const;
    Strings added_lines() const;
    bool changes_file() const {
        return !was_applied() || !removed_lines().empty() || !added_lines().empty();
    }
    bool changes_database() const {
        return database && (!database->changes().empty() || !database->new_cluster().empty());
    }
    /// Whether a running slurmctld would miss some of the changes.
    bool needs_reconfigure() const;
};

/// The lines of one slurmgate.conf, `text`, that have no equivalent in `other`.
Strings lines_only_in(std::string_view text, std::string_view other);

/// `policy` must outlive the plan, which is incomplete if `diagnostics` got an error.
Result<Plan> make_plan(const Policy& policy, bool prune, Diagnostics& diagnostics);

/// Fails, or reports an error, if the queue or the database has made the plan out of date.
Result<> confirm_plan(Plan& plan, Diagnostics& diagnostics);

/// Prints the differences, and adds them to the JSON document.
void show_plan(const Plan& plan, Invocation& invocation);

}  // namespace slurmgate
