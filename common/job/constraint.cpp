// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/constraint.hpp"

#include "common/base/hostlist.hpp"

namespace slurmgate {
namespace {

// Slurm gives `&` and `|` one precedence and works from left to right.
struct Operands {
    bool value = true;
    bool either = false;

    void take(bool term) { value = either ? value || term : value && term; }
};

bool has_open_choice(std::string_view constraint) {
    int depth = 0;
    for (const char c : constraint) {
        if (c == '(' || c == '[') ++depth;
        if (c == ')' || c == ']') --depth;
        if (c == '|' && depth == 0) return true;
    }
    return false;
}

// Slurm 22.05 refuses nested parentheses; left to right, a leading choice needs none anyway.
std::string grouped(const std::string& constraint) {
    const bool flat = constraint.find_first_of("([") == std::string::npos;
    return flat && has_open_choice(constraint) ? "(" + constraint + ")" : constraint;
}

bool demands(const std::string& constraint, const std::string& term) {
    if (constraint == term || constraint.ends_with("&" + term)) return true;
    if (has_open_choice(constraint)) return false;
    const std::string all = "&" + constraint + "&";
    const auto at = all.find("&" + term + "&");
    if (at == std::string::npos) return false;
    const auto bracket = all.find_last_of("([])", at);
    return bracket == std::string::npos || all[bracket] == ')' || all[bracket] == ']';
}

}  // namespace

bool could_satisfy(const Names& features, std::string_view constraint) {
    if (constraint.find_first_of("*[") != std::string_view::npos) return true;
    std::vector<Operands> open(1);
    while (!constraint.empty()) {
        const auto length = std::min(constraint.find_first_of("&,|()"), constraint.size());
        const char symbol = constraint.front();
        if (length > 0) {
            open.back().take(contains(features, trim(constraint.substr(0, length))));
        } else if (symbol == '(') {
            open.emplace_back();
        } else if (symbol != ')') {
            open.back().either = symbol == '|';
        } else if (open.size() > 1) {
            const bool group = open.back().value;
            open.pop_back();
            open.back().take(group);
        }
        constraint.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return open.front().value;
}

std::vector<FeatureCount> feature_counts(std::string_view constraint) {
    std::vector<FeatureCount> counts;
    if (!contains(constraint, '*')) return counts;
    for (const auto& term : split(constraint, "&,|[]")) {
        const auto star = term.find('*');
        if (star == std::string::npos) continue;
        const Count nodes = parse_count(term.substr(star + 1)).value_or(0);
        counts.push_back({term.substr(0, star), std::min<Count>(nodes, max_cluster_nodes)});
    }
    return counts;
}

Count nodes_in_constraint(std::string_view constraint) {
    if (constraint.empty()) return 0;
    Count sum = 0;
    Count largest = 0;
    for (const auto& [feature, nodes] : feature_counts(constraint)) {
        sum += nodes;
        largest = std::max(largest, nodes);
    }
    return contains(constraint, '[') ? sum : largest;
}

std::string with_constraint(const std::string& constraint, const std::string& more) {
    if (constraint.empty()) return more;
    if (more.empty() || constraint == more || demands(constraint, grouped(more))) return constraint;
    return grouped(constraint) + "&" + grouped(more);
}

}  // namespace slurmgate
