// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "spank/stage/destinations.hpp"
#include "spank/stage/provenance.hpp"
#include "spank/stage/report_file.hpp"
#include "spank/stage/run_record.hpp"
#include "spank/stage/transfers.hpp"
#include "spank/stage/work.hpp"

namespace slurmgate::benchmark {

/// One start of a job: what is known of it, and where that is written.
class Run {
  public:
    /// Asks the controller about the job.
    Run(Work::Kind kind, std::uint32_t id, const StageConfig& config);

    /// Opens the report and the record. False if one of them has failed.
    bool open(const std::string& script);
    /// Unless they run already, or the job needs none.
    void start_residents();
    /// What the work and the hooks are told.
    Work::Variables variables() const;

    /// Does one of the things that the report lists as `steps`. False if it failed.
    bool take_step(const std::string& name, const std::function<StepResult()>& body);
    /// This result stays in the report if Slurm kills the job during the step.
    void note_unfinished(const std::string& step);
    /// Asks the controller whether Slurm has ended the job, unless that is known.
    void learn_end(bool was_terminated);
    /// Asks the residents what they have seen, and reads the record.
    void collect(std::chrono::milliseconds timeout);
    /// Reads the record again, with what the residents last said.
    void read_record();
    void warn(const std::string& problem);
    /// For what fails the job.
    void fail(const std::string& problem);
    /// For an image that no step names by its own path.
    void add_image(const std::string& path) { add_once(images_, path); }
    bool save() const;
    /// Saves the report without its record, and then removes that.
    bool close();

    /// The node on which a batch script runs, or "".
    std::string batch_host() const;

    const Work::Kind kind;
    const std::uint32_t id;
    const StageConfig& config;
    const RunOptions& options;
    ReportFile report;
    JobRecord job;
    NodeSettings node_settings;
    std::optional<Destinations> destinations;
    std::optional<RunRecord> record;
    Findings findings;
    std::optional<ResidentStep> residents;
    std::optional<Transfers> transfers;
    JobRecord::End end = JobRecord::End::none;
    /// The work has ended or is being killed, and the job may be killed at any time.
    bool is_ending = false;

  private:
    Names outputs() const;

    std::string name_;
    Names images_;
    std::optional<Provenance> provenance_;
};

}  // namespace slurmgate::benchmark
