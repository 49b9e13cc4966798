// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/runtime/controller.hpp"

#include <pwd.h>
#include <slurm/slurm_errno.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <future>
#include <mutex>
#include <set>
#include <span>
#include <thread>

#include "bridge/api/hostlist.hpp"
#include "bridge/api/memory.hpp"
#include "bridge/api/messages.hpp"
#include "common/base/units.hpp"

namespace slurmgate::benchmark {
namespace {

using bridge::view_of;

Json text_or_null(const char* text) { return view_of(text).empty() ? Json() : Json(text); }

template <class T, class Question>
Result<T> ask(std::chrono::milliseconds timeout, Question question) {
    std::packaged_task<Result<T>()> task([question] {
        static std::once_flag started;
        std::call_once(started, [] { slurm_init(nullptr); });
        return question();
    });
    auto answer = task.get_future();
    std::thread(std::move(task)).detach();
    if (answer.wait_for(timeout) != std::future_status::ready)
        return failure("slurmctld does not answer");
    return answer.get();
}

JobRecord::End end_of(const job_info_t& job) {
    switch (job.job_state & JOB_STATE_BASE) {
        case JOB_TIMEOUT:
        case JOB_DEADLINE: return JobRecord::End::timeout;
        case JOB_PENDING:  // Requeued.
        case JOB_PREEMPTED:
        case JOB_CANCELLED: return JobRecord::End::cancelled;
        case JOB_NODE_FAIL:
        case JOB_OOM: return JobRecord::End::failed;
        default: return JobRecord::End::none;
    }
}

// Accounting lists GPUs only where the site tracks them; the other list is `gpu[:TYPE]:COUNT`.
Count gpus_of(const job_info_t& job) {
    constexpr std::string_view tracked = "gres/gpu=";
    for (const auto& entry : split(view_of(job.tres_alloc_str))) {
        if (entry.starts_with(tracked))
            return parse_count(entry.substr(tracked.size())).value_or(0);
    }
    Count gpus = 0;
    for (const auto& entry : split(view_of(job.gres_total))) {
        const Strings parts = split(entry, ":/=");
        if (contains(parts, "gpu")) gpus += parse_count(parts.back()).value_or(0);
    }
    return gpus;
}

Json describe(const std::vector<const job_info_t*>& components) {
    Count nodes = 0;
    Count tasks = 0;
    Count cores = 0;
    Count gpus = 0;
    Names node_lists;
    Names partitions;
    for (const auto* part : components) {
        nodes += part->num_nodes;
        const bool tasks_given = part->num_tasks != 0 && part->num_tasks != NO_VAL;
        tasks += tasks_given ? part->num_tasks : part->num_nodes;
        cores += part->num_cpus;
        gpus += gpus_of(*part);
        node_lists.emplace_back(view_of(part->nodes));
        add_once(partitions, std::string(view_of(part->partition)));
    }
    const auto& job = *components.front();
    const bool in_array = job.array_task_id != NO_VAL;
    const passwd* user = getpwuid(job.user_id);
    return Json::object({
        {"array_job_id", in_array ? Json(job.array_job_id) : Json()},
        {"array_task_id", in_array ? Json(job.array_task_id) : Json()},
        {"restart_count", job.restart_cnt},
        {"job_name", text_or_null(job.name)},
        {"user", text_or_null(user == nullptr ? nullptr : user->pw_name)},
        {"cluster",
         text_or_null(job.cluster != nullptr ? job.cluster : std::getenv("SLURM_CLUSTER_NAME"))},
        {"partition", join(partitions, ",")},
        {"account", text_or_null(job.account)},
        {"qos", text_or_null(job.qos)},
        {"reservation", text_or_null(job.resv_name)},
        {"nodes", nodes},
        {"tasks", tasks},
        {"cpus_per_task", job.cpus_per_task == NO_VAL16 ? 1 : std::max<int>(job.cpus_per_task, 1)},
        {"cores", cores},
        {"gpus", gpus},
        {"node_list", join(node_lists, ",")},
        {"submit_time", job.submit_time},
        {"start_time", job.start_time},
        {"time_limit", job.time_limit >= NO_VAL ? Json() : Json(Count{job.time_limit} * 60)},
    });
}

Result<JobRecord> load_job(std::uint32_t id) {
    job_info_msg_t* answer = nullptr;
    if (slurm_load_job(&answer, id, SHOW_ALL | SHOW_DETAIL) != SLURM_SUCCESS) {
        return failure("cannot look up job {}: {}", id, slurm_strerror(errno));
    }
    const bridge::Owned<job_info_msg_t> owner(answer, bridge::free_jobs);
    // The id of an array's last task also names the whole array.
    std::vector<const job_info_t*> components;
    for (std::uint32_t index = 0; index < answer->record_count; ++index) {
        const auto& job = answer->job_array[index];
        if (job.job_id == id || job.het_job_id == id) components.push_back(&job);
    }
    if (components.empty()) return failure("slurmctld does not know job {}", id);
    std::ranges::sort(components, {}, &job_info_t::het_job_offset);
    JobRecord record;
    record.end = end_of(*components.front());
    const job_info_t& job = *components.front();
    const auto state = job.job_state & JOB_STATE_BASE;
    record.is_over = state != JOB_RUNNING && state != JOB_SUSPENDED;
    record.label = job.array_task_id == NO_VAL
                       ? std::to_string(id)
                       : fmt::format("{}_{}", job.array_job_id, job.array_task_id);
    constexpr std::uint64_t per_cpu = MEM_PER_CPU;
    if (job.pn_min_memory != NO_VAL64) record.least_mebibytes = job.pn_min_memory & ~per_cpu;
    if (job.batch_flag != 0) record.script = view_of(job.command);
    for (const auto& entry : split(view_of(job.gres_total))) {
        const Strings parts = split(entry, ":/=");
        if (const auto gpu = std::ranges::find(parts, "gpu"); parts.end() - gpu == 3)
            add_once(record.gpu_types, gpu[1]);
    }
    record.working_directory = view_of(components.front()->work_dir);
    record.required_nodes =
        bridge::expand_hostlist(std::string(view_of(job.req_nodes))).value_or(Names());
    record.description = describe(components);
    for (const auto* part : components) {
        record.components.push_back(
            {part->job_id,
             bridge::expand_hostlist(std::string(view_of(part->nodes))).value_or(Names())});
    }
    return record;
}

}  // namespace

Names JobRecord::nodes() const {
    Names all;
    for (const auto& component : components)
        all.insert(all.end(), component.nodes.begin(), component.nodes.end());
    drop_repeated(all);
    return all;
}

const char* JobRecord::state_for(End end) {
    if (end == End::timeout) return "timeout";
    return end == End::cancelled ? "cancelled" : "failed";
}

Result<JobRecord> ask_for_job(std::uint32_t job, std::chrono::milliseconds timeout) {
    return ask<JobRecord>(timeout, [job] { return load_job(job); });
}

Result<NodeSettings> ask_for_node_settings(std::chrono::milliseconds timeout) {
    return ask<NodeSettings>(timeout, []() -> Result<NodeSettings> {
        slurm_conf_t* configuration = nullptr;
        if (slurm_load_ctl_conf(0, &configuration) != SLURM_SUCCESS) {
            return failure("cannot read Slurm's configuration: {}", slurm_strerror(errno));
        }
        NodeSettings settings;
        if (configuration->tmp_fs != nullptr) settings.temporary_directory = configuration->tmp_fs;
        settings.kill_wait = std::chrono::seconds(configuration->kill_wait);
        const auto energy = view_of(configuration->acct_gather_energy_type);
        settings.counts_energy = !energy.empty() && !energy.ends_with("none");
        slurm_free_ctl_conf(configuration);
        return settings;
    });
}

Json bad_nodes_json(const NodeFaults& faults) {
    Json list = Json::array();
    for (const auto& [node, reason] : faults)
        list.push(Json::object({{"node", node}, {"reason", reason}}));
    return list;
}

NodeFaults ask_for_departed_nodes(std::uint32_t job, const Names& nodes,
                                  std::chrono::milliseconds timeout) {
    const auto record = ask_for_job(job, timeout);
    const Names departed = record && !record->is_over ? without(nodes, record->nodes()) : Names();
    if (departed.empty()) return {};
    NodeFaults faults = ask_for_down_nodes(departed, timeout).value_or(NodeFaults());
    for (const auto& node : departed) faults.try_emplace(node, "it has left the job");
    return faults;
}

Result<NodeFaults> ask_for_down_nodes(const Names& nodes, std::chrono::milliseconds timeout) {
    return ask<NodeFaults>(
        timeout, [wanted = std::set(nodes.begin(), nodes.end())]() -> Result<NodeFaults> {
            node_info_msg_t* answer = nullptr;
            if (slurm_load_node(0, &answer, SHOW_ALL) != SLURM_SUCCESS)
                return failure("cannot look up the job's nodes: {}", slurm_strerror(errno));
            const bridge::Owned<node_info_msg_t> owner(answer, bridge::free_nodes);
            NodeFaults reasons;
            for (const auto& node : std::span(answer->node_array, answer->record_count)) {
                const std::string name(view_of(node.name));
                if (!wanted.contains(name)) continue;
                if ((node.node_state & NODE_STATE_BASE) == NODE_STATE_DOWN) {
                    reasons[name] = node.reason != nullptr
                                        ? fmt::format("it is down: {}", node.reason)
                                        : "it is down";
                } else if ((node.node_state & NODE_STATE_NO_RESPOND) != 0) {
                    reasons[name] = "it does not respond to Slurm";
                }
            }
            return reasons;
        });
}

}  // namespace slurmgate::benchmark
