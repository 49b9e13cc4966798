// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/cluster/controller.hpp"

#include <cstdio>
#include <cstdlib>
#include <memory>

#include "bridge/slurm.hpp"
#include "cli/cluster/libslurm.hpp"
#include "common/base/directory.hpp"

namespace slurmgate {
namespace {

/// By key in lower case, as `scontrol show config` prints them. The struct itself holds bits whose
/// meaning is private.
Result<std::map<std::string, std::string>> running_settings() {
    slurm_conf_t* conf = nullptr;
    if (slurm_load_ctl_conf(0, &conf) != SLURM_SUCCESS) {
        return failure("cannot read slurmctld's settings: {}", last_slurm_error());
    }
    const std::unique_ptr<slurm_conf_t, decltype(&slurm_free_ctl_conf)> owner(conf,
                                                                              slurm_free_ctl_conf);
    char* text = nullptr;
    std::size_t size = 0;
    std::FILE* stream = open_memstream(&text, &size);
    if (stream == nullptr) return failure("out of memory");
    slurm_print_ctl_conf(stream, conf);
    std::fclose(stream);
    const auto lines = split(text, "\n");
    std::free(text);

    std::map<std::string, std::string> settings;
    for (const std::string_view line : lines) {
        const auto equals = line.find('=');
        if (equals == line.npos) continue;
        settings.emplace(lower(trim(line.substr(0, equals))), trim(line.substr(equals + 1)));
    }
    return settings;
}

}  // namespace

bool controller_is_up(const SlurmConf& conf) {
    const auto controllers = std::max<std::size_t>(conf.all("SlurmctldHost").size(), 1);
    for (std::size_t index = 0; index < controllers; ++index) {
        if (slurm_ping(static_cast<int>(index)) == SLURM_SUCCESS) return true;
    }
    return false;
}

Result<std::map<std::string, Count>> jobs_by_partition() {
    job_info_msg_t* jobs = nullptr;
    if (slurm_load_jobs(0, &jobs, SHOW_ALL) != SLURM_SUCCESS) {
        return failure("cannot read the queue: {}", last_slurm_error());
    }
    std::map<std::string, Count> counts;
    for (std::uint32_t index = 0; index < jobs->record_count; ++index) {
        const auto& job = jobs->job_array[index];
        if ((job.job_state & JOB_STATE_BASE) > JOB_SUSPENDED || job.partition == nullptr) continue;
        for (const auto& partition : split(job.partition)) ++counts[partition];
    }
    slurm_free_job_info_msg(jobs);
    return counts;
}

Result<std::set<RecordId>> records_with_jobs() {
    job_info_msg_t* jobs = nullptr;
    if (slurm_load_jobs(0, &jobs, SHOW_ALL) != SLURM_SUCCESS) {
        return failure("cannot read the queue: {}", last_slurm_error());
    }
    const std::unique_ptr<job_info_msg_t, decltype(&slurm_free_job_info_msg)> owner(
        jobs, slurm_free_job_info_msg);
    std::set<RecordId> records;
    std::set<std::pair<uid_t, std::string>> owners;
    for (std::uint32_t index = 0; index < jobs->record_count; ++index) {
        const auto& job = jobs->job_array[index];
        if ((job.job_state & JOB_STATE_BASE) > JOB_SUSPENDED) continue;
        if (job.account != nullptr) owners.emplace(job.user_id, lower(job.account));
        for (const auto& qos : split(job.qos != nullptr ? job.qos : ""))
            records.insert(RecordId::of_qos(lower(qos)));
    }
    for (const auto& [uid, account] : owners) {
        const auto user = find_user(uid);
        if (!user) return tl::make_unexpected(user.error());
        if (!*user)
            return failure("user {} has jobs, but this machine has no name for that number", uid);
        records.insert({RecordId::of_user(account, (*user)->name),
                        RecordId::of_user(account, lower((*user)->name))});
    }
    return records;
}

Result<Activation> activate(const Fragment& fragment, bool file_changed) {
    auto running = running_settings();
    if (!running) return tl::make_unexpected(running.error());
    const auto partitions = running_partitions();
    if (!partitions) return tl::make_unexpected(partitions.error());
    // An earlier run may have ended between writing the file and telling the controller.
    bool stale = file_changed || !partition_drift(fragment.partitions, *partitions).empty();
    Names waiting;
    for (const auto& requirement : fragment.requirements) {
        if (requirement.is_met_by((*running)[lower(requirement.key)])) continue;
        stale = true;
        if (requirement.read_at_start && !release::reconfigure_restarts)
            waiting.push_back(requirement.key);
    }
    // After a reconfigure, slurmctld would show the new values while it obeys the old.
    if (!waiting.empty()) return Activation{Activation::Outcome::needs_restart, waiting};
    if (!stale) return Activation{};
    if (slurm_reconfigure() != SLURM_SUCCESS) {
        return failure(
            "{} is written, but slurmctld did not take it: {}; see its log, then run "
            "'scontrol reconfigure'",
            fragment_name, last_slurm_error());
    }
    return Activation{Activation::Outcome::reconfigured};
}

}  // namespace slurmgate
