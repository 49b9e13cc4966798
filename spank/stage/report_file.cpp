// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/report_file.hpp"

#include <filesystem>

#include "common/base/files.hpp"
#include "common/base/hostlist.hpp"
#include "common/run_report/metric_set.hpp"
#include "common/run_report/recovery.hpp"
#include "spank/runtime/directories.hpp"
#include "spank/stage/destinations.hpp"

namespace slurmgate::benchmark {
namespace {

// Every step looks at its images again. An image keeps its first layout, and a step that found
// nothing to do is left out.
void merge_restripes(std::vector<JournalEntry> entries, Json& images_by_path, Json& steps) {
    for (auto& entry : entries) {
        const Json step = Json::parse(entry["step"]).value_or(Json());
        if (step["outcome"].text().value_or("skipped") != "skipped") steps.push(step);
        for (Json& image : Json::parse(entry["images"]).value_or(Json()).items()) {
            const std::string name = image["path"].text().value_or("");
            const Json known = images_by_path[name];
            if (!known.is_null()) {
                if (image["after"].is_null() ||
                    known["after"].compact() == image["after"].compact())
                    continue;
                if (!known["before"].is_null()) image.set("before", known["before"]);
            }
            images_by_path.set(name, image);
        }
    }
}

}  // namespace

ReportFile::ReportFile(std::uint32_t job, const Tags& tags)
    : members_(
          Json::object({{"format", 1}, {"state", "running"}, {"exit_code", {}}, {"job_id", job}})) {
    for (const char* name :
         {"array_job_id", "array_task_id",   "restart_count", "job_name",  "user",
          "cluster",      "partition",       "account",       "qos",       "reservation",
          "nodes",        "tasks",           "cpus_per_task", "cores",     "gpus",
          "node_list",    "submit_time",     "start_time",    "end_time",  "time_limit",
          "run_seconds",  "success_matched", "cpu_model",     "gpu_model", "energy_joules",
          "stage_out",    "record",          "provenance"}) {
        members_.set(name, {});
    }
    Json labels = Json::object();
    for (const auto& [key, value] : tags) labels.set(key, value);
    members_.set("restart_count", 0)
        .set("node_list", "")
        .set("superseded", false)
        .set("tags", labels);
    members_.set("spares", 0).set("attempts", Json::array());
    MetricSet().write_to(members_.set("user_steps", Json::array()));
}

Result<> ReportFile::open(const std::string& path) {
    std::error_code error;
    // Renaming over /dev/stdout, say, is never what was meant.
    if (std::filesystem::is_other(path, error) || std::filesystem::is_directory(path, error))
        return failure("cannot write {}: not a regular file", path);
    std::filesystem::create_directories(std::filesystem::path(path).parent_path(), error);
    if (error) return failure("cannot write {}: {}", path, error.message());
    path_ = path;
    auto opened = keep_earlier_report().and_then([&] { return write(); });
    if (!opened) path_.clear();
    return opened;
}

Result<> ReportFile::keep_earlier_report() {
    const auto restarts = static_cast<Count>(members_["restart_count"].number().value_or(0));
    if (restarts == 0) return {};
    Json earlier = read_file(path_, max_report_bytes).and_then(Json::parse).value_or(Json());
    if (earlier["job_id"].number() != members_["job_id"].number()) return {};
    earlier_nodes_ = listed_hosts(earlier["node_list"].text().value_or("")).value_or(Names());
    const auto record = record_of(earlier, path_);
    if (record) recover_report(earlier, *record);
    if (earlier["state"].text() == "running") earlier.set("state", "cancelled");
    if (earlier["bad_nodes"].items().empty() && earlier["exit_code"].is_null()) {
        constexpr std::chrono::seconds timeout{30};

        earlier.set(
            "bad_nodes",
            bad_nodes_json(ask_for_down_nodes(earlier_nodes_, timeout).value_or(NodeFaults())));
    }
    earlier.set("superseded", true).set("record", {});
    return write_report(with_infix(path_, fmt::format("before-restart-{}", restarts)), earlier)
        .map([&] {
            if (record) remove_tree(record->directory);
        });
}

void ReportFile::update(const Json& members) {
    for (const auto& [name, value] : members.members()) members_.set(name, value);
}

void ReportFile::set_step(const std::string& name, const StepResult& result) {
    steps_by_name_.set(name, result.to_json(name));
}

void ReportFile::set_findings(const Findings& findings, const RecordFiles& record) {
    update(findings.members);
    found_problems_ = findings.failed_steps;
    found_problems_.insert(found_problems_.end(), findings.problems.begin(),
                           findings.problems.end());
    restripes_ = read_journal(record);
    std::erase_if(restripes_, [](const JournalEntry& entry) {
        return !entry.contains("kind") || entry.at("kind") != "stripe";
    });
}

double ReportFile::seconds_restriping_in_steps() const {
    Json images = Json::object();
    Json steps = Json::array();
    merge_restripes(restripes_, images, steps);
    double seconds = 0;
    for (const auto& step : steps.items()) seconds += step["seconds"].number().value_or(0);
    return seconds;
}

Result<> ReportFile::write() const {
    if (path_.empty()) return {};
    Json steps = Json::array();
    for (const auto& [name, step] : steps_by_name_.members()) steps.push(step);
    Json images_by_path = Json::object();
    for (const auto& image : images_.items())
        images_by_path.set(image["path"].text().value_or(""), image);
    merge_restripes(restripes_, images_by_path, steps);
    Json images = Json::array();
    for (const auto& [name, image] : images_by_path.members()) images.push(image);

    Json report = Json::object();
    for (const auto& [name, value] : members_.members()) report.set(name, value);
    Messages problems = problems_;
    problems.insert(problems.end(), found_problems_.begin(), found_problems_.end());
    report.set("images", images)
        .set("steps", steps)
        .set("bad_nodes", bad_nodes_json(bad_nodes_))
        .set("problems", problems);
    return write_report(path_, report);
}

}  // namespace slurmgate::benchmark
