// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/text.hpp"
#include "common/benchmark/environment.hpp"
#include "common/benchmark/values.hpp"

namespace slurmgate::benchmark {

struct RunOptions;

/// What the site decides. The defaults are those that CSCS gave its Gordon Bell teams in 2025.
struct PluginConfig {
    Striping striping{.count = 20, .stripe_bytes = 1 << 20};
    CoreDumps core_dumps;
    std::chrono::seconds mpi_init_timeout{300};
    std::chrono::seconds stage_timeout{300};

    /// The most that a user may ask for.
    Count stripe_count_cap = max_stripe_count;
    std::chrono::seconds mpi_init_timeout_cap = max_timeout;
    std::chrono::seconds stage_timeout_cap = max_timeout;

    Count spares_cap = max_spare_nodes;
    Count retries_cap = max_retries;
    std::chrono::seconds shortest_watchdog{1};
    bool allows_local_images = true;
    /// A program that each node check runs, or "".
    std::string check_program;

    /// A larger job only checks its images, unless it asks for a count.
    std::optional<Count> check_above_nodes;
    /// The OST pool that migrated images go to.
    std::string pool;
    std::string lfs = "lfs";
    std::string uenv = "uenv";
    /// Files under these count as on Lustre, whatever the kernel says.
    Names lustre_directories;
};

/// A NAME=VALUE argument of the plugstack.conf line, and a key of the policy's `benchmark`.
struct ConfigKey {
    std::string_view name;
    Result<> (*read)(std::string_view text, PluginConfig& config);
    /// One spelling for each value, so that two configurations can be compared.
    std::string (*show)(const PluginConfig& config);
    bool is_repeatable = false;
};
std::span<const ConfigKey> config_keys();

struct ConfigFault {
    /// The argument's position.
    std::size_t index = 0;
    std::string reason;
};

/// Reads NAME=VALUE arguments. A bad one is left out, and a default is lowered to its cap.
PluginConfig read_plugin_config(const Arguments& arguments, std::vector<ConfigFault>& faults);
/// The same for the plugstack.conf line, with a line in `problems` for each fault: an admin's typo
/// must not stop jobs.
PluginConfig read_plugin_config(const Arguments& arguments, Messages& problems);

/// Returns `config` with `check` as its striping mode, if the job that `environment` describes has
/// more than `check_above_nodes` nodes.
PluginConfig config_for_job(PluginConfig config, const Environment& environment);

/// Names the limit if `run_options` ask for more than the site allows.
Result<> check_caps(const RunOptions& run_options, const PluginConfig& config);

/// `20:1M`, whatever the mode.
std::string stripe_text(const Striping& striping);

}  // namespace slurmgate::benchmark
