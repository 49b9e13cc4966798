// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <string>

#include "common/base/text.hpp"
#include "common/benchmark/values.hpp"

namespace slurmgate::benchmark {

/// What the site decides. The defaults are those that CSCS gave its Gordon Bell teams in 2025.
struct Site {
    Striping striping{.count = 20, .stripe_bytes = 1 << 20};
    CoreDumps core_dumps;
    std::chrono::seconds mpi_init_timeout{300};
    std::chrono::seconds stage_timeout{300};

    /// The OST pool that migrated images go to.
    std::string pool;
    std::string lfs = "lfs";
    /// Files under these count as on Lustre, whatever the kernel says.
    Names lustre_directories;
};

/// Reads the NAME=VALUE arguments of the plugstack.conf line. A bad one is left out and described
/// in `problems`: an admin's slip must not stop jobs.
Site read_site(const Names& arguments, Names& problems);

}  // namespace slurmgate::benchmark
