// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/placed_size.hpp"

#include <algorithm>
#include <array>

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

class Sizer {
  public:
    Sizer(const Placement& placement, const Placements& placements)
        : placement_(placement),
          demand_(placements.demand()),
          nodes_(std::max(placement.nodes, placements.usable(placement.group).least_nodes)),
          parts_(placements.choose(placement.group, nodes_)),
          use_(*parts_.front().use) {}

    JobSize size() const {
        JobSize size = use_.is_whole() ? of_whole_nodes() : of_shared_nodes();
        size.nodes = nodes_;
        if (demand_.takes_whole_nodes || demand_.takes_all_memory) {
            size.node_share = 1;
        } else if (const NodeGroup* group = use_.group()) {
            const auto share = [](Count part, Count whole) {
                return part >= whole ? 1 : static_cast<double>(part) / static_cast<double>(whole);
            };
            size.node_share =
                std::max(share(size.per_node.cores, group->cores),
                         size.per_node.memory == Size()
                             ? 0
                             : share(size.per_node.memory.mebibytes, group->memory.mebibytes));
        }
        return size;
    }

  private:
    JobSize of_whole_nodes() const {
        JobSize size;
        for (const auto& [use, count] : parts_) {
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

    Items tasks() const {
        Count count = demand_.tasks_on(nodes_);
        // Slurm fills the least nodes of a range as if there were no others.
        if (placement_.is_wasteful && demand_.takes_most_nodes && use_.tasks_per_core() > 1 &&
            demand_.unit != AllocationUnit::cpu && demand_.tasks > 0) {
            const Count most = product(nodes_, use_.most_tasks());
            count = std::max(count,
                             std::min(count + nodes_ - std::min(nodes_, demand_.min_nodes), most));
        }
        return {count, use_.tasks_in_least(), use_.tasks_per_core(), use_.most_tasks()};
    }

    Items gpus() const {
        const Count asked = demand_.gpus_per_job;
        // With more nodes than GPUs, Slurm may hand out all that the nodes have.
        const bool gets_all =
            placement_.is_wasteful && asked > 0 && nodes_ > asked && use_.group() != nullptr;
        return {gets_all ? product(nodes_, use_.most_gpus()) : asked, 1, 1, use_.most_gpus()};
    }

    Amounts on_node(Count tasks, Count gpus) const {
        gpus = std::max(gpus, use_.gpus_for(tasks));
        const Count cpus = use_.cpus(tasks, gpus, placement_.is_wasteful);
        return {cpus, use_.memory(cpus, gpus)};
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
        const Amounts by_tasks = sum(split_over(nodes_, tasks(), is_packed),
                                     [&](Count each) { return on_node(each, 0); });
        if (gpus().count == 0) return by_tasks;
        const Amounts by_gpus = sum(split_over(nodes_, gpus(), is_packed),
                                    [&](Count each) { return on_node(1, each); });
        return {std::max(by_tasks.cores, by_gpus.cores), std::max(by_tasks.memory, by_gpus.memory)};
    }

    // On an idle cluster Slurm fills one node after the other.
    Count on_fullest(Items items) const {
        if (items.count == 0) return 0;
        const Count even = divide_rounding_up(items.count, nodes_);
        if (use_.group() == nullptr) return even;
        const Count left =
            items.count -
            std::min(items.count, product(nodes_ - 1, std::max(items.first, items.step)));
        return std::min(std::max(even, left), std::max<Count>(items.most_on_node, 1));
    }

    JobSize of_shared_nodes() const {
        Count most_tasks = on_fullest(tasks());
        const Count most_gpus = on_fullest(gpus());
        const bool levels_up = placement_.is_wasteful && demand_.may_level_up;
        if (levels_up && demand_.overcommits)
            most_tasks = std::min(std::max<Count>(demand_.tasks, 1), use_.most_tasks());
        JobSize size{.per_node = on_node(most_tasks, most_gpus)};
        size.total = total_when(false);
        if (nodes_ > 1) {
            const Amounts packed = total_when(true);
            if ((packed.cores > size.total.cores) == placement_.is_wasteful) size.total = packed;
        }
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
        }
        if (demand_.takes_all_memory) add_all_memory(size);
        add_asked_gres(size, most_tasks, most_gpus);
        return size;
    }

    void add_all_memory(JobSize& size) const {
        size.total.memory = {};
        for (const auto& [use, count] : parts_) {
            size.total.memory.mebibytes += product(count, use->memory(0, 0).mebibytes);
            size.per_node.memory = std::max(size.per_node.memory, use->memory(0, 0));
        }
    }

    void add_asked_gres(JobSize& size, Count most_tasks, Count most_gpus) const {
        const auto add = [&](GresList& list, const Gres& wanted, const NodeUse& use, Count count) {
            add_gres(list,
                     {wanted.name, type_for(wanted, use.group(), placement_.gpu_type), count});
        };
        for (const auto& gres : demand_.gres_per_node) {
            add(size.per_node.gres, gres, use_, gres.count);
            for (const auto& [use, count] : parts_)
                add(size.total.gres, gres, *use, product(count, gres.count));
        }
        // The other spellings of one resource describe the same devices.
        for (const auto& gres : demand_.gres_per_task) {
            if (find_named(demand_.gres_per_node, gres.name) != nullptr) continue;
            const Count all_tasks =
                std::max(demand_.tasks_on(nodes_),
                         placement_.is_wasteful ? product(nodes_, demand_.tasks_per_node) : 0);
            add(size.per_node.gres, gres, use_, product(most_tasks, gres.count));
            add(size.total.gres, gres, use_, product(all_tasks, gres.count));
        }
        const Count asked = demand_.gpus_per_job;
        for (const auto& gres : demand_.gres_per_job) {
            if (find_named(demand_.gres_per_node, gres.name) != nullptr ||
                find_named(demand_.gres_per_task, gres.name) != nullptr)
                continue;
            const bool is_all_gpus = gres.is_gpu() && gres.count == asked;
            add(size.per_node.gres, gres, use_, is_all_gpus ? most_gpus : gres.count);
            add(size.total.gres, gres, use_, is_all_gpus ? gpus().count : gres.count);
        }
    }

    const Placement& placement_;
    const Demand& demand_;
    Count nodes_;
    std::vector<Placements::Part> parts_;
    /// Of the nodes that the job takes first.
    const NodeUse& use_;
};

}  // namespace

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
