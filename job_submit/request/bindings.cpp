// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/request/bindings.hpp"

#include <array>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "common/job/canonical.hpp"
#include "common/job/fields.hpp"
#include "job_submit/request/codecs.hpp"

namespace slurmgate::codec {
namespace {

struct Nodes {
    static void decode(std::string_view raw, NodeList& value) {
        if (raw != value.text()) value = std::string(raw);
    }
    static std::string encode(const NodeList& value, std::string_view) { return value.text(); }
};

// The ticket of a budget is added after the rules, as the last word.
struct AdminComment : Text {
    static void decode(std::string_view raw, std::string& value) {
        const auto last_word = raw.rfind(' ') + 1;
        value =
            raw.substr(last_word).starts_with("slurmgate:") ? trim(raw.substr(0, last_word)) : raw;
    }
};

struct LicenseList {
    static void decode(std::string_view raw, Licenses& value) { value = Licenses::from_text(raw); }
    static std::string encode(const Licenses& value, std::string_view) { return value.to_text(); }
};

// No rule can change these, so the field stays as it is.
struct LicensesInTres {
    static void decode(std::string_view raw, Names& value) { value = licenses_in_tres(raw); }
    static std::string encode(const Names&, std::string_view raw) { return std::string(raw); }
};

struct Resources {
    static void decode(std::string_view raw, GresList& value) {
        auto list = parse_requested_gres(raw);
        if (!list) throw std::invalid_argument(list.error());
        value = std::move(*list);
    }
    static std::string encode(const GresList& value, std::string_view raw) {
        Strings entries = split(raw);
        std::erase_if(entries, [](const auto& entry) { return !is_other_tres(entry); });
        for (const auto& gres : value) entries.push_back(std::string(gres_prefix) + to_text(gres));
        return join(entries, ",");
    }
};

struct PerGpu {
    template <class Amount>
    static void decode(std::string_view raw, std::optional<Amount>& value) {
        GresList list;
        Resources::decode(raw, list);
        value.reset();
        for (const auto& gres : list) {
            // A policy may want to refuse --mem-per-gpu=0.
            const bool counts = gres.count > 0 || std::is_same_v<Amount, Size>;
            if (gres.is_gpu() && counts) value = std::max(value, {Amount{gres.count}});
        }
    }
    template <class Amount>
    static std::string encode(const std::optional<Amount>& value, std::string_view) {
        return value ? fmt::format("{}gpu:{}", gres_prefix, number_of(*value)) : "";
    }
};

// One field holds both spellings, told apart by a bit.
template <std::uint64_t mark>
struct Memory {
    static void decode(std::uint64_t raw, std::optional<Size>& value) {
        if (raw == NO_VAL64) return;
        value.reset();
        if ((raw & MEM_PER_CPU) == mark) value = Size{raw & ~MEM_PER_CPU};
    }
    static std::optional<std::uint64_t> encode(std::optional<Size> value, std::uint64_t raw) {
        if (!value) return (raw & MEM_PER_CPU) == mark ? NO_VAL64 : raw;
        if (value->mebibytes >= (NO_VAL64 & ~MEM_PER_CPU)) return std::nullopt;
        return value->mebibytes | mark;
    }
};

struct TimeLimit {
    static void decode(std::uint32_t raw, std::optional<Duration>& value) {
        if (raw == NO_VAL) return;
        value = raw == INFINITE || raw == 0 ? Duration::unlimited()
                                            : Duration(std::chrono::minutes(raw));
    }
    static std::optional<std::uint32_t> encode(std::optional<Duration> value, std::uint32_t) {
        if (!value) return NO_VAL;
        if (value->is_unlimited()) return INFINITE;
        const auto minutes = std::max<std::int64_t>(value->whole_minutes().count(), 1);
        if (minutes >= NO_VAL) return std::nullopt;
        return static_cast<std::uint32_t>(minutes);
    }
};

struct TimeMinimum : TimeLimit {
    static void decode(std::uint32_t raw, std::optional<Duration>& value) {
        TimeLimit::decode(raw, value);
        if (raw == 0) value.reset();
    }
};

struct Moment {
    static void decode(time_t raw, std::optional<Instant>& value) {
        constexpr time_t end_of_year_9999 = 253'402'214'400;
        if (raw > 0) value = Instant(std::chrono::seconds(std::min(raw, end_of_year_9999)));
    }
    static std::optional<time_t> encode(std::optional<Instant> value, time_t) {
        return value.value_or(Instant{}).time_since_epoch().count();
    }
};

// The controller tests this field against NO_VAL, so 0 would not do for "off".
struct Overcommit : Flag {
    static std::optional<std::uint8_t> encode(bool value, std::uint8_t) {
        return value ? 1 : NO_VAL8;
    }
};

struct Hold {
    static void decode(std::uint32_t raw, bool& value) { value = raw == 0; }
    static std::optional<std::uint32_t> encode(bool value, std::uint32_t) {
        return value ? 0 : NO_VAL;
    }
};

struct Nice {
    static constexpr std::int64_t offset = NICE_OFFSET;
    static void decode(std::uint32_t raw, std::optional<std::int64_t>& value) {
        if (raw != NO_VAL) value = raw - offset;
    }
    static std::optional<std::uint32_t> encode(std::optional<std::int64_t> value, std::uint32_t) {
        if (!value) return NO_VAL;
        if (*value > offset - 3 || *value < 3 - offset) return std::nullopt;
        return static_cast<std::uint32_t>(*value + offset);
    }
};

struct Shared {
    // By Slurm's JOB_SHARED_* number. The last is --exclusive=topo.
    static constexpr std::array meanings{Sharing::exclusive, Sharing::oversubscribe,
                                         Sharing::exclusive_to_user, Sharing::exclusive_to_mcs,
                                         Sharing::exclusive};
    static_assert(JOB_SHARED_NONE == 0 && JOB_SHARED_OK == 1 && JOB_SHARED_USER == 2 &&
                  JOB_SHARED_MCS == 3);

    static void decode(std::uint16_t raw, std::optional<Sharing>& value) {
        if (raw < meanings.size()) value = meanings.at(raw);
    }
    static std::optional<std::uint16_t> encode(std::optional<Sharing> value, std::uint16_t) {
        if (!value) return NO_VAL16;
        return std::find(meanings.begin(), meanings.end(), *value) - meanings.begin();
    }
};

struct Mail {
    static constexpr std::array<std::uint16_t, mail_types.size()> bits{
        MAIL_JOB_BEGIN,      MAIL_JOB_END,       MAIL_JOB_FAIL,    MAIL_JOB_REQUEUE,
        MAIL_INVALID_DEPEND, MAIL_JOB_STAGE_OUT, MAIL_JOB_TIME100, MAIL_JOB_TIME90,
        MAIL_JOB_TIME80,     MAIL_JOB_TIME50,    MAIL_ARRAY_TASKS};

    static void decode(std::uint16_t raw, Names& value) {
        if (raw == NO_VAL16) return;
        value.clear();
        for (std::size_t at = 0; at < bits.size(); ++at) {
            if ((raw & bits.at(at)) != 0) value.emplace_back(mail_types.at(at));
        }
    }
    static std::optional<std::uint16_t> encode(const Names& value, std::uint16_t) {
        const auto types = parse_mail_types(value.empty() ? "none" : join(value, ","));
        if (!types) return std::nullopt;
        std::uint16_t raw = 0;
        for (std::size_t at = 0; at < bits.size(); ++at) {
            if (contains(*types, mail_types.at(at))) raw |= bits.at(at);
        }
        return raw;
    }
};

constexpr std::array table{
    bind<&Job::account, &Desc::account, Text>("account"),
    // Of a list, the copy has only one.
    bind<&Job::qos, &Desc::qos, Text, &Record::qos>("qos"),
    bind<&Job::partitions, &Desc::partition, List>("partitions"),
    bind<&Job::reservation, &Desc::reservation, Text>("reservation"),
    bind<&Job::wckey, &Desc::wckey, Text>("wckey"),
    bind<&Job::mcs_label, &Desc::mcs_label, Text>("mcs_label"),
    bind<&Job::time, &Desc::time_limit, TimeLimit>("time"),
    bind<&Job::time_min, &Desc::time_min, TimeMinimum>("time_min"),
    bind<&Job::begin, &Desc::begin_time, Moment>("begin"),
    bind<&Job::deadline, &Desc::deadline, Moment>("deadline"),
    bind<&Job::dependency, &Desc::dependency, Text>("dependency"),
    bind<&Job::array, &Desc::array_inx, Text>("array"),
    bind<&Job::nice, &Desc::nice, Nice>("nice"),
    bind<&Job::hold, &Desc::priority, Hold>("hold"),
    bind<&Job::requeue, &Desc::requeue, Flag>("requeue"),
    bind<&Job::min_nodes, &Desc::min_nodes, Number<0>>("min_nodes"),
    bind<&Job::max_nodes, &Desc::max_nodes, Number<0>>("max_nodes"),
    bind<&Job::ntasks, &Desc::num_tasks, Number<>>("ntasks"),
    bind<&Job::ntasks_per_node, &Desc::ntasks_per_node, Number<>>("ntasks_per_node"),
    bind<&Job::ntasks_per_socket, &Desc::ntasks_per_socket, Number<>>("ntasks_per_socket"),
    bind<&Job::ntasks_per_core, &Desc::ntasks_per_core, Number<>>("ntasks_per_core"),
    bind<&Job::ntasks_per_gpu, &Desc::ntasks_per_tres, Number<>, &Record::ntasks_per_tres>(
        "ntasks_per_gpu"),
    bind<&Job::cpus_per_task, &Desc::cpus_per_task, Number<>>("cpus_per_task"),
    bind<&Job::cpus_per_gpu, &Desc::cpus_per_tres, PerGpu>("cpus_per_gpu"),
    bind<&Job::mincpus, &Desc::pn_min_cpus, Number<>>("mincpus"),
    bind<&Job::min_cores, &Desc::min_cpus, Number<>>("min_cores"),
    bind<&Job::sockets_per_node, &Desc::sockets_per_node, Number<>>("sockets_per_node"),
    bind<&Job::cores_per_socket, &Desc::cores_per_socket, Number<>>("cores_per_socket"),
    bind<&Job::threads_per_core, &Desc::threads_per_core, Number<>>("threads_per_core"),
    bind<&Job::sharing, &Desc::shared, Shared>("exclusive"),
    bind<&Job::overcommit, &Desc::overcommit, Overcommit>("overcommit"),
    bind<&Job::contiguous, &Desc::contiguous, Flag>("contiguous"),
    bind<&Job::mem, &Desc::pn_min_memory, Memory<0>>("mem"),
    bind<&Job::mem_per_cpu, &Desc::pn_min_memory, Memory<MEM_PER_CPU>>("mem_per_cpu"),
    bind<&Job::mem_per_gpu, &Desc::mem_per_tres, PerGpu>("mem_per_gpu"),
    bind<&Job::tmp, &Desc::pn_min_tmp_disk, Number<0>>("tmp"),
    bind<&Job::gres, &Desc::tres_per_node, Resources>("gres"),
    bind<&Job::tres_per_job, &Desc::tres_per_job, Resources>("tres_per_job"),
    bind<&Job::tres_per_socket, &Desc::tres_per_socket, Resources>("tres_per_socket"),
    bind<&Job::tres_per_task, &Desc::tres_per_task, Resources>("tres_per_task"),
    bind<&Job::licenses, &Desc::licenses, LicenseList>("licenses"),
    bind<&Job::licenses_per_task, &Desc::tres_per_task, LicensesInTres>("licenses_per_task"),
    bind<&Job::constraint, &Desc::features, Text>("constraint"),
    bind<&Job::prefer, &Desc::prefer, Text>("prefer"),
    bind<&Job::nodelist, &Desc::req_nodes, Nodes>("nodelist"),
    bind<&Job::exclude, &Desc::exc_nodes, Nodes>("exclude"),
    bind<&Job::job_name, &Desc::name, Text>("job_name"),
    bind<&Job::comment, &Desc::comment, Text>("comment"),
    bind<&Job::admin_comment, &Desc::admin_comment, AdminComment, &Record::admin_comment>(
        "admin_comment"),
    bind<&Job::mail_user, &Desc::mail_user, Text>("mail_user"),
    bind<&Job::mail_type, &Desc::mail_type, Mail>("mail_type"),
    bind<&Job::chdir, &Desc::work_dir, Text>("chdir"),
    bind<&Job::input, &Desc::std_in, Text>("input"),
    bind<&Job::output, &Desc::std_out, Text>("output"),
    bind<&Job::error, &Desc::std_err, Text>("error"),
};

}  // namespace
}  // namespace slurmgate::codec

std::span<const slurmgate::Binding> slurmgate::bindings() {
    static const auto all = [] {
        const auto tuning = codec::tuning_bindings();
        std::vector<Binding> joined(codec::table.begin(), codec::table.end());
        joined.insert(joined.end(), tuning.begin(), tuning.end());
        return joined;
    }();
    return all;
}

std::span<const slurmgate::Binding> slurmgate::update_bindings() {
    static const auto some = [] {
        std::vector<Binding> kept;
        std::ranges::copy_if(bindings(), std::back_inserter(kept), [](const Binding& binding) {
            return field_named(binding.field).update.is_read(SLURM_VERSION_NUMBER);
        });
        return kept;
    }();
    return some;
}

void slurmgate::read_bound_fields(const job_desc_msg_t& request, Job& job) {
    codec::read_rows<codec::table>(request, job);
    codec::read_tuning(request, job);
}

std::vector<const slurmgate::Binding*> slurmgate::differing_bindings(const Job& one,
                                                                     const Job& other) {
    constexpr std::size_t usual_edits = 8;
    std::vector<const Binding*> found;
    found.reserve(usual_edits);
    codec::add_differing_rows<codec::table>(one, other, found);
    codec::add_differing_tuning(one, other, found);
    return found;
}
