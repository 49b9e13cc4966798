// SPDX-License-Identifier: GPL-2.0-or-later
// The bindings for options that tune where and how a job runs, beyond its size and its time.
#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "common/job/canonical.hpp"
#include "common/job/spellings.hpp"
#include "job_submit/request/codecs.hpp"

#include "bridge/api/memory.hpp"
#include "bridge/api/slurm.hpp"

namespace slurmgate::codec {
namespace {

struct Code {
    std::string_view name;
    std::uint64_t number;
};
using Codes = std::span<const Code>;

std::string name_of(Codes codes, std::uint64_t number) {
    const auto found = std::ranges::find(codes, number, &Code::number);
    return found == codes.end() ? "" : std::string(found->name);
}

Names names_in(Codes codes, std::uint64_t bits) {
    Names names;
    for (const auto& code : codes) {
        if ((bits & code.number) == code.number) names.emplace_back(code.name);
    }
    return names;
}

template <class Raw = std::uint32_t>
Raw code_of(Codes codes, std::string_view name) {
    const Code* code = find_named(codes, name);
    return code == nullptr ? 0 : static_cast<Raw>(code->number);
}

constexpr auto open_modes =
    std::to_array<Code>({{"append", OPEN_MODE_APPEND}, {"truncate", OPEN_MODE_TRUNCATE}});
constexpr auto x11_targets = std::to_array<Code>({{"all", X11_FORWARD_ALL},
                                                  {"batch", X11_FORWARD_BATCH},
                                                  {"first", X11_FORWARD_FIRST},
                                                  {"last", X11_FORWARD_LAST}});
constexpr auto profiles = std::to_array<Code>({{"all", ACCT_GATHER_PROFILE_ALL},
                                               {"none", ACCT_GATHER_PROFILE_NONE},
                                               {"energy", ACCT_GATHER_PROFILE_ENERGY},
                                               {"task", ACCT_GATHER_PROFILE_TASK},
                                               {"lustre", ACCT_GATHER_PROFILE_LUSTRE},
                                               {"network", ACCT_GATHER_PROFILE_NETWORK}});
constexpr auto gres_flags = std::to_array<Code>({
    {"disable-binding", GRES_DISABLE_BIND}, {"enforce-binding", GRES_ENFORCE_BIND},
#if SLURM_VERSION_NUMBER >= SINCE_TASKS_PER_SHARING
        {"one-task-per-sharing", GRES_ONE_TASK_PER_SHARING},
        {"multiple-tasks-per-sharing", GRES_MULT_TASKS_PER_SHARING},
#endif
#if SLURM_VERSION_NUMBER >= SINCE_ALLOW_TASK_SHARING
        {"allow-task-sharing", GRES_ALLOW_TASK_SHARING},
#endif
});
constexpr auto cpu_bindings = std::to_array<Code>({{"verbose", CPU_BIND_VERBOSE},
                                                   {"threads", CPU_BIND_TO_THREADS},
                                                   {"cores", CPU_BIND_TO_CORES},
                                                   {"sockets", CPU_BIND_TO_SOCKETS},
                                                   {"ldoms", CPU_BIND_TO_LDOMS},
                                                   {"none", CPU_BIND_NONE},
                                                   {"rank", 0x40},
                                                   {"rank_ldom", CPU_BIND_LDRANK},
                                                   {"map_cpu:", CPU_BIND_MAP},
                                                   {"mask_cpu:", CPU_BIND_MASK},
                                                   {"map_ldom:", CPU_BIND_LDMAP},
                                                   {"mask_ldom:", CPU_BIND_LDMASK}});
constexpr auto mem_bindings = std::to_array<Code>({{"verbose", MEM_BIND_VERBOSE},
                                                   {"sort", MEM_BIND_SORT},
                                                   {"prefer", MEM_BIND_PREFER},
                                                   {"none", MEM_BIND_NONE},
                                                   {"rank", MEM_BIND_RANK},
                                                   {"local", MEM_BIND_LOCAL},
                                                   {"map_mem:", MEM_BIND_MAP},
                                                   {"mask_mem:", MEM_BIND_MASK}});
constexpr auto frequencies = std::to_array<Code>({{"low", CPU_FREQ_LOW},
                                                  {"medium", CPU_FREQ_MEDIUM},
                                                  {"high", CPU_FREQ_HIGH},
                                                  {"highm1", CPU_FREQ_HIGHM1}});
constexpr auto governors = std::to_array<Code>({{"conservative", CPU_FREQ_CONSERVATIVE},
                                                {"ondemand", CPU_FREQ_ONDEMAND},
                                                {"performance", CPU_FREQ_PERFORMANCE},
                                                {"powersave", CPU_FREQ_POWERSAVE},
                                                {"userspace", CPU_FREQ_USERSPACE},
                                                {"schedutil", CPU_FREQ_SCHEDUTIL}});
// A distribution has four bits each for nodes, sockets and cores.
constexpr auto node_layouts = std::to_array<Code>({{"cyclic", SLURM_DIST_CYCLIC},
                                                   {"block", SLURM_DIST_BLOCK},
                                                   {"arbitrary", SLURM_DIST_ARBITRARY},
                                                   {"plane", SLURM_DIST_PLANE}});
constexpr auto inner_layouts = std::to_array<Code>({{"cyclic", 1}, {"block", 2}, {"fcyclic", 3}});
constexpr auto packings =
    std::to_array<Code>({{"pack", SLURM_DIST_PACK_NODES}, {"nopack", SLURM_DIST_NO_PACK_NODES}});

template <const auto& codes>
struct Word {
    static void decode(std::uint64_t raw, std::string& value) { value = name_of(codes, raw); }
    template <class Raw>
    static std::optional<Raw> encode(const std::string& value, Raw) {
        return code_of<Raw>(codes, value);
    }
};

// The field's other bits stay as they are.
template <const auto& codes>
struct Words {
    static void decode(std::uint64_t raw, Names& value) {
        value = names_in(codes, raw);
        if (contains(value, "all")) value = {"all"};
    }
    template <class Raw>
    static std::optional<Raw> encode(const Names& value, Raw raw) {
        for (const auto& code : codes) raw &= static_cast<Raw>(~code.number);
        for (const auto& name : value) {
            if (find_named(codes, name) == nullptr) return std::nullopt;
            raw |= code_of<Raw>(codes, name);
        }
        return raw;
    }
};

template <std::uint64_t on, std::uint64_t off = 0>
struct Bit {
    template <class Value>
    static void decode(std::uint64_t raw, Value& value) {
        if ((raw & (on | off)) != 0) value = (raw & on) != 0;
    }
    static std::optional<std::uint64_t> encode(std::optional<bool> value, std::uint64_t raw) {
        raw &= ~(on | off);
        return value ? raw | (*value ? on : off) : raw;
    }
};

struct NoKill {
    static void decode(std::uint16_t raw, bool& value) { value = raw == 0; }
    static std::optional<std::uint16_t> encode(bool value, std::uint16_t) {
        return value ? 0 : NO_VAL16;
    }
};

struct Seconds {
    static void decode(std::uint32_t raw, std::optional<Duration>& value) {
        if (raw == NO_VAL) return;
        value = raw == INFINITE ? Duration::unlimited() : Duration(std::chrono::seconds(raw));
        if (raw == 0) value.reset();
    }
    static std::optional<std::uint32_t> encode(std::optional<Duration> value, std::uint32_t) {
        if (!value) return NO_VAL;
        if (value->seconds().count() >= NO_VAL) return INFINITE;
        return static_cast<std::uint32_t>(value->seconds().count());
    }
};

// One field holds cores and threads, told apart by a bit. INFINITE16 in an update clears it.
template <std::uint16_t mark>
struct Specialised {
    static void decode(std::uint16_t raw, std::optional<Count>& value) {
        if (raw == NO_VAL16) return;
        value.reset();
        if (raw != INFINITE16 && (raw & CORE_SPEC_THREAD) == mark) value = raw ^ mark;
    }
    static std::optional<std::uint16_t> encode(std::optional<Count> value, std::uint16_t raw) {
        if (!value) return (raw & CORE_SPEC_THREAD) == mark ? NO_VAL16 : raw;
        if (*value >= NO_VAL16 - CORE_SPEC_THREAD) return std::nullopt;
        return static_cast<std::uint16_t>(*value | mark);
    }
};

struct GpuFrequency {
    static void decode(std::string_view raw, std::string& value) { value = gpu_setting(raw); }
    static std::string encode(const std::string& value, std::string_view) {
        return value.empty() ? "" : "gpu:" + value;
    }
};

struct GpuBinding : GpuFrequency {
    static std::string encode(const std::string& value, std::string_view raw) {
        Strings entries = split(other_settings(raw), "+");
        if (!value.empty())
            entries.push_back(
                (SLURM_VERSION_NUMBER >= SINCE_GRES_WITH_SLASH ? "gres/gpu:" : "gpu:") + value);
        return join(entries, "+");
    }
};

void read_distribution(const Desc& request, Job& job) {
    const std::uint32_t raw = request.task_dist;
    if (raw == NO_VAL || raw == SLURM_DIST_UNKNOWN) return;
    Strings levels{name_of(node_layouts, raw & 0xFU), name_of(inner_layouts, (raw >> 4U) & 0xFU),
                   name_of(inner_layouts, (raw >> 8U) & 0xFU)};
    if (levels[0] == "plane") levels[0] += fmt::format("={}", request.plane_size);
    std::erase(levels, "");
    Strings parts = names_in(packings, raw);
    if (!levels.empty()) parts.insert(parts.begin(), join(levels, ":"));
    job.distribution = join(parts, ",");
}

bool write_distribution(const Job& job, Draft& draft) {
    std::uint32_t layout = 0;
    std::uint32_t packing = 0;
    unsigned shift = 0;
    draft.numbers.plane_size = NO_VAL16;
    for (const auto& word : split(job.distribution, ":,=")) {
        if (const auto size = parse_count(word))
            draft.numbers.plane_size = static_cast<std::uint16_t>(*size);
        packing |= code_of(packings, word);
        layout |= code_of(shift == 0 ? Codes(node_layouts) : Codes(inner_layouts), word) << shift;
        shift += 4;
    }
    draft.numbers.task_dist = (layout != 0 ? layout : std::uint32_t{SLURM_DIST_UNKNOWN}) | packing;
    return true;
}

void read_cpu_freq(const Desc& request, Job& job) {
    if (request.cpu_freq_min == NO_VAL && request.cpu_freq_max == NO_VAL &&
        request.cpu_freq_gov == NO_VAL)
        return;
    Strings range;
    for (const auto raw : {request.cpu_freq_min, request.cpu_freq_max}) {
        if (raw == NO_VAL || raw == 0) continue;
        const auto name = name_of(frequencies, raw);
        range.push_back(name.empty() ? std::to_string(raw) : name);
    }
    const bool is_implied = range.size() == 1 && request.cpu_freq_gov == CPU_FREQ_USERSPACE;
    Strings parts{join(range, "-"), is_implied ? "" : name_of(governors, request.cpu_freq_gov)};
    std::erase(parts, "");
    job.cpu_freq = join(parts, ":");
}

bool write_cpu_freq(const Job& job, Draft& draft) {
    auto& request = draft.numbers;
    request.cpu_freq_min = request.cpu_freq_max = request.cpu_freq_gov = NO_VAL;
    for (const auto& word : split(job.cpu_freq, "-:")) {
        if (const auto governor = code_of(governors, word); governor != 0) {
            request.cpu_freq_gov = governor;
            continue;
        }
        request.cpu_freq_min = request.cpu_freq_max;
        request.cpu_freq_max =
            static_cast<std::uint32_t>(parse_count(word).value_or(code_of(frequencies, word)));
    }
    if (SLURM_VERSION_NUMBER >= SINCE_IMPLIED_GOVERNOR && request.cpu_freq_max != NO_VAL &&
        request.cpu_freq_min == NO_VAL)
        request.cpu_freq_gov = CPU_FREQ_USERSPACE;
    return true;
}

void read_signal(const Desc& request, Job& job) {
    if (request.warn_signal == 0) return;
    const auto flags = fmt::format("{}{}", (request.warn_flags & KILL_JOB_RESV) != 0 ? "R" : "",
                                   (request.warn_flags & KILL_JOB_BATCH) != 0 ? "B" : "");
    job.signal = fmt::format("{}{}{}@{}", flags, flags.empty() ? "" : ":",
                             spelling::signal_name(request.warn_signal), request.warn_time);
}

bool write_signal(const Job& job, Draft& draft) {
    auto& request = draft.numbers;
    request.warn_flags = request.warn_signal = request.warn_time = 0;
    const Strings parts = split(job.signal, ":@");
    if (parts.size() < 2) return parts.empty();
    if (parts.size() > 2 && contains(parts[0], 'R')) request.warn_flags |= KILL_JOB_RESV;
    if (parts.size() > 2 && contains(parts[0], 'B')) request.warn_flags |= KILL_JOB_BATCH;
    request.warn_signal =
        static_cast<std::uint16_t>(spelling::signal_number(parts[parts.size() - 2]));
    request.warn_time = static_cast<std::uint16_t>(parse_count(parts.back()).value_or(0));
    return true;
}

#if SLURM_VERSION_NUMBER >= SINCE_MEM_UPDATE
void read_mem_update(const Desc& request, Job& job) {
    if (request.mem_update_delay == 0) return;
    job.mem_update = fmt::format("{}@{}", request.mem_update_margin, request.mem_update_delay);
}

bool write_mem_update(const Job& job, Draft& draft) {
    const Strings parts = split(job.mem_update.empty() ? "0@0" : job.mem_update, "@");
    const auto number = [](const std::string& text) {
        return static_cast<std::uint16_t>(parse_count(text).value_or(0));
    };
    draft.numbers.mem_update_margin = number(parts.front());
    draft.numbers.mem_update_delay = number(parts.back());
    return true;
}

void complete_mem_update(Desc& copy, const Record& record) {
    copy.mem_update_margin = record.mem_update_margin;
    copy.mem_update_delay = record.mem_update_delay;
}
#endif

std::string binding_text(Codes codes, std::uint16_t type, const char* list) {
    if (type == NO_VAL16 || type == 0) return {};
    auto text = join(names_in(codes, type), ",");
    if (text.ends_with(':')) text += bridge::view_of(list);
    return text;
}

void read_what_is_never_written(const Desc& request, Job& job) {
    job.cpu_bind = binding_text(cpu_bindings, request.cpu_bind_type, request.cpu_bind);
    job.mem_bind = binding_text(mem_bindings, request.mem_bind_type, request.mem_bind);
    job.tres_bind = other_settings(bridge::view_of(request.tres_bind));
    job.x11 = name_of(x11_targets, request.x11);
    Number<>::decode(request.priority, job.priority);
    Flag::decode(request.immediate, job.immediate);
    job.context = bridge::view_of(request.req_context);
    job.submit_host = bridge::view_of(request.alloc_node);
#if SLURM_VERSION_NUMBER >= SINCE_CONTAINER_ID
    job.container_id = bridge::view_of(request.container_id);
#endif
#if SLURM_VERSION_NUMBER >= SINCE_EXTERNAL_JOBS
    job.external = (request.bitflags & EXTERNAL_JOB) != 0;
#endif
#if SLURM_VERSION_NUMBER < SINCE_NO_POWER_FLAGS
    if ((request.power_flags & SLURM_POWER_FLAGS_LEVEL) != 0) job.power = {"level"};
#endif
}

// For a member that takes several fields, none of which an update can change.
template <auto member>
constexpr Binding spread(
    std::string_view name, void (*read)(const Desc&, Job&),
    bool (*write)(const Job&, Draft&) = [](const Job&, Draft&) { return false; },
    decltype(Binding::complete) complete = Binding{}.complete) {
    return {name,  [](const Desc&, const Desc&) { return false; },
            read,  [](const Job& one, const Job& other) { return one.*member != other.*member; },
            write, complete};
}

constexpr std::array tuning_table {
    bind<&Job::core_spec, &Desc::core_spec, Specialised<0>>("core_spec"),
        bind<&Job::thread_spec, &Desc::core_spec, Specialised<CORE_SPEC_THREAD>>("thread_spec"),
        bind<&Job::switches, &Desc::req_switch, Number<>, &Record::req_switch>("switches"),
        bind<&Job::switches_wait, &Desc::wait4switch, Seconds, &Record::wait4switch>(
            "switches_wait"),
        bind<&Job::spread_job, &Desc::bitflags, Bit<SPREAD_JOB>>("spread_job"),
        bind<&Job::use_min_nodes, &Desc::bitflags, Bit<USE_MIN_NODES>>("use_min_nodes"),
        bind<&Job::clusters, &Desc::clusters, List>("clusters"),
        bind<&Job::cluster_constraint, &Desc::cluster_features, Text>("cluster_constraint"),
        bind<&Job::batch_constraint, &Desc::batch_features, Text, &Record::batch_features>(
            "batch_constraint"),
        bind<&Job::network, &Desc::network, Text>("network"),
        bind<&Job::burst_buffer, &Desc::burst_buffer, Text, &Record::burst_buffer>("burst_buffer"),
        spread<&Job::distribution>("distribution", read_distribution, write_distribution),
        bind<&Job::gpu_bind, &Desc::tres_bind, GpuBinding>("gpu_bind"),
        bind<&Job::gres_flags, &Desc::bitflags, Words<gres_flags>>("gres_flags"),
        spread<&Job::cpu_freq>("cpu_freq", read_cpu_freq, write_cpu_freq),
        bind<&Job::gpu_freq, &Desc::tres_freq, GpuFrequency>("gpu_freq"),
        bind<&Job::reboot, &Desc::reboot, Flag, &Record::reboot>("reboot"),
        bind<&Job::delay_boot, &Desc::delay_boot, Seconds, &Record::delay_boot>("delay_boot"),
        bind<&Job::wait_all_nodes, &Desc::wait_all_nodes, Flag>("wait_all_nodes"),
        bind<&Job::kill_on_invalid_dep, &Desc::bitflags, Bit<KILL_INV_DEP, NO_KILL_INV_DEP>>(
            "kill_on_invalid_dep"),
        bind<&Job::no_kill, &Desc::kill_on_node_fail, NoKill>("no_kill"),
        spread<&Job::signal>("signal", read_signal, write_signal),
        bind<&Job::container, &Desc::container, Text>("container"),
        bind<&Job::open_mode, &Desc::open_mode, Word<open_modes>>("open_mode"),
        bind<&Job::acctg_freq, &Desc::acctg_freq, Text>("acctg_freq"),
        bind<&Job::profile, &Desc::profile, Words<profiles>, &Record::profile>("profile"),
        bind<&Job::extra, &Desc::extra, Text>("extra"),
        spread<&Job::cpu_bind>("cpu_bind", read_what_is_never_written),
#if SLURM_VERSION_NUMBER >= SINCE_SEGMENTS
        bind<&Job::segment, &Desc::segment_size, Number<>>("segment"),
#endif
#if SLURM_VERSION_NUMBER >= SINCE_STEPMGR
        bind<&Job::resv_ports, &Desc::resv_port_cnt, Number<0>>("resv_ports"),
        bind<&Job::stepmgr, &Desc::bitflags, Bit<STEPMGR_ENABLED>>("stepmgr"),
#endif
#if SLURM_VERSION_NUMBER >= SINCE_OOM_KILL_STEP
        bind<&Job::oom_kill_step, &Desc::oom_kill_step, Flag>("oom_kill_step"),
#endif
#if SLURM_VERSION_NUMBER >= SINCE_EXPEDITED_REQUEUE
        bind<&Job::expedited_requeue, &Desc::bitflags, Bit<EXPEDITED_REQUEUE>>("expedited_requeue"),
#endif
#if SLURM_VERSION_NUMBER >= SINCE_SEGMENT_PLACEMENT
        bind<&Job::spread_segments, &Desc::bitflags, Bit<SPREAD_SEGMENTS>>("spread_segments"),
        bind<&Job::consolidate_segments, &Desc::bitflags, Bit<CONSOLIDATE_SEGMENTS>>(
            "consolidate_segments"),
#endif
#if SLURM_VERSION_NUMBER >= SINCE_MEM_UPDATE
        spread<&Job::mem_update>("mem_update", read_mem_update, write_mem_update,
                                 complete_mem_update),
#endif
#if SLURM_VERSION_NUMBER >= SINCE_CONTAINER_TYPE
        bind<&Job::container_type, &Desc::container_type, Text>("container_type"),
#endif
};

}  // namespace

std::span<const Binding> tuning_bindings() { return tuning_table; }

void read_tuning(const Desc& request, Job& job) { read_rows<tuning_table>(request, job); }

void add_differing_tuning(const Job& one, const Job& other, std::vector<const Binding*>& found) {
    add_differing_rows<tuning_table>(one, other, found);
}

}  // namespace slurmgate::codec
