// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/controller.hpp"

#include <span>

#include "cli/slurm/libslurm.hpp"
#include "cli/slurm/messages.hpp"
#include "cli/slurm/running_settings.hpp"

namespace slurmgate {

bool controller_is_up(const SlurmConf& conf) {
    const auto controllers = std::max<std::size_t>(conf.all("SlurmctldHost").size(), 1);
    for (std::size_t index = 0; index < controllers; ++index) {
        if (slurm_ping(static_cast<int>(index)) == SLURM_SUCCESS) return true;
    }
    return false;
}

Result<RunningController> running_controller() {
    const auto conf = load_configuration();
    if (!conf) return tl::make_unexpected(conf.error());
    return RunningController{settings_of(**conf),
                             Instant(std::chrono::seconds((*conf)->boot_time))};
}

Result<std::vector<PartitionLine>> running_partitions() {
    const auto loaded = load_partitions(SHOW_ALL | SHOW_LOCAL);
    if (!loaded) return failure("cannot read slurmctld's partitions: {}", loaded.error());
    std::vector<PartitionLine> lines;
    for (const auto& partition : std::span((*loaded)->partition_array, (*loaded)->record_count))
        lines.push_back(line_of(partition));
    return lines;
}

Result<std::map<std::string, Count>> jobs_by_partition() {
    std::map<std::string, Count> counts;
    const auto read = for_each_unfinished_job([&](const slurm_job_info_t& job) {
        for (const auto& partition : split(bridge::view_of(job.partition))) ++counts[partition];
    });
    return read.map([&] { return counts; });
}

Result<Activation> activate(const GeneratedConf& generated, bool is_stale) {
    auto running = running_controller();
    if (!running) return failure("cannot read slurmctld's settings: {}", running.error());
    const auto partitions = running_partitions();
    if (!partitions) return tl::make_unexpected(partitions.error());
    // An earlier run may have ended between writing the file and telling the controller.
    is_stale = is_stale || !partition_drift(generated.partitions, *partitions).empty();
    Names waiting;
    for (const auto& requirement : generated.requirements) {
        if (requirement.is_met_by(running->settings[lower(requirement.key)])) continue;
        is_stale = true;
        if (requirement.read_at_start && SLURM_VERSION_NUMBER < SINCE_RECONFIGURE_RESTARTS)
            waiting.push_back(requirement.key);
    }
    // After a reconfigure, slurmctld would show the new values while it obeys the old.
    if (!waiting.empty()) return Activation{Activation::Outcome::needs_restart, waiting};
    if (!is_stale) return Activation{};
    // In the foreground, a slurmctld that restarts itself answers before it reads the file.
    if (slurm_reconfigure() != SLURM_SUCCESS || !load_configuration()) {
        return Activation{Activation::Outcome::refused, {}, last_slurm_error()};
    }
    return Activation{Activation::Outcome::reconfigured};
}

}  // namespace slurmgate
