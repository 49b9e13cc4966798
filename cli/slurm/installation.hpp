// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "common/base/result.hpp"

namespace slurmgate {

/// Where the plugins are on this machine.
struct Installation {
    static constexpr const char* job_submit_plugin = "job_submit_slurmgate.so";
    static constexpr const char* spank_plugin = "spank_benchmark.so";
    static constexpr const char* pbs_plugin = "spank_pbs_extras.so";

    /// Ours, found from the running program's own path.
    std::string plugin_dir;
    /// What Slurm uses when slurm.conf has no PluginDir.
    std::string slurm_plugin_dir;

    /// Fails, with the cause, unless every user could load the plugin called `file`.
    Result<> check_plugin(const std::string& file) const;
};

Installation this_installation();

}  // namespace slurmgate
