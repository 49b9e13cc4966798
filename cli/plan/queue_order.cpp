// SPDX-License-Identifier: GPL-2.0-or-later
// Which waiting jobs a change moves within the queue.
#include "cli/plan/consequences.hpp"

namespace slurmgate {
namespace {

double number_in(const std::string& text) {
    return static_cast<double>(parse_count(text).value_or(0));
}

double weight_of(const ClusterState& state, const std::string& key) {
    return state.setting("PriorityType").ends_with("multifactor") ? number_in(state.setting(key))
                                                                  : 0;
}

/// The parts of a job's rank that follow from its QOS and its partitions.
class Ranking {
  public:
    explicit Ranking(const ClusterState& state) : state_(state) {
        double highest = 1;
        for (const auto& [id, values] : state.records()) {
            if (id.kind == RecordId::Kind::qos)
                highest = std::max(highest, number_in(value_of(values, setting::priority)));
        }
        points_per_priority_ = weight_of(state, "PriorityWeightQOS") / highest;
    }

    Count tier(const Job& job) const {
        Count highest = 0;
        for (const auto& name : job.partitions) {
            if (const auto* partition = state_.partition(name))
                highest = std::max(highest, partition->priority_tier);
        }
        return highest;
    }

    double points(const Job& job) const {
        return points_per_priority_ *
               number_in(value_in(state_.records(), RecordId::of_qos(job.qos), setting::priority));
    }

  private:
    const ClusterState& state_;
    double points_per_priority_ = 0;
};

// Only Slurm can work out a new fairshare.
bool changes_fairshare(const QueuedJob& queued, const ClusterState& before,
                       const ClusterState& after) {
    const double weight = weight_of(after, "PriorityWeightFairshare");
    if (weight != weight_of(before, "PriorityWeightFairshare")) return true;
    const auto differs = [&](const RecordId& id) {
        return std::ranges::any_of(
            std::array{setting::shares, setting::parent}, [&](const char* key) {
                return value_in(before.records(), id, key) != value_in(after.records(), id, key);
            });
    };
    return weight > 0 &&
           std::ranges::any_of(
               lineage(after.records(), RecordId::of_user(queued.job.account, queued.user)),
               differs);
}

}  // namespace

AffectedJobs reordered_jobs(const Queue& queue, const ClusterState& before,
                            const ClusterState& after) {
    const Ranking old_ranking(before);
    const Ranking new_ranking(after);
    // The first in the queue has the lowest.
    using Rank = std::tuple<double, double, std::uint32_t, const QueuedJob*>;
    std::vector<Rank> old_order;
    std::vector<Rank> new_order;
    std::set<std::pair<uid_t, std::string>> owners;
    for (const auto& queued : queue) {
        if (!queued.is_pending || queued.priority == 0) continue;
        const Job& job = queued.job;
        const auto priority = static_cast<double>(queued.priority);
        old_order.emplace_back(-static_cast<double>(old_ranking.tier(job)), -priority, queued.id,
                               &queued);
        new_order.emplace_back(-static_cast<double>(new_ranking.tier(job)),
                               -(priority + (new_ranking.points(job) - old_ranking.points(job))),
                               queued.id, &queued);
        owners.emplace(queued.uid, job.account);
    }
    std::ranges::sort(old_order);
    std::ranges::sort(new_order);
    std::map<const QueuedJob*, std::size_t> old_places;
    for (const auto& rank : old_order)
        old_places.emplace(std::get<const QueuedJob*>(rank), old_places.size());
    AffectedJobs moved;
    for (std::size_t place = 0; place < new_order.size(); ++place) {
        const QueuedJob& queued = *std::get<const QueuedJob*>(new_order[place]);
        if (place != old_places.at(&queued)) {
            moved.push_back(
                {queued, place < old_places.at(&queued) ? "moved ahead" : "moved back"});
        } else if (owners.size() > 1 && changes_fairshare(queued, before, after)) {
            moved.push_back({queued, "given a new fairshare"});
        }
    }
    return moved;
}

}  // namespace slurmgate
