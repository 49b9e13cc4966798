// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/caps.hpp"
#include "common/policy/site.hpp"
#include "common/policy/slurm_settings.hpp"

// A cap's three forms: a key of the policy, a setting of Slurm's, and a `Cap` to judge by.
namespace slurmgate {

struct CappedResource;

/// A key such as `max_cores_per_job`.
struct CapKey {
    std::string key;
    /// Such as `MaxTRESPerJob/cpu`.
    std::string setting;
    const CappedResource* resource = nullptr;
    CapKind kind = CapKind::per_job;
    /// An account's key that sets each member's association.
    bool is_for_members = false;
    /// `apply` lifts the cap if the policy lacks it.
    bool is_always_governed = false;
};

/// A partition has the keys of a QOS, which go to its partition QOS.
const std::vector<CapKey>& cap_keys(SettingHolder holder);

/// Why a key that follows the pattern of caps is none of this holder's, or "".
std::string why_no_cap(SettingHolder holder, const std::string& key);

/// The key's own setting, or one for a type of its resource.
bool is_setting_of(const CapKey& key, std::string_view setting);

/// A partition's key for a setting of its own that sizes jobs.
struct SizeKey {
    const char* key;
    const char* setting;
    const char* hint;
    bool is_memory = true;
};

inline constexpr SizeKey size_keys[] = {
    {"default_mem_per_core", "DefMemPerCPU", "Memory for each core of a job that asks for none"},
    {"default_mem_per_node", "DefMemPerNode", "Memory on each node of a job that asks for none"},
    {"default_mem_per_gpu", "DefMemPerGPU", "Memory for each GPU of a job that asks for none"},
    {"max_mem_per_core", "MaxMemPerCPU", "A job that asks for more gets more cores"},
    {"max_mem_per_node", "MaxMemPerNode", "The most memory of a job on one node"},
    {"default_cores_per_gpu", "DefCpuPerGPU", "Cores for each GPU of a job that asks for none",
     false}};

/// Ignores the settings that limit no job.
CapSet to_cap_set(std::string name, const SlurmSettings& settings);
SlurmSettings to_settings(const CapSet& set, SettingHolder holder);

// The settings that `apply` gives a record for its caps and its `slurm:`, with "" for those that
// it lifts.
SlurmSettings settings_of(const Qos& qos);
SlurmSettings settings_of(const Account& account, const Member& member);
/// For the allocation's QOS, without its `max_cores`.
SlurmSettings settings_of(const Allocation& allocation);

/// The limits of Slurm's that the site will have once it is applied.
CapTables declared_caps(const Site& site);

}  // namespace slurmgate
