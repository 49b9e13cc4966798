// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/node_check.hpp"

#include <array>
#include <filesystem>

#include "common/base/shell.hpp"
#include "common/run_report/median.hpp"

namespace slurmgate::benchmark {
namespace {

// Beyond what stage-in brings.
constexpr std::uint64_t spare_room = 64 << 20;
// A busy moment must not condemn a node, so it has to be slow in each.
constexpr int speed_rounds = 6;

struct SpeedTest {
    const char* member;
    const char* subject;
    /// Of its peers' median.
    double least_share;
};
constexpr std::array speed_tests{SpeedTest{"clock", "CPUs' peak speed", 0.7},
                                 SpeedTest{"cpu", "CPUs' speed", 0.4},
                                 SpeedTest{"memory", "memory's speed", 0.4}};

std::uint64_t bytes_to_stage(const Names& sources) {
    namespace fs = std::filesystem;
    std::uint64_t bytes = 0;
    std::error_code error;
    for (const auto& source : sources) {
        if (fs::is_regular_file(source, error)) bytes += fs::file_size(source, error);
        // A directory is there as an archive too, for a moment.
        for (fs::recursive_directory_iterator entry(source, error), end; entry != end;
             entry.increment(error))
            bytes +=
                fs::is_regular_file(entry->symlink_status(error)) ? 2 * entry->file_size(error) : 0;
    }
    return bytes;
}

/// Each slow node and test, with the node's share of its peers' speed.
using Shortfalls = std::map<std::pair<std::string, const SpeedTest*>, double>;

// Peers have the same CPUs, and as many of them.
Shortfalls find_shortfalls(const Replies& speeds, const Replies& greetings) {
    std::map<std::string, Names> peers;
    for (const auto& [node, speed] : speeds) {
        if (speed["error"].is_null())
            peers[greetings.at(node)["cpu"].compact() + speed["threads"].compact()].push_back(node);
    }
    Shortfalls shortfalls;
    for (const auto& [kind, nodes] : peers) {
        for (const auto& test : speed_tests) {
            std::vector<double> values;
            for (const auto& node : nodes)
                values.push_back(speeds.at(node)[test.member].number().value_or(0));
            // Of two, the faster is the measure.
            const double usual =
                nodes.size() == 2 ? std::ranges::max(values) : median(values).value_or(0);
            for (std::size_t at = 0; at < nodes.size(); ++at) {
                // Other jobs may take a core's second thread, its turbo and the memory's bandwidth.
                const bool is_shared = speeds.at(nodes[at])["is_shared"].boolean().value_or(false);
                if (values[at] < test.least_share * usual / (is_shared ? 2 : 1))
                    shortfalls[{nodes[at], &test}] = values[at] / usual;
            }
        }
    }
    return shortfalls;
}

void add_slow_nodes(Run& run, NodeFaults& faults) {
    constexpr std::uint64_t without_limit = std::uint64_t{4} << 30U;
    const std::uint64_t bytes =
        run.job.least_mebibytes > 0 ? (run.job.least_mebibytes << 20U) / 2 : without_limit;
    Shortfalls lasting;
    for (int round = 0; round < speed_rounds && (round == 0 || !lasting.empty()); ++round) {
        Names nodes = run.residents->nodes();
        std::erase_if(nodes, [&](const auto& node) { return faults.contains(node); });
        const Replies speeds = run.residents->ask(
            Json::object({{"do", "measure"}, {"bytes", bytes}}), run.options.stage_timeout, nodes);
        faults.merge(faults_in(speeds));
        Shortfalls found = find_shortfalls(speeds, run.residents->greetings());
        std::erase_if(found,
                      [&](const auto& one) { return round > 0 && !lasting.contains(one.first); });
        lasting = std::move(found);
        run.config.tell(StageConfig::decisions, fmt::format("check: round {} finds {}", round + 1,
                                                            counted(lasting.size(), "low speed")));
    }
    for (const auto& [key, share] : lasting)
        faults.try_emplace(key.first, fmt::format("it is slow: its {} is {:.0f}% of its peers'",
                                                  key.second->subject, 100 * share));
}

}  // namespace

NodeFaults check_nodes(Run& run) {
    NodeFaults faults = run.residents->lost();
    Json commands = Json::array();
    if (const auto& program = run.config.plugin_config.check_program; !program.empty())
        commands.push(bytes_json(shell_line({program})));
    if (const auto command = run.options.check.value_or(""); !command.empty())
        commands.push(bytes_json(command));
    const Json request = Json::object({{"do", "inspect"},
                                       {"directory", bytes_json(run.job.working_directory)},
                                       {"bytes", spare_room + bytes_to_stage(run.options.stage_in)},
                                       {"commands", commands}});
    // Each node keeps to the stage timeout for each command, and then says which was late.
    faults.merge(faults_in(
        run.residents->ask(request, 3 * run.options.stage_timeout + std::chrono::minutes(1))));
    add_slow_nodes(run, faults);
    return faults;
}

}  // namespace slurmgate::benchmark
