// SPDX-License-Identifier: GPL-2.0-or-later
#include "bridge/facts/cluster.hpp"

#include <span>
#include <tuple>

#include "bridge/api/memory.hpp"

extern "C" char* slurm_reservation_flags_string(reserve_info_t* reservation);

namespace slurmgate::bridge {
namespace {

std::vector<const node_info_t*> nodes_of(const partition_info_t& partition,
                                         const node_info_msg_t& nodes) {
    std::vector<const node_info_t*> members;
    for (const auto index : node_indexes(partition.node_inx, nodes))
        members.push_back(&nodes.node_array[index]);
    return members;
}

Size usable_memory(const node_info_t& node) {
    return {node.real_memory - std::min(node.mem_spec_limit, node.real_memory)};
}

// A site may count each physical core as one CPU, although it has several threads.
Count threads_of(const node_info_t& node) {
    const Count physical = std::max<Count>(Count{node.sockets} * node.cores, 1);
    return std::max<Count>(node.cpus / physical, 1);
}

/// Empty unless every node is known, so that no job is refused that an unknown node could run.
std::vector<NodeGroup> group_nodes(const std::vector<const node_info_t*>& nodes) {
    std::vector<NodeGroup> groups;
    std::map<std::tuple<Count, Size, std::string_view, std::string_view, Count, Count>, std::size_t>
        positions;
    for (const auto* node : nodes) {
        // Slurm 22.05 blanks cloud nodes that are powered down.
        if (node->name == nullptr) return {};
        const auto [entry, is_new] =
            positions.try_emplace({node->cpus_efctv, usable_memory(*node), view_of(node->gres),
                                   view_of(node->features), node->sockets, threads_of(*node)},
                                  groups.size());
        if (is_new) {
            auto gres = parse_gres(view_of(node->gres));
            if (!gres) return {};
            groups.push_back({.cores = node->cpus_efctv,
                              .memory = usable_memory(*node),
                              .gres = std::move(*gres),
                              .features = split(view_of(node->features)),
                              .sockets = std::max<Count>(node->sockets, 1),
                              .threads_per_core = threads_of(*node)});
        }
        groups[entry->second].names.emplace_back(node->name);
    }
    for (auto& group : groups) std::sort(group.names.begin(), group.names.end());
    return groups;
}

Duration time_limit(std::uint32_t minutes) {
    return minutes >= NO_VAL ? Duration::unlimited() : Duration(std::chrono::minutes(minutes));
}

Names allow_list(std::string_view text) { return lower(text) == "all" ? Names() : split(text); }

// One field holds the figure for a CPU or for a node. The partition's goes before the cluster's.
void read_memory(std::uint64_t own, std::uint64_t of_cluster, std::optional<Size>& per_cpu,
                 std::optional<Size>& per_node) {
    const std::uint64_t raw = own != 0 ? own : of_cluster;
    if (const Size size{raw & ~MEM_PER_CPU}; size.mebibytes != 0 && raw < NO_VAL64)
        ((raw & MEM_PER_CPU) != 0 ? per_cpu : per_node) = size;
}

std::optional<Count> gpu_default(std::uint16_t type, const partition_info_t& partition,
                                 const slurm_conf_t& configuration) {
    for (auto* list : {partition.job_defaults_list, configuration.job_defaults_list}) {
        const auto* found = find_record<job_defaults_t>(
            list, [&](const job_defaults_t& one) { return one.type == type; });
        if (found != nullptr)
            return found->value > 0 ? std::optional<Count>(found->value) : std::nullopt;
    }
    return std::nullopt;
}

std::optional<AllocationUnit> unit_of(std::uint16_t parameters) {
    if ((parameters & SELECT_SOCKET) != 0) return AllocationUnit::socket;
    if ((parameters & SELECT_CORE) != 0) return AllocationUnit::core;
    if ((parameters & SELECT_CPU) != 0) return AllocationUnit::cpu;
    return std::nullopt;
}

Selection read_selection(const slurm_conf_t& configuration) {
    const std::uint16_t parameters = configuration.select_type_param;
    return {.unit = view_of(configuration.select_type).ends_with("linear")
                        ? AllocationUnit::node
                        : unit_of(parameters).value_or(AllocationUnit::core),
            .allocates_memory = (parameters & SELECT_MEMORY) != 0,
            .one_task_per_core = (parameters & SELECT_ONE_TASK_PER_CORE) != 0,
            .fills_sockets = (parameters & SELECT_CORE_DEFAULT_DIST_BLOCK) != 0};
}

PartitionFacts read_partition(const partition_info_t& partition, const node_info_msg_t& nodes,
                              const slurm_conf_t& configuration) {
    PartitionFacts facts{
        .name = std::string(view_of(partition.name)),
        .max_time = time_limit(partition.max_time),
        .priority_tier = partition.priority_tier,
        .hidden = (partition.flags & PART_FLAG_HIDDEN) != 0,
        .open = (partition.state_up & PARTITION_SUBMIT) != 0,
        .whole_nodes = partition.max_share == 0,
        .min_nodes = partition.min_nodes,
        .allow_accounts = allow_list(lower(view_of(partition.allow_accounts))),
        .deny_accounts = split(lower(view_of(partition.deny_accounts))),
        .allow_qos = allow_list(lower(view_of(partition.allow_qos))),
        .deny_qos = split(lower(view_of(partition.deny_qos))),
        .allow_groups = allow_list(view_of(partition.allow_groups)),
        .qos = lower(view_of(partition.qos_char)),
        .node_count = partition.total_nodes,
        .nodes = group_nodes(nodes_of(partition, nodes)),
    };
    if (partition.default_time != NO_VAL) facts.default_time = time_limit(partition.default_time);
    if (partition.max_nodes < NO_VAL) facts.max_nodes = partition.max_nodes;

    if (partition.max_cpus_per_node < NO_VAL) facts.max_cpus_per_node = partition.max_cpus_per_node;
    read_memory(partition.def_mem_per_cpu, configuration.def_mem_per_cpu, facts.default_mem_per_cpu,
                facts.default_mem_per_node);
    read_memory(partition.max_mem_per_cpu, configuration.max_mem_per_cpu, facts.max_mem_per_cpu,
                facts.max_mem_per_node);
    facts.default_cpus_per_gpu = gpu_default(JOB_DEF_CPU_PER_GPU, partition, configuration);
    if (const auto mebibytes = gpu_default(JOB_DEF_MEM_PER_GPU, partition, configuration))
        facts.default_mem_per_gpu = Size{*mebibytes};
    facts.unit = unit_of(partition.cr_type);
    return facts;
}

Count idle_cores(const node_info_t& node, Count in_use) {
    const auto state = node.node_state & NODE_STATE_BASE;
    const bool is_up =
        (state == NODE_STATE_IDLE || state == NODE_STATE_MIXED || state == NODE_STATE_ALLOCATED) &&
        (node.node_state & (NODE_STATE_DRAIN | NODE_STATE_FAIL | NODE_STATE_NO_RESPOND)) == 0;
    if (node.name == nullptr || !is_up) return 0;
    return node.cpus_efctv - std::min<Count>(in_use, node.cpus_efctv);
}

}  // namespace

std::vector<std::uint32_t> node_indexes(const std::int32_t* ranges, const node_info_msg_t& nodes) {
    std::vector<std::uint32_t> indexes;
    // Pairs of first and last index, ended by -1.
    for (const auto* range = ranges; range != nullptr && range[0] >= 0; range += 2) {
        for (auto index = static_cast<std::uint32_t>(range[0]);
             index <= static_cast<std::uint32_t>(range[1]) && index < nodes.record_count; ++index)
            indexes.push_back(index);
    }
    return indexes;
}

Layout read_layout(const partition_info_msg_t& partitions, const node_info_msg_t& nodes,
                   const slurm_conf_t& configuration) {
    Layout layout{.total_cores = 0,
                  .selection = read_selection(configuration),
                  .requeues_by_default = configuration.job_requeue != 0};
    for (const auto& node : std::span(nodes.node_array, nodes.record_count)) {
        if ((node.node_state & NODE_STATE_BASE) != NODE_STATE_FUTURE)
            *layout.total_cores += node.cpus;
    }
    for (const auto& partition : std::span(partitions.partition_array, partitions.record_count)) {
        layout.partitions.push_back(read_partition(partition, nodes, configuration));
        if ((partition.flags & PART_FLAG_DEFAULT) != 0) {
            layout.default_partition = view_of(partition.name);
        }
    }
    return layout;
}

std::vector<Count> read_cores_in_use(const node_info_msg_t& nodes) {
    std::vector<Count> in_use;
    for (const auto& node : std::span(nodes.node_array, nodes.record_count))
        in_use.push_back(node.name != nullptr ? allocated_cores(node) : 0);
    return in_use;
}

IdleCores read_idle_cores(const partition_info_msg_t& partitions, const node_info_msg_t& nodes,
                          const std::vector<Count>& in_use) {
    IdleCores idle;
    for (const auto& partition : std::span(partitions.partition_array, partitions.record_count)) {
        auto& cores = idle[std::string(view_of(partition.name))];
        for (const auto index : node_indexes(partition.node_inx, nodes))
            cores += idle_cores(nodes.node_array[index], in_use.at(index));
    }
    return idle;
}

std::vector<ReservationFacts> read_reservations(const reserve_info_msg_t& reservations) {
    std::vector<ReservationFacts> facts;
    for (auto& reservation : std::span(reservations.reservation_array, reservations.record_count)) {
        facts.push_back({.name = std::string(view_of(reservation.name)),
                         .start = Instant(std::chrono::seconds(reservation.start_time)),
                         .end = Instant(std::chrono::seconds(reservation.end_time)),
                         .flags = split(take_text(slurm_reservation_flags_string(&reservation))),
                         .all_nodes = (reservation.flags & RESERVE_FLAG_ALL_NODES) != 0,
                         .accounts = split(lower(view_of(reservation.accounts))),
                         .users = split(view_of(reservation.users)),
                         .partition = std::string(view_of(reservation.partition))});
    }
    return facts;
}

Count read_running_cores(const job_info_msg_t& jobs) {
    Count cores = 0;
    for (const auto& job : std::span(jobs.job_array, jobs.record_count)) {
        const auto state = job.job_state & JOB_STATE_BASE;
        if (state == JOB_RUNNING || state == JOB_SUSPENDED) cores += job.num_cpus;
    }
    return cores;
}

}  // namespace slurmgate::bridge
