// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/base/json.hpp"
#include "spank/stage/striping.hpp"

namespace slurmgate::benchmark {

/// The JSON report of one run, and two hidden files: one for the job's metrics and one for its
/// steps' restripes. They lie beside the report, since every node can reach that directory.
class ReportFile {
  public:
    ReportFile(std::uint32_t job, const Tags& tags);

    /// Until this has succeeded, nothing is written. `run` is unique to this run.
    Result<> open(const std::string& path, const std::string& run);
    const std::string& metrics_path() const { return metrics_path_; }
    const std::string& journal_path() const { return journal_path_; }

    /// Sets each of the object's members.
    void update(const Json& members);
    /// Replaces an earlier result of the same name.
    void set_step(const std::string& name, const StepResult& result);
    void set_images(const Json& images) { images_ = images; }
    void add_problem(const std::string& problem) { add_once(problems_, problem); }

    /// Replaces the file, with the metrics and restripes so far.
    Result<> write() const;
    double seconds_restriping_in_steps() const;
    void remove_hidden_files() const;

  private:
    std::string path_;
    std::string metrics_path_;
    std::string journal_path_;
    Json members_;
    Json steps_by_name_ = Json::object();
    Json images_ = Json::array();
    Messages problems_;
};

/// For a step of a job that has a report.
Result<> add_to_journal(const std::string& journal, const Striped& striped);

}  // namespace slurmgate::benchmark
