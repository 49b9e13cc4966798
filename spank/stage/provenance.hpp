// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "common/run_report/findings.hpp"
#include "spank/stage/resident_step.hpp"

namespace slurmgate::benchmark {

/// What it takes to repeat a run.
class Provenance {
  public:
    /// Looks at the start, since the work may change the script and its repository. `script` is
    /// Slurm's copy of a batch script, or empty.
    Provenance(const JobRecord& job, const std::string& script);

    /// The report's `provenance`, with what the steps have used so far.
    Json to_json(const Findings& findings);

  private:
    Json fixed_;
    Names modules_;
    /// By path, each as it was when first seen.
    Json images_ = Json::object();
};

/// The report's `cpu_model` and `gpu_model`.
Json describe_hardware(const Replies& greetings, const JobRecord& job);

/// What Slurm has counted for these running steps.
std::optional<double> joules_of(const Names& steps);

}  // namespace slurmgate::benchmark
