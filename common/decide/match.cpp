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

Ranked examine(const Match& match, const expr::Value& record, Evaluation& evaluation) {
    const auto* partition = record.object<PartitionFacts>();
    evaluation.slot(match.candidates.slot) = record;
    evaluation.spend(steps_to_fit(evaluation.job));
    if (auto obstacle =
            find_obstacle(evaluation.policy, evaluation.job, *partition, evaluation.facts))
        return {partition, {}, std::move(obstacle->message)};
    for (const auto& [holds, reason] : match.requirements) {
        if (holds(evaluation).flag()) continue;
        const std::string said(trim(reason(evaluation).text()));
        return {partition, {}, said.empty() ? "it does not meet the requirements" : said};
    }
    std::vector<expr::Value> keys;
    for (const auto& key : match.rank) keys.push_back(key(evaluation).checked());
    return {partition, expr::Value(std::move(keys)), ""};
}

}  // namespace

std::optional<Refusal> run_match(const Match& match, Evaluation& evaluation) {
    const expr::Value records = match.candidates.list(evaluation);
    // Offline, with no partition described.
    if (!records.is_present()) return std::nullopt;
    std::vector<Ranked> all;
    for (const auto& record : records.items()) all.push_back(examine(match, record, evaluation));
    const auto failing = std::stable_partition(
        all.begin(), all.end(), [](const Ranked& one) { return one.obstacle.empty(); });
    std::stable_sort(all.begin(), failing, [](const Ranked& left, const Ranked& right) {
        return compare(left.rank, right.rank) > 0;
    });
    if (evaluation.trace != nullptr) {
        evaluation.trace->candidates.clear();
        for (const auto& [partition, rank, obstacle] : all)
            evaluation.trace->candidates.push_back(
                {partition->name, obstacle.empty() ? to_text(rank, evaluation.zone()) : "",
                 obstacle});
    }

    if (failing == all.begin()) {
        Strings lines{"no partition matches this job"};
        for (const auto& [partition, rank, obstacle] : all) {
            if (!partition->hidden)
                lines.push_back(fmt::format("partition {}: {}", partition->name, obstacle));
        }
        return Refusal{Cause::partition, "", join(lines, "\n")};
    }
    const Field& field = field_named("partitions");
    if (evaluation.is_pinned(field)) {
        // The job stays where it waits, so it must still meet the requirements there.
        for (auto unfit = failing; unfit != all.end(); ++unfit) {
            if (!contains(evaluation.job.partitions, unfit->partition->name)) continue;
            return Refusal{
                Cause::partition, "",
                fmt::format("partition {}: {}", unfit->partition->name, unfit->obstacle)};
        }
        return std::nullopt;
    }
    evaluation.job.partitions.clear();
    for (auto best = all.begin(); best != failing && evaluation.job.partitions.size() < match.keep;
         ++best)
        evaluation.job.partitions.push_back(best->partition->name);
    evaluation.overridden.set(field.index);
    return std::nullopt;
}

}  // namespace slurmgate
