// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/client/update.hpp"

#include <array>
#include <map>
#include <type_traits>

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
        if (range.most) job.max_nodes = range.most;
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
        job.*member = value.text.empty() ? list : gres_after_update(job.*member, list);
    });
}

Result<> update_tres_per_task(Job& job, const Value& value) {
    job.licenses_per_task = licenses_in_tres(value.text);
    return set_tres<&Job::tres_per_task>(job, value);
}

// scontrol puts a prefix before the value, so even `Gres=` is no empty list.
Result<> set_gres(Job& job, const Value& value) {
    return typed::read_gres(value.text).map([&](const GresList& list) {
        job.gres = gres_after_update(job.gres, list);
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

struct Setting {
    const Key* key;
    std::string value;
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
    if (key == "NumNodes") details.lists_sizes = value.find_first_of(",:") != std::string::npos;
    if (update.asked.max_nodes) details.implied_max_nodes.reset();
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

// The value as scontrol would send it.
Result<std::string> sent_value(const Setting& setting, const Job& old, SlurmRelease release) {
    const auto& [key, value] = setting;
    if (key->name == "TimeLimit") return absolute_time_limit(value, old);
    if (key->name != "NumNodes" || release < SINCE_JOB_SIZE_LISTS || value == "0" ||
        lower(value) == "all")
        return value;
    return typed::read_node_counts(value).map(
        [](const typed::Range& range) { return fmt::format("{}-{}", range.least, *range.most); });
}

Result<Setting> read_setting(std::string name, std::string value) {
    if (name.ends_with('+') || name.ends_with('-')) {
        value.insert(0, 1, name.back());
        name.pop_back();
        if (!abbreviates(name, "TimeLimit", 5) && !abbreviates(name, "AdminComment", 6)) {
            return failure("{}: only TimeLimit takes += and -=", name);
        }
    }
    return key_named(name).map([&](const Key* key) { return Setting{key, value}; });
}

// None for a hold or a release.
Result<std::vector<Setting>> read_settings(const Arguments& words) {
    auto word = words.begin();
    const bool is_scontrol =
        word != words.end() && (*word == "scontrol" || word->ends_with("/scontrol"));
    if (is_scontrol) {
        word = std::find_if(word + 1, words.end(),
                            [](const auto& one) { return !one.starts_with('-'); });
    }
    std::vector<Setting> settings;
    const std::string verb = is_scontrol && word != words.end() ? lower(*word++) : "";
    if (verb == "hold" || verb == "uhold" || verb == "release") return settings;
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
        auto setting = read_setting(name, value);
        if (!setting) return tl::make_unexpected(setting.error());
        settings.push_back(*std::move(setting));
    }
    return settings;
}

}  // namespace

std::optional<Count> component_to_update(const Arguments& words) {
    for (const auto& [key, value] : read_settings(words).value_or(std::vector<Setting>())) {
        const auto plus = value.find('+');
        if (key->name != "JobId" || plus == std::string::npos) continue;
        if (const auto offset = parse_count(value.substr(plus + 1))) return *offset;
    }
    return std::nullopt;
}

Result<Update> parse_update(const Arguments& words, const Job& old, Instant now,
                            const TimeZone& timezone, SlurmRelease release) {
    const auto settings = read_settings(words);
    if (!settings) return tl::make_unexpected(settings.error());
    Update update{.old = old, .updated = old};
    if (old.het_index) update.details.het_job = "JOBID";
    if (release >= SINCE_IMPLICIT_MAX_NODES && !old.max_nodes)
        update.details.implied_max_nodes = old.ntasks;
    for (const Setting& setting : *settings) {
        const auto done = sent_value(setting, old, release).and_then([&](const std::string& text) {
            const Value value{text, now, timezone};
            return set_member(*setting.key, update.asked, value).and_then([&] {
                return set_member(*setting.key, update.updated, value);
            });
        });
        if (!done) return failure("{}: {}", setting.key->name, done.error());
        note_details(setting.key->name, setting.value, update);
    }
    complete_update(Job{}, update.asked, release);
    complete_update(old, update.updated, release);
    return update;
}

}  // namespace slurmgate
