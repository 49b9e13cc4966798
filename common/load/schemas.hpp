// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/policy/cap_settings.hpp"
#include "common/yaml/section.hpp"

// The keys of each kind of map in a policy.
namespace slurmgate::schemas {

inline const yaml::Schema policy{
    "a policy",
    {"version", "default_qos", "root_qos", "qos", "partitions", "accounts", "reservations",
     "exceptions", "currencies", "owns", "data", "let", "settings", "benchmark", "rules", "tests",
     "include"}};

inline const yaml::Schema settings{
    "'settings'",
    {"mode", "updates", "on_error", "exempt", "timezone", "log", "pbs", "limits", "keep"}};

inline const yaml::Schema owns{"'owns'", {"qos", "accounts"}};

inline const yaml::Schema exception{"an exception",
                                    {"user", "account", "group", "until", "reason", "skip", "qos"}};

/// Adds the keys of the holder's caps.
template <SettingHolder Holder>
yaml::Schema with_caps(std::string_view noun, Names keys) {
    for (const auto& cap : cap_keys(Holder)) keys.push_back(cap.key);
    if (Holder == SettingHolder::partition) {
        for (const auto& size : size_keys) keys.emplace_back(size.key);
    }
    return {noun, std::move(keys), [](const std::string& key) { return why_no_cap(Holder, key); }};
}

inline const yaml::Schema qos = with_caps<SettingHolder::qos>(
    "a QOS",
    {"priority", "max_time", "preempt", "usage_factor", "bank", "separate_fairshare", "slurm"});

inline const yaml::Schema partition = with_caps<SettingHolder::partition>(
    "a partition",
    {"nodes", "default", "qos", "accounts", "priority_tier", "default_time", "max_time", "slurm"});

inline const yaml::Schema account = with_caps<SettingHolder::account>(
    "an account", {"parent", "shares", "groups", "users", "members", "coordinators", "qos",
                   "default_qos", "allocation", "budget", "formerly", "slurm"});

inline const yaml::Schema member = with_caps<SettingHolder::user>(
    "a user", {"shares", "default", "partitions", "partitions_only", "slurm"});

inline const yaml::Schema member_partition =
    with_caps<SettingHolder::user>("a user's partition", {"shares", "slurm"});

inline const yaml::Schema allocation = with_caps<SettingHolder::partition>(
    "an allocation", {"nodes", "qos", "accounts", "priority_tier", "default_time", "max_time",
                      "max_cores", "bank", "slurm"});

inline const yaml::Schema price{"a price", {"when", "cost", "note"}};

// Each of these four also takes the currencies that it can hold.
inline const yaml::Schema bank{"a bank", {"deposits"}, [](const std::string& key) -> std::string {
                                   return contains(Names{"awards", "overdraft", "users"}, key)
                                              ? "only an account's budget has that"
                                              : "";
                               }};
inline const yaml::Schema budget{"a budget", {"deposits", "awards", "overdraft", "users"}};
inline const yaml::Schema deposit{"a deposit", {"date", "note"}};
inline const yaml::Schema award{"an award", {"from", "until", "every", "carry_over", "note"}};

inline const yaml::Schema overdraft{"an overdraft", {"up_to", "qos"}};

inline yaml::Schema with_currencies(yaml::Schema schema, const Names& currencies) {
    schema.keys.insert(schema.keys.begin(), currencies.begin(), currencies.end());
    return schema;
}

inline const yaml::Schema reservation{"a reservation",
                                      {"name", "accounts", "users", "start", "duration", "end",
                                       "nodes", "partition", "flags", "benchmark"}};

inline const yaml::Schema rule{
    "a rule",
    {"name", "for", "let", "when", "events", "mode", "reject", "default", "set", "add", "unset",
     "match", "warn", "rules", "first", "accept"}};

inline const yaml::Schema match{"a match", {"require", "rank", "keep"}};

inline const yaml::Schema requirement{"a requirement", {"that", "else"}};

inline const yaml::Schema test{
    "a test", {"name", "user", "submit", "script", "update", "now", "cluster", "expect"}};

}  // namespace slurmgate::schemas
