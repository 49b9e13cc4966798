// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <unistd.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "bridge/api/memory.hpp"
#include "bridge/api/messages.hpp"
#include "bridge/facts/cluster.hpp"
#include "cli/slurm/libslurm.hpp"

// What slurmctld answers. A failure holds just Slurm's reason. `start_libslurm` comes first.
namespace slurmgate {

template <class Message>
using Loaded = Result<bridge::Owned<Message>>;

/// `load` calls a `slurm_load_*` function with the place for its answer.
template <class Message, class Load>
Loaded<Message> load_message(void (*release)(Message*), Load load) {
    Message* message = nullptr;
    if (load(&message) != SLURM_SUCCESS || message == nullptr)
        return tl::make_unexpected(last_slurm_error());
    return bridge::Owned<Message>(message, release);
}

/// For `Facts`, which throw when they cannot answer.
template <class Message>
bridge::Owned<Message> needed_as_fact(std::string_view what, Loaded<Message> loaded) {
    if (loaded) return std::move(*loaded);
    throw FactUnavailable(fmt::format("cannot get {} from slurmctld: {}", what, loaded.error()));
}

inline Loaded<slurm_conf_t> load_configuration() {
    return load_message(slurm_free_ctl_conf,
                        [](auto** answer) { return slurm_load_ctl_conf(0, answer); });
}

/// Whether PrivateData has one of these flags, and so hides that from this process.
inline bool is_private(const slurm_conf_t& configuration, unsigned flags) {
    return getuid() != 0 && getuid() != configuration.slurm_user_id &&
           (configuration.private_data & flags) != 0;
}

inline Loaded<job_info_msg_t> load_jobs(std::uint16_t flags = bridge::show_everything) {
    return load_message(bridge::free_jobs,
                        [&](auto** answer) { return slurm_load_jobs(0, answer, flags); });
}

inline Loaded<node_info_msg_t> load_nodes() {
    return load_message(bridge::free_nodes, [](auto** answer) {
        return slurm_load_node(0, answer, bridge::show_everything);
    });
}

inline Loaded<partition_info_msg_t> load_partitions(std::uint16_t flags = bridge::show_everything) {
    return load_message(bridge::free_partitions,
                        [&](auto** answer) { return slurm_load_partitions(0, answer, flags); });
}

inline Loaded<reserve_info_msg_t> load_reservations() {
    return load_message(bridge::free_reservations,
                        [](auto** answer) { return slurm_load_reservations(0, answer); });
}

/// The controller's copy of the database, by which jobs are judged. With no list, for all users.
inline Loaded<assoc_mgr_info_msg_t> load_accounting(bridge::SlurmList users = nullptr) {
    assoc_mgr_info_request_msg_t request{
        .flags = ASSOC_MGR_INFO_FLAG_ASSOC | ASSOC_MGR_INFO_FLAG_USERS | ASSOC_MGR_INFO_FLAG_QOS,
        .user_list = users};
    return load_message(slurm_free_assoc_mgr_info_msg,
                        [&](auto** answer) { return slurm_load_assoc_mgr_info(&request, answer); });
}

}  // namespace slurmgate
