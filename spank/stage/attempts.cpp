// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/attempts.hpp"

#include <cmath>
#include <thread>

#include "bridge/api/hostlist.hpp"
#include "common/benchmark/run_variables.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::chrono::seconds node_look_period{5};
constexpr std::chrono::seconds question_limit{20};

Names steps_of_user(const JobRecord& job) {
    Names steps;
    const auto listing = run_slurm_command(
        {"squeue", "--noheader", "--steps", "--format=%i %j", "--jobs=" + job.label},
        question_limit);
    for (const auto& line : split(listing.value_or(""), "\n")) {
        const std::string step = line.substr(0, line.find(' '));
        if (parse_count(step.substr(step.rfind('.') + 1)) && !line.ends_with(" slurmgate-stage"))
            steps.push_back(step);
    }
    return steps;
}

}  // namespace

void Attempts::begin(Work::Variables variables) {
    variables[run_attempt_variable] = std::to_string(++number_);
    if (run_.options.watchdog && run_.residents) {
        watchdog_.emplace(run_, *run_.options.watchdog, roster_.working());
        variables.merge(Watchdog::variables());
    }
    if (run_.options.retries > 0) {
        variables[attempt_variable] = std::to_string(number_);
        // So that `look` ends the steps when a node fails, and not slurmctld. Before 25.11, a
        // healthy node is drained if slurmctld's request comes just as the step ends by itself.
        variables[no_kill_variable] = "set";
    }
    if (const auto begun = run_.record ? run_.record->begin_attempt(number_) : Result<>(); !begun)
        run_.warn(begun.error());
    nodes_ = roster_.working();
    hang_.reset();
    failed_nodes_.clear();
    was_killed_ = false;
    work_.start(variables);
    running_.emplace();
}

std::optional<std::chrono::milliseconds> Attempts::time_to_look() const {
    if (run_.end != JobRecord::End::none || was_killed_) return std::nullopt;
    std::optional<std::chrono::milliseconds> time;
    if (run_.options.retries > 0) time = since_node_look_.left_of(node_look_period);
    return watchdog_ ? std::min(watchdog_->time_to_look(),
                                time.value_or(std::chrono::milliseconds::max()))
                     : time;
}

void Attempts::look() {
    if (run_.end != JobRecord::End::none || was_killed_) return;
    const bool is_told = run_.residents && run_.residents->take_node_failure();
    if (run_.options.retries > 0 &&
        (is_told || since_node_look_.left_of(node_look_period).count() <= 0)) {
        find_lost_nodes();
        // Its next srun could wait for ever for the node.
        if (!failed_nodes_.empty()) return kill_work();
    }
    if (!watchdog_ || watchdog_->time_to_look().count() > 0) return;
    if (auto hang = watchdog_->look()) on_hang(*std::move(hang));
}

void Attempts::on_hang(Hang hang) {
    const std::string message =
        fmt::format("no progress for {} s; {}",
                    run_.options.watchdog.value_or(std::chrono::seconds()).count(), hang.summary);
    say("error: " + message);
    for (const auto& line : hang.lines.size() > 1 ? hang.lines : Messages()) say("  " + line);
    if (!hang.problem.empty()) say("  " + hang.problem);
    if (retries_left() > 0) {
        kill_work();
    } else {
        run_.report.add_problem(message);
        end_steps();
    }
    run_.report.add_bad_nodes(hang.suspects);
    if (!hang_) hang_ = std::move(hang);
    describe("hung");
    run_.save();
}

void Attempts::find_lost_nodes() {
    Names watched = nodes_;
    watched.insert(watched.end(), roster_.spares().begin(), roster_.spares().end());
    const NodeFaults departed = ask_for_departed_nodes(run_.id, watched, question_limit);
    since_node_look_ = {};
    for (const auto& [node, reason] : departed) {
        if (contains(nodes_, node)) failed_nodes_.try_emplace(node, reason);
    }
    if (run_.residents) run_.residents->give_up(departed);
}

void Attempts::kill_work() {
    was_killed_ = true;
    work_.kill_all();
    end_steps();
}

void Attempts::end_steps() const {
    if (Arguments cancel = steps_of_user(run_.job); !cancel.empty()) {
        // With --signal=KILL, scancel would send the request that can drain a node.
        cancel.insert(cancel.begin(), "scancel");
        run_slurm_command(std::move(cancel), question_limit);
    }
    // This also reaches the ranks that mpirun has started itself, and those under a dead slurmd.
    if (run_.residents)
        run_.residents->ask(Json::object({{"do", "kill-ranks"}}), std::chrono::seconds(3));
}

bool Attempts::retry_after(int status) {
    running_->stop();
    if (run_.options.retries == 0 || !run_.residents) return false;
    run_.learn_end(false);
    if (run_.end != JobRecord::End::none) return false;
    find_lost_nodes();
    run_.read_record();
    if (!has_broken_down() && status == 0 && run_.findings.failed_steps.empty() &&
        run_.findings.lack_of_success.empty())
        return false;
    // A new step shows whether each slurmd is alive, which Slurm itself learns only minutes later.
    run_.residents->start();
    for (const auto& node : nodes_) {
        if (run_.residents->lost().contains(node))
            failed_nodes_.try_emplace(node, run_.residents->lost().at(node));
    }
    run_.report.add_bad_nodes(failed_nodes_);
    if (!has_broken_down()) return false;
    if (retries_left() > 0) return prepare_retry();
    if (!failed_nodes_.empty()) run_.fail(describe_faults(failed_nodes_) + "; no retry is left");
    return false;
}

bool Attempts::prepare_retry() {
    if (!was_killed_) end_steps();
    if (run_.options.stage_out) {
        const Json request =
            Json::object({{"do", "keep-attempt"}, {"ending", fmt::format("attempt-{}", number_)}});
        if (const auto faults = faults_in(run_.residents->ask(request, run_.options.stage_timeout));
            !faults.empty())
            run_.warn(fmt::format("the files of attempt {} were not kept for {}", number_,
                                  describe_faults(faults)));
    }
    NodeFaults bad = run_.residents->lost();
    // A hang may have nothing to do with its node, which stays if no spare is left.
    const auto& spares = roster_.spares();
    if (hang_ && bad.size() + hang_->suspects.size() <= spares.size())
        bad.insert(hang_->suspects.begin(), hang_->suspects.end());
    if (const auto replaced = roster_.replace(bad, retries_left() - 1); !replaced) {
        run_.fail(replaced.error());
        return false;
    }
    // The next attempt's time must not include the wait for these steps' CPUs.
    for (const Stopwatch watch;
         watch.left_of(question_limit).count() > 0 && !steps_of_user(run_.job).empty();)
        std::this_thread::sleep_for(std::chrono::milliseconds(250));
    run_.report.add_problem(fmt::format(
        "attempt {} was given up: {}", number_,
        failed_nodes_.empty() && hang_ ? hang_->summary : describe_faults(failed_nodes_)));
    earlier_.push_back(current("failed"));
    say(fmt::format("starting attempt {} of {} on {}", number_ + 1, run_.options.retries + 1,
                    bridge::fold_hostlist(roster_.working())));
    return true;
}

Json Attempts::current(const char* state) const {
    return Json::object({{"attempt", number_},
                         {"state", !failed_nodes_.empty() ? "node_failed"
                                   : hang_                ? "hung"
                                                          : state},
                         {"nodes", nodes_.size()},
                         {"node_list", bridge::fold_hostlist(nodes_)},
                         {"seconds", std::round(seconds() * 1000) / 1000},
                         {"hang", hang_ ? hang_->to_json() : Json()}});
}

void Attempts::describe(const char* state) const {
    std::vector<Json> all = earlier_;
    if (all.size() < number_) all.push_back(current(state));
    run_.report.update(Json::object({{"attempts", all}}));
}

}  // namespace slurmgate::benchmark
