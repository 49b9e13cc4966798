// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/base/json.hpp"
#include "common/decide/decide.hpp"
#include "common/policy/cluster_description.hpp"

// A line of the decision log, which docs/reference/decision-log.md describes.
namespace slurmgate {

constexpr int log_format = 1;

/// `verdict`, `rule`, `rules`, `messages` and `changes`, for a decision on the job `before`.
Json outcome_to_json(const Decision& decision, const Job& before);

/// Takes the script's arguments out of an outcome, where a rule may have quoted them.
Json without_arguments(const Json& outcome, const Policy& policy, const Job& job);

/// An outcome in words, or "" if the job passes untouched.
std::string describe_outcome(const Json& outcome);

/// The members of a line that hold the request.
Json request_to_json(const Job& request);
Json request_to_json(const Update& update);

/// A past request, and what really became of it.
struct PastRequest {
    Instant time;
    /// Slurm gives a submission its id only after the plugin has judged it.
    std::string job_id;
    UserDescription user;
    std::string caller;
    /// For an update, the job as the update would leave it.
    Job job;
    std::optional<Update> update;
    /// The name of the rule that refused it.
    std::optional<std::string> refused_by;
    Json changes;
    Names ignored_fields;
};

struct LogEntry {
    /// None for a line that holds nothing to judge again.
    std::optional<PastRequest> request;
    /// Lines that the controller could not write.
    Count lost = 0;
};

Result<LogEntry> read_log_entry(std::string_view line);

}  // namespace slurmgate
