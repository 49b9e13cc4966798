// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/attempts.hpp"

#include <cmath>
#include <set>
#include <thread>

#include "bridge/api/hostlist.hpp"
#include "common/benchmark/run_variables.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::chrono::seconds node_look_period{5};
constexpr std::chrono::seconds question_limit{20};

std::string output_of_tool(Arguments command) {
    const auto environment = environment_without_job();
    return run_process({.arguments = std::move(command),
                        .timeout = question_limit,
                        .environment = environment.data()})
        .value_or(Completion())
        .output;
}

Names steps_of_user(const JobRecord& job) {
    Names steps;
    for (const auto& line : split(output_of_tool({"squeue", "--noheader", "--steps",
                                                  "--format=%i %j", "--jobs=" + job.label}),
                                  "\n")) {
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
    if (run_.options.retries > 0) variables["BENCHMARK_ATTEMPT"] = std::to_string(number_);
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
    if (run_.options.retries > 0 && since_node_look_.left_of(node_look_period).count() <= 0) {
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

// Under --no-kill, a node that goes down leaves the job.
void Attempts::find_lost_nodes() {
    const auto job = ask_for_job(run_.id, question_limit);
    since_node_look_ = {};
    if (!job || job->is_over) return;
    const Names present = job->nodes();
    const std::set<std::string> allocated(present.begin(), present.end());
    const auto lost_of = [&](Names nodes) {
        std::erase_if(nodes, [&](const auto& node) { return allocated.contains(node); });
        NodeFaults faults = nodes.empty()
                                ? NodeFaults()
                                : ask_for_down_nodes(nodes, question_limit).value_or(NodeFaults());
        for (const auto& node : nodes) faults.try_emplace(node, "it has left the job");
        return faults;
    };
    failed_nodes_.merge(lost_of(nodes_));
    if (!run_.residents) return;
    run_.residents->give_up(failed_nodes_);
    run_.residents->give_up(lost_of(roster_.spares()));
}

void Attempts::kill_work() {
    was_killed_ = true;
    work_.kill_all();
    end_steps();
}

void Attempts::end_steps() const {
    if (Arguments cancel = steps_of_user(run_.job); !cancel.empty()) {
        cancel.insert(cancel.begin(), {"scancel", "--signal=KILL"});
        output_of_tool(std::move(cancel));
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
