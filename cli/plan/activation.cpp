// SPDX-License-Identifier: GPL-2.0-or-later
// Whether a plan takes a reconfigure, and what slurmctld has after it.
#include "cli/plan/plan.hpp"

namespace slurmgate {
namespace {

/// Those of the lines that are no partitions, as key and value.
ConfSettings settings_among(const Strings& lines) {
    ConfSettings settings;
    for (const auto& line : lines) {
        const auto equals = line.find('=');
        if (!line.starts_with("PartitionName="))
            settings[lower(line.substr(0, equals))] = line.substr(equals + 1);
    }
    return settings;
}

bool misplaces_accounts(const Plan& plan) {
    const auto is_move = [](const Change& change) {
        return !change.is_new && std::ranges::count(change.edits, setting::parent, &Edit::key) > 0;
    };
    return SLURM_VERSION_NUMBER >= SINCE_MISPLACED_SUBACCOUNTS &&
           SLURM_VERSION_NUMBER < SINCE_MENDED_SUBACCOUNT_MOVES && plan.database &&
           std::ranges::any_of(plan.database->changes(), is_move);
}

bool drops_a_setting(const Plan& plan) {
    ConfSettings dropped = settings_among(plan.removed_lines());
    // A reconfigure would only make slurmctld show other values than it obeys.
    for (const char* key : {"accountingstorageenforce", "accountingstoragetres", "prioritytype"}) {
        if (SLURM_VERSION_NUMBER < SINCE_RECONFIGURE_RESTARTS) dropped.erase(key);
    }
    return !dropped.empty();
}

}  // namespace

Activation plan_activation(const Plan& plan) {
    Activation activation;
    if (!plan.is_included()) return activation;
    activation.rereads_partitions = std::ranges::any_of(
        plan.partitions, [](const auto& one) { return !one.reread_keys.empty(); });
    activation.reconfigures = !plan.history.conf_in_force.empty() ||
                              activation.rereads_partitions || misplaces_accounts(plan) ||
                              drops_a_setting(plan);
    // An earlier run may have ended between writing the file and telling the controller.
    for (const auto& requirement : plan.generated.requirements) {
        if (requirement.is_met_by(value_of(plan.running->settings, lower(requirement.key))))
            continue;
        activation.reconfigures = true;
        if (requirement.read_at_start && SLURM_VERSION_NUMBER < SINCE_RECONFIGURE_RESTARTS)
            activation.waiting.push_back(requirement.key);
    }
    // After a reconfigure, slurmctld would show the new values while it obeys the old.
    if (!activation.waiting.empty()) activation.reconfigures = false;
    return activation;
}

ConfSettings coming_settings(const Plan& plan) {
    ConfSettings settings = plan.running->settings;
    for (const auto& [key, value] : settings_among(plan.removed_lines())) {
        if (key.starts_with("priorityweight") || key.starts_with("preempt"))
            settings[key] = plan.conf.value(key);
    }
    for (const auto& requirement : plan.generated.requirements) {
        std::string& value = settings[lower(requirement.key)];
        value = requirement.merged_with(value);
    }
    return settings;
}

bool Plan::undoes(const ManualChange& made) const {
    if (!activation.reconfigures || made.kind == ManualChange::Kind::node_setting) return false;
    // The last line of a key counts, so that of slurmgate.conf would be ignored.
    const ConfEntry* own_flags = conf.find("ReconfigFlags");
    const std::string flags =
        lower(own_flags != nullptr && own_flags->follows_generated
                  ? own_flags->value
                  : flag_that_keeps(manual_changes, activation.rereads_partitions) + "," +
                        conf.value("ReconfigFlags"));
    return !contains(split(flags), "keeppartinfo") &&
           !(made.kind == ManualChange::Kind::state && contains(split(flags), "keeppartstate"));
}

}  // namespace slurmgate
