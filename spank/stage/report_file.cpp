// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/report_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <filesystem>
#include <variant>

#include "common/base/files.hpp"
#include "common/benchmark/metrics.hpp"
#include "common/benchmark/run_variables.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::size_t max_added_bytes = 16 << 20;

Json step_json(const std::string& name, const StepResult& result) {
    return Json::object({{"name", name},
                         {"seconds", std::round(result.seconds * 1000) / 1000},
                         {"outcome", result.outcome_name()},
                         {"message", result.message}});
}

Json metrics_json(const std::string& path, Messages& problems) {
    const auto text = read_file(path, max_added_bytes);
    if (!text) problems.push_back("metrics: " + text.error());
    const MetricLines lines = parse_metrics(text.value_or(""));
    problems.insert(problems.end(), lines.problems.begin(), lines.problems.end());
    Json metrics = Json::object();
    for (const auto& [name, value] : lines.values) {
        metrics.set(name, std::visit([](const auto& held) { return Json(held); }, value));
    }
    return metrics;
}

// Every step looks at its images again. An image keeps its first layout, and a step that found
// nothing to do is left out.
void merge_journal(const std::string& path, Json& images_by_path, Json& steps) {
    for (const auto& line : split(read_file(path, max_added_bytes).value_or(""), "\n")) {
        const Json entry = Json::parse(line).value_or(Json());
        if (entry["step"]["outcome"].text().value_or("skipped") != "skipped")
            steps.push(entry["step"]);
        for (Json& image : entry["images"].items()) {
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
         {"array_job_id", "array_task_id", "restart_count", "job_name", "user",
          "cluster",      "partition",     "account",       "qos",      "reservation",
          "nodes",        "tasks",         "cpus_per_task", "cores",    "gpus",
          "node_list",    "submit_time",   "start_time",    "end_time", "time_limit",
          "run_seconds"}) {
        members_.set(name, {});
    }
    Json labels = Json::object();
    for (const auto& [key, value] : tags) labels.set(key, value);
    members_.set("restart_count", 0).set("node_list", "").set("tags", labels);
}

Result<> ReportFile::open(const std::string& path, const std::string& run) {
    std::error_code error;
    const auto whole = std::filesystem::absolute(path, error);
    // Renaming over /dev/stdout, say, is never what was meant.
    if (std::filesystem::is_other(whole, error) || std::filesystem::is_directory(whole, error)) {
        return failure("cannot write {}: not a regular file", path);
    }
    std::filesystem::create_directories(whole.parent_path(), error);
    if (error) return failure("cannot write {}: {}", path, error.message());
    for (const auto& hidden : {metrics_file(whole, run), journal_file(whole, run)}) {
        if (!Descriptor(::open(hidden.c_str(), O_CREAT | O_EXCL | O_CLOEXEC | O_WRONLY,
                               S_IRUSR | S_IWUSR))) {
            return failure("cannot write {}: {}", path, error_text(errno));
        }
    }
    path_ = whole;
    metrics_path_ = metrics_file(whole, run);
    journal_path_ = journal_file(whole, run);
    return write();
}

void ReportFile::update(const Json& members) {
    for (const auto& [name, value] : members.members()) members_.set(name, value);
}

void ReportFile::set_step(const std::string& name, const StepResult& result) {
    steps_by_name_.set(name, step_json(name, result));
}

double ReportFile::seconds_restriping_in_steps() const {
    Json images = Json::object();
    Json steps = Json::array();
    merge_journal(journal_path_, images, steps);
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
    merge_journal(journal_path_, images_by_path, steps);
    Json images = Json::array();
    for (const auto& [name, image] : images_by_path.members()) images.push(image);

    Json report = Json::object();
    for (const auto& [name, value] : members_.members()) report.set(name, value);
    Messages problems = problems_;
    report.set("images", images)
        .set("steps", steps)
        .set("metrics", metrics_json(metrics_path_, problems));
    report.set("problems", problems);
    return replace_file(path_, report.indented() + "\n", usual_file_mode());
}

void ReportFile::remove_hidden_files() const {
    if (path_.empty()) return;
    unlink(metrics_path_.c_str());
    unlink(journal_path_.c_str());
}

Result<> add_to_journal(const std::string& journal, const Striped& striped) {
    const Descriptor file(open(journal.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!file) return failure("cannot add to {}: {}", journal, error_text(errno));
    const Json entry =
        Json::object({{"step", step_json("stripe", striped.step)}, {"images", striped.images}});
    return write_all(file.get(), entry.compact() + "\n");
}

}  // namespace slurmgate::benchmark
