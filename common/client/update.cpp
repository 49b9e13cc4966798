// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/client/update.hpp"

#include <array>
#include <type_traits>

#include "common/job/canonical.hpp"
#include "common/job/option_values.hpp"

namespace slurmgate {
namespace {

using typed::Value;

Result<bool> read_yes_or_no(std::string_view text) {
    const std::string word = lower(text);
    if (!word.empty() && std::string_view("yes").starts_with(word)) return true;
    if (!word.empty() && std::string_view("no").starts_with(word)) return false;
    if (const auto number = parse_count(word)) return *number != 0;
    return failure("'{}' is not yes, no, 1 or 0", text);
}

template <auto member>
Result<> set_flag(Job& job, const Value& value) {
    return typed::assign(job.*member, read_yes_or_no(value.text));
}

Result<> update_sharing(Job& job, const Value& value) {
    return read_yes_or_no(value.text).map([&](bool shared) {
        job.sharing = shared ? Sharing::oversubscribe : Sharing::exclusive;
    });
}

Result<> set_cores(Job& job, const Value& value) {
    const auto range = typed::read_range(value.text);
    if (!range) return tl::make_unexpected(range.error());
    if (range->least == 0) return failure("a job needs at least one CPU");
    job.min_cores = range->least;
    return {};
}

Result<> update_nodes(Job& job, const Value& value) {
    if (lower(value.text) == "all") return {};
    return typed::read_range(value.text).map([&](typed::Range range) {
        job.min_nodes = range.least;
        if (range.most || job.max_nodes) job.max_nodes = range.most.value_or(range.least);
    });
}

Result<> set_time_min(Job& job, const Value& value) {
    auto done = typed::time_limit<&Job::time_min>(job, value);
    if (parse_slurm_duration(value.text) == Duration{}) job.time_min.reset();
    return done;
}

Result<> set_begin(Job& job, const Value& value) {
    return typed::read_instant(value).map([&](Instant at) { job.begin = std::max(at, value.now); });
}

template <auto member>
Result<> set_memory(Job& job, const Value& value) {
    job.mem = job.mem_per_cpu = std::nullopt;
    return typed::size<member>(job, value);
}

template <auto member>
Result<> set_tres(Job& job, const Value& value) {
    return typed::assign(job.*member, parse_requested_gres(value.text));
}

Result<> update_tres_per_task(Job& job, const Value& value) {
    job.licenses_per_task = licenses_in_tres(value.text);
    return set_tres<&Job::tres_per_task>(job, value);
}

// scontrol puts a prefix before the value, so even `Gres=` is no empty list.
Result<> set_gres(Job& job, const Value& value) {
    const GresList old = job.gres;
    return typed::assign(job.gres, typed::read_gres(value.text)).and_then([&] {
        return check_nothing_hidden(old, job.gres);
    });
}

template <class Amount, std::optional<Amount> Job::*member>
Result<> set_per_gpu(Job& job, const Value& value) {
    return parse_requested_gres(value.text).map([&](const GresList& list) {
        const Count amount = gpu_count(list);
        const bool is_none = std::is_same_v<Amount, Size> ? list.empty() : amount == 0;
        job.*member = is_none ? std::nullopt : std::optional(Amount{amount});
    });
}

template <auto member>
Result<> set_specialised(Job& job, const Value& value) {
    job.core_spec = job.thread_spec = std::nullopt;
    if (value.text == "-1" || value.text == "*") return {};
    return typed::assign(job.*member, parse_count(value.text));
}

Result<> set_gpu_freq(Job& job, const Value& value) {
    job.gpu_freq = gpu_setting(value.text);
    return {};
}

// Here a bare number is seconds.
Result<> set_switches_wait(Job& job, const Value& value) {
    const auto text = fmt::format("0:{}", value.text);
    return typed::delay<&Job::switches_wait>(job, {text, value.now, value.timezone});
}

struct Key {
    std::string_view name;
    /// scontrol takes the name cut down to this many letters.
    std::size_t shortest;
    /// Null for what a Job does not hold.
    typed::Setter set = nullptr;
};

// In scontrol's order, which decides what an abbreviation means.
constexpr auto keys = std::to_array<Key>({
    {"JobId", 3},
    {"AdminComment", 6},
    {"SiteFactor", 5},
    {"ArrayTaskThrottle", 10},
    {"Comment", 3, typed::text<&Job::comment>},
    {"Clusters", 8, typed::list<&Job::clusters>},
    {"ClusterFeatures", 8, typed::text<&Job::cluster_constraint>},
    {"DelayBoot", 5, typed::delay<&Job::delay_boot>},
    {"Extra", 3, typed::text<&Job::extra>},
    {"TimeLimit", 5, typed::time_limit<&Job::time>},
    {"TimeMin", 5, set_time_min},
    {"Priority", 2},
    {"Nice", 2, typed::nice},
    {"CPUsPerTask", 9, typed::count<&Job::cpus_per_task>},
    {"CpusPerTres", 9, set_per_gpu<Count, &Job::cpus_per_gpu>},
    {"NumCPUs", 6, set_cores},
    {"NumTasks", 8, typed::count<&Job::ntasks, typed::large>},
    {"ReqProcs", 8, typed::count<&Job::ntasks, typed::large>},
    {"Requeue", 4, set_flag<&Job::requeue>},
    {"ReqNodes", 8, update_nodes},
    {"NumNodes", 8, update_nodes},
    {"ReqSockets", 4, typed::count<&Job::sockets_per_node>},
    {"ReqCores", 4, typed::count<&Job::cores_per_socket>},
    {"TasksPerNode", 2, typed::count<&Job::ntasks_per_node>},
    {"ReqThreads", 4, typed::count<&Job::threads_per_core>},
    {"MinCPUsNode", 4, typed::count<&Job::mincpus>},
    {"MinMemoryNode", 10, set_memory<&Job::mem>},
    {"MinMemoryCPU", 10, set_memory<&Job::mem_per_cpu>},
    {"MinTmpDiskNode", 5, typed::size<&Job::tmp>},
    {"Partition", 2, typed::list<&Job::partitions>},
    {"QOS", 2, typed::text<&Job::qos>},
    {"ReservationName", 3, typed::text<&Job::reservation>},
    {"Name", 2, typed::text<&Job::job_name>},
    {"JobName", 4, typed::text<&Job::job_name>},
    {"WCKey", 1, typed::text<&Job::wckey>},
    {"StdErr", 6, typed::text<&Job::error>},
    {"StdIn", 5, typed::text<&Job::input>},
    {"StdOut", 6, typed::text<&Job::output>},
    {"Switches", 5, typed::switches},
    {"wait-for-switch", 5, set_switches_wait},
    {"OverSubscribe", 2, update_sharing},
    {"Shared", 2, update_sharing},
    {"Contiguous", 3, set_flag<&Job::contiguous>},
    {"CoreSpec", 4, set_specialised<&Job::core_spec>},
    {"MemPerTres", 5, set_per_gpu<Size, &Job::mem_per_gpu>},
    {"ThreadSpec", 4, set_specialised<&Job::thread_spec>},
    {"TresBind", 5, typed::tres_bind},
    {"TresFreq", 5, set_gpu_freq},
    {"TresPerJob", 8, set_tres<&Job::tres_per_job>},
    {"TresPerNode", 8, set_tres<&Job::gres>},
    {"TresPerSocket", 8, set_tres<&Job::tres_per_socket>},
    {"TresPerTask", 8, update_tres_per_task},
    {"ExcNodeList", 3, typed::text<&Job::exclude>},
    {"NodeList", 8, typed::text<&Job::nodelist>},
    {"ReqNodeList", 8, typed::text<&Job::nodelist>},
    {"Features", 1, typed::text<&Job::constraint>},
    {"Prefer", 3, typed::text<&Job::prefer>},
    {"Gres", 2, set_gres},
    {"Account", 1, typed::text<&Job::account>},
    {"BurstBuffer", 1, typed::text<&Job::burst_buffer>},
    {"Dependency", 1, typed::text<&Job::dependency>},
    {"Licenses", 1, typed::licenses},
    {"EligibleTime", 2, set_begin},
    {"StartTime", 2, set_begin},
    {"EndTime", 2},
    {"Reboot", 3, set_flag<&Job::reboot>},
    {"UserID", 3},
    {"Deadline", 3, typed::instant<&Job::deadline>},
    {"WorkDir", 2, typed::text<&Job::chdir>},
    {"MailType", 5,
     [](Job& job,
        const Value& value) { return typed::assign(job.mail_type, parse_mail_types(value.text)); }},
    {"MailUser", 5, typed::text<&Job::mail_user>},
    {"MCSLabel", 4, typed::text<&Job::mcs_label>},
});

bool abbreviates(std::string_view word, std::string_view name, std::size_t shortest) {
    return word.size() >= shortest && lower(name).starts_with(lower(word));
}

Result<const Key*> key_named(const std::string& name) {
    for (const auto& key : keys) {
        if (abbreviates(name, key.name, key.shortest)) return &key;
    }
    const std::string guess = closest(name, names_of(keys));
    return failure("scontrol cannot update a job's '{}'{}", name,
                   guess.empty() ? "" : fmt::format("; did you mean '{}'?", guess));
}

// scontrol itself turns `+30` or `-30` into the new limit.
Result<std::string> absolute_time_limit(const std::string& value, const Job& old) {
    if (!value.starts_with('+') && !value.starts_with('-')) return value;
    const auto step = parse_slurm_duration(value.substr(1));
    if (!step) return tl::make_unexpected(step.error());
    if (!old.time || old.time->is_unlimited() || step->is_unlimited()) {
        return failure("the job has no limit to which '{}' could apply", value);
    }
    const auto minutes =
        old.time->whole_minutes() + step->whole_minutes() * (value.front() == '+' ? 1 : -1);
    if (minutes.count() < 0) return failure("'{}' is more than the job's limit", value);
    return std::to_string(minutes.count());
}

Result<> apply_setting(std::string name, std::string value, Instant now, const TimeZone& timezone,
                       Update& update) {
    if (name.ends_with('+') || name.ends_with('-')) {
        value.insert(0, 1, name.back());
        name.pop_back();
        if (!abbreviates(name, "TimeLimit", 5) && !abbreviates(name, "AdminComment", 6)) {
            return failure("{}: only TimeLimit takes += and -=", name);
        }
    }
    const auto key = key_named(name);
    if (!key) return tl::make_unexpected(key.error());
    const auto set = (*key)->set;
    if (set == nullptr) return {};
    const auto text = (*key)->name == "TimeLimit" ? absolute_time_limit(value, update.old) : value;
    const auto done = text.and_then([&](const std::string& typed_text) {
        const Value given{typed_text, now, timezone};
        return set(update.asked, given).and_then([&] { return set(update.updated, given); });
    });
    return done ? done : failure("{}: {}", (*key)->name, done.error());
}

}  // namespace

Result<Update> parse_update(const Arguments& words, const Job& old, Instant now,
                            const TimeZone& timezone) {
    Update update{.old = old, .updated = old};
    auto word = words.begin();
    const bool is_scontrol =
        word != words.end() && (*word == "scontrol" || word->ends_with("/scontrol"));
    if (is_scontrol) {
        word = std::find_if(word + 1, words.end(),
                            [](const auto& one) { return !one.starts_with('-'); });
    }
    const std::string verb = is_scontrol && word != words.end() ? lower(*word++) : "";
    if (verb == "hold" || verb == "uhold" || verb == "release") return update;
    if (!abbreviates(verb, "update", 1) || word == words.end()) {
        return failure("'{}' is not an update such as scontrol update TimeLimit=30",
                       join(words, " "));
    }
    for (; word != words.end(); ++word) {
        const auto equals = word->find('=');
        const std::string name = word->substr(0, equals);
        std::string value;
        if (equals != std::string::npos) {
            value = word->substr(equals + 1);
        } else if (abbreviates(name, "ResetAccrueTime", 3)) {
            continue;
        } else if (!abbreviates(name, "Nice", 2)) {
            if (++word == words.end()) return failure("'{0}' needs a value: {0}=...", name);
            value = *word;
        }
        if (const auto done = apply_setting(name, value, now, timezone, update); !done) {
            return tl::make_unexpected(done.error());
        }
    }
    return complete_update(Job{}, update.asked)
        .and_then([&] { return complete_update(old, update.updated); })
        .map([&] { return update; });
}

}  // namespace slurmgate
