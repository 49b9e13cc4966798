// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <set>
#include <string>

#include "cli/slurm/generated_conf.hpp"
#include "common/base/calendar.hpp"

// The running slurmctld. `start_libslurm` comes first.
namespace slurmgate {

bool controller_is_up(const SlurmConf& conf);

struct RunningController {
    /// The settings that a policy can depend on, by key in lower case.
    std::map<std::string, std::string> settings;
    Instant booted;
};

/// A failure holds just Slurm's reason.
Result<RunningController> running_controller();

Result<std::vector<PartitionLine>> running_partitions();

/// The unfinished jobs in each partition that has any.
Result<std::map<std::string, Count>> jobs_by_partition();

struct Activation {
    enum class Outcome { up_to_date, reconfigured, needs_restart, refused };

    Outcome outcome = Outcome::up_to_date;
    /// The settings that a restart is needed for.
    Names waiting;
    /// Slurm's reason, if it refused.
    std::string reason;
};

/// Brings the controller in line with a slurmgate.conf that is in place, as far as Slurm can.
Result<Activation> activate(const GeneratedConf& generated, bool is_stale);

}  // namespace slurmgate
