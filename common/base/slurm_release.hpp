// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <compare>

namespace slurmgate {

/// A release of Slurm, for the code that knows none of its headers.
struct SlurmRelease {
    int year = 0;
    int month = 0;

    auto operator<=>(const SlurmRelease&) const = default;

    /// A partition's AllowAccounts and DenyAccounts also cover the accounts below those named.
    constexpr bool lists_cover_subaccounts() const { return *this >= SlurmRelease{23, 2}; }
    /// `--qos=a,b`.
    constexpr bool takes_qos_lists() const { return *this >= SlurmRelease{24, 11}; }
    /// An update fails if it leaves a job fewer tasks than nodes.
    constexpr bool needs_task_for_each_node() const { return *this >= SlurmRelease{26, 5}; }
};

}  // namespace slurmgate
