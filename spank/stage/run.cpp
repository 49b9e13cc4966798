// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/run.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>

#include "common/benchmark/run_variables.hpp"
#include "spank/runtime/signals.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::chrono::seconds controller_timeout{60};

std::string token_of_run() {
    const auto seed = ProcessEnvironment().get(run_seed_variable);
    return seed ? seed->substr(0, seed->find(':')) : random_token();
}

}  // namespace

Run::Run(Work::Kind kind, std::uint32_t id, const StageConfig& config)
    : kind(kind),
      id(id),
      config(config),
      options(config.run_options),
      report(id, options.tags),
      name_(name_of_run(id, ProcessEnvironment(), token_of_run())) {
    const auto found = ask_for_job(id, controller_timeout);
    if (found) {
        job = *found;
        report.update(job.description);
    } else {
        warn(found.error());
    }
    const auto settings = ask_for_node_settings(controller_timeout);
    if (!settings) warn(settings.error());
    node_settings = settings.value_or(NodeSettings());
    // Under slurmstepd and salloc this is the working directory already; srun applies --chdir
    // only on the nodes.
    if (kind == Work::Kind::srun && found && chdir(job.working_directory.c_str()) != 0)
        warn(fmt::format("hooks run here, since there is no {} on this machine",
                         job.working_directory));
    destinations.emplace(options, id, job.description);
}

Names Run::outputs() const {
    if (!options.reads_output()) return {};
    if (options.output) return {destinations->output};
    Names paths;
    for (const char* stream : {"/proc/self/fd/1", "/proc/self/fd/2"}) {
        std::error_code error;
        if (std::filesystem::is_regular_file(stream, error))
            add_once(paths, std::filesystem::read_symlink(stream, error));
    }
    return paths;
}

bool Run::open(const std::string& script) {
    Result<> opened;
    if (options.report) {
        config.tell(StageConfig::steps, "report: " + destinations->report);
        provenance_.emplace(job, script);
        report.update(Json::object({{"provenance", provenance_->to_json({})}}));
        if (options.stage_out)
            report.update(Json::object({{"stage_out", destinations->stage_out}}));
        opened = report.open(destinations->report);
        if (!opened) warn(opened.error());
    }
    if (!options.needs_record()) return true;
    const std::string directory =
        report.path().empty()
            ? node_directory_in(node_settings.temporary_directory, name_) + ".record"
            : record_beside(report.path(), name_);
    auto created = RunRecord::create(directory, options, outputs());
    if (!created) {
        warn(created.error());
        return false;
    }
    record = std::move(*created);
    report.update(Json::object({{"record", "." + name_}}));
    return opened.has_value() && save();
}

void Run::start_residents() {
    if (!options.needs_residents() || job.components.empty() || residents) return;
    const ResidentPlan plan{
        .job = id,
        .restarts = static_cast<Count>(job.description["restart_count"].number().value_or(0)),
        .directory = node_directory_in(node_settings.temporary_directory, name_),
        .stage_out = destinations->stage_out,
        .report = report.path(),
        .record = record ? record->files().directory : "",
        .kill_wait = node_settings.kill_wait,
        .stage_timeout = options.stage_timeout,
        .supervisor_node = batch_host(),
        .supervisor = getpid(),
        .survives_nodes = options.retries > 0 && options.spares.count > 0};
    config.tell(StageConfig::decisions, "each node's directory is " + plan.directory);
    residents.emplace(config, job, plan);
    transfers.emplace(config, *residents);
    residents->keep_waiting = [] { return !is_stopping(); };
    residents->start();
    report.update(describe_hardware(residents->greetings(), job));
}

Work::Variables Run::variables() const {
    Work::Variables all{{run_seed_variable, std::nullopt},
                        {metrics_variable, record ? record->files().metrics() : "/dev/null"}};
    if (record) all[run_record_variable] = record->files().directory;
    if (record && !record->outputs().empty())
        all[run_output_variable] = paths_text(record->outputs());
    if (options.needs_residents()) {
        const NodeFiles files{node_directory_in(node_settings.temporary_directory, name_)};
        all[run_node_directory_variable] = files.directory;
        all[node_directory_variable] =
            batch_host().empty() ? files.directory : files.directory_for_user();
    }
    if (transfers && transfers->has_libraries())
        all[run_library_path_variable] =
            ProcessEnvironment().get("LD_LIBRARY_PATH").value_or("") + ":";
    return all;
}

void Run::note_unfinished(const std::string& step) {
    std::string message = "the job was killed before this was done";
    if (step == "stage-out")
        message += fmt::format("; what has not arrived is in {}/out on the nodes",
                               node_directory_in(node_settings.temporary_directory, name_));
    report.set_step(step, {StepResult::Outcome::timeout, std::move(message)});
}

bool Run::take_step(const std::string& name, const std::function<StepResult()>& body) {
    config.tell(StageConfig::steps, name + ": starting");
    if (is_ending) {
        note_unfinished(name);
        save();
    }
    const Stopwatch watch;
    StepResult result = body();
    result.seconds = std::max(result.seconds, watch.seconds());
    report.set_step(name, result);
    if (result.has_failed()) {
        const bool is_fatal = name == "pre" || name == "check" || options.strict;
        say(fmt::format("{}: {}: {}", is_fatal ? "error" : "warning", name, result.message));
    } else {
        config.tell(StageConfig::steps, fmt::format("{}: done in {:.2f} s", name, result.seconds));
    }
    return !result.has_failed();
}

void Run::learn_end(bool was_terminated) {
    using End = JobRecord::End;
    if (end != End::none) return;
    const auto timeout = was_terminated ? std::max<std::chrono::milliseconds>(
                                              node_settings.kill_wait / 3, std::chrono::seconds(1))
                                        : controller_timeout;
    const auto now = ask_for_job(id, timeout);
    if (now) {
        end = now->end;
        // A requeued job's record describes its next run already.
        if (end != End::cancelled)
            report.update(Json::object({{"time_limit", now->description["time_limit"]}}));
        if (end != End::none && end != End::timeout)
            report.add_bad_nodes(
                ask_for_down_nodes(job.nodes(), timeout / 3).value_or(NodeFaults()));
        return;
    }
    warn(now.error() + ", so the state is inferred");
    if (!was_terminated) return;
    const auto limit = job.description["time_limit"].number();
    const double start = job.description["start_time"].number().value_or(0);
    end = limit && static_cast<double>(std::time(nullptr)) >= start + *limit ? End::timeout
                                                                             : End::cancelled;
}

void Run::collect(std::chrono::milliseconds timeout) {
    if (residents) {
        // This spares the controller the same question from each node.
        const Json state = end != JobRecord::End::none ? Json(JobRecord::state_for(end)) : Json();
        const NodeFaults faults = faults_in(
            residents->ask(Json::object({{"do", "summarize"}, {"state", state}}), timeout));
        if (!faults.empty() && !report.path().empty())
            report.add_problem("the ranks' metrics may be missing for " + describe_faults(faults));
    }
    read_record();
}

void Run::read_record() {
    if (!record) return;
    const Json summaries = residents ? residents->summaries() : Json::object();
    if (const auto kept =
            end != JobRecord::End::none ? record->keep_summaries(summaries) : Result<>();
        !kept)
        warn(kept.error());
    findings = read_findings(record->files(), summaries);
    findings.images.insert(findings.images.end(), images_.begin(), images_.end());
    report.set_findings(findings, record->files());
    if (provenance_) report.update(Json::object({{"provenance", provenance_->to_json(findings)}}));
}

void Run::warn(const std::string& problem) {
    say("warning: " + problem);
    report.add_problem(problem);
}

void Run::fail(const std::string& problem) {
    say("error: " + problem);
    report.add_problem(problem);
}

bool Run::save() const {
    const auto written = report.write();
    if (!written) say("warning: " + written.error());
    return written.has_value();
}

bool Run::close() {
    report.update(Json::object({{"record", {}}}));
    if (!save()) return false;
    if (record) record->remove();
    return true;
}

std::string Run::batch_host() const {
    return kind == Work::Kind::task ? ProcessEnvironment().get("SLURMD_NODENAME").value_or("") : "";
}

}  // namespace slurmgate::benchmark
