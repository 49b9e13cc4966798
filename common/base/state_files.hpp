// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The files that the command and the plugin share, in StateSaveLocation.
namespace slurmgate::state_files {

/// `settle` writes these two.
constexpr const char* ledger = "slurmgate_ledger.sqlite";
constexpr const char* totals = "slurmgate_totals.json";
/// The plugin's last good copy of the policy.
constexpr const char* policy = "slurmgate_policy.json";
/// The plugin's note of what it has admitted since the last totals.
constexpr const char* admitted = "slurmgate_admitted.json";
/// `apply` lists there who has which QOS through an exception.
constexpr const char* grants = "slurmgate_grants.json";

}  // namespace slurmgate::state_files
