// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/controller.hpp"

#include <slurm/slurm_errno.h>

#include <cerrno>
#include <span>

#include "cli/slurm/libslurm.hpp"
#include "cli/slurm/messages.hpp"
#include "cli/slurm/partition_request.hpp"
#include "cli/slurm/running_settings.hpp"

namespace slurmgate {
namespace {

Result<> request_outcome(int status) {
    if (status == SLURM_SUCCESS) return {};
    return tl::make_unexpected(last_slurm_error());
}

}  // namespace

bool controller_is_up(const SlurmConf& conf) {
    const auto controllers = std::max<std::size_t>(conf.all("SlurmctldHost").size(), 1);
    for (std::size_t index = 0; index < controllers; ++index) {
        if (slurm_ping(static_cast<int>(index)) == SLURM_SUCCESS) return true;
    }
    return false;
}

Result<RunningController> running_controller() {
    const auto conf = load_configuration();
    if (!conf) return tl::make_unexpected(conf.error());
    return RunningController{settings_of(**conf),
                             Instant(std::chrono::seconds((*conf)->boot_time))};
}

Result<std::vector<PartitionLine>> running_partitions() {
    const auto loaded = load_partitions(SHOW_ALL | SHOW_LOCAL);
    if (!loaded) return failure("cannot read slurmctld's partitions: {}", loaded.error());
    std::vector<PartitionLine> lines;
    for (const auto& partition : std::span((*loaded)->partition_array, (*loaded)->record_count))
        lines.push_back(line_of(partition));
    return lines;
}

Result<std::map<std::string, NodeSettings>> running_nodes() {
    const auto loaded = load_nodes();
    if (!loaded) return failure("cannot read slurmctld's nodes: {}", loaded.error());
    std::map<std::string, NodeSettings> nodes;
    for (const auto& node : std::span((*loaded)->node_array, (*loaded)->record_count)) {
        if (node.name == nullptr) continue;
        NodeSettings& settings =
            nodes[node.name] = {split(bridge::view_of(node.features)), node.weight};
        std::ranges::sort(settings.features);
    }
    return nodes;
}

Result<> create_partition(const PartitionLine& line, const Names& keys) {
    return request_outcome(slurm_create_partition(&PartitionRequest(line, keys).info()));
}

Result<> update_partition(const PartitionLine& line, const Names& keys) {
    return request_outcome(slurm_update_partition(&PartitionRequest(line, keys).info()));
}

Result<> delete_partition(std::string name) {
    delete_part_msg_t request{name.data()};
    return request_outcome(slurm_delete_partition(&request));
}

Result<> update_node(std::string name, const NodeSettings& settings) {
    std::string features = join(settings.features, ",");
    update_node_msg_t request;
    slurm_init_update_node_msg(&request);
    request.node_names = name.data();
    request.features = request.features_act = features.data();
    request.weight = static_cast<std::uint32_t>(settings.weight);
    return request_outcome(slurm_update_node(&request));
}

Result<> reconfigure() {
    // A large cluster takes longer to read its files than a client waits for an answer.
    constexpr int most_timeouts = 30;
    const auto is_slow = [] { return errno == SLURM_PROTOCOL_SOCKET_IMPL_TIMEOUT; };
    if (slurm_reconfigure() != SLURM_SUCCESS && !is_slow())
        return tl::make_unexpected(last_slurm_error());
    // In the foreground, a slurmctld that restarts itself answers before it reads the file.
    for (int timeouts = 0;; ++timeouts) {
        const auto loaded = load_configuration();
        if (loaded || !is_slow() || timeouts == most_timeouts)
            return loaded.map([](const auto&) {});
    }
}

}  // namespace slurmgate
