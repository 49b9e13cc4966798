// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/slurm_settings.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "common/yaml/section.hpp"

namespace slurmgate {
namespace {

enum class Form {
    limit,
    seconds,
    minutes,
    time,
    factor,
    tres,
    flags,
    words,
    word,
    names,
    text,
    shares,
    number,
    short_number,
    yes_no,
    sharing,
    plain
};

struct Row {
    /// Its name, then the others that Slurm takes.
    std::string_view names;
    Form form;
    std::string_view choices = {};
};

const std::vector<Row> group_rows{{"GrpJobs", Form::limit},
                                  {"GrpJobsAccrue", Form::limit},
                                  {"GrpSubmitJobs GrpSubmit", Form::limit},
                                  {"GrpTRES", Form::tres},
                                  {"GrpTRESMins", Form::tres},
                                  {"GrpTRESRunMins", Form::tres},
                                  {"GrpWall", Form::minutes},
                                  {"MaxTRESPerJob MaxTRES", Form::tres},
                                  {"MaxTRESPerNode", Form::tres},
                                  {"MaxTRESMinsPerJob MaxTRESMins", Form::tres},
                                  {"MaxWall MaxWallDurationPerJob", Form::minutes},
                                  {"MinPrioThreshold MinPrioThresh", Form::limit},
                                  {"Priority", Form::limit}};

const std::vector<Row> qos_rows{
    {"Description", Form::text},
    {"Flags", Form::flags,
     "DenyOnLimit EnforceUsageThreshold NoDecay NoReserve OverPartQOS PartitionMaxNodes "
     "PartitionMinNodes PartitionTimeLimit Relative RequiresReservation UsageFactorSafe"},
    {"GraceTime", Form::seconds},
    {"LimitFactor", Form::factor},
    {"MaxJobsPerAccount MaxJobsPA", Form::limit},
    {"MaxJobsPerUser MaxJobsPU MaxJobs", Form::limit},
    {"MaxJobsAccruePerAccount MaxJobsAccruePA", Form::limit},
    {"MaxJobsAccruePerUser MaxJobsAccruePU", Form::limit},
    {"MaxSubmitJobsPerAccount MaxSubmitJobsPA MaxSubmitPA", Form::limit},
    {"MaxSubmitJobsPerUser MaxSubmitJobsPU MaxSubmitPU MaxSubmitJobs", Form::limit},
    {"MaxTRESPerAccount MaxTRESPA", Form::tres},
    {"MaxTRESPerUser MaxTRESPU", Form::tres},
    {"MaxTRESRunMinsPerAccount MaxTRESRunMinsPA", Form::tres},
    {"MaxTRESRunMinsPerUser MaxTRESRunMinsPU", Form::tres},
    {"MinTRESPerJob MinTRES", Form::tres},
    {"Preempt", Form::names},
    {"PreemptExemptTime", Form::time},
    {"PreemptMode", Form::words, "cancel cluster gang off requeue suspend within"},
    {"UsageFactor", Form::factor},
    {"UsageThreshold", Form::factor}};

const std::vector<Row> association_rows{{"DefaultQOS", Form::names},
                                        {"Fairshare Share Shares", Form::shares},
                                        {"MaxJobs", Form::limit},
                                        {"MaxJobsAccrue", Form::limit},
                                        {"MaxSubmitJobs MaxSubmit", Form::limit},
                                        {"MaxTRESRunMins", Form::tres},
                                        {"QOS QosLevel", Form::names}};

const std::vector<Row> account_rows{
    {"Description", Form::text}, {"Organization", Form::text}, {"Parent", Form::names}};
const std::vector<Row> user_rows{{"DefaultAccount", Form::names},
                                 {"Partition Partitions", Form::names}};

const std::vector<Row> partition_rows{
    {"AllocNodes", Form::plain},
    {"AllowAccounts", Form::plain},
    {"AllowGroups", Form::plain},
    {"AllowQos", Form::plain},
    {"Alternate", Form::plain},
    {"CpuBind", Form::word, "none socket ldom core thread off"},
    {"Default", Form::yes_no},
    {"DefaultTime", Form::plain},
    {"DefCpuPerGPU", Form::number},
    {"DefMemPerCPU", Form::number},
    {"DefMemPerGPU", Form::number},
    {"DefMemPerNode", Form::number},
    {"DenyAccounts", Form::plain},
    {"DenyQos", Form::names},
    {"DisableRootJobs", Form::yes_no},
    {"ExclusiveTopo", Form::yes_no},
    {"ExclusiveUser", Form::yes_no},
    {"GraceTime", Form::number},
    {"Hidden", Form::yes_no},
    {"LLN", Form::yes_no},
    {"MaxCPUsPerNode", Form::number},
    {"MaxCPUsPerSocket", Form::number},
    {"MaxMemPerCPU", Form::number},
    {"MaxMemPerNode", Form::number},
    {"MaxNodes", Form::number},
    {"MaxTime", Form::plain},
    {"MinNodes", Form::number},
    {"Nodes", Form::plain},
    {"OverSubscribe Shared", Form::sharing},
    {"OverTimeLimit", Form::short_number},
    {"PowerDownOnIdle", Form::yes_no},
    {"PreemptMode", Form::words, "cancel gang off requeue suspend"},
    {"Priority", Form::short_number},
    {"PriorityJobFactor", Form::short_number},
    {"PriorityTier", Form::short_number},
    {"QOS", Form::names},
    {"ReqResv", Form::yes_no},
    {"ResumeTimeout", Form::short_number},
    {"RootOnly", Form::yes_no},
    {"SelectTypeParameters", Form::word, "CR_Core CR_Core_Memory CR_Socket CR_Socket_Memory"},
    {"State", Form::word, "UP DOWN DRAIN INACTIVE"},
    {"SuspendTime", Form::number},
    {"SuspendTimeout", Form::short_number},
    {"TRESBillingWeights", Form::plain}};

std::vector<const Row*> rows_of(SettingHolder holder) {
    using Tables = std::vector<const std::vector<Row>*>;
    static const std::map<SettingHolder, Tables> tables{
        {SettingHolder::qos, {&group_rows, &qos_rows}},
        {SettingHolder::account, {&group_rows, &association_rows, &account_rows}},
        {SettingHolder::user, {&group_rows, &association_rows, &user_rows}},
        {SettingHolder::partition, {&partition_rows}}};
    std::vector<const Row*> rows;
    for (const auto* table : tables.at(holder)) {
        for (const auto& row : *table) rows.push_back(&row);
    }
    return rows;
}

std::string name_of(const Row& row) {
    return std::string(row.names.substr(0, row.names.find(' ')));
}

const Row* find_row(SettingHolder holder, std::string_view key) {
    for (const Row* row : rows_of(holder)) {
        if (contains(split(lower(row->names), " "), lower(key))) return row;
    }
    return nullptr;
}

bool means_no_limit(const std::string& text) {
    return contains(Names{"-1", "unlimited", "infinite"}, lower(text));
}

// Anything else could be syntax in slurm.conf or in Slurm's SQL.
Result<std::string> checked_text(const std::string& text, std::string_view also) {
    for (const char c : text) {
        const bool is_plain =
            (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
        if (!is_plain && !contains(also, c))
            return failure("'{}' may hold only letters, digits and any of {}", text, also);
    }
    return text;
}

Result<std::string> parse_text(const std::string& text) {
    if (text.find_first_of("'\"\\`;%") != text.npos || printable(text) != text)
        return failure("Slurm cannot store a quote, backslash, ';', '%' or control character");
    return text;
}

Result<std::string> parse_number(const std::string& text, Count largest, const char* no_limit) {
    if (means_no_limit(text)) return no_limit;
    const auto count = parse_count(text);
    if (!count || *count > largest)
        return failure("'{}' is not a whole number from 0 to {}", text, largest);
    return std::to_string(*count);
}

Result<std::string> parse_word(const std::string& text, std::string_view choices) {
    for (const auto& choice : split(choices, " ")) {
        if (lower(choice) == lower(text)) return choice;
    }
    return failure("'{}' is not one of {}", text, join(split(choices, " ")));
}

Result<std::string> parse_words(const std::string& text, std::string_view choices) {
    Names words;
    for (const auto& item : split(text)) {
        auto word = parse_word(item, choices);
        if (!word) return word;
        if (*word != "cluster") add_once(words, *word);
    }
    std::sort(words.begin(), words.end());
    const auto modes = std::count_if(words.begin(), words.end(), [](const auto& word) {
        return contains(Names{"cancel", "off", "requeue", "suspend"}, word);
    });
    if (modes > 1) return failure("'{}' names more than one mode", text);
    return join(words, ",");
}

Result<std::string> parse_time(const std::string& text, bool in_minutes) {
    if (means_no_limit(text)) return "";
    auto time = parse_slurm_duration(text);
    if (!time) time = parse_duration(text);
    constexpr std::chrono::seconds longest(2'000'000'000);
    if (!time || time->seconds() > longest)
        return failure("'{}' is not a time such as 2h or 1-12:00:00", text);
    return to_slurm_text(in_minutes ? time->rounded_up_to_minutes() : *time);
}

Result<std::string> parse_value(const Row& row, const std::string& text) {
    constexpr Count largest = 2'147'483'646;
    constexpr Count largest_short = 65'533;
    switch (row.form) {
        case Form::limit: return parse_number(text, largest, "");
        case Form::seconds: return text == "0" ? "" : parse_number(text, largest, "");
        case Form::number: return parse_number(text, largest, "INFINITE");
        case Form::short_number: return parse_number(text, largest_short, "INFINITE");
        case Form::shares:
            return lower(text) == "parent" ? "parent" : parse_number(text, largest, "");
        case Form::minutes: return parse_time(text, true);
        case Form::time: return parse_time(text, false);
        case Form::factor: {
            if (means_no_limit(text)) return "";
            const auto factor = yaml::parse_amount(text);
            if (!factor || *factor < 1e-6 || *factor > 1e9)
                return failure("'{}' is not a factor above 0, such as 0.5", text);
            return fmt::format("{}", std::round(*factor * 1e6) / 1e6);
        }
        case Form::word: return parse_word(text, row.choices);
        case Form::flags:
        case Form::words: return parse_words(text, row.choices);
        case Form::text: return parse_text(text);
        case Form::yes_no:
            return yaml::parse_flag(text == "1"   ? "yes"
                                    : text == "0" ? "no"
                                                  : text)
                .map([](bool yes) { return std::string(yes ? "YES" : "NO"); });
        case Form::sharing: {
            const auto colon = text.find(':');
            if (colon == text.npos) return parse_word(text, "NO YES FORCE EXCLUSIVE");
            return parse_word(text.substr(0, colon), "YES FORCE")
                .and_then([&](const std::string& word) {
                    return parse_count(text.substr(colon + 1)).map([&](Count jobs) {
                        return fmt::format("{}:{}", word, jobs);
                    });
                });
        }
        case Form::names: {
            Names names = split(lower(text));
            std::sort(names.begin(), names.end());
            names.erase(std::unique(names.begin(), names.end()), names.end());
            const auto relative = std::count_if(names.begin(), names.end(), [](const auto& name) {
                return name.find_first_of("+-") == 0;
            });
            if (row.names.starts_with("QOS Q")) {
                if (relative != 0 && relative != std::ssize(names))
                    return failure("either every name has a + or -, or none");
            } else if (relative != 0 || (names.size() > 1 && row.names.ends_with("QOS"))) {
                return failure("'{}' is not one name", text);
            }
            return checked_text(join(names, ","), "_-.,+");
        }
        default: return checked_text(join(split(text), ","), "_-.,:=/[]@");
    }
}

Result<SlurmSettings> parse_tres(const std::string& name, const std::string& list) {
    constexpr Count largest = Count{1} << 62U;
    SlurmSettings parts;
    for (const auto& item : split(lower(list))) {
        const auto equals = item.find('=');
        const std::string tres(trim(item.substr(0, equals)));
        const auto type = tres.substr(0, tres.find('/'));
        const bool is_known =
            type == tres
                ? contains(Names{"cpu", "mem", "energy", "node", "billing", "vmem", "pages"}, type)
                : contains(Names{"gres", "license", "bb", "fs", "ic"}, type) &&
                      !tres.ends_with('/');
        if (equals == item.npos || !is_known || !checked_text(tres, "_-./:@"))
            return failure("'{}' is not a TRES limit such as cpu=8, mem=4G, node=2 or gres/gpu=1",
                           item);
        const std::string amount(trim(item.substr(equals + 1)));
        auto value = parse_number(amount, largest, "");
        if (!value && contains(Names{"mem", "bb"}, type))
            value =
                parse_size(amount).map([](Size size) { return std::to_string(size.mebibytes); });
        if (!value) return tl::make_unexpected(value.error());
        parts.push_back({fmt::format("{}/{}", name, tres), *value});
    }
    return parts;
}

}  // namespace

bool has_slurm_setting(SettingHolder holder, std::string_view key) {
    return find_row(holder, key) != nullptr;
}

Names slurm_setting_names(SettingHolder holder) {
    Names names;
    for (const Row* row : rows_of(holder)) names.push_back(name_of(*row));
    return names;
}

Result<SlurmSettings> parse_slurm_setting(SettingHolder holder, std::string_view key,
                                          const std::string& value) {
    const Row* row = find_row(holder, key);
    if (row == nullptr) return failure("Slurm has no such setting here");
    if (trim(value).empty()) return failure("a value is missing");
    if (row->form == Form::tres) return parse_tres(name_of(*row), value);
    return parse_value(*row, value).map([&](const std::string& text) {
        if (row->form != Form::flags) return SlurmSettings{{name_of(*row), text}};
        SlurmSettings flags;
        for (const auto& flag : split(text)) flags.push_back({"Flags/" + flag, "yes"});
        return flags;
    });
}

std::string governing_key(SettingHolder holder, const SlurmSetting& setting) {
    using Keys = std::map<std::string, std::string>;
    static const std::map<SettingHolder, Keys> own_keys{
        {SettingHolder::qos, Keys{{"Priority", "priority"},
                                  {"MaxWall", "max_time"},
                                  {"Preempt", "preempt"},
                                  {"UsageFactor", "usage_factor"},
                                  {"MaxTRESPerJob/cpu", "max_cores_per_job"},
                                  {"MaxTRESPerJob/gres/gpu", "max_gpus_per_job"},
                                  {"MaxTRESPerUser/cpu", "max_cores_per_user"},
                                  {"MaxTRESPerUser/gres/gpu", "max_gpus_per_user"},
                                  {"MaxJobsPerUser", "max_jobs_per_user"},
                                  {"MaxTRESPerAccount/cpu", "max_cores_per_account"},
                                  {"MaxTRESPerAccount/gres/gpu", "max_gpus_per_account"},
                                  {"MaxJobsPerAccount", "max_jobs_per_account"}}},
        {SettingHolder::account, Keys{{"Fairshare", "shares"},
                                      {"Parent", "parent"},
                                      {"QOS", "qos"},
                                      {"DefaultQOS", "default_qos"}}},
        {SettingHolder::user, Keys{{"Fairshare", "shares"},
                                   {"GrpTRES/cpu", "max_cores"},
                                   {"DefaultAccount", "default"},
                                   {"Partition", "partitions"}}},
        {SettingHolder::partition, Keys{{"Nodes", "nodes"},
                                        {"Default", "default"},
                                        {"AllowQos", "qos"},
                                        {"AllowAccounts", "accounts"},
                                        {"PriorityTier", "priority_tier"},
                                        {"DefaultTime", "default_time"},
                                        {"MaxTime", "max_time"}}}};
    const auto& keys = own_keys.at(holder);
    const auto found = keys.find(setting.name);
    if (found == keys.end() || (setting.name == "Fairshare" && setting.value == "parent"))
        return {};
    return found->second;
}

}  // namespace slurmgate
