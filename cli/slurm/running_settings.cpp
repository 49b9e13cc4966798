// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/running_settings.hpp"

#include <initializer_list>
#include <limits>

#include "bridge/api/memory.hpp"
#include "common/base/units.hpp"

namespace slurmgate {
namespace {

struct NamedValue {
    std::string_view name;
    std::uint64_t value;
};
using NamedValues = std::initializer_list<NamedValue>;

std::string name_of_value(std::uint64_t value, NamedValues known) {
    const auto* found = std::ranges::find(known, value, &NamedValue::value);
    return found != known.end() ? std::string(found->name) : "";
}

std::string names_of_bits(std::uint64_t bits, NamedValues known) {
    Names names;
    for (const auto& [name, bit] : known) {
        if ((bits & bit) != 0) names.emplace_back(name);
    }
    return join(names, ",");
}

std::string text_or(const char* text, std::string_view otherwise = "") {
    return std::string(text != nullptr && *text != '\0' ? text : otherwise);
}

/// Slurm's NO_VAL of that width is "".
template <class Number>
std::string number_setting(Number number) {
    constexpr auto infinite = std::numeric_limits<Number>::max();
    if (number == infinite) return "UNLIMITED";
    return number == infinite - 1 ? "" : std::to_string(number);
}

std::string minutes_setting(std::uint32_t minutes) {
    return minutes >= NO_VAL ? number_setting(minutes)
                             : to_slurm_text(Duration(std::chrono::minutes(minutes)));
}

// One field holds the figure for a node or for a CPU, told apart by a bit.
std::string memory_setting(std::uint64_t memory, std::uint64_t mark) {
    const std::uint64_t size = memory & ~MEM_PER_CPU;
    return (memory & MEM_PER_CPU) == mark && size != 0 && memory < NO_VAL64 ? std::to_string(size)
                                                                            : "UNLIMITED";
}

std::string preempt_mode_setting(std::uint16_t mode) {
    if (mode == NO_VAL16) return {};
    const std::string names = names_of_bits(mode, {{"GANG", PREEMPT_MODE_GANG},
                                                   {"WITHIN", PREEMPT_MODE_WITHIN},
                                                   {"SUSPEND", PREEMPT_MODE_SUSPEND},
                                                   {"REQUEUE", PREEMPT_MODE_REQUEUE},
                                                   {"CANCEL", PREEMPT_MODE_CANCEL}});
    return names.empty() ? "OFF" : names;
}

// Only the consumable resources. The bits kept their values when Slurm 25.11 renamed them.
std::string select_setting(std::uint16_t bits) {
    const std::string names =
        names_of_bits(bits, {{"CPU", 0x1}, {"SOCKET", 0x2}, {"CORE", 0x4}, {"MEMORY", 0x10}});
    return names.empty() ? "" : "CR_" + replace_all(names, ",", "_");
}

std::string sharing_setting(std::uint16_t max_share) {
    const unsigned jobs = max_share & ~unsigned{SHARED_FORCE};
    if (jobs == 0) return "EXCLUSIVE";
    if ((max_share & SHARED_FORCE) != 0) return fmt::format("FORCE:{}", jobs);
    return jobs == 1 ? "NO" : fmt::format("YES:{}", jobs);
}

std::string per_gpu_setting(const partition_info_t& partition, std::uint16_t type) {
    const auto* found = bridge::find_record<job_defaults_t>(
        partition.job_defaults_list, [&](const job_defaults_t& one) { return one.type == type; });
    return found != nullptr ? number_setting(found->value) : "";
}

}  // namespace

std::map<std::string, std::string> settings_of(const slurm_conf_t& configuration) {
    return {
        // Slurm's ACCOUNTING_ENFORCE_*, which it does not publish.
        {"accountingstorageenforce",
         names_of_bits(configuration.accounting_storage_enforce, {{"associations", 0x1},
                                                                  {"limits", 0x2},
                                                                  {"qos", 0x8},
                                                                  {"safe", 0x10},
                                                                  {"wckeys", 0x4}})},
        {"accountingstoragetres", text_or(configuration.accounting_storage_tres)},
        {"jobsubmitplugins", text_or(configuration.job_submit_plugins)},
        {"plugindir", text_or(configuration.plugindir)},
        {"preemptmode", preempt_mode_setting(configuration.preempt_mode)},
        {"preempttype", text_or(configuration.preempt_type)},
        {"prioritydecayhalflife",
         to_slurm_text(Duration(std::chrono::seconds(configuration.priority_decay_hl)))},
        {"priorityflags", names_of_bits(configuration.priority_flags ^ PRIORITY_FLAGS_FAIR_TREE,
                                        {{"DEPTH_OBLIVIOUS", PRIORITY_FLAGS_DEPTH_OBLIVIOUS},
                                         {"NO_FAIR_TREE", PRIORITY_FLAGS_FAIR_TREE}})},
        {"prioritytype", text_or(configuration.priority_type)},
        {"priorityusageresetperiod", name_of_value(configuration.priority_reset_period,
                                                   {{"NONE", PRIORITY_RESET_NONE},
                                                    {"NOW", PRIORITY_RESET_NOW},
                                                    {"DAILY", PRIORITY_RESET_DAILY},
                                                    {"WEEKLY", PRIORITY_RESET_WEEKLY},
                                                    {"MONTHLY", PRIORITY_RESET_MONTHLY},
                                                    {"QUARTERLY", PRIORITY_RESET_QUARTERLY},
                                                    {"YEARLY", PRIORITY_RESET_YEARLY}})},
        {"priorityweightfairshare", std::to_string(configuration.priority_weight_fs)},
        {"priorityweightpartition", std::to_string(configuration.priority_weight_part)},
        {"priorityweightqos", std::to_string(configuration.priority_weight_qos)},
        {"selecttypeparameters", select_setting(configuration.select_type_param)},
        {"slurm_version", text_or(configuration.version)},
        {"statesavelocation", text_or(configuration.state_save_location)},
    };
}

PartitionLine line_of(const partition_info_t& partition) {
    const auto flag = [&](std::uint64_t bit) {
        return (partition.flags & bit) != 0 ? "YES" : "NO";
    };
    return {text_or(partition.name),
            {
                {"AllocNodes", text_or(partition.allow_alloc_nodes, "ALL")},
                {"AllowAccounts", text_or(partition.allow_accounts, "ALL")},
                {"AllowGroups", text_or(partition.allow_groups, "ALL")},
                {"AllowQos", text_or(partition.allow_qos, "ALL")},
                {"Alternate", text_or(partition.alternate)},
                {"CpuBind", names_of_bits(partition.cpu_bind, {{"none", CPU_BIND_NONE},
                                                               {"socket", CPU_BIND_TO_SOCKETS},
                                                               {"ldom", CPU_BIND_TO_LDOMS},
                                                               {"core", CPU_BIND_TO_CORES},
                                                               {"thread", CPU_BIND_TO_THREADS},
                                                               {"off", CPU_BIND_OFF}})},
                {"Default", flag(PART_FLAG_DEFAULT)},
                {"DefaultTime", minutes_setting(partition.default_time)},
                {"DefCpuPerGPU", per_gpu_setting(partition, JOB_DEF_CPU_PER_GPU)},
                {"DefMemPerCPU", memory_setting(partition.def_mem_per_cpu, MEM_PER_CPU)},
                {"DefMemPerGPU", per_gpu_setting(partition, JOB_DEF_MEM_PER_GPU)},
                {"DefMemPerNode", memory_setting(partition.def_mem_per_cpu, 0)},
                {"DenyAccounts", text_or(partition.deny_accounts)},
                {"DenyQos", text_or(partition.deny_qos)},
                {"DisableRootJobs", flag(PART_FLAG_NO_ROOT)},
                {"Exclusive", partition.max_share == 0 ? "NODE" : "NO"},
                {"ExclusiveUser", flag(PART_FLAG_EXCLUSIVE_USER)},
                {"GraceTime", number_setting(partition.grace_time)},
                {"Hidden", flag(PART_FLAG_HIDDEN)},
                {"LLN", flag(PART_FLAG_LLN)},
                {"MaxCPUsPerNode", number_setting(partition.max_cpus_per_node)},
                {"MaxMemPerCPU", memory_setting(partition.max_mem_per_cpu, MEM_PER_CPU)},
                {"MaxMemPerNode", memory_setting(partition.max_mem_per_cpu, 0)},
                {"MaxNodes", number_setting(partition.max_nodes)},
                {"MaxTime", minutes_setting(partition.max_time)},
                {"MinNodes", number_setting(partition.min_nodes)},
                {"Nodes", text_or(partition.nodes)},
                {"NodeSets", text_or(partition.nodesets)},
                {"OverSubscribe", sharing_setting(partition.max_share)},
                {"OverTimeLimit", number_setting(partition.over_time_limit)},
                {"PreemptMode", preempt_mode_setting(partition.preempt_mode)},
                {"PriorityJobFactor", std::to_string(partition.priority_job_factor)},
                {"PriorityTier", std::to_string(partition.priority_tier)},
                {"QOS", text_or(partition.qos_char)},
                {"ReqResv", flag(PART_FLAG_REQ_RESV)},
                {"ResumeTimeout", number_setting(partition.resume_timeout)},
                {"RootOnly", flag(PART_FLAG_ROOT_ONLY)},
                {"SelectTypeParameters", select_setting(partition.cr_type)},
                {"State", name_of_value(partition.state_up, {{"UP", PARTITION_UP},
                                                             {"DOWN", PARTITION_DOWN},
                                                             {"DRAIN", PARTITION_DRAIN},
                                                             {"INACTIVE", PARTITION_INACTIVE}})},
                {"SuspendTime", number_setting(partition.suspend_time)},
                {"SuspendTimeout", number_setting(partition.suspend_timeout)},
                {"TRESBillingWeights", text_or(partition.billing_weights_str)},
#if SLURM_VERSION_NUMBER >= SINCE_MAX_CPUS_PER_SOCKET
                {"MaxCPUsPerSocket", number_setting(partition.max_cpus_per_socket)},
#endif
#if SLURM_VERSION_NUMBER >= SINCE_POWER_DOWN_ON_IDLE
                {"PowerDownOnIdle", flag(PART_FLAG_PDOI)},
#endif
#if SLURM_VERSION_NUMBER >= SINCE_EXCLUSIVE_TOPO
                {"ExclusiveTopo", flag(PART_FLAG_EXCLUSIVE_TOPO)},
#endif
#if SLURM_VERSION_NUMBER >= SINCE_PARTITION_TOPOLOGY
                {"Topology", text_or(partition.topology_name)},
#endif
            }};
}

}  // namespace slurmgate
