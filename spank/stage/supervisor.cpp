// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/supervisor.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <optional>
#include <set>

#include "common/benchmark/request.hpp"
#include "common/benchmark/run_variables.hpp"
#include "spank/resident/node_directory.hpp"
#include "spank/runtime/signals.hpp"
#include "spank/stage/attempts.hpp"
#include "spank/stage/local_images.hpp"
#include "spank/stage/node_check.hpp"

namespace slurmgate::benchmark {
namespace {

using namespace std::chrono_literals;
using End = JobRecord::End;

constexpr int failed_by_plugin = W_EXITCODE(EXIT_FAILURE, 0);

class Supervisor {
  public:
    Supervisor(Work& work, std::uint32_t job, const StageConfig& config)
        : work_(work), options_(config.run_options), run_(work.kind(), job, config) {}

    int supervise(const std::string& script) {
        forget_command_options(environment_);
        if (prepare(script) && !is_stopping()) {
            status_ = run_work();
        } else {
            status_ = is_stopping() ? W_EXITCODE(0, stop_signal()) : failed_by_plugin;
        }
        work_.prevent_rest();
        const bool failed_by_itself = status_ != 0;
        finish();
        // If srun failed, it exits with its own code.
        return work_.kind() == Work::Kind::srun && failed_by_itself ? 0 : status_;
    }

  private:
    // False if the work must not start.
    bool prepare(const std::string& script) {
        if (!run_.open(script) && options_.strict) return false;
        const auto restarts = environment_.get("SLURM_RESTART_COUNT").value_or("0");
        if (const auto striped = stripe_all(run_.config, fmt::format("{}.{}", run_.id, restarts))) {
            run_.report.set_images(striped->images);
            run_.report.set_step("stripe", striped->step);
            if (striped->step.has_failed() && options_.strict) return false;
        }
        if (options_.checks_nodes() && !is_stopping() &&
            !run_.take_step("check", [&] { return check(); }))
            return false;
        if (!is_stopping() && !prepare_nodes() && options_.strict) return false;
        if (options_.pre_hook && !is_stopping() && !run_hook("pre", *options_.pre_hook))
            return false;
        run_.save();
        return true;
    }

    StepResult check() {
        run_.start_residents();
        if (!run_.residents) return StepResult::failed("the job's nodes are not known");
        const NodeFaults bad = check_nodes(run_);
        // The nodes may get Slurm's signal before this process does.
        if (!bad.empty()) run_.learn_end(false);
        if (is_stopping() || run_.end != End::none) return StepResult::failed("interrupted");
        const auto replaced = roster_.replace(bad, options_.retries);
        if (!replaced) return StepResult::failed(replaced.error());
        return {.message = fmt::format("{} of {} bad", bad.size(),
                                       counted(run_.job.nodes().size(), "node"))};
    }

    bool prepare_nodes() {
        if (options_.stages_files()) {
            return run_.take_step("stage-in", [&] {
                run_.start_residents();
                return run_.transfers ? run_.transfers->stage_in()
                                      : StepResult::failed("the job's nodes are not known");
            });
        }
        run_.start_residents();
        if (!run_.residents || run_.residents->lost().empty()) return true;
        run_.warn("the resident step leaves out " + describe_faults(run_.residents->lost()));
        return false;
    }

    Work::Variables variables() const {
        Work::Variables all = run_.variables();
        all.merge(roster_.variables());
        return all;
    }

    int run_work() {
        if (options_.local_images && run_.residents) images_.emplace(run_);
        // The work's signals must not wait for a request to the residents.
        if (run_.residents)
            run_.residents->keep_waiting = [this] { return work_.await(0ms), true; };
        while (true) {
            const int status = run_attempt();
            if (attempts_.retry_after(status)) continue;
            return attempts_.was_killed() ? failed_by_plugin : status;
        }
    }

    int run_attempt() {
        Work::Variables all = variables();
        if (work_.kind() == Work::Kind::srun && options_.stage_out)
            all[run_gather_variable] = run_.destinations->stage_out;
        if (images_ && !images_->socket_path().empty())
            all[run_images_variable] = images_->socket_path();
        seconds_copying_images_ = 0;
        attempts_.begin(all);
        while (true) {
            std::vector<int> descriptors =
                run_.residents ? run_.residents->descriptors() : std::vector<int>();
            if (images_) descriptors.push_back(images_->descriptor());
            const auto status = work_.await(
                terminated_ ? time_to_last_chance() : attempts_.time_to_look(), descriptors);
            if (work_.take_terminate()) on_terminate();
            if (status) return *status;
            if (run_.residents) keep_residents();
            if (images_) seconds_copying_images_ += images_->serve();
            attempts_.look();
            if (const auto left = time_to_last_chance(); left && *left <= 0ms) use_last_chance();
        }
    }

    // `scancel --full` with SIGTERM or SIGINT kills their step, although the job goes on.
    void keep_residents() {
        run_.residents->read();
        if (!run_.residents->has_died() || has_lost_residents_) return;
        const auto job = ask_for_job(run_.id, run_.node_settings.kill_wait);
        has_lost_residents_ = !job || job->is_over;
        if (!has_lost_residents_) run_.residents->start();
    }

    // Slurm's SIGKILL will end this process with the work, so the report is written for that case
    // now.
    void on_terminate() {
        if (work_.kind() != Work::Kind::task || terminated_) return;
        const Stopwatch watch;
        run_.learn_end(true);
        if (run_.end == End::none) return;
        terminated_ = watch;
        run_.is_ending = true;
        status_ = W_EXITCODE(0, SIGKILL);
        note_end();
        if (options_.stage_out) run_.note_unfinished("stage-out");
        note_run_time();
        run_.save();
    }

    // The script keeps all of KillWait. If it needs that, the rest is done beside it.
    std::optional<std::chrono::milliseconds> time_to_last_chance() const {
        if (!terminated_ || has_used_last_chance_) return std::nullopt;
        const std::chrono::milliseconds whole = run_.node_settings.kill_wait;
        return terminated_->left_of(run_.node_settings.kill_wait) -
               std::min(std::max<std::chrono::milliseconds>(whole / 6, 2s), whole / 2);
    }

    void use_last_chance() {
        has_used_last_chance_ = true;
        note_run_time();
        gather_and_run_post_hook();
        run_.save();
    }

    // Once a batch job has ended, a request may take only part of what is left of KillWait.
    std::chrono::milliseconds time_allowed() const {
        if (!terminated_) return options_.stage_timeout;
        return std::min<std::chrono::milliseconds>(
            terminated_->left_of(run_.node_settings.kill_wait) / 3, options_.stage_timeout);
    }

    void note_run_time() {
        const double seconds = attempts_.seconds() - seconds_copying_images_;
        if (run_.node_settings.counts_energy && run_.residents && run_.end == End::none)
            run_.report.update(
                Json::object({{"energy_joules", joules_of(run_.residents->step_ids())}}));
        run_.collect(time_allowed());
        const double own = std::max(seconds - run_.report.seconds_restriping_in_steps(), 0.0);
        run_.report.update(Json::object({{"run_seconds", std::round(own * 1000) / 1000}}));
    }

    const char* state() const {
        const bool is_fine = run_.end == End::none && status_ == 0 && failed_steps_.empty();
        return is_fine ? "completed" : JobRecord::state_for(run_.end);
    }

    void note_end() {
        attempts_.describe(state());
        run_.report.update(Json::object({{"state", state()},
                                         {"exit_code", exit_code_of(status_)},
                                         {"end_time", std::time(nullptr)}}));
    }

    void judge_work() {
        if (run_.end != End::none || status_ != 0) return;
        if (attempts_.has_broken_down()) {
            status_ = failed_by_plugin;
            return;
        }
        failed_steps_ = run_.findings.failed_steps;
        if (!failed_steps_.empty() && options_.report)
            say(
                fmt::format("warning: the run counts as failed, since {}; if it may fail, give it "
                            "--benchmark-may-fail",
                            failed_steps_.front()));
        if (run_.findings.lack_of_success.empty()) return;
        run_.fail(run_.findings.lack_of_success);
        status_ = failed_by_plugin;
    }

    // The state is that of the work. If the job is cancelled after this, the run still counts.
    void finish() {
        images_.reset();
        const bool was_terminated = stop_signal() == SIGTERM || status_ == W_EXITCODE(0, SIGTERM);
        run_.learn_end(was_terminated);
        if (was_terminated && run_.end != End::none && work_.kind() == Work::Kind::task &&
            !terminated_)
            terminated_.emplace();
        discard_signals();
        run_.is_ending = true;
        if (run_.residents) run_.residents->keep_waiting = [] { return true; };
        if (run_.residents && run_.residents->has_died() && work_.kind() != Work::Kind::srun)
            keep_residents();
        note_run_time();
        judge_work();
        note_end();
        const bool lacks_success = run_.end == End::none && !run_.findings.lack_of_success.empty();

        bool staged = gather_and_run_post_hook();
        roster_.release();
        staged = clear_nodes() && staged;
        if (options_.post_hook || run_.end != End::none) run_.read_record();
        // What the post hook has printed comes too late.
        if (lacks_success) run_.report.update(Json::object({{"success_matched", false}}));
        if (!staged && options_.strict && status_ == 0 && !is_stopping())
            status_ = failed_by_plugin;
        note_end();
        if (!run_.close() && options_.strict && status_ == 0) status_ = failed_by_plugin;
    }

    // Returns whether the hook has succeeded. What it leaves in `out` goes with the last copy.
    bool gather_and_run_post_hook() {
        if (options_.stage_out && run_.transfers && (options_.post_hook || has_used_last_chance_)) {
            run_.note_unfinished("stage-out");
            run_.save();
            const Stopwatch watch;
            StepResult result =
                run_.transfers->stage_out(false, time_to_last_chance().value_or(time_allowed()));
            result.seconds = seconds_gathering_ += watch.seconds();
            run_.report.set_step("stage-out", result);
        }
        if (!options_.post_hook || std::exchange(has_run_post_hook_, true)) return true;
        environment_.set("BENCHMARK_STATE", state());
        environment_.set("BENCHMARK_EXIT_CODE", std::to_string(exit_code_of(status_)));
        if (options_.stage_out)
            environment_.set("BENCHMARK_STAGE_OUT", run_.destinations->stage_out);
        return run_hook("post", *options_.post_hook);
    }

    // Each resident does this for its own node.
    void move_aside_earlier_nodes() {
        const Names& working = roster_.working();
        const std::set<std::string> current(working.begin(), working.end());
        const ResidentPlan& plan = run_.residents->plan();
        for (const auto& node : run_.report.earlier_nodes()) {
            if (current.contains(node)) continue;
            if (const auto moved = move_aside(plan.stage_out, node,
                                              fmt::format("before-restart-{}", plan.restarts));
                !moved)
                run_.warn(moved.error());
        }
    }

    bool clear_nodes() {
        if (!run_.transfers) return !options_.stage_out;
        const auto clear = [&] {
            const Stopwatch watch;
            StepResult result = run_.transfers->stage_out(true, options_.stage_timeout);
            result.seconds = seconds_gathering_ + watch.seconds();
            return result;
        };
        if (options_.stage_out) {
            move_aside_earlier_nodes();
            return run_.take_step("stage-out", clear);
        }
        run_.save();
        if (const auto cleared = clear(); cleared.has_failed() && options_.stages_files())
            run_.warn(cleared.message);
        return true;
    }

    bool run_hook(const std::string& name, const std::string& command) {
        for (const auto& [variable, value] : variables())
            value ? environment_.set(variable, *value) : environment_.unset(variable);
        return run_.take_step(name, [&] {
            return run_command({.arguments = {"/bin/sh", "-c", "--", command},
                                .timeout = options_.stage_timeout,
                                .capture_output = false},
                               run_.config,
                               run_.end == End::none ? OnStop::abandon : OnStop::carry_on);
        });
    }

    Work& work_;
    const RunOptions& options_;
    ProcessEnvironment environment_;
    Run run_;
    NodeRoster roster_{run_};
    Attempts attempts_{run_, work_, roster_};
    std::optional<LocalImages> images_;
    double seconds_copying_images_ = 0;
    /// Since Slurm has ended a batch job.
    std::optional<Stopwatch> terminated_;
    int status_ = 0;
    Messages failed_steps_;
    double seconds_gathering_ = 0;
    bool has_lost_residents_ = false;
    bool has_used_last_chance_ = false;
    bool has_run_post_hook_ = false;
};

}  // namespace

int supervise(Work& work, std::uint32_t job, const std::string& script, const StageConfig& config) {
    return Supervisor(work, job, config).supervise(script);
}

}  // namespace slurmgate::benchmark
