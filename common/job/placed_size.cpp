// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/placed_size.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace slurmgate {
namespace {

/// So many nodes, each with so many tasks or GPUs.
struct Load {
    Count nodes = 0;
    Count each = 0;
};
/// The fullest nodes come first.
using Split = std::array<Load, 3>;

/// Tasks or GPUs, to be put on nodes.
struct Items {
    Count count = 0;
    /// Each node gets so many first, as they cost it no more than one does.
    Count first = 1;
    /// Then they come in such steps, as when two tasks share a core.
    Count step = 1;
    Count most_on_node = 1;
};

// Fills one node after the other if `is_packed`, and otherwise deals the items out.
Split split_over(Count nodes, Items items, bool is_packed) {
    items.most_on_node = std::max(items.most_on_node, divide_rounding_up(items.count, nodes));
    Count base = std::min(items.first, items.most_on_node);
    if (items.count <= product(nodes, base)) {
        const Count each = std::max<Count>(items.count / nodes, 1);
        const Count fuller = items.count - std::min(items.count, each * nodes);
        return {{{fuller, each + 1}, {nodes - fuller, each}}};
    }
    Count rest = items.count - nodes * base;
    Count step = items.most_on_node - base;
    if (!is_packed) {
        base += rest / items.step / nodes * items.step;
        rest = items.count - nodes * base;
        step = std::max<Count>(std::min(items.step, items.most_on_node - base), 1);
    }
    const Count full = rest / step;
    const Count partial = rest % step > 0 ? 1 : 0;
    return {{{full, base + step}, {partial, base + rest % step}, {nodes - full - partial, base}}};
}

void add_gres(GresList& list, const Gres& more) {
    if (more.count == 0) return;
    for (auto& gres : list) {
        if (gres.name != more.name || gres.type != more.type) continue;
        gres.count += more.count;
        return;
    }
    list.push_back(more);
}

// The type that a node of `group` gives for `wanted`.
std::string type_for(const Gres& wanted, const NodeGroup* group, const std::string& preferred) {
    if (!wanted.type.empty() || group == nullptr) return wanted.type;
    if (!preferred.empty() && count_on(*group, {wanted.name, preferred}) > 0) return preferred;
    const Gres* first = find_named(group->gres, wanted.name);
    return first != nullptr ? first->type : "";
}

double share_of(const NodeGroup* group, const Amounts& amounts) {
    if (group == nullptr) return 0;
    const auto share = [](Count part, Count whole) {
        return part >= whole ? 1 : static_cast<double>(part) / static_cast<double>(whole);
    };
    return std::max(
        share(amounts.cores, group->cores),
        amounts.memory == Size() ? 0 : share(amounts.memory.mebibytes, group->memory.mebibytes));
}

class Sizer {
  public:
    Sizer(const Placement& placement, const Placements& placements)
        : placement_(placement),
          placements_(placements),
          demand_(placements.demand()),
          nodes_(std::max(placement.nodes, placements.usable(placement.group).least_nodes)),
          parts_(placements.choose(placement.group, nodes_)),
          use_(*parts_.front().use) {}

    JobSize size() const {
        JobSize size = use_.is_whole() ? of_whole_nodes() : of_shared_nodes();
        size.nodes = nodes_;
        if (demand_.takes_whole_nodes || demand_.takes_all_memory) size.node_share = 1;
        std::map<const NodeGroup*, Count> nodes;
        for (const auto& [use, count] : parts_) nodes[use->group()] += count;
        size.node_equivalents = in_nodes(size.total, nodes);
        return size;
    }

  private:
    using Parts = std::vector<Placements::Part>;

    JobSize of_whole_nodes() const {
        JobSize size = of_whole_nodes(parts_);
        if (!placement_.is_wasteful || parts_.size() == 1) return size;
        // The nodes that come next in cores need not be those that come next in GPUs or memory.
        const auto by = [&](Placements::Measure measure) {
            return of_whole_nodes(placements_.choose(placement_.group, nodes_, measure)).total;
        };
        if (auto gres = by(Placements::Measure::gpus).gres;
            gpu_count(gres) > gpu_count(size.total.gres))
            size.total.gres = std::move(gres);
        size.total.memory = std::max(size.total.memory, by(Placements::Measure::memory).memory);
        return size;
    }

    static JobSize of_whole_nodes(const Parts& parts) {
        JobSize size;
        for (const auto& [use, count] : parts) {
            const NodeGroup& group = *use->group();
            const Size memory = use->memory(group.cores, 0);
            size.total.cores += product(count, group.cores);
            size.total.memory.mebibytes += product(count, memory.mebibytes);
            for (const auto& gres : group.gres)
                add_gres(size.total.gres, {gres.name, gres.type, product(count, gres.count)});
            size.per_node.cores = std::max(size.per_node.cores, group.cores);
            size.per_node.memory = std::max(size.per_node.memory, memory);
            if (size.per_node.gres.empty() || gpu_count(group.gres) > gpu_count(size.per_node.gres))
                size.per_node.gres = group.gres;
        }
        return size;
    }

    // The whole tasks that Slurm makes of the nodes' least CPUs, or 0 if it does not.
    Count pooled_tasks() const {
        const bool adds_tasks =
            demand_.pools_least_cpus || (placement_.is_wasteful && demand_.may_add_gpu_tasks);
        if (!adds_tasks || demand_.overcommits) return 0;
        Count most = 0;
        for (const auto& [use, count] : parts_) most += product(count, use->most_tasks());
        return std::min(demand_.tasks_in_least_cpus(nodes_), most);
    }

    Items tasks() const {
        Count count =
            std::max(demand_.tasks_on(nodes_), demand_.gets_only_task_cpus ? 0 : pooled_tasks());
        // Slurm fills the least nodes as if there were no others, of a range or for more GPUs.
        const bool adds_nodes = demand_.takes_most_nodes || demand_.gpus_per_job > 0;
        const Count filled = demand_.splits_cores ? 1
                             : adds_nodes         ? std::min(nodes_, demand_.min_nodes)
                                                  : nodes_;
        if (placement_.is_wasteful && use_.tasks_per_core() > 1 &&
            demand_.unit != AllocationUnit::cpu && demand_.tasks > 0) {
            const Count most = product(nodes_, use_.most_tasks());
            count = std::max(count, std::min(count + nodes_ - filled, most));
        }
        // The CPUs that MaxMemPerCPU adds go to those too, and each other node gets its least.
        if (placement_.is_wasteful && demand_.has_cpus_added_to_tasks && demand_.tasks > 0 &&
            demand_.tasks_per_node > 0)
            count = std::min(count + product(nodes_ - filled, use_.tasks_in_least()),
                             std::max(count, product(nodes_, use_.most_tasks())));
        const bool leaves_sockets_bare =
            placement_.is_wasteful && demand_.unit == AllocationUnit::socket && filled < nodes_;
        return {count, leaves_sockets_bare ? 1 : use_.tasks_in_least(), use_.tasks_per_core(),
                use_.most_tasks()};
    }

    Items gpus() const {
        const Count asked = demand_.gpus_per_job;
        // With two more nodes than GPUs, Slurm's count overflows and it hands out all they have.
        const bool gets_all =
            placement_.is_wasteful && asked > 0 && nodes_ > asked + 1 && use_.group() != nullptr;
        Count all = 0;
        for (const auto& [use, count] : parts_) all += product(count, use->most_gpus());
        return {gets_all ? all : asked, 1, 1, use_.most_gpus()};
    }

    Amounts on_node(const NodeUse& use, Count tasks, Count gpus) const {
        gpus = std::max(gpus, use.gpus_for(tasks));
        const Count cpus = use.cpus(tasks, gpus, placement_.is_wasteful);
        return {cpus, use.memory(cpus, gpus)};
    }

    template <class OnNode>
    static Amounts sum(const Split& split, OnNode on_node) {
        Amounts total;
        for (const auto& [nodes, each] : split) {
            if (nodes == 0) continue;
            const Amounts one = on_node(each);
            total.cores += product(nodes, one.cores);
            total.memory.mebibytes += product(nodes, one.memory.mebibytes);
        }
        return total;
    }

    Amounts total_when(bool is_packed) const {
        Amounts by_tasks = sum(split_over(nodes_, tasks(), is_packed),
                               [&](Count each) { return on_node(use_, each, 0); });
        if (gpus().count == 0) return by_tasks;
        const Amounts by_gpus = sum(split_over(nodes_, gpus(), is_packed),
                                    [&](Count each) { return on_node(use_, 1, each); });
        return {std::max(by_tasks.cores, by_gpus.cores), std::max(by_tasks.memory, by_gpus.memory)};
    }

    // On an idle cluster Slurm fills one node after the other. At best the smaller ones come first.
    Count on_fullest(const Items& items, const NodeUse& use, Count (NodeUse::*most)() const) const {
        if (items.count == 0) return 0;
        const Count even = divide_rounding_up(items.count, nodes_);
        if (use.group() == nullptr) return even;
        if (placement_.is_even || (demand_.spreads_evenly && !placement_.is_wasteful))
            return std::min(even, std::max<Count>((use.*most)(), 1));
        const Count least = std::max(items.first, items.step);
        Count on_others = product(nodes_ - 1, least);
        for (const auto& [other, count] : parts_) {
            if (const Count there = (other->*most)();
                !placement_.is_wasteful && there < (use.*most)())
                on_others += product(count, there - std::min(there, least));
        }
        const Count left = items.count - std::min(items.count, on_others);
        return std::min(std::max(even, left), std::max<Count>((use.*most)(), 1));
    }

    JobSize of_shared_nodes() const {
        const bool levels_up = placement_.is_wasteful && demand_.may_level_up;
        JobSize size;
        Count most_tasks = 0;
        Count most_gpus = 0;
        for (const auto& [use, count] : parts_) {
            const Count tasks_here =
                levels_up && demand_.gpus_take_threads
                    ? std::min(std::max<Count>(demand_.tasks, 1), use->most_tasks())
                    : on_fullest(tasks(), *use, &NodeUse::most_tasks);
            const Count gpus_here = on_fullest(gpus(), *use, &NodeUse::most_gpus);
            const Amounts here = on_node(*use, tasks_here, gpus_here);
            most_tasks = std::max(most_tasks, tasks_here);
            most_gpus = std::max(most_gpus, gpus_here);
            size.per_node.cores = std::max(size.per_node.cores, here.cores);
            size.per_node.memory = std::max(size.per_node.memory, here.memory);
            size.node_share = std::max(size.node_share, share_of(use->group(), here));
        }
        size.total = total_when(false);
        if (nodes_ > 1) {
            const Amounts packed = total_when(true);
            if ((packed.cores > size.total.cores) == placement_.is_wasteful) size.total = packed;
        }
        if (demand_.pools_least_cpus && !demand_.overcommits) add_partial_tasks(size);
        if (levels_up)
            size.total = {product(nodes_, size.per_node.cores),
                          Size{product(nodes_, size.per_node.memory.mebibytes)}};
        if (demand_.cpus_in_all > size.total.cores) {
            size.total.cores = demand_.cpus_in_all;
            size.per_node.cores =
                std::max(size.per_node.cores, divide_rounding_up(demand_.cpus_in_all, nodes_));
            size.total.memory = std::max(
                size.total.memory, Size{product(demand_.mem_per_cpu.mebibytes, size.total.cores)});
            size.per_node.memory =
                std::max(size.per_node.memory, use_.memory(size.per_node.cores, most_gpus));
            size.node_share = std::max(size.node_share, share_of(use_.group(), size.per_node));
        }
        if (demand_.takes_all_memory) add_all_memory(size);
        add_asked_gres(size, most_tasks, most_gpus);
        return size;
    }

    // A pooled task that fits on no node gets what is left of the CPUs that Slurm kept on one.
    void add_partial_tasks(JobSize& size) const {
        const NodeGroup* group = use_.group();
        const Count pooled = demand_.tasks_in_least_cpus(nodes_);
        if (group == nullptr || pooled <= demand_.tasks) return;
        const bool has_no_room = pooled > pooled_tasks();
        if (placement_.is_wasteful) {
            if (has_no_room) give_all_cores(size);
            return;
        }
        // Rounding to cores or sockets, or the GPUs, decide otherwise.
        if (parts_.size() > 1 || demand_.max_cpus_per_node || group->threads_per_core > 1 ||
            demand_.unit == AllocationUnit::socket || demand_.cpus_per_gpu > 0 ||
            (has_no_room && demand_.has_gpus))
            return;
        // The first node keeps all of the job's CPUs but one for each other node.
        const Count each = demand_.cpus_per_task;
        const Count least = demand_.cpus_per_node;
        const Count asked = product(demand_.tasks, each);
        const Count first =
            std::min(std::max(asked - std::min(asked, nodes_ - 1), least), group->cores);
        const Count whole = first / each + product(nodes_ - 1, least / each);
        if (pooled > whole)
            give_cores(
                size,
                product(whole, each) + first % each + product(pooled - whole - 1, least % each),
                first);
    }

    void give_all_cores(JobSize& size) const {
        Count in_all = 0;
        Count on_fullest = 0;
        for (const auto& [use, count] : parts_) {
            const Count cores = std::min(use->group()->cores,
                                         demand_.max_cpus_per_node.value_or(use->group()->cores));
            in_all += product(count, cores);
            on_fullest = std::max(on_fullest, cores);
        }
        give_cores(size, std::max(in_all, size.total.cores), on_fullest);
    }

    void give_cores(JobSize& size, Count in_all, Count on_fullest) const {
        size.total.cores = in_all;
        size.per_node.cores = on_fullest;
        if (demand_.mem_per_cpu > Size()) {
            size.total.memory = use_.memory(in_all, 0);
            size.per_node.memory = use_.memory(on_fullest, 0);
        }
        size.node_share = share_of(use_.group(), size.per_node);
    }

    void add_all_memory(JobSize& size) const {
        size.total.memory = {};
        for (const auto& [use, count] : parts_) {
            size.total.memory.mebibytes += product(count, use->memory(0, 0).mebibytes);
            size.per_node.memory = std::max(size.per_node.memory, use->memory(0, 0));
        }
    }

    // Devices of no named type are of one type as far as these nodes have it, and then of others.
    void add_devices(GresList& list, const Gres& wanted, Count count,
                     std::span<const Placements::Part> parts) const {
        const std::string type = type_for(wanted, parts.front().use->group(), placement_.gpu_type);
        const auto take = [&](bool is_of_type) {
            for (const auto& [use, nodes] : parts) {
                for (const auto& gres : use->group()->gres) {
                    if (gres.name != wanted.name || (gres.type == type) != is_of_type) continue;
                    const Count taken = std::min(count, product(nodes, gres.count));
                    add_gres(list, {gres.name, gres.type, taken});
                    count -= taken;
                }
            }
        };
        if (type != wanted.type) {
            take(true);
            take(false);
        }
        add_gres(list, {wanted.name, type, count});
    }

    void add_asked_gres(JobSize& size, Count most_tasks, Count most_gpus) const {
        const Placements::Part first{&use_, 1};
        const auto add = [&](const Gres& wanted, Count on_node, Count in_all) {
            add_devices(size.per_node.gres, wanted, on_node, {&first, 1});
            add_devices(size.total.gres, wanted, in_all, parts_);
        };
        for (const auto& gres : demand_.gres_per_node) {
            add(gres, gres.count, 0);
            for (const auto& part : parts_)
                add_devices(size.total.gres, gres, product(part.count, gres.count), {&part, 1});
        }
        // The other spellings of one resource describe the same devices.
        for (const auto& gres : demand_.gres_per_task) {
            if (find_named(demand_.gres_per_node, gres.name) != nullptr) continue;
            // An added task gets GPUs only if the job has a CPU for it.
            const Count with_added = std::min(pooled_tasks(), size.total.cores);
            const Count all_tasks =
                std::max({demand_.tasks_on(nodes_), with_added,
                          placement_.is_wasteful ? product(nodes_, demand_.tasks_per_node) : 0});
            add(gres,
                product(std::max(most_tasks, divide_rounding_up(with_added, nodes_)), gres.count),
                product(all_tasks, gres.count));
        }
        const Count asked = demand_.gpus_per_job;
        for (const auto& gres : demand_.gres_per_job) {
            if (find_named(demand_.gres_per_node, gres.name) != nullptr ||
                find_named(demand_.gres_per_task, gres.name) != nullptr)
                continue;
            const bool is_all_gpus = gres.is_gpu() && gres.count == asked;
            add(gres, is_all_gpus ? most_gpus : gres.count,
                is_all_gpus ? gpus().count : gres.count);
        }
    }

    const Placement& placement_;
    const Placements& placements_;
    const Demand& demand_;
    Count nodes_;
    Parts parts_;
    /// Of the nodes that the job takes first.
    const NodeUse& use_;
};

}  // namespace

double in_nodes(const Amounts& total, const std::map<const NodeGroup*, Count>& nodes) {
    Count all = 0;
    Amounts there;
    Count gpus = 0;
    for (const auto& [group, count] : nodes) {
        all += count;
        if (group == nullptr) continue;
        there.cores += product(count, group->cores);
        there.memory.mebibytes += product(count, group->memory.mebibytes);
        gpus += product(count, gpu_count(group->gres));
    }
    const auto part = [&](Count taken, Count whole) {
        if (taken == 0) return 0.0;
        return static_cast<double>(all) *
               (taken >= whole ? 1 : static_cast<double>(taken) / static_cast<double>(whole));
    };
    return std::max({part(total.cores, there.cores),
                     part(total.memory.mebibytes, there.memory.mebibytes),
                     part(gpu_count(total.gres), gpus)});
}

JobSize size_under(const Placement& placement, const Placements& placements) {
    return Sizer(placement, placements).size();
}

Names gpu_types_under(const Placement& placement, const Placements& placements) {
    const Demand& demand = placements.demand();
    Names types;
    bool takes_any = demand.takes_whole_nodes;
    for (const auto* list : {&demand.gres_per_node, &demand.gres_per_job, &demand.gres_per_task}) {
        for (const auto& gres : *list) {
            if (gres.is_gpu() && !gres.type.empty()) add_once(types, gres.type);
            takes_any |= gres.is_gpu() && gres.type.empty();
        }
    }
    if (!takes_any) return types;
    for (const auto& part : placements.choose(placement.group, placement.nodes)) {
        for (const auto& gres :
             part.use->group() != nullptr ? part.use->group()->gres : GresList()) {
            if (gres.is_gpu() && !gres.type.empty()) add_once(types, gres.type);
        }
    }
    return types;
}

}  // namespace slurmgate
