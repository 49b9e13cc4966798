// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/base/json.hpp"
#include "common/run_report/findings.hpp"
#include "spank/stage/resident_step.hpp"

namespace slurmgate::benchmark {

/// The JSON report of one run.
class ReportFile {
  public:
    ReportFile(std::uint32_t job, const Tags& tags);

    /// Until this has succeeded, nothing is written. A report of the job's earlier start is moved
    /// aside.
    Result<> open(const std::string& path);
    const std::string& path() const { return path_; }
    /// Those of that earlier start.
    const Names& earlier_nodes() const { return earlier_nodes_; }

    /// Sets each of the object's members.
    void update(const Json& members);
    /// Replaces an earlier result of the same name.
    void set_step(const std::string& name, const StepResult& result);
    void set_images(const Json& images) { images_ = images; }
    /// Also reads what the user's steps have restriped.
    void set_findings(const Findings& findings, const RecordFiles& record);
    void add_problem(const std::string& problem) { add_once(problems_, problem); }
    /// A node keeps its first reason.
    void add_bad_nodes(NodeFaults faults) { bad_nodes_.merge(faults); }

    Result<> write() const;
    double seconds_restriping_in_steps() const;

  private:
    Result<> keep_earlier_report();

    std::string path_;
    Names earlier_nodes_;
    Json members_;
    Json steps_by_name_ = Json::object();
    Json images_ = Json::array();
    /// The journal's entries of that kind.
    std::vector<JournalEntry> restripes_;
    Messages problems_;
    Messages found_problems_;
    NodeFaults bad_nodes_;
};

}  // namespace slurmgate::benchmark
