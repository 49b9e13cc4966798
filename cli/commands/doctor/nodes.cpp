// SPDX-License-Identifier: GPL-2.0-or-later
// A node that lacks the SPANK plugin runs jobs without it and says little, so only a job can tell.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <tuple>

#include "bridge/api/hostlist.hpp"
#include "cli/commands/doctor/checks.hpp"
#include "cli/slurm/libslurm.hpp"
#include "cli/slurm/live_facts.hpp"
#include "common/base/process.hpp"

namespace slurmgate::doctor {
namespace {

constexpr std::string_view nodes_topic = "nodes";
constexpr std::size_t jobs_at_once = 16;
constexpr std::chrono::seconds start_timeout{20};
constexpr std::chrono::seconds job_timeout{90};

struct Probe {
    std::string node;
    const PartitionFacts* partition = nullptr;
    /// Whether it has the plugin, or why the job did not run.
    Result<bool> has_plugin;
};

/// Lower for a partition that is likelier to take the job.
auto restrictiveness(const PartitionFacts& partition) {
    return std::tuple(!partition.open, partition.min_nodes > 1, !partition.allow_accounts.empty(),
                      !partition.allow_groups.empty(), !partition.allow_qos.empty());
}

Result<bool> run_job(const std::string& node, const PartitionFacts& partition) {
    // With no --mem a job may wait for a whole node's; a node with no RealMemory has 1M.
    Size memory{64};
    for (const auto& group : partition.nodes) memory = std::min(memory, group.memory);
    // --export hands the option to the node alone: only slurmstepd's plugin can answer it.
    Arguments arguments{"srun",
                        "--job-name=slurmgate-doctor",
                        "--nodes=1",
                        "--ntasks=1",
                        "--time=1",
                        "--mem=" + to_text(memory),
                        "--chdir=/",
                        "--mpi=none",
                        "--quiet",
                        "--nodelist=" + node,
                        "--partition=" + partition.name,
                        fmt::format("--immediate={}", start_timeout.count()),
                        "--export=SLURM_BENCHMARK_MPI_INIT_TIMEOUT=4321"};
    if (!partition.allow_qos.empty()) arguments.push_back("--qos=" + partition.allow_qos.front());
    arguments.emplace_back("/usr/bin/env");
    return run_process({.arguments = arguments, .timeout = job_timeout, .own_process_group = false})
        .and_then([](const Completion& job) -> Result<bool> {
            if (job.succeeded())
                return contains(split(job.output, "\n"), "PMI_MMAP_SYNC_WAIT_TIME=4321");
            const auto said = split(job.errors, "\n");
            return tl::make_unexpected(said.empty() ? "the job did not end well" : said.back());
        });
}

void run_all(std::vector<Probe>& probes) {
    std::atomic<std::size_t> next = 0;
    std::vector<std::jthread> workers;
    while (workers.size() < std::min(jobs_at_once, probes.size())) {
        workers.emplace_back([&] {
            for (auto index = next++; index < probes.size(); index = next++) {
                Probe& probe = probes[index];
                probe.has_plugin = run_job(probe.node, *probe.partition);
            }
        });
    }
}

void report_on(const std::vector<Probe>& probes, Report& report) {
    Names with;
    Names without;
    Names unchecked;
    std::map<std::string, Names> by_cause;
    for (const auto& probe : probes) {
        (!probe.has_plugin ? unchecked : *probe.has_plugin ? with : without).push_back(probe.node);
        if (!probe.has_plugin) by_cause[probe.has_plugin.error()].push_back(probe.node);
    }
    report.set("nodes",
               Json::object(
                   {{"with_plugin", with}, {"without_plugin", without}, {"unchecked", unchecked}}));
    if (!with.empty())
        report.ok(nodes_topic, "the SPANK plugin is loaded on " + bridge::fold_hostlist(with));
    if (!without.empty()) {
        report.problem(
            nodes_topic,
            fmt::format("the SPANK plugin is not loaded on {}, so jobs there ignore --benchmark",
                        bridge::fold_hostlist(without)),
            "install slurmgate there, with its line in plugstack.conf");
    }
    for (const auto& [cause, nodes] : by_cause) {
        report.problem(nodes_topic,
                       fmt::format("no job ran on {}: {}", bridge::fold_hostlist(nodes), cause),
                       "try again as root, when they are up and have a free core");
    }
}

}  // namespace

Result<> check_nodes(const std::string& list, Report& report) {
    const auto facts = live_facts("root", Names());
    if (!facts) return tl::make_unexpected(facts.error());
    std::map<std::string, const PartitionFacts*> partition_by_node;
    try {
        for (const auto& partition : (*facts)->layout()->partitions) {
            for (const auto& group : partition.nodes) {
                for (const auto& node : group.names) {
                    auto*& chosen = partition_by_node[node];
                    if (chosen == nullptr || restrictiveness(partition) < restrictiveness(*chosen))
                        chosen = &partition;
                }
            }
        }
    } catch (const FactUnavailable& error) {
        return tl::make_unexpected(error.what());
    }

    std::vector<Probe> probes;
    if (lower(list) == "all") {
        for (const auto& [node, chosen] : partition_by_node) probes.push_back({node, chosen});
    } else {
        const auto names = bridge::expand_hostlist(list);
        if (!names) return failure("--nodes: {}", names.error());
        for (const auto& node : *names) {
            if (std::ranges::find(probes, node, &Probe::node) != probes.end()) continue;
            if (!partition_by_node.contains(node))
                return failure("--nodes: no partition has a node '{}'", printable(node));
            probes.push_back({node, partition_by_node[node]});
        }
    }
    if (probes.empty()) return failure("--nodes: '{}' names no node", printable(list));
    run_all(probes);
    report_on(probes, report);
    return {};
}

}  // namespace slurmgate::doctor
