// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/suspect_nodes.hpp"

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

}  // namespace

std::vector<SuspectNode> suspect_nodes(const std::vector<Run>& runs) {
    std::map<std::string, SuspectNode> nodes;
    for (const auto& run : runs) {
        const Names listed =
            distinct_hosts(plain_text(run.document["node_list"])).value_or(Names());
        std::set<std::string> present(listed.begin(), listed.end());
        std::set<std::string> slowest = slowest_nodes(run);
        for (const auto& entry : run.document["bad_nodes"].items()) {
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
