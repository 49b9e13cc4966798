// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/resident_step.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <tuple>

#include "common/base/hostlist.hpp"
#include "common/base/shell.hpp"

namespace slurmgate::benchmark {
namespace {

using namespace std::chrono_literals;

constexpr auto read_period = 100ms;
constexpr auto longest_silence = 15s;
constexpr auto time_to_exit = 3s;
constexpr std::size_t most_lines_kept = 5000;

}  // namespace

NodeFaults faults_in(const Replies& replies) {
    NodeFaults faults;
    for (const auto& [node, reply] : replies) {
        if (const auto error = reply["error"].text()) faults[node] = *error;
    }
    return faults;
}

std::string describe_faults(const NodeFaults& faults) {
    constexpr std::size_t most_reasons = 10;
    std::map<std::string, Names> by_reason;
    for (const auto& [node, reason] : faults) by_reason[reason].push_back(node);
    Strings parts;
    Names others;
    for (const auto& [reason, nodes] : by_reason) {
        if (parts.size() < most_reasons) {
            parts.push_back(fmt::format("{}: {}", fold_hosts(nodes), reason));
        } else {
            others.insert(others.end(), nodes.begin(), nodes.end());
        }
    }
    if (!others.empty()) parts.push_back("and " + fold_hosts(others));
    return join(parts, "; ");
}

bool ResidentStep::Srun::has_failed() const {
    return has_ended() || std::ranges::any_of(said, [](const std::string& line) {
               return line.find("Application launch failed") != line.npos;
           });
}

Arguments helper_step(std::uint32_t job, const Names& nodes, const Arguments& options,
                      const std::string& role) {
    // Read only once: an upgrade may replace the program while the job runs.
    static const std::string program = std::filesystem::read_symlink("/proc/self/exe");
    Arguments command{"srun",
                      fmt::format("--jobid={}", job),
                      "--nodelist=" + fold_hosts(nodes),
                      fmt::format("--nodes={}", nodes.size()),
                      fmt::format("--ntasks={}", nodes.size()),
                      "--ntasks-per-node=1",
                      "--mem=0",
                      "--cpu-bind=none",
                      "--mpi=none",
                      "--quiet",
                      "--no-kill",
                      "--kill-on-bad-exit=0",
                      "--wait=0",
                      "--chdir=/",
                      "--job-name=slurmgate-stage"};
    command.insert(command.end(), options.begin(), options.end());
    command.insert(command.end(), {program, role});
    return command;
}

ResidentStep::ResidentStep(const StageConfig& config, const JobRecord& job, ResidentPlan plan)
    : config_(config), job_(job), plan_(std::move(plan)) {}

Result<> ResidentStep::launch(std::size_t group, const Names& nodes) {
    Arguments options{"--overlap"};
    if (job_.components.size() > 1) options.push_back(fmt::format("--het-group={}", group));
    const Arguments command = helper_step(job_.components.front().id, nodes, options, "resident");
    config_.tell(StageConfig::commands, "running " + shell_line(command));
    Pipe input = open_pipe();
    Pipe output = open_pipe();
    Pipe errors = open_pipe();
    if (!errors.reader) return failure("cannot run srun: {}", error_text(errno));
    const auto environment = environment_without_job();
    return start_process({.arguments = command, .environment = environment.data()},
                         {input.reader.get(), output.writer.get(), errors.writer.get()})
        .map([&](pid_t process) {
            sruns_.push_back({{job_.components[group].id, nodes},
                              process,
                              std::move(input.writer),
                              LineReader(std::move(output.reader)),
                              LineReader(std::move(errors.reader))});
            for (const auto& node : nodes) nodes_[node] = {};
        });
}

// Slurm gives up a whole step if one node does not take it, and then names that node.
NodeFaults ResidentStep::launch_faults(int id) const {
    constexpr std::string_view label = " failed on node ";
    NodeFaults faults;
    const bool has_failed = std::ranges::any_of(sruns_, &Srun::has_failed);
    for (const auto& srun : sruns_) {
        const std::size_t known = faults.size();
        for (const auto& line : srun.said) {
            const auto at = line.find(label);
            if (at == line.npos) continue;
            const std::string rest = line.substr(at + label.size());
            const std::string node = rest.substr(0, rest.find(':'));
            if (nodes_.contains(node))
                faults[node] = "its slurmd did not start a step" + rest.substr(node.size());
        }
        const bool names_nodes = faults.size() > known;
        for (const auto& node : srun.component.nodes) {
            if (has_answered(node, id) && nodes_.at(node).reply["error"].text()) {
                faults[node] = nodes_.at(node).reply["error"].text().value_or("");
            } else if (srun.has_failed() && !names_nodes) {
                faults[node] = srun.said.empty() ? "srun has ended" : srun.said.front();
            } else if (!has_failed && !has_answered(node, id)) {
                faults[node] =
                    fmt::format("no step started there within {} s", plan_.stage_timeout.count());
            }
        }
    }
    return faults;
}

void ResidentStep::start() {
    int chances = 2;
    for (NodeFaults faults;; lost_.merge(faults)) {
        stop();
        for (std::size_t group = 0; group < job_.components.size(); ++group) {
            Names nodes = job_.components[group].nodes;
            std::erase_if(nodes, [&](const auto& node) {
                return lost_.contains(node) || retired_.contains(node) || nodes_.contains(node);
            });
            const auto launched = nodes.empty() ? Result<>() : launch(group, nodes);
            for (const auto& node : launched ? Names() : nodes) lost_[node] = launched.error();
        }
        const Names all = nodes();
        const int id = send(Json::object({{"do", "open"}, {"plan", plan_.to_json()}}), all);
        // A node's prolog may take long, so silence is no fault yet.
        for (const Stopwatch watch;
             watch.left_of(plan_.stage_timeout) > 0ms &&
             std::ranges::none_of(sruns_, &Srun::has_failed) &&
             !std::ranges::all_of(all, [&](const auto& node) { return has_answered(node, id); });) {
            if (!keep_waiting()) return;
            read(read_period);
        }
        faults = launch_faults(id);
        if (faults.empty()) break;
        // A step that fails everywhere says more of the job or the controller than of each node.
        if (faults.size() == all.size() && std::ranges::any_of(sruns_, &Srun::has_failed) &&
            chances-- > 0)
            faults = ask_for_departed_nodes(job_.components.front().id, all, plan_.kill_wait);
    }
    for (const auto& [name, node] : nodes_) greetings_[name] = node.reply;
}

// A resident that merely lost its input would stay for the job's end.
void ResidentStep::stop() {
    const bool may_end = std::ranges::none_of(
        nodes_, [](const auto& node) { return node.second.silent_since.has_value(); });
    send(Json::object({{"do", "leave"}}), nodes());
    for (const Stopwatch watch; may_end && watch.left_of(time_to_exit) > 0ms &&
                                !std::ranges::all_of(sruns_, &Srun::has_failed);)
        read(read_period);
    // srun leaves a process behind that then kills the step.
    for (const auto& srun : sruns_) {
        kill(srun.process, SIGKILL);
        waitpid(srun.process, nullptr, 0);
    }
    sruns_.clear();
    nodes_.clear();
    decoder_ = {};
}

NodeFaults ResidentStep::retire(const Names& nodes) {
    Names present = nodes;
    std::erase_if(present, [&](const auto& node) { return !nodes_.contains(node); });
    const Replies replies = ask(Json::object({{"do", "finish"}}), plan_.stage_timeout, present);
    NodeFaults faults = faults_in(replies);
    stop();
    for (const auto& node : nodes) {
        if (faults.contains(node) && !replies.at(node)["last"].is_null()) continue;

        retired_.insert(node);
        lost_.erase(node);
        greetings_.erase(node);
    }
    return faults;
}

bool ResidentStep::has_died() const {
    return std::ranges::any_of(sruns_, [&](const Srun& srun) {
        return srun.has_ended() && std::ranges::any_of(srun.component.nodes, [&](const auto& node) {
                   return nodes_.at(node).reply["last"].is_null();
               });
    });
}

Names ResidentStep::nodes() const {
    Names names;
    for (const auto& srun : sruns_)
        names.insert(names.end(), srun.component.nodes.begin(), srun.component.nodes.end());
    return names;
}

Names ResidentStep::step_ids() const {
    Names ids;
    for (const auto& srun : sruns_) {
        const auto greeting = greetings_.find(srun.component.nodes.front());
        if (greeting != greetings_.end())
            ids.push_back(fmt::format("{}.{}", srun.component.id,
                                      greeting->second["step"].text().value_or("")));
    }
    return ids;
}

Names ResidentStep::broadcast_targets() const {
    return lost_.empty() && retired_.empty() ? Names{std::to_string(job_.components.front().id)}
                                             : step_ids();
}

int ResidentStep::send(Json request, const Names& nodes) {
    const std::string line =
        request.set("id", ++last_id_).set("nodes", fold_hosts(nodes)).compact() + "\n";
    // If srun has ended, `read` finds that out.
    for (const auto& srun : sruns_) std::ignore = write_all(srun.input.get(), line);
    for (const auto& name : nodes) {
        const auto node = nodes_.find(name);
        if (node != nodes_.end() && !node->second.silent_since)
            node->second.silent_since = Clock::now();
    }
    return last_id_;
}

bool ResidentStep::has_answered(const std::string& node, int id) const {
    const Json& reply = nodes_.at(node).reply;
    return reply["id"].number() == id || !reply["last"].is_null();
}

Replies ResidentStep::ask(const Json& request, std::chrono::milliseconds timeout,
                          const Names& nodes) {
    const int id = send(request, nodes);
    const auto deadline = Clock::now() + timeout;
    Replies replies;
    Names waiting = nodes;
    const auto settle = [&](const std::string& name, const std::string& error) {
        replies[name] = error.empty() ? nodes_.at(name).reply : Json::object({{"error", error}});
        return true;
    };
    while (true) {
        const bool is_over = std::ranges::all_of(sruns_, &Srun::has_ended);
        const bool is_abandoned = !keep_waiting();
        std::erase_if(waiting, [&](const std::string& name) {
            if (!nodes_.contains(name))
                return settle(name, lost_.contains(name) ? lost_.at(name) : "interrupted");
            if (has_answered(name, id)) return settle(name, "");
            if (is_over) return settle(name, "its step was killed");
            if (is_abandoned) return settle(name, "interrupted");
            // One that is still busy with an earlier request owes an answer all the same.
            auto& since = nodes_.at(name).silent_since;
            if (!since) since = Clock::now();
            if (Clock::now() - *since > longest_silence) return settle(name, "it does not answer");
            if (Clock::now() < deadline) return false;
            settle(name, fmt::format("not done after {} s",
                                     std::chrono::ceil<std::chrono::seconds>(timeout).count()));
            replies[name].set("is_late", true);
            return true;
        });
        if (waiting.empty()) return replies;
        read(read_period);
    }
}

std::vector<int> ResidentStep::descriptors() const {
    std::vector<int> all;
    for (const auto& srun : sruns_)
        all.insert(all.end(), {srun.output.descriptor(), srun.errors.descriptor()});
    return all;
}

void ResidentStep::read(std::chrono::milliseconds timeout) {
    std::vector<pollfd> events;
    for (const int descriptor : descriptors()) events.push_back({descriptor, POLLIN, 0});
    poll(events.data(), events.size(), static_cast<int>(timeout.count()));
    auto event = events.begin();
    for (auto& srun : sruns_) {
        for (const auto& line : (event++)->revents != 0 ? srun.output.read() : Strings())
            take_line(line);
        for (const auto& line : (event++)->revents != 0 ? srun.errors.read() : Strings()) {
            config_.tell(StageConfig::commands, line);
            heard_node_failure_ |= line.find("Node failure on ") != line.npos;
            if (srun.said.size() < most_lines_kept) srun.said.push_back(line);
        }
    }
}

void ResidentStep::take_line(const std::string& line) {
    const auto [name, reply] = decoder_.add(line);
    const auto node = nodes_.find(name);
    if (node == nodes_.end()) return;
    node->second.silent_since.reset();
    if (!reply["summary"].is_null()) summaries_.set(name, reply["summary"]);
    if (!reply["id"].is_null() || !reply["last"].is_null()) node->second.reply = reply;
}

}  // namespace slurmgate::benchmark
