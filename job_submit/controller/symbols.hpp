// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurmdb.h>

#include <cstdint>
#include <ctime>

#include "bridge/api/memory.hpp"
#include "job_submit/controller/release.hpp"

// All that we use of slurmctld beyond its public headers, declared as in the releases that
// `check_release` accepts. Each is found by dlsym, so a missing one cannot stop the controller.
namespace slurmgate::controller {

/// This release's protocol version, or 0 if the declarations below are not verified for it.
constexpr std::uint16_t protocol = [] {
    for (const auto& known : supported_releases) {
        if (known.release == SlurmRelease(SLURM_VERSION_NUMBER).without_micro())
            return known.protocol << 8U;
    }
    return 0;
}();

constexpr bool has_usage_lock = SLURM_VERSION_NUMBER >= SINCE_NODE_USAGE_LOCK;

/// The start of `buf_t`.
struct Buffer {
    std::uint32_t magic;
    char* head;
    std::uint32_t size;
    std::uint32_t processed;
};

template <class... Parameters>
#if SLURM_VERSION_NUMBER >= SINCE_PACKERS_RETURN_BUFFERS
using Packer = Buffer*(Parameters...);
#else
using Packer = void(char** data, int* size, Parameters...);
#endif

/// `assoc_mgr_lock_t`, where 1 asks for a read lock.
struct AccountingLocks {
    int associations = 1;
    int file = 0;
    int qos = 1;
    int resources = 0;
    int trackable_resources = 1;
    int users = 1;
    int wckeys = 0;
};

/// `slurmctld_lock_t` where `has_usage_lock`. 1 asks for a read lock.
struct ControllerLocks {
    int configuration = 0;
    int jobs = 0;
    int nodes = 0;
    int partitions = 0;
    int federation = 0;
    int node_usage = 1;
};

struct Symbols {
    // The arguments: flags, the asker's uid, [the owner's uid], protocol.
    Packer<std::uint16_t, uid_t, std::uint16_t>* pack_partitions;
    Packer<std::uint16_t, uid_t, std::uint16_t>* pack_nodes;
    Packer<std::uint16_t, uid_t, std::uint32_t, std::uint16_t>* pack_jobs;
    Packer<uid_t, std::uint16_t>* pack_reservations;
    void (*pack_job)(void* record, std::uint16_t flags, Buffer*, std::uint16_t protocol, uid_t,
                     bool has_qos_lock);
    void* (*find_job)(std::uint32_t id);
    job_desc_msg_t* (*copy_job)(void* record);
    /// The cores that a job has on the node at that place in its list, as a bit string.
    std::int64_t* (*copy_cores)(job_resources_t*, std::uint32_t node);
    void (*free_bits)(std::int64_t**);
    void (*lock_controller)(ControllerLocks);
    void (*unlock_controller)(ControllerLocks);

    Buffer* (*init_buffer)(std::uint32_t size);
    Buffer* (*create_buffer)(char* data, std::uint32_t size);
    void (*free_buffer)(Buffer*);
    void (*pack32)(std::uint32_t, Buffer*);
    void (*pack_time)(std::time_t, Buffer*);
    void (*init_message)(void* message);
    int (*unpack_message)(void* message, Buffer*);
    void (*free_job_copy)(job_desc_msg_t*);

    const std::time_t* partitions_changed;
    const std::time_t* nodes_changed;
    const std::time_t* jobs_changed;
    const std::time_t* reservations_changed;

    bool (*is_operator)(uid_t);
    /// The last argument was added during 23.11, and older versions ignore it.
    bool (*is_coordinator)(void* connection, std::uint32_t uid, char* account, bool is_locked);
    void (*lock_accounting)(AccountingLocks*);
    void (*unlock_accounting)(AccountingLocks*);
    int (*find_association)(void* connection, slurmdb_assoc_rec_t* key, int enforce,
                            slurmdb_assoc_rec_t** found, bool is_locked);
    void* const* connection;
    const bridge::SlurmList* associations;
    const bridge::SlurmList* qos;
    const bridge::SlurmList* users;
    slurmdb_assoc_rec_t* const* root_association;
    char** const* resource_names;
    const std::uint32_t* resource_count;
};

/// Throws if `check_release` fails.
const Symbols& symbols();

}  // namespace slurmgate::controller
