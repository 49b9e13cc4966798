// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/size.hpp"

#include <algorithm>
#include <tuple>

namespace slurmgate {
namespace {

// All that `Placements` reads of a job.
auto size_request(const Job& job) {
    return std::tie(
        job.min_nodes, job.max_nodes, job.ntasks, job.ntasks_per_node, job.ntasks_per_socket,
        job.ntasks_per_core, job.ntasks_per_gpu, job.cpus_per_task, job.cpus_per_gpu, job.mincpus,
        job.min_cores, job.sockets_per_node, job.threads_per_core, job.sharing, job.overcommit,
        job.mem, job.mem_per_cpu, job.mem_per_gpu, job.gres, job.tres_per_job, job.tres_per_socket,
        job.tres_per_task, job.constraint, job.nodelist, job.exclude, job.core_spec,
        job.thread_spec, job.spread_job, job.use_min_nodes, job.distribution);
}

template <class... Members>
std::tuple<Members...> copy_of(const std::tuple<const Members&...>& members) {
    return members;
}

/// The least of some placements. One that could start goes before one that could not.
struct Least {
    JobSize size;
    bool could_start = false;

    auto order() const {
        return std::tuple(!could_start, size.total.cores, gpu_count(size.total.gres), size.nodes,
                          size.per_node.memory);
    }
};

/// One request in one partition.
class PartitionSizes {
  public:
    PartitionSizes(const Job& job, const PartitionFacts& partition, Facts& facts)
        : placements(job, partition, facts) {}

    const Least& least() {
        if (least_) return *least_;
        const auto& usable = placements.usable();
        const Count most = usable.size() > 1 ? placements.most_nodes() : 0;
        for (const auto& one : usable) {
            Least other{size_under({&placements.partition(), one.use.group()}, placements)};
            other.could_start = most == 0 || other.size.nodes <= most;
            if (!least_ || other.order() < least_->order()) least_ = std::move(other);
        }
        return least_.value();
    }

    const JobSize& under(const Placement& placement) {
        if (placement != placement_) {
            placed_ = size_under(placement, placements);
            placement_ = placement;
        }
        return placed_;
    }

    const Placements placements;

  private:
    std::optional<Least> least_;
    Placement placement_;
    JobSize placed_;
};

}  // namespace

struct KnownSizes {
    explicit KnownSizes(const Job& job) : request(size_request(job)) {}

    decltype(copy_of(size_request(std::declval<const Job&>()))) request;
    std::vector<std::shared_ptr<PartitionSizes>> partitions;
};

namespace {

// Valid until the next call.
const std::shared_ptr<PartitionSizes>& sizes_in(const Job& job, const PartitionFacts& partition,
                                                Facts& facts) {
    const NodeRange allowed = nodes_allowed(job, partition, facts);
    auto& known = facts.known_sizes;
    if (!known || known->request != size_request(job)) known = std::make_shared<KnownSizes>(job);
    for (const auto& one : known->partitions) {
        if (&one->placements.partition() == &partition && one->placements.allowed() == allowed)
            return one;
    }
    return known->partitions.emplace_back(std::make_shared<PartitionSizes>(job, partition, facts));
}

const PartitionFacts& unknown_partition() {
    static const PartitionFacts partition;
    return partition;
}

}  // namespace

std::shared_ptr<const Placements> placements_in(const Job& job, const PartitionFacts& partition,
                                                Facts& facts) {
    const auto& sizes = sizes_in(job, partition, facts);
    return {sizes, &sizes->placements};
}

JobSize size_in(const Job& job, const PartitionFacts& partition, Facts& facts) {
    PartitionSizes& sizes = *sizes_in(job, partition, facts);
    return job.placement && job.placement->partition == &partition ? sizes.under(*job.placement)
                                                                   : sizes.least().size;
}

JobSize size_of(const Job& job, Facts& facts) {
    if (job.placement) return size_in(job, *job.placement->partition, facts);
    const auto partitions = possible_partitions(job, facts);
    // The request stays the same here, and so what is known of it stays.
    const Least* least = &sizes_in(job, *partitions.front(), facts)->least();
    for (std::size_t at = 1; at < partitions.size(); ++at) {
        const Least& other = sizes_in(job, *partitions[at], facts)->least();
        if (other.order() < least->order()) least = &other;
    }
    return least->size;
}

std::vector<const PartitionFacts*> possible_partitions(const Job& job, Facts& facts) {
    auto partitions = partitions_of(job, facts);
    if (partitions.empty()) return {&unknown_partition()};
    if (partitions.size() == 1) return partitions;
    auto possible = partitions;
    std::erase_if(possible, [&](const auto* partition) {
        return !sizes_in(job, *partition, facts)->placements.is_possible();
    });
    return possible.empty() ? partitions : possible;
}

Amounts largest_total(const Job& job, Facts& facts) {
    Amounts largest;
    for (const auto* partition : possible_partitions(job, facts)) {
        PartitionSizes& sizes = *sizes_in(job, *partition, facts);
        const Placements& placements = sizes.placements;
        const Count most = placements.most_nodes();
        for (const auto& usable : placements.usable()) {
            const NodeGroup* group = usable.use.group();
            if (usable.least_nodes > most && placements.is_possible()) continue;
            const Amounts& total = sizes.under({partition, group, most, true}).total;
            largest.cores = std::max(largest.cores, total.cores);
            largest.memory = std::max(largest.memory, total.memory);
            if (gpu_count(total.gres) >= gpu_count(largest.gres)) largest.gres = total.gres;
        }
    }
    return largest;
}

}  // namespace slurmgate
