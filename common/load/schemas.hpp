// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/yaml/section.hpp"

// The keys of each kind of map in a policy.
namespace slurmgate::schemas {

inline const yaml::Schema policy{
    "a policy",
    {"version", "default_qos", "root_qos", "qos", "partitions", "accounts", "reservations", "data",
     "let", "settings", "benchmark", "rules", "tests", "include"}};

inline const yaml::Schema settings{
    "'settings'", {"mode", "updates", "on_error", "exempt", "timezone", "log", "pbs"}};

inline const yaml::Schema qos{
    "a QOS",
    {"priority", "max_time", "preempt", "usage_factor", "max_cores_per_job", "max_gpus_per_job",
     "max_cores_per_user", "max_gpus_per_user", "max_jobs_per_user", "max_cores_per_account",
     "max_gpus_per_account", "max_jobs_per_account", "bank", "separate_fairshare", "slurm"}};

inline const yaml::Schema partition{"a partition",
                                    {"nodes", "default", "qos", "accounts", "priority_tier",
                                     "default_time", "max_time", "max_cores_per_user", "slurm"}};

inline const yaml::Schema account{"an account",
                                  {"parent", "shares", "groups", "users", "qos", "default_qos",
                                   "max_cores_per_user", "allocation", "budget", "slurm"}};

inline const yaml::Schema member{
    "a user", {"shares", "max_cores", "default", "partitions", "partitions_only", "slurm"}};

inline const yaml::Schema member_partition{"a user's partition", {"shares", "max_cores", "slurm"}};

inline const yaml::Schema allocation{"an allocation",
                                     {"nodes", "qos", "accounts", "priority_tier", "default_time",
                                      "max_time", "max_cores", "bank", "slurm"}};

inline const yaml::Schema funds{"a bank or budget", {"core_hours", "gpu_hours", "deposits"}};

inline const yaml::Schema deposit{"a deposit", {"date", "core_hours", "gpu_hours", "note"}};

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
