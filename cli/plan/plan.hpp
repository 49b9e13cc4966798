// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/accounting/reconciler.hpp"
#include "cli/invocation/command.hpp"
#include "cli/plan/consequences.hpp"
#include "cli/plan/manual_changes.hpp"
#include "cli/slurm/generated_conf.hpp"
#include "cli/slurm/paths.hpp"

// How a cluster differs from a policy. Working that out changes nothing.
namespace slurmgate {

/// The flags of `plan`, `apply` and `deploy`.
struct PlanOptions {
    bool prunes = false;
    bool removes_many = false;
    bool kills_jobs = false;
    bool strands_jobs = false;
    bool undoes_hand_changes = false;

    static std::vector<Parameter> parameters();
    static PlanOptions of(const Invocation& invocation);
};

/// What a running slurmctld needs, beyond the changes that can be made in place.
struct Activation {
    bool reconfigures = false;
    /// A partition is to take a setting from the file, so Slurm can keep only partitions' states.
    bool rereads_partitions = false;
    /// The settings that this Slurm reads only at start. Until then there is no reconfigure.
    Names waiting;
};

/// Everything that `apply` would do.
struct Plan {
    PlanOptions options;
    SlurmConf conf;
    NodeInventory nodes;
    GeneratedConf generated;
    std::string generated_path = beside_slurm_conf(generated_conf_name);
    /// The file as it is, or as it was before a run that did not get to reconfigure.
    std::string old_text;
    History history;
    /// Absent if the policy needs no database.
    std::optional<Reconciler> database;

    /// Null while slurmctld is down, and then all that follows is empty.
    std::unique_ptr<const RunningCluster> running;
    /// Where slurmctld's copy of the database is out of date.
    Changes controller_lag;
    PartitionChanges partitions;
    /// How the running partitions depart from those that the files already declare, a line each.
    Messages partition_drift;
    Activation activation;
    std::vector<ManualChange> manual_changes;
    std::vector<ReservationChange> reservations;
    /// Null if nothing changes that jobs depend on.
    std::unique_ptr<ClusterState> before;
    std::unique_ptr<ClusterState> after;
    Consequences consequences;

    bool is_empty() const {
        return !changes_database() && !changes_file() && partitions.empty() &&
               controller_lag.empty() && reservations.empty() && consequences.rerouted.empty();
    }
    bool is_included() const { return !conf.generated_includes.empty(); }
    bool was_applied() const { return old_text.starts_with(generated_conf_heading); }
    /// Lines of slurmgate.conf. Comments, order and the spelling of a partition do not count.
    Strings removed_lines() const;
    Strings added_lines() const;
    bool changes_file() const {
        return !was_applied() || !history.conf_in_force.empty() || !removed_lines().empty() ||
               !added_lines().empty();
    }
    bool changes_database() const {
        return database && (!database->changes().empty() || !database->new_cluster().empty());
    }
    std::vector<HeldBack> held_back() const {
        return database ? database->held_back() : std::vector<HeldBack>();
    }
    PartitionFiles partition_files() const;
    /// Whether the reconfigure loses it.
    bool undoes(const ManualChange& made) const;
    bool awaits_restart() const { return !is_included() || !activation.waiting.empty(); }
};

/// The lines of one slurmgate.conf, `text`, that have no equivalent in `other`.
Strings lines_only_in(std::string_view text, std::string_view other);

/// `policy` must outlive the plan, which is incomplete if `diagnostics` got an error.
Result<Plan> make_plan(const Policy& policy, const PlanOptions& options, Diagnostics& diagnostics);

/// Both need `plan.running`.
Activation plan_activation(const Plan& plan);
ConfSettings coming_settings(const Plan& plan);

/// Prints the differences and their consequences, and adds them to the JSON document.
void show_plan(const Plan& plan, Invocation& invocation);

/// Reports as errors the harm that the plan's options do not allow, and as warnings what is held
/// back.
void check_harm(const Plan& plan, Diagnostics& diagnostics);

}  // namespace slurmgate
