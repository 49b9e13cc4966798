// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/partition_request.hpp"

#include <limits>
#include <map>
#include <variant>

#include "common/base/units.hpp"

namespace slurmgate {
namespace {

using Info = partition_info_t;

struct FlagBits {
    std::uint32_t on;
    std::uint32_t off;
};
struct MinutesField {
    std::uint32_t Info::*member;
};
/// `PartitionRequest::set` knows these by their keys.
struct OwnForm {};

struct LiveSetting {
    const char* key;
    const char* slurms_default;
    std::variant<OwnForm, char * Info::*, std::uint32_t Info::*, std::uint16_t Info::*,
                 MinutesField, FlagBits>
        form;
};

constexpr LiveSetting live_settings[] = {
    {"AllocNodes", "ALL", &Info::allow_alloc_nodes},
    {"AllowAccounts", "ALL", &Info::allow_accounts},
    {"AllowGroups", "ALL", &Info::allow_groups},
    {"AllowQos", "ALL", &Info::allow_qos},
    {"Alternate", "", &Info::alternate},
    {"CpuBind", ""},
    {"Default", "NO", FlagBits{PART_FLAG_DEFAULT, PART_FLAG_DEFAULT_CLR}},
    {"DefaultTime", "", MinutesField{&Info::default_time}},
    {"DefCpuPerGPU", ""},
    {"DefMemPerCPU", "UNLIMITED"},
    {"DefMemPerGPU", ""},
    {"DefMemPerNode", "UNLIMITED"},
    {"DenyAccounts", "", &Info::deny_accounts},
    {"DenyQos", "", &Info::deny_qos},
    {"DisableRootJobs", "NO", FlagBits{PART_FLAG_NO_ROOT, PART_FLAG_NO_ROOT_CLR}},
    {"ExclusiveUser", "NO", FlagBits{PART_FLAG_EXCLUSIVE_USER, PART_FLAG_EXC_USER_CLR}},
    {"GraceTime", "0", &Info::grace_time},
    {"Hidden", "NO", FlagBits{PART_FLAG_HIDDEN, PART_FLAG_HIDDEN_CLR}},
    {"LLN", "NO", FlagBits{PART_FLAG_LLN, PART_FLAG_LLN_CLR}},
    {"MaxCPUsPerNode", "UNLIMITED", &Info::max_cpus_per_node},
    {"MaxMemPerCPU", "UNLIMITED"},
    {"MaxMemPerNode", "UNLIMITED"},
    {"MaxNodes", "UNLIMITED", &Info::max_nodes},
    {"MaxTime", "UNLIMITED", MinutesField{&Info::max_time}},
    {"MinNodes", "0", &Info::min_nodes},
    {"Nodes", "", &Info::nodes},
    {"OverSubscribe", "NO"},
    {"OverTimeLimit", "", &Info::over_time_limit},
    {"PreemptMode", ""},
    {"PriorityJobFactor", "1", &Info::priority_job_factor},
    {"PriorityTier", "1", &Info::priority_tier},
    {"QOS", "", &Info::qos_char},
    {"ReqResv", "NO", FlagBits{PART_FLAG_REQ_RESV, PART_FLAG_REQ_RESV_CLR}},
    {"RootOnly", "NO", FlagBits{PART_FLAG_ROOT_ONLY, PART_FLAG_ROOT_ONLY_CLR}},
    {"State", "UP"},
    {"TRESBillingWeights", "", &Info::billing_weights_str},
#if SLURM_VERSION_NUMBER >= SINCE_MAX_CPUS_PER_SOCKET
    {"MaxCPUsPerSocket", "UNLIMITED", &Info::max_cpus_per_socket},
#endif
#if SLURM_VERSION_NUMBER >= SINCE_POWER_DOWN_ON_IDLE
    {"PowerDownOnIdle", "NO", FlagBits{PART_FLAG_PDOI, PART_FLAG_PDOI_CLR}},
#endif
#if SLURM_VERSION_NUMBER >= SINCE_EXCLUSIVE_TOPO
    {"ExclusiveTopo", "NO", FlagBits{PART_FLAG_EXCLUSIVE_TOPO, PART_FLAG_EXC_TOPO_CLR}},
#endif
};

const LiveSetting* find_live_setting(const std::string& key) {
    static const auto by_key = [] {
        std::map<std::string, const LiveSetting*> all;
        for (const auto& setting : live_settings) all[lower(setting.key)] = &setting;
        return all;
    }();
    const auto found = by_key.find(lower(key));
    return found != by_key.end() ? found->second : nullptr;
}

struct FieldWriter {
    Info& info;
    char* value;

    void operator()(OwnForm) const {}
    void operator()(char* Info::*member) const { info.*member = value; }
    template <std::unsigned_integral Number>
    void operator()(Number Info::*member) const {
        if (*value != '\0')
            info.*member = static_cast<Number>(
                parse_count(value).value_or(std::numeric_limits<Number>::max()));
    }
    void operator()(MinutesField field) const {
        if (*value == '\0') return;
        const Duration time = parse_slurm_duration(value).value_or(Duration::unlimited());
        info.*field.member =
            time.is_unlimited()
                ? INFINITE
                : static_cast<std::uint32_t>(time.rounded_up_to_minutes().whole_minutes().count());
    }
    void operator()(FlagBits bits) const {
        info.flags =
            static_cast<decltype(info.flags)>(info.flags | (is_yes(value) ? bits.on : bits.off));
    }
};

template <class Number>
Number named_bits(const std::string& names,
                  std::initializer_list<std::pair<std::string_view, unsigned>> known) {
    unsigned bits = 0;
    for (const auto& [name, bit] : known) bits |= contains(split(lower(names)), name) ? bit : 0;
    return static_cast<Number>(bits);
}

std::uint64_t memory_field(const PartitionLine& line, const std::string& stem) {
    if (const Count per_node = parse_count(line.attribute(stem + "Node")).value_or(0); per_node > 0)
        return per_node;
    const Count per_cpu = parse_count(line.attribute(stem + "CPU")).value_or(0);
    return per_cpu > 0 ? per_cpu | MEM_PER_CPU : 0;
}

std::uint16_t sharing_field(const std::string& value) {
    constexpr Count usual_jobs = 4;
    const Strings parts = split(lower(value), ":");
    if (parts.empty() || parts[0] == "no") return 1;
    if (parts[0] == "exclusive") return 0;
    const Count jobs = parts.size() > 1 ? parse_count(parts[1]).value_or(usual_jobs) : usual_jobs;
    return static_cast<std::uint16_t>(parts[0] == "force" ? jobs | SHARED_FORCE : jobs);
}

}  // namespace

PartitionRequest::PartitionRequest(const PartitionLine& line, const Names& keys)
    : list_(slurm_list_create(nullptr), slurm_list_destroy) {
    slurm_init_part_desc_msg(&info_);
    info_.name = keep(line.name);
    for (const auto& key : keys) set(lower(key), line);
}

void PartitionRequest::set(const std::string& key, const PartitionLine& line) {
    const std::string value = line.attribute(key);
    if (const auto* setting = find_live_setting(key))
        std::visit(FieldWriter{info_, keep(value)}, setting->form);
    if (key.starts_with("defmemper") && key != "defmempergpu")
        info_.def_mem_per_cpu = memory_field(line, "DefMemPer");
    if (key.starts_with("maxmemper")) info_.max_mem_per_cpu = memory_field(line, "MaxMemPer");
    if (key.ends_with("pergpu") && info_.job_defaults_str == nullptr) set_gpu_defaults(line);
    if (key == "oversubscribe") info_.max_share = sharing_field(value);
    if (key == "state")
        info_.state_up = named_bits<std::uint16_t>(
            value, {{"up", PARTITION_UP}, {"down", PARTITION_DOWN}, {"drain", PARTITION_DRAIN}});
    if (key == "cpubind")
        info_.cpu_bind = named_bits<std::uint32_t>(value.empty() ? "off" : value,
                                                   {{"none", CPU_BIND_NONE},
                                                    {"socket", CPU_BIND_TO_SOCKETS},
                                                    {"ldom", CPU_BIND_TO_LDOMS},
                                                    {"core", CPU_BIND_TO_CORES},
                                                    {"thread", CPU_BIND_TO_THREADS},
                                                    {"off", CPU_BIND_OFF}});
    if (key == "preemptmode" && !value.empty())
        info_.preempt_mode = named_bits<std::uint16_t>(value, {{"suspend", PREEMPT_MODE_SUSPEND},
                                                               {"requeue", PREEMPT_MODE_REQUEUE},
                                                               {"cancel", PREEMPT_MODE_CANCEL}});
    if (key == "selecttypeparameters")
        info_.cr_type = named_bits<std::uint16_t>(
            replace_all(value, "_", ","), {{"core", SELECT_CORE}, {"socket", SELECT_SOCKET}});
}

// A request has them as text, and an answer as a list.
void PartitionRequest::set_gpu_defaults(const PartitionLine& line) {
    Strings items;
    for (const auto& [key, type] :
         {std::pair<const char*, std::uint16_t>("DefCpuPerGPU", JOB_DEF_CPU_PER_GPU),
          std::pair<const char*, std::uint16_t>("DefMemPerGPU", JOB_DEF_MEM_PER_GPU)}) {
        const auto amount = parse_count(line.attribute(key));
        if (!amount) continue;
        items.push_back(fmt::format("{}={}", key, *amount));
        slurm_list_append(list_.get(), &gpu_defaults_.emplace_back(job_defaults_t{type, *amount}));
    }
    info_.job_defaults_str = keep(join(items, ","));
    info_.job_defaults_list = list_.get();
}

PartitionLine slurms_defaults(const SlurmConf& conf) {
    PartitionLine line{"DEFAULT"};
    for (const auto& setting : live_settings)
        line.attributes.emplace_back(setting.key, setting.slurms_default);
    if (is_yes(conf.value("DisableRootJobs"))) line.set("DisableRootJobs", "YES");
    return line;
}

bool can_set_live(const std::string& key, const std::string& value) {
    // For these, a request cannot tell "none" from "no change".
    const bool cannot_be_unset =
        contains(Names{"defaulttime", "overtimelimit", "preemptmode"}, lower(key));
    return find_live_setting(key) != nullptr && !(cannot_be_unset && value.empty());
}

}  // namespace slurmgate
