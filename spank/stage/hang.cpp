// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/hang.hpp"

#include <algorithm>
#include <set>

#include "common/base/hostlist.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::size_t most_groups = 20;
constexpr std::size_t most_group_lines = 5;
constexpr std::size_t most_frames_shown = 12;

struct RankGroup {
    Strings frames;
    bool waits = false;
    std::set<Count> ranks;
    std::set<std::string> nodes;

    std::string node_list() const { return fold_hosts({nodes.begin(), nodes.end()}); }
    std::string rank_list() const {
        Strings ranges;
        for (auto at = ranks.begin(); at != ranks.end(); ++at) {
            const Count first = *at;
            while (ranks.contains(*at + 1)) ++at;
            ranges.push_back(first == *at ? std::to_string(first)
                                          : fmt::format("{}-{}", first, *at));
        }
        return join(ranges, ",");
    }
    std::string text() const {
        Strings shown = frames;
        if (shown.size() > most_frames_shown) {
            shown.resize(most_frames_shown);
            shown.emplace_back("...");
        }
        return fmt::format("rank{} {} on {} in {}", ranks.size() == 1 ? "" : "s", rank_list(),
                           node_list(), join(shown, " < "));
    }
};

bool is_set(const Json& flag) { return flag.boolean().value_or(false); }

// The ranks that do not wait come first, since the others wait for them.
std::vector<RankGroup> group_ranks(const Replies& stacks) {
    std::map<Strings, RankGroup> by_frames;
    for (const auto& [node, reply] : stacks) {
        for (const auto& rank : reply["ranks"].items()) {
            Strings frames;
            for (const auto& frame : rank["frames"].items())
                frames.push_back(frame.text().value_or(""));
            if (frames.empty())
                frames.push_back(fmt::format("the state '{}'", rank["state"].text().value_or("")));
            RankGroup& group = by_frames[frames];
            group.frames = frames;
            group.waits = is_set(rank["waits"]);
            for (const auto& number : rank["numbers"].items())
                group.ranks.insert(static_cast<Count>(number.number().value_or(0)));
            group.nodes.insert(node);
        }
    }
    std::vector<RankGroup> groups;
    for (auto& [frames, group] : by_frames) groups.push_back(std::move(group));
    std::ranges::stable_sort(groups, {}, [](const RankGroup& group) {
        return std::pair(group.waits, group.ranks.size());
    });
    return groups;
}

}  // namespace

Json Hang::to_json() const {
    return Json::object({{"summary", summary},
                         {"groups", groups},
                         {"problem", problem.empty() ? Json() : Json(problem)}});
}

std::optional<Hang> find_hang(const Replies& stacks) {
    Hang hang{.suspects = faults_in(stacks)};
    bool some_wait = false;
    bool some_compute = false;
    bool all_on_gpu = true;
    for (const auto& [node, reply] : stacks) {
        for (const auto& rank : reply["ranks"].items()) {
            if (is_set(rank["moves"])) return std::nullopt;
            some_wait |= is_set(rank["waits"]) && !is_set(rank["on_gpu"]);
            all_on_gpu &= is_set(rank["on_gpu"]);
            some_compute |= is_set(rank["is_busy"]) ||
                            (rank["problem"].is_null() && rank["state"].text() == "running");
            if (const auto problem = rank["problem"].text())
                hang.problem = "no stack could be taken of some ranks: " + *problem;
        }
    }
    const auto groups = group_ranks(stacks);
    if (groups.empty() || all_on_gpu || (some_compute && !some_wait)) return std::nullopt;
    for (const auto& group : groups) {
        if (hang.lines.size() < most_group_lines) hang.lines.push_back(group.text());
        if (hang.groups.items().size() < most_groups)
            hang.groups.push(Json::object({{"ranks", group.rank_list()},
                                           {"node_list", group.node_list()},
                                           {"stack", group.frames},
                                           {"waits", group.waits}}));
    }
    const RankGroup& first = groups.front();
    const bool stands_out = groups.size() > 1 && (first.waits != groups[1].waits ||
                                                  first.ranks.size() < groups[1].ranks.size());
    if (!hang.suspects.empty()) {
        hang.summary = describe_faults(hang.suspects);
    } else if (stands_out) {
        hang.summary = "the odd one out is " + first.text();
        if (first.nodes.size() == 1)
            hang.suspects[*first.nodes.begin()] =
                fmt::format("rank {} hung there", first.rank_list());
    } else {
        hang.summary = groups.size() == 1 ? "all are alike: " + first.text() : "no rank stands out";
    }
    return hang;
}

}  // namespace slurmgate::benchmark
