// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/size.hpp"

#include <algorithm>
#include <array>
#include <tuple>

namespace slurmgate {
namespace {

// All that `Placements` reads of a job. `fields_that_decide_size` names the same.
auto size_request(const Job& job) {
    return std::tie(
        job.min_nodes, job.max_nodes, job.ntasks, job.ntasks_per_node, job.ntasks_per_socket,
        job.ntasks_per_core, job.ntasks_per_gpu, job.cpus_per_task, job.cpus_per_gpu, job.mincpus,
        job.min_cores, job.sockets_per_node, job.threads_per_core, job.sharing, job.overcommit,
        job.mem, job.mem_per_cpu, job.mem_per_gpu, job.gres, job.tres_per_job, job.tres_per_socket,
        job.tres_per_task, job.constraint, job.prefer, job.nodelist, job.exclude, job.core_spec,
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

Variation between(const JobSize& one, const JobSize& other) {
    return {.in_total = one.total != other.total,
            .in_memory_per_node = one.per_node.memory != other.per_node.memory,
            .in_anything = one != other};
}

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

    /// Valid until the next call.
    const JobSize& under(const Placement& placement) {
        for (const auto& [known, size] : placed_) {
            if (known == placement) return size;
        }
        constexpr std::size_t most_kept = 8;
        if (placed_.size() == most_kept) placed_.clear();
        return placed_.emplace_back(placement, size_under(placement, placements)).second;
    }

    /// From the least size, on the fewest and on the most nodes of each kind.
    const Variation& variation() {
        if (variation_) return *variation_;
        Variation found;
        const Count most = placements.most_nodes();
        for (const auto& usable : placements.usable()) {
            for (const Count nodes : {usable.least_nodes, most}) {
                if (usable.least_nodes > most) break;
                const Placement one{&placements.partition(), usable.use.group(), nodes, true};
                found.add(between(under(one), least().size));
                found.in_total |= !gpu_types_under(one, placements).empty();
            }
        }
        return variation_.emplace(found);
    }

    const Placements placements;

  private:
    std::optional<Variation> variation_;
    std::optional<Least> least_;
    std::vector<std::pair<Placement, JobSize>> placed_;
};

struct RequestSizes {
    explicit RequestSizes(const Job& job) : request(size_request(job)) {}

    decltype(copy_of(size_request(std::declval<const Job&>()))) request;
    std::vector<std::shared_ptr<PartitionSizes>> partitions;
};

constexpr std::size_t slot_count = 256;

// Lists of nodes and features may be huge, so all requests that have one share the first slot.
std::size_t slot_of(const Job& job) {
    if (!job.nodelist.text().empty() || !job.exclude.text().empty() || !job.constraint.empty() ||
        !job.prefer.empty())
        return 0;
    Count hash = 0;
    for (const Count part : {job.min_nodes.value_or(0), job.ntasks.value_or(0),
                             job.cpus_per_task.value_or(0), job.mem.value_or(Size()).mebibytes,
                             job.mem_per_cpu.value_or(Size()).mebibytes, gpu_count(job.gres)})
        hash = (hash + part) * 0x9e3779b97f4a7c15;
    return 1 + (hash >> 32U) % (slot_count - 1);
}

}  // namespace

/// A request takes the slot from the one before.
struct KnownSizes {
    std::array<std::unique_ptr<RequestSizes>, slot_count> slots;
};

namespace {

// Valid until the next call.
const std::shared_ptr<PartitionSizes>& sizes_in(const Job& job, const PartitionFacts& partition,
                                                Facts& facts) {
    const NodeRange allowed = nodes_allowed(job, partition, facts);
    if (!facts.known_sizes) facts.known_sizes = no_known_sizes();
    auto& known = facts.known_sizes->slots.at(slot_of(job));
    if (!known || known->request != size_request(job)) known = std::make_unique<RequestSizes>(job);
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

std::shared_ptr<KnownSizes> no_known_sizes() { return std::make_shared<KnownSizes>(); }

std::shared_ptr<const Placements> placements_in(const Job& job, const PartitionFacts& partition,
                                                Facts& facts) {
    const auto& sizes = sizes_in(job, partition, facts);
    return {sizes, &sizes->placements};
}

JobSize size_in(const Job& job, const PartitionFacts& partition, Facts& facts) {
    if (job.placement && job.placement->bounded != nullptr) {
        const auto within = std::make_unique<Job>(job);
        within->max_nodes = job.placement->bounded->max_nodes;
        within->use_min_nodes = job.placement->bounded->use_min_nodes;
        within->exclude = job.placement->bounded->exclude;
        within->distribution = job.placement->bounded->distribution;
        within->placement->bounded = nullptr;
        return size_in(*within, partition, facts);
    }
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

FieldSet fields_that_decide_size() {
    return field_set(
        split("min_nodes max_nodes ntasks ntasks_per_node ntasks_per_socket ntasks_per_core "
              "ntasks_per_gpu cpus_per_task cpus_per_gpu mincpus min_cores sockets_per_node "
              "threads_per_core exclusive overcommit mem mem_per_cpu mem_per_gpu gres "
              "tres_per_job tres_per_socket tres_per_task constraint prefer nodelist exclude "
              "core_spec thread_spec spread_job use_min_nodes distribution",
              " "));
}

Variation variation_of(const Job& job, Facts& facts) {
    Variation all;
    // The request stays the same here, and so what is known of it stays.
    const JobSize* first = nullptr;
    for (const auto* partition : possible_partitions(job, facts)) {
        PartitionSizes& sizes = *sizes_in(job, *partition, facts);
        all.add(sizes.variation());
        if (first == nullptr) {
            first = &sizes.least().size;
        } else {
            all.add(between(*first, sizes.least().size));
            all.in_anything = true;
        }
    }
    return all;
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

void for_each_large_size(const Job& job, Facts& facts, bool each_count,
                         const std::function<void(const PartitionFacts&, const JobSize&)>& visit) {
    constexpr Count most_counts = 512;
    for (const auto* partition : possible_partitions(job, facts)) {
        const auto sizes = sizes_in(job, *partition, facts);
        const Placements& placements = sizes->placements;
        for (const auto& usable : placements.usable()) {
            const NodeGroup* group = usable.use.group();
            // Nothing is known of how Slurm would spread the tasks over nodes of unknown size.
            const Count most =
                group == nullptr && !job.max_nodes ? usable.least_nodes : placements.most_nodes();
            if (usable.least_nodes > most && placements.is_possible()) continue;
            const Count least =
                each_count && job.max_nodes ? std::min(usable.least_nodes, most) : most;
            const Count step = (most - least) / most_counts + 1;
            for (Placement one{partition, group, most, true};; one.nodes -= step) {
                const Names types = gpu_types_under(one, placements);
                if (types.empty()) visit(*partition, sizes->under(one));
                for (const auto& type : types) {
                    one.gpu_type = type;
                    visit(*partition, sizes->under(one));
                }
                if (one.nodes - least < step) break;
            }
        }
    }
}

}  // namespace slurmgate
