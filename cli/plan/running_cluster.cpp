// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/plan/running_cluster.hpp"

#include "bridge/facts/accounting.hpp"
#include "cli/slurm/running_settings.hpp"

namespace slurmgate {

Result<RunningCluster> read_running_cluster() {
    auto configuration = load_configuration();
    if (!configuration)
        return failure("cannot read slurmctld's settings: {}", configuration.error());
    auto nodes = load_nodes();
    if (!nodes) return failure("cannot read slurmctld's nodes: {}", nodes.error());
    const auto reservations = load_reservations();
    if (!reservations) return failure("cannot read the reservations: {}", reservations.error());
    RunningCluster running{std::move(*configuration), std::move(*nodes)};
    running.settings = settings_of(*running.configuration);
    running.reservations = bridge::read_reservations(**reservations);
    auto done = running_partitions().map(
        [&](auto&& lines) { running.partitions = std::forward<decltype(lines)>(lines); });
    if (done) done = read_queue().map([&](Queue&& queue) { running.queue = std::move(queue); });
    if (done && bridge::has_database(*running.configuration))
        done = read_controller_records().map(
            [&](ControllerRecords&& all) { running.accounting = std::move(all); });
    return done.map([&] { return std::move(running); });
}

}  // namespace slurmgate
