// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/controller/symbols.hpp"

#include <dlfcn.h>

#include "common/job/facts.hpp"

namespace slurmgate::controller {
namespace {

Result<Symbols> find_symbols() {
    if (protocol == 0) {
        return failure("slurmgate {} cannot read the memory of Slurm {}, only {} to {}",
                       SLURMGATE_VERSION, SlurmRelease(SLURM_VERSION_NUMBER).to_text(),
                       oldest_release.to_text(), newest_release.to_text());
    }
    // Only such a build has this function, and it aborts when a thread locks a second time.
    if (has_usage_lock && dlsym(RTLD_DEFAULT, "verify_lock") != nullptr) {
        return failure("slurmgate cannot read the memory of a Slurm built with --enable-developer");
    }
    Names missing;
    const auto find = [&]<class T>(T*& pointer, const char* name) {
        pointer = reinterpret_cast<T*>(dlsym(RTLD_DEFAULT, name));
        if (pointer == nullptr) missing.emplace_back(name);
    };
    Symbols found{};
    find(found.pack_partitions, "pack_all_part");
    find(found.pack_nodes,
         SLURM_VERSION_NUMBER >= SINCE_PACKERS_RETURN_BUFFERS ? "pack_all_nodes" : "pack_all_node");
    find(found.pack_jobs, "pack_all_jobs");
    find(found.pack_reservations, "show_resv");
    find(found.pack_job, "pack_job");
    find(found.find_job, "find_job_record");
    find(found.copy_job, "copy_job_record_to_job_desc");
    find(found.copy_cores, "copy_job_resources_node");
    find(found.free_bits, "slurm_bit_free");
    find(found.lock_controller, "lock_slurmctld");
    find(found.unlock_controller, "unlock_slurmctld");
    find(found.init_buffer, "slurm_init_buf");
    find(found.create_buffer, "slurm_create_buf");
    find(found.free_buffer, "slurm_free_buf");
    find(found.pack32, "slurm_pack32");
    find(found.pack_time, "slurm_pack_time");
    find(found.init_message, "slurm_msg_t_init");
    find(found.unpack_message, "unpack_msg");
    find(found.free_job_copy, "slurm_free_job_desc_msg");
    find(found.partitions_changed, "last_part_update");
    find(found.nodes_changed, "last_node_update");
    find(found.jobs_changed, "last_job_update");
    find(found.reservations_changed, "last_resv_update");
    find(found.is_operator, "validate_operator");
    find(found.is_coordinator, "assoc_mgr_is_user_acct_coord");
    find(found.lock_accounting, "assoc_mgr_lock");
    find(found.unlock_accounting, "assoc_mgr_unlock");
    find(found.find_association, "assoc_mgr_fill_in_assoc");
    find(found.connection, "acct_db_conn");
    find(found.associations, "assoc_mgr_assoc_list");
    find(found.qos, "assoc_mgr_qos_list");
    find(found.users, "assoc_mgr_user_list");
    find(found.root_association, "assoc_mgr_root_assoc");
    find(found.resource_names, "assoc_mgr_tres_name_array");
    find(found.resource_count, "g_tres_count");
    if (!missing.empty()) return failure("this slurmctld does not export {}", join(missing));
    return found;
}

// Never freed: slurmctld exits without calling fini(), while our threads still run.
const Result<Symbols>& found_symbols() {
    static const auto* const found = new Result<Symbols>(find_symbols());
    return *found;
}

}  // namespace

const Result<>& check_release() {
    static const auto* const verdict = new Result<>(found_symbols().map([](const Symbols&) {}));
    return *verdict;
}

const Symbols& symbols() {
    const auto& found = found_symbols();
    if (!found) throw FactUnavailable(found.error());
    return *found;
}

}  // namespace slurmgate::controller
