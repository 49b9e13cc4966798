// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/client/update.hpp"

#include <array>
#include <map>
#include <type_traits>

#include <re2/re2.h>

#include "common/job/canonical.hpp"
#include "common/job/fields.hpp"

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
    auto done = typed::assign(job.time_min, typed::read_time_limit(value.text));
    if (parse_slurm_duration(value.text) == Duration{}) job.time_min.reset();
    return done;
}

Result<> set_begin(Job& job, const Value& value) {
    return typed::read_instant(value).map([&](Instant at) { job.begin = std::max(at, value.now); });
}

template <auto member>
Result<> set_memory(Job& job, const Value& value) {
    job.mem = job.mem_per_cpu = std::nullopt;
    return typed::assign(job.*member, typed::read_size(value.text));
}

template <auto member>
Result<> set_tres(Job& job, const Value& value) {
    return parse_requested_gres(value.text).map([&](const GresList& list) {
        job.*member = value.text.empty() ? list : over_hidden(job.*member, list);
    });
}

Result<> update_tres_per_task(Job& job, const Value& value) {
    job.licenses_per_task = licenses_in_tres(value.text);
    return set_tres<&Job::tres_per_task>(job, value);
}

// scontrol puts a prefix before the value, so even `Gres=` is no empty list.
Result<> set_gres(Job& job, const Value& value) {
    return typed::read_gres(value.text).map([&](const GresList& list) {
        job.gres = over_hidden(job.gres, list);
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
    return typed::assign(job.switches_wait, typed::read_delay(fmt::format("0:{}", value.text)));
}

struct Key {
    std::string_view name;
    /// scontrol takes the name cut down to this many letters.
    std::size_t shortest;
    /// Null if the key is read like the option of the field that names it, or if no field does.
    typed::Setter set = nullptr;
};

// In scontrol's order, which decides what an abbreviation means.
constexpr auto keys = std::to_array<Key>({
    {"JobId", 3},
    {"AdminComment", 6},
    {"SiteFactor", 5},
    {"ArrayTaskThrottle", 10},
    {"Comment", 3},
    {"Clusters", 8},
    {"ClusterFeatures", 8},
    {"DelayBoot", 5},
    {"Extra", 3},
    {"TimeLimit", 5},
    {"TimeMin", 5, set_time_min},
    {"Priority", 2},
    {"Nice", 2},
    {"CPUsPerTask", 9},
    {"CpusPerTres", 9, set_per_gpu<Count, &Job::cpus_per_gpu>},
    {"NumCPUs", 6, set_cores},
    {"NumTasks", 8},
    {"ReqProcs", 8},
    {"Requeue", 4},
    {"ReqNodes", 8},
    {"NumNodes", 8, update_nodes},
    {"ReqSockets", 4},
    {"ReqCores", 4},
    {"TasksPerNode", 2},
    {"ReqThreads", 4},
    {"MinCPUsNode", 4},
    {"MinMemoryNode", 10, set_memory<&Job::mem>},
    {"MinMemoryCPU", 10, set_memory<&Job::mem_per_cpu>},
    {"MinTmpDiskNode", 5},
    {"Partition", 2},
    {"QOS", 2},
    {"ReservationName", 3},
    {"Name", 2},
    {"JobName", 4},
    {"WCKey", 1},
    {"StdErr", 6},
    {"StdIn", 5},
    {"StdOut", 6},
    {"Switches", 5},
    {"wait-for-switch", 5, set_switches_wait},
    {"OverSubscribe", 2, update_sharing},
    {"Shared", 2},
    {"Contiguous", 3},
    {"CoreSpec", 4, set_specialised<&Job::core_spec>},
    {"MemPerTres", 5, set_per_gpu<Size, &Job::mem_per_gpu>},
    {"ThreadSpec", 4, set_specialised<&Job::thread_spec>},
    {"TresBind", 5},
    {"TresFreq", 5, set_gpu_freq},
    {"TresPerJob", 8, set_tres<&Job::tres_per_job>},
    {"TresPerNode", 8, set_tres<&Job::gres>},
    {"TresPerSocket", 8, set_tres<&Job::tres_per_socket>},
    {"TresPerTask", 8, update_tres_per_task},
    {"ExcNodeList", 3},
    {"NodeList", 8},
    {"ReqNodeList", 8},
    {"Features", 1},
    {"Prefer", 3},
    {"Gres", 2, set_gres},
    {"Account", 1},
    {"BurstBuffer", 1},
    {"Dependency", 1},
    {"Licenses", 1},
    {"EligibleTime", 2},
    {"StartTime", 2, set_begin},
    {"EndTime", 2},
    {"Reboot", 3},
    {"UserID", 3},
    {"Deadline", 3},
    {"WorkDir", 2},
    {"MailType", 5,
     [](Job& job, const Value& value) {
         return typed::assign(job.mail_type, parse_mail_types(value.text));
     }},
    {"MailUser", 5},
    {"MCSLabel", 4},
});

bool abbreviates(std::string_view word, std::string_view name, std::size_t shortest) {
    return word.size() >= shortest && lower(name).starts_with(lower(word));
}

std::string_view usual_key(std::string_view name) {
    static const std::map<std::string_view, std::string_view> synonyms{
        {"EligibleTime", "StartTime"}, {"Name", "JobName"},      {"NodeList", "ReqNodeList"},
        {"ReqNodes", "NumNodes"},      {"ReqProcs", "NumTasks"}, {"Shared", "OverSubscribe"}};
    const auto found = synonyms.find(name);
    return found != synonyms.end() ? found->second : name;
}

Result<const Key*> key_named(const std::string& name) {
    for (const auto& key : keys) {
        if (abbreviates(name, key.name, key.shortest)) return find_named(keys, usual_key(key.name));
    }
    const std::string guess = closest(name, names_of(keys));
    return failure("scontrol cannot update a job's '{}'{}", name,
                   guess.empty() ? "" : fmt::format("; did you mean '{}'?", guess));
}

Result<> set_member(const Key& key, Job& job, const Value& value) {
    if (key.set != nullptr) return key.set(job, value);
    for (const auto& field : job_fields()) {
        if (field.update.key != key.name) continue;
        if (!field.type.is(expr::Kind::boolean)) return field.parse(job, value);
        return read_yes_or_no(value.text).map([&](bool on) {
            field.restore(job, expr::Value(on));
        });
    }
    return {};
}

// As the plugin reads them from the request that scontrol would send.
void note_details(std::string_view key, const std::string& value, Update& update) {
    UpdateDetails& details = update.details;
    // That is a hold.
    if (key == "Priority" && parse_count(value) == Count{0}) return;
    add_once(details.keys, std::string(key));
    if (key == "JobId" && !details.het_job.empty())
        details.het_job = contains(value, '+') ? "" : value;
    if (key == "NumTasks") details.ntasks = update.asked.ntasks;
    if (key == "NumCPUs") details.max_cores = typed::read_range(value).value().most;
    if (key == "NumNodes") details.implied_max_nodes.reset();
    if (key == "TimeLimit") details.has_zero_time = parse_slurm_duration(value) == Duration{};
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
    const auto text = (*key)->name == "TimeLimit" ? absolute_time_limit(value, update.old) : value;
    const auto done = text.and_then([&](const std::string& typed_text) {
        const Value given{typed_text, now, timezone};
        return set_member(**key, update.asked, given)
            .and_then([&] { return set_member(**key, update.updated, given); })
            .map([&] { note_details((*key)->name, typed_text, update); });
    });
    return done ? done : failure("{}: {}", (*key)->name, done.error());
}

}  // namespace

std::optional<Count> component_to_update(const Arguments& words) {
    static const RE2 form(R"((?i)(?:^| )job(?:id?)?[= ]\w+\+(\d+)(?: |$))");
    Count offset = 0;
    return RE2::PartialMatch(join(words, " "), form, &offset) ? std::optional(offset)
                                                              : std::nullopt;
}

Result<Update> parse_update(const Arguments& words, const Job& old, Instant now,
                            const TimeZone& timezone, SlurmRelease release) {
    Update update{.old = old, .updated = old};
    if (old.het_index) update.details.het_job = "JOBID";
    if (release >= SINCE_IMPLICIT_MAX_NODES && !old.max_nodes)
        update.details.implied_max_nodes = old.ntasks;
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
    complete_update(Job{}, update.asked);
    complete_update(old, update.updated);
    return update;
}

}  // namespace slurmgate
