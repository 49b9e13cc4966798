// SPDX-License-Identifier: GPL-2.0-or-later
// A rule's `match`: the partitions that fit and meet its requirements, the best first.
#include "common/decide/evaluation.hpp"
#include "common/decide/fit.hpp"

namespace slurmgate {
namespace {

struct Ranked {
    const PartitionFacts* partition;
    expr::Value rank;
    std::string obstacle;
};

Ranked examine(const Match& match, const expr::Value& record, Scene& scene) {
    const auto* partition = record.object<PartitionFacts>();
    scene.slot(match.candidates.slot) = record;
    scene.spend(steps_to_fit(scene.job));
    if (auto obstacle = find_obstacle(scene.policy, scene.job, *partition, scene.facts))
        return {partition, {}, std::move(obstacle->message)};
    for (const auto& [holds, reason] : match.requirements) {
        if (holds(scene).flag()) continue;
        const std::string said(trim(reason(scene).text()));
        return {partition, {}, said.empty() ? "it does not meet the requirements" : said};
    }
    std::vector<expr::Value> keys;
    for (const auto& key : match.rank) keys.push_back(key(scene).checked());
    return {partition, expr::Value(std::move(keys)), ""};
}

}  // namespace

std::optional<Refusal> run_match(const Match& match, Scene& scene) {
    const expr::Value records = match.candidates.list(scene);
    // Offline, with no partition described.
    if (!records.is_present()) return std::nullopt;
    std::vector<Ranked> all;
    for (const auto& record : records.items()) all.push_back(examine(match, record, scene));
    const auto failing = std::stable_partition(
        all.begin(), all.end(), [](const Ranked& one) { return one.obstacle.empty(); });
    std::stable_sort(all.begin(), failing, [](const Ranked& left, const Ranked& right) {
        return compare(left.rank, right.rank) > 0;
    });
    if (scene.trace != nullptr) {
        scene.trace->candidates.clear();
        for (const auto& [partition, rank, obstacle] : all)
            scene.trace->candidates.push_back(
                {partition->name, obstacle.empty() ? to_text(rank, scene.zone()) : "", obstacle});
    }

    if (failing == all.begin()) {
        Names lines{"no partition matches this job"};
        for (const auto& [partition, rank, obstacle] : all) {
            if (!partition->hidden)
                lines.push_back(fmt::format("partition {}: {}", partition->name, obstacle));
        }
        return Refusal{Cause::partition, "", join(lines, "\n")};
    }
    const Field& field = field_named("partitions");
    if (scene.is_pinned(field)) {
        // The job stays where it waits, so it must still meet the requirements there.
        for (auto unfit = failing; unfit != all.end(); ++unfit) {
            if (!contains(scene.job.partitions, unfit->partition->name)) continue;
            return Refusal{
                Cause::partition, "",
                fmt::format("partition {}: {}", unfit->partition->name, unfit->obstacle)};
        }
        return std::nullopt;
    }
    scene.job.partitions.clear();
    for (auto best = all.begin(); best != failing && scene.job.partitions.size() < match.keep;
         ++best)
        scene.job.partitions.push_back(best->partition->name);
    scene.overridden.set(field.index);
    return std::nullopt;
}

}  // namespace slurmgate
