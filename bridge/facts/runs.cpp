// SPDX-License-Identifier: GPL-2.0-or-later
#include "bridge/facts/runs.hpp"

#include <array>

#include "bridge/api/memory.hpp"
#include "bridge/facts/queue.hpp"
#include "common/base/hostlist.hpp"

namespace slurmgate::bridge {
namespace {

// Slurm counts the devices of a type once more under their resource.
void subtract_typed(GresList& list) {
    for (auto& all : list) {
        for (const auto& typed : list) {
            if (all.type.empty() && !typed.type.empty() && typed.name == all.name)
                all.count -= std::min(all.count, typed.count);
        }
    }
    std::erase_if(list, [](const Gres& gres) { return gres.count == 0; });
    std::ranges::sort(list, {}, [](const Gres& gres) { return std::tie(gres.name, gres.type); });
}

// A node that has left the partition since is taken to be like its first.
std::map<const NodeGroup*, Count> nodes_of(const Run& run, std::string_view list,
                                           const Layout* layout) {
    const auto* partition =
        layout != nullptr ? find_named(layout->partitions, run.partition) : nullptr;
    if (partition == nullptr || partition->nodes.empty()) return {{nullptr, run.nodes}};
    std::map<const NodeGroup*, Count> nodes;
    const Names names =
        partition->nodes.size() > 1 ? distinct_hosts(list).value_or(Names()) : Names();
    Count found = 0;
    for (const auto& group : partition->nodes)
        found += nodes[&group] = count_common(names, group.names);
    nodes[&partition->nodes.front()] += run.nodes - std::min(run.nodes, found);
    return nodes;
}

}  // namespace

RunKey key_of(const slurm_job_info_t& info) {
    return {info.job_id, instant_of(std::max(info.submit_time, info.resize_time))};
}

bool has_ended(const slurm_job_info_t& info) {
    return (info.job_state & JOB_STATE_BASE) > JOB_SUSPENDED;
}
bool is_pending(const slurm_job_info_t& info) {
    return (info.job_state & JOB_STATE_BASE) == JOB_PENDING;
}

std::string state_name(std::uint32_t state) {
    static constexpr std::array names{"PENDING",   "RUNNING",   "SUSPENDED", "COMPLETED",
                                      "CANCELLED", "FAILED",    "TIMEOUT",   "NODE_FAIL",
                                      "PREEMPTED", "BOOT_FAIL", "DEADLINE",  "OUT_OF_MEMORY"};
    if (state == JOB_REQUEUE) return "REQUEUED";
    if (state == JOB_RESIZING) return "RESIZING";
    if (state == JOB_REVOKED) return "REVOKED";
    return (state & JOB_STATE_BASE) < names.size() ? names.at(state & JOB_STATE_BASE) : "UNKNOWN";
}

void add_tres(std::string_view name, Count count, Run& run) {
    constexpr std::string_view gres = "gres/";
    if (name == "cpu") run.total.cores = count;
    if (name == "mem") run.total.memory = {count};
    if (name == "node") run.nodes = count;
    if (!name.starts_with(gres)) return;
    name.remove_prefix(gres.size());
    const auto colon = std::min(name.find(':'), name.size());
    run.total.gres.push_back({std::string(name.substr(0, colon)),
                              std::string(name.substr(std::min(colon + 1, name.size()))), count});
}

void finish_run(SettledRun& settled, std::string_view nodes, const Layout* layout) {
    Run& run = settled.run;
    subtract_typed(run.total.gres);
    run.node_share = in_nodes(run.total, nodes_of(run, nodes, layout));
    if (run.total.cores == 0 || settled.seconds < 0) settled.seconds = 0;
    run.hours = hours_in(settled.seconds);
}

SettledRun run_so_far(const slurm_job_info_t& info, const Layout* layout, Instant now) {
    const RunKey key = key_of(info);
    const bool is_suspended = (info.job_state & JOB_STATE_BASE) == JOB_SUSPENDED;
    SettledRun settled{.key = key,
                       .label = label_of(info),
                       .name = std::string(view_of(info.name)),
                       .run = {.partition = std::string(view_of(info.partition)),
                               .qos = lower(view_of(info.qos)),
                               .account = lower(view_of(info.account)),
                               .reservation = std::string(view_of(info.resv_name)),
                               .state = state_name(info.job_state & JOB_STATE_BASE),
                               .start = std::max(instant_of(info.start_time), key.second)},
                       .end = has_ended(info) ? instant_of(info.end_time)
                              : is_suspended  ? instant_of(info.suspend_time)
                                              : now};
    settled.seconds = info.start_time == 0 ? 0 : (settled.end - settled.run.start).count();
    // `suspend_time` is that of the last suspension or resumption.
    if (info.suspend_time != 0)
        settled.seconds = std::min(
            settled.seconds, info.pre_sus_time + unix_seconds(settled.end) - info.suspend_time);
    for (const auto& item : split(view_of(info.tres_alloc_str))) {
        const auto equals = item.rfind('=');
        const std::string amount = item.substr(equals + 1);
        add_tres(std::string_view(item).substr(0, equals),
                 parse_count(amount).value_or(parse_size(amount).value_or(Size()).mebibytes),
                 settled.run);
    }
    finish_run(settled, view_of(info.nodes), layout);
    return settled;
}

}  // namespace slurmgate::bridge
