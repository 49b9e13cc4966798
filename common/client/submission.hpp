// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/base/calendar.hpp"
#include "common/base/result.hpp"
#include "common/base/slurm_releases.hpp"
#include "common/job/job.hpp"
#include "common/job/pbs_settings.hpp"
#include "common/script/words.hpp"

namespace slurmgate {

/// A call of sbatch, salloc or srun, and everything around it that the client would look at.
struct ClientCall {
    /// The first is the client's name or path.
    Arguments words;
    /// The working directory; absolute.
    std::string directory;
    std::map<std::string, std::string> environment;
    /// Reads a batch script or a node file, by absolute path. May be empty.
    std::function<Result<std::string>(const std::string& path)> read_script;
    Instant now;
    TimeZone timezone;
    /// Whose clients to follow, in the few cases where releases send different requests.
    SlurmRelease release = oldest_release;
    /// The benchmark plugin's arguments, which hold the site's caps.
    Arguments plugstack_arguments;
    /// The policy's `settings.pbs`: the jobs are as the plugin hands them to the rules.
    std::optional<PbsSettings> pbs;
};

struct Submission {
    /// One job, or each component of a heterogeneous one.
    std::vector<Job> components;
    /// For the user, one line each: what was not read, and what the client itself would change.
    Messages notes;
};

/// What the controller would see of a command line, or why the client would refuse it. Uses
/// getopt_long, so it is for one thread at a time and never for slurmctld.
Result<Submission> parse_submission(const ClientCall& call);

}  // namespace slurmgate
