// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/supervisor.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <map>
#include <optional>

#include "common/benchmark/request.hpp"
#include "common/benchmark/run_variables.hpp"
#include "spank/stage/controller.hpp"
#include "spank/stage/report_file.hpp"
#include "spank/stage/signals.hpp"
#include "spank/stage/transfers.hpp"

namespace slurmgate::benchmark {
namespace {

using namespace std::chrono_literals;
using End = JobRecord::End;
using Outcome = StepResult::Outcome;

constexpr auto controller_timeout = 60s;
constexpr int stopped_by_staging = W_EXITCODE(EXIT_FAILURE, 0);

std::string token_of_run() {
    const auto seed = ProcessEnvironment().get(run_seed_variable);
    return seed ? seed->substr(0, seed->find(':')) : random_token();
}

class Supervisor {
  public:
    Supervisor(Work& work, std::uint32_t job, const StageConfig& config)
        : work_(work),
          id_(job),
          config_(config),
          run_options_(config.run_options),
          report_(job, run_options_.tags) {}

    int run() {
        forget_command_options(environment_);
        const bool may_start = prepare();
        if (may_start && !is_stopping()) {
            work_.start(variables_);
            running_.emplace();
            status_ = work_.wait([this] { return on_terminate(); });
        } else {
            work_.prevent();
            status_ = is_stopping() ? W_EXITCODE(0, stop_signal()) : stopped_by_staging;
        }
        const bool failed_by_itself = status_ != 0;
        finish();
        // If srun failed, it exits with its own code.
        return work_.kind() == Work::Kind::srun && failed_by_itself ? 0 : status_;
    }

  private:
    // False if the work must not start.
    bool prepare() {
        look_up_job();
        if (!open_report() && run_options_.strict) return false;
        const auto restarts = environment_.get("SLURM_RESTART_COUNT").value_or("0");
        if (const auto striped = stripe_all(config_, fmt::format("{}.{}", id_, restarts))) {
            report_.set_images(striped->images);
            report_.set_step("stripe", striped->step);
            if (striped->step.has_failed() && run_options_.strict) return false;
        }
        if (run_options_.uses_node_directory() && !is_stopping() && !stage_in() &&
            run_options_.strict)
            return false;
        for (const auto& [name, value] : variables_) environment_.set(name, value);
        environment_.unset(run_gather_variable);
        environment_.unset(run_seed_variable);
        set_user_variables(environment_, this_node());
        if (run_options_.pre_hook && !is_stopping() && !run_hook("pre", *run_options_.pre_hook))
            return false;
        save();
        return true;
    }

    void look_up_job() {
        const auto job = ask_for_job(id_, controller_timeout);
        if (job) {
            job_ = *job;
            report_.update(job_.description);
        } else {
            warn(job.error());
        }
        const auto nodes = ask_for_node_settings(controller_timeout);
        if (!nodes) warn(nodes.error());
        node_settings_ = nodes.value_or(NodeSettings());
        // Under slurmstepd and salloc this is the working directory already; srun applies --chdir
        // only on the nodes.
        if (work_.kind() == Work::Kind::srun && job && chdir(job_.working_directory.c_str()) != 0) {
            warn(fmt::format("hooks run here, since there is no {} on this machine",
                             job_.working_directory));
        }
    }

    std::string expand(const std::string& pattern) const {
        const auto number = [&](const char* name, std::uint32_t otherwise) {
            return std::to_string(
                static_cast<Count>(job_.description[name].number().value_or(otherwise)));
        };
        return std::filesystem::absolute(
            expand_pattern(pattern, {{'j', std::to_string(id_)},
                                     {'A', number("array_job_id", id_)},
                                     {'a', number("array_task_id", 0)}}));
    }

    bool open_report() {
        Result<> opened;
        if (run_options_.report) {
            config_.tell(StageConfig::steps, "report: " + expand(*run_options_.report));
            if (!job_.description["array_task_id"].is_null() &&
                run_options_.report->find("%j") == std::string::npos &&
                run_options_.report->find("%a") == std::string::npos) {
                warn("the array's tasks overwrite one report; put %j or %a into its path");
            }
            opened = report_.open(expand(*run_options_.report), run_name_);
        }
        if (!opened) warn(opened.error());
        const bool has_files = !report_.metrics_path().empty();
        variables_[run_metrics_variable] = has_files ? report_.metrics_path() : "/dev/null";
        variables_[metrics_variable] = variables_[run_metrics_variable];
        if (has_files) variables_[run_journal_variable] = report_.journal_path();
        return opened.has_value();
    }

    bool stage_in() {
        const auto destination =
            run_options_.stage_out ? std::optional(expand(*run_options_.stage_out)) : std::nullopt;
        transfers_.emplace(config_, job_, node_settings_.temporary_directory, run_name_,
                           destination);
        config_.tell(StageConfig::decisions,
                     fmt::format("each node's directory is {}", transfers_->node_directory()));
        variables_[run_node_directory_variable] = transfers_->node_directory();
        if (work_.kind() == Work::Kind::srun)
            variables_[run_gather_variable] = transfers_->destination();
        return take_step("stage-in", [&] {
            if (job_.components.empty()) return StepResult::failed("the job's nodes are not known");
            return transfers_->stage_in();
        });
    }

    bool run_hook(const std::string& name, const std::string& command) {
        return take_step(name, [&] {
            return run_command({.arguments = {"/bin/sh", "-c", "--", command},
                                .timeout = run_options_.stage_timeout,
                                .capture_output = false},
                               config_, end_ == End::none ? OnStop::abandon : OnStop::carry_on);
        });
    }

    template <class Body>
    bool take_step(const std::string& name, const Body& body) {
        config_.tell(StageConfig::steps, name + ": starting");
        if (is_over_) {
            // This result stays in the report if Slurm kills the job during the step.
            report_.set_step(name, {Outcome::timeout, "the job was killed before this was done"});
            save();
        }
        const Stopwatch watch;
        StepResult result = body();
        result.seconds = std::max(result.seconds, watch.seconds());
        report_.set_step(name, result);
        if (result.has_failed()) {
            const bool is_fatal = name == "pre" || run_options_.strict;
            say(fmt::format("{}: {}: {}", is_fatal ? "error" : "warning", name, result.message));
        } else {
            config_.tell(StageConfig::steps,
                         fmt::format("{}: done in {:.2f} s", name, result.seconds));
        }
        return !result.has_failed();
    }

    // Slurm's SIGKILL will end this process with the work, so the report is written for that case
    // now. Work that ignores SIGTERM must leave part of KillWait for the post hook and stage-out.
    std::optional<std::chrono::milliseconds> on_terminate() {
        if (work_.kind() != Work::Kind::task) return std::nullopt;
        learn_end(true);
        if (end_ == End::none) return std::nullopt;
        note_run_time(0);
        status_ = W_EXITCODE(0, SIGKILL);
        note_end();
        save();
        const std::chrono::milliseconds whole = node_settings_.kill_wait;
        if (run_options_.post_hook || transfers_) return whole / 2;
        return whole;
    }

    void learn_end(bool was_terminated) {
        if (end_ != End::none) return;
        const auto short_timeout =
            std::max<std::chrono::milliseconds>(node_settings_.kill_wait / 3, 1s);
        const auto job = ask_for_job(id_, was_terminated ? short_timeout : controller_timeout);
        if (job) {
            end_ = job->end;
            // A requeued job's record describes its next run already.
            if (end_ != End::cancelled)
                report_.update(Json::object({{"time_limit", job->description["time_limit"]}}));
            return;
        }
        warn(job.error() + ", so the state is inferred");
        if (!was_terminated) return;
        const auto limit = job_.description["time_limit"].number();
        const double start = job_.description["start_time"].number().value_or(0);
        end_ = limit && static_cast<double>(std::time(nullptr)) >= start + *limit ? End::timeout
                                                                                  : End::cancelled;
    }

    void note_run_time(double excluded_seconds) {
        excluded_seconds += report_.seconds_restriping_in_steps();
        const double seconds = running_ ? std::max(running_->seconds() - excluded_seconds, 0.0) : 0;
        report_.update(Json::object({{"run_seconds", std::round(seconds * 1000) / 1000}}));
    }

    const char* state() const {
        if (end_ == End::timeout) return "timeout";
        if (end_ == End::cancelled) return "cancelled";
        return end_ == End::none && status_ == 0 ? "completed" : "failed";
    }

    void note_end() {
        report_.update(Json::object({{"state", state()},
                                     {"exit_code", exit_code_of(status_)},
                                     {"end_time", std::time(nullptr)}}));
    }

    void finish() {
        // Under an srun that made its own allocation, the tasks cleared their nodes as they ended.
        const bool is_gathered = transfers_ && running_ && work_.kind() == Work::Kind::srun;
        StepResult gathered = is_gathered ? transfers_->check_arrivals({}) : StepResult();
        note_run_time(gathered.seconds);
        learn_end(stop_signal() == SIGTERM || status_ == W_EXITCODE(0, SIGTERM));
        discard_signals();
        is_over_ = true;
        note_end();

        bool staged = true;
        if (is_gathered && run_options_.stage_out)
            staged = take_step("stage-out", [&] { return gathered; });
        if (run_options_.post_hook) {
            environment_.set("BENCHMARK_STATE", state());
            environment_.set("BENCHMARK_EXIT_CODE", std::to_string(exit_code_of(status_)));
            staged = run_hook("post", *run_options_.post_hook) && staged;
        }
        if (is_stopping()) learn_end(true);
        if (transfers_ && !is_gathered) staged = stage_out() && staged;
        if (is_stopping()) learn_end(true);
        if (!staged && run_options_.strict && status_ == 0) status_ = stopped_by_staging;
        note_end();
        if (save()) {
            report_.remove_hidden_files();
        } else if (run_options_.strict && status_ == 0) {
            status_ = stopped_by_staging;
        }
    }

    bool stage_out() {
        const auto clear = [&] {
            discard_signals();
            return end_ == End::none ? transfers_->stage_out()
                                     : transfers_->stage_out_without_steps(this_node());
        };
        if (run_options_.stage_out) return take_step("stage-out", clear);
        save();
        if (const auto cleared = clear(); cleared.has_failed()) {
            warn(fmt::format("staged files may be left in {}: {}",
                             expand_pattern(transfers_->node_directory(), {{'n', "NODE"}}),
                             cleared.message));
        }
        return true;
    }

    std::string this_node() const {
        return work_.kind() == Work::Kind::task ? environment_.get("SLURMD_NODENAME").value_or("")
                                                : "";
    }

    bool save() {
        const auto written = report_.write();
        if (!written) say("warning: " + written.error());
        return written.has_value();
    }

    void warn(const std::string& problem) {
        say("warning: " + problem);
        report_.add_problem(problem);
    }

    Work& work_;
    std::uint32_t id_;
    const StageConfig& config_;
    const RunOptions& run_options_;
    std::string run_name_ = name_of_run(id_, token_of_run());
    ProcessEnvironment environment_;
    ReportFile report_;
    JobRecord job_;
    NodeSettings node_settings_;
    std::optional<Transfers> transfers_;
    /// For the work's environment.
    std::map<std::string, std::string> variables_;
    std::optional<Stopwatch> running_;
    bool is_over_ = false;
    int status_ = 0;
    End end_ = End::none;
};

}  // namespace

int supervise(Work& work, std::uint32_t job, const StageConfig& config) {
    return Supervisor(work, job, config).run();
}

}  // namespace slurmgate::benchmark
