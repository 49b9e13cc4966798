// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/suspect_nodes.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/base/hostlist.hpp"

namespace slurmgate::reporting {
namespace {

// Some node is always the last, so a smaller lag says nothing.
constexpr double least_skew = 0.25;

std::set<std::string> slowest_nodes(const Run& run) {
    std::set<std::string> nodes;
    for (const auto& step : run.document["user_steps"].items()) {
        if (const auto node = step["slowest_node"].text();
            node && step["launch_skew"].number() >= least_skew)
            nodes.insert(*node);
    }
    return nodes;
}

// A fault of most nodes, or a hang that no other node cured, is likely the job's own.
bool blames_nodes(const Run& run, std::size_t nodes) {
    const auto attempts = run.document["attempts"].items();
    const std::size_t bad = run.document["bad_nodes"].items().size();
    const double spares = std::clamp(run.document["spares"].number().value_or(0), 0.0, 1e6);
    return (attempts.empty() || attempts.back()["state"].text() != "hung") &&
           (bad < 2 || 2 * bad <= nodes + static_cast<std::size_t>(spares));
}

}  // namespace

std::vector<SuspectNode> suspect_nodes(const std::vector<Run>& runs) {
    std::map<std::string, SuspectNode> nodes;
    for (const auto& run : runs) {
        const Names listed =
            distinct_hosts(plain_text(run.document["node_list"])).value_or(Names());
        std::set<std::string> present(listed.begin(), listed.end());
        std::set<std::string> slowest = slowest_nodes(run);
        const Json bad = blames_nodes(run, listed.size()) ? run.document["bad_nodes"] : Json();
        for (const auto& entry : bad.items()) {
            const std::string name = plain_text(entry["node"]);
            ++nodes[name].bad;
            nodes[name].reason = plain_text(entry["reason"]);
            present.insert(name);
            slowest.erase(name);
        }
        for (const auto& name : slowest) ++nodes[name].slowest;
        present.merge(slowest);
        for (const auto& name : present) ++nodes[name].runs;
    }
    std::vector<SuspectNode> suspects;
    for (auto& [name, node] : nodes) {
        const std::size_t marks = node.bad + node.slowest;
        node.name = name;
        // The list goes onto a command line.
        if (!name.empty() && is_alphanumeric(name, "-_.") &&
            (node.bad > 1 || (marks > 1 && 2 * marks > node.runs)))
            suspects.push_back(node);
    }
    return suspects;
}

}  // namespace slurmgate::reporting
