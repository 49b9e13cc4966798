// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/slurm_settings.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "common/yaml/section.hpp"

namespace slurmgate {
namespace {

enum class SettingForm {
    limit,
    seconds,
    minutes,
    time,
    factor,
    tres,
    flags,
    words,
    word,
    name,
    names,
    /// Either plain names, or each with + or - to change what is inherited.
    signed_names,
    text,
    shares,
    number,
    short_number,
    yes_no,
    sharing,
    plain
};

struct SettingRow {
    /// Its name, then the others that Slurm takes.
    std::string_view names;
    SettingForm form;
    std::string_view choices = {};
};

const std::vector<SettingRow> group_rows{{"GrpJobs", SettingForm::limit},
                                         {"GrpJobsAccrue", SettingForm::limit},
                                         {"GrpSubmitJobs GrpSubmit", SettingForm::limit},
                                         {"GrpTRES", SettingForm::tres},
                                         {"GrpTRESMins", SettingForm::tres},
                                         {"GrpTRESRunMins", SettingForm::tres},
                                         {"GrpWall", SettingForm::minutes},
                                         {"MaxTRESPerJob MaxTRES", SettingForm::tres},
                                         {"MaxTRESPerNode", SettingForm::tres},
                                         {"MaxTRESMinsPerJob MaxTRESMins", SettingForm::tres},
                                         {"MaxWall MaxWallDurationPerJob", SettingForm::minutes},
                                         {"MinPrioThreshold MinPrioThresh", SettingForm::limit},
                                         {"Priority", SettingForm::limit}};

const std::vector<SettingRow> qos_rows{
    {"Description", SettingForm::text},
    {"Flags", SettingForm::flags,
     "DenyOnLimit EnforceUsageThreshold NoDecay NoReserve OverPartQOS PartitionMaxNodes "
     "PartitionMinNodes PartitionTimeLimit Relative RequiresReservation UsageFactorSafe"},
    {"GraceTime", SettingForm::seconds},
    {"LimitFactor", SettingForm::factor},
    {"MaxJobsPerAccount MaxJobsPA", SettingForm::limit},
    {"MaxJobsPerUser MaxJobsPU MaxJobs", SettingForm::limit},
    {"MaxJobsAccruePerAccount MaxJobsAccruePA", SettingForm::limit},
    {"MaxJobsAccruePerUser MaxJobsAccruePU", SettingForm::limit},
    {"MaxSubmitJobsPerAccount MaxSubmitJobsPA MaxSubmitPA", SettingForm::limit},
    {"MaxSubmitJobsPerUser MaxSubmitJobsPU MaxSubmitPU MaxSubmitJobs", SettingForm::limit},
    {"MaxTRESPerAccount MaxTRESPA", SettingForm::tres},
    {"MaxTRESPerUser MaxTRESPU", SettingForm::tres},
    {"MaxTRESRunMinsPerAccount MaxTRESRunMinsPA", SettingForm::tres},
    {"MaxTRESRunMinsPerUser MaxTRESRunMinsPU", SettingForm::tres},
    {"MinTRESPerJob MinTRES", SettingForm::tres},
    {"Preempt", SettingForm::names},
    {"PreemptExemptTime", SettingForm::time},
    {"PreemptMode", SettingForm::words, "cancel cluster gang off requeue suspend within"},
    {"UsageFactor", SettingForm::factor},
    {"UsageThreshold", SettingForm::factor}};

const std::vector<SettingRow> association_rows{{"DefaultQOS", SettingForm::name},
                                               {"Fairshare Share Shares", SettingForm::shares},
                                               {"MaxJobs", SettingForm::limit},
                                               {"MaxJobsAccrue", SettingForm::limit},
                                               {"MaxSubmitJobs MaxSubmit", SettingForm::limit},
                                               {"MaxTRESRunMins", SettingForm::tres},
                                               {"QOS QosLevel", SettingForm::signed_names}};

const std::vector<SettingRow> account_rows{{"Description", SettingForm::text},
                                           {"Organization", SettingForm::text},
                                           {"Parent", SettingForm::names}};
const std::vector<SettingRow> user_rows{{"DefaultAccount", SettingForm::names},
                                        {"Partition Partitions", SettingForm::names}};

const std::vector<SettingRow> partition_rows{
    {"AllocNodes", SettingForm::plain},
    {"AllowAccounts", SettingForm::plain},
    {"AllowGroups", SettingForm::plain},
    {"AllowQos", SettingForm::plain},
    {"Alternate", SettingForm::plain},
    {"CpuBind", SettingForm::word, "none socket ldom core thread off"},
    {"Default", SettingForm::yes_no},
    {"DefaultTime", SettingForm::plain},
    {"DefCpuPerGPU", SettingForm::number},
    {"DefMemPerCPU", SettingForm::number},
    {"DefMemPerGPU", SettingForm::number},
    {"DefMemPerNode", SettingForm::number},
    {"DenyAccounts", SettingForm::plain},
    {"DenyQos", SettingForm::names},
    {"DisableRootJobs", SettingForm::yes_no},
    {"Exclusive", SettingForm::word, "NO NODE USER TOPO"},
    {"ExclusiveTopo", SettingForm::yes_no},
    {"ExclusiveUser", SettingForm::yes_no},
    {"GraceTime", SettingForm::number},
    {"Hidden", SettingForm::yes_no},
    {"LLN", SettingForm::yes_no},
    {"MaxCPUsPerNode", SettingForm::number},
    {"MaxCPUsPerSocket", SettingForm::number},
    {"MaxMemPerCPU", SettingForm::number},
    {"MaxMemPerNode", SettingForm::number},
    {"MaxNodes", SettingForm::number},
    {"MaxTime", SettingForm::plain},
    {"MinNodes", SettingForm::number},
    {"Nodes", SettingForm::plain},
    {"OverSubscribe Shared", SettingForm::sharing},
    {"OverTimeLimit", SettingForm::short_number},
    {"PowerDownOnIdle", SettingForm::yes_no},
    {"PreemptMode", SettingForm::words, "cancel gang off requeue suspend"},
    {"Priority", SettingForm::short_number},
    {"PriorityJobFactor", SettingForm::short_number},
    {"PriorityTier", SettingForm::short_number},
    {"QOS", SettingForm::name},
    {"ReqResv", SettingForm::yes_no},
    {"ResumeTimeout", SettingForm::short_number},
    {"RootOnly", SettingForm::yes_no},
    {"SelectTypeParameters", SettingForm::word,
     "CR_Core CR_Core_Memory CR_Socket CR_Socket_Memory"},
    {"State", SettingForm::word, "UP DOWN DRAIN INACTIVE"},
    {"SuspendTime", SettingForm::number},
    {"SuspendTimeout", SettingForm::short_number},
    {"Topology", SettingForm::plain},
    {"TRESBillingWeights", SettingForm::plain}};

std::vector<const SettingRow*> rows_of(SettingHolder holder) {
    using Tables = std::vector<const std::vector<SettingRow>*>;
    static const std::map<SettingHolder, Tables> tables{
        {SettingHolder::qos, {&group_rows, &qos_rows}},
        {SettingHolder::account, {&group_rows, &association_rows, &account_rows}},
        {SettingHolder::user, {&group_rows, &association_rows, &user_rows}},
        {SettingHolder::partition, {&partition_rows}}};
    std::vector<const SettingRow*> rows;
    for (const auto* table : tables.at(holder)) {
        for (const auto& row : *table) rows.push_back(&row);
    }
    return rows;
}

std::string name_of(const SettingRow& row) {
    return std::string(row.names.substr(0, row.names.find(' ')));
}

const SettingRow* find_row(SettingHolder holder, std::string_view key) {
    for (const SettingRow* row : rows_of(holder)) {
        if (contains(split(lower(row->names), " "), lower(key))) return row;
    }
    return nullptr;
}

bool means_no_limit(const std::string& text) {
    return contains(Names{"-1", "unlimited", "infinite"}, lower(text));
}

// Anything else could be syntax in slurm.conf or in Slurm's SQL.
Result<std::string> checked_text(const std::string& text, std::string_view also) {
    if (is_alphanumeric(text, also)) return text;
    return failure("'{}' may hold only letters, digits and any of {}", text, also);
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
    Arguments words;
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

Result<std::string> parse_names(const std::string& text, SettingForm form) {
    Names names = split(lower(text));
    std::sort(names.begin(), names.end());
    names.erase(std::unique(names.begin(), names.end()), names.end());
    const auto with_sign = std::count_if(
        names.begin(), names.end(), [](const auto& name) { return name.find_first_of("+-") == 0; });
    if (form == SettingForm::signed_names) {
        if (with_sign != 0 && with_sign != std::ssize(names))
            return failure("either every name has a + or -, or none");
    } else if (with_sign != 0 || (form == SettingForm::name && names.size() > 1)) {
        return failure("'{}' is not one name", text);
    }
    return checked_text(join(names, ","), "_-.,+");
}

Result<std::string> parse_value(const SettingRow& row, const std::string& text) {
    constexpr Count largest = 2'147'483'646;
    constexpr Count largest_short = 65'533;
    switch (row.form) {
        case SettingForm::limit: return parse_number(text, largest, "");
        case SettingForm::seconds: return text == "0" ? "" : parse_number(text, largest, "");
        case SettingForm::number: return parse_number(text, largest, "INFINITE");
        case SettingForm::short_number: return parse_number(text, largest_short, "INFINITE");
        case SettingForm::shares:
            return lower(text) == "parent" ? "parent" : parse_number(text, largest, "");
        case SettingForm::minutes: return parse_time(text, true);
        case SettingForm::time: return parse_time(text, false);
        case SettingForm::factor: {
            if (means_no_limit(text)) return "";
            const auto factor = yaml::parse_amount(text);
            if (!factor || *factor < 1e-6 || *factor > 1e9)
                return failure("'{}' is not a factor above 0, such as 0.5", text);
            return fmt::format("{}", std::round(*factor * 1e6) / 1e6);
        }
        case SettingForm::word: return parse_word(text, row.choices);
        case SettingForm::flags:
        case SettingForm::words: return parse_words(text, row.choices);
        case SettingForm::text: return parse_text(text);
        case SettingForm::yes_no:
            return yaml::parse_flag(text == "1"   ? "yes"
                                    : text == "0" ? "no"
                                                  : text)
                .map([](bool yes) { return std::string(yes ? "YES" : "NO"); });
        case SettingForm::sharing: {
            const auto colon = text.find(':');
            if (colon == text.npos) return parse_word(text, "NO YES FORCE EXCLUSIVE");
            return parse_word(text.substr(0, colon), "YES FORCE")
                .and_then([&](const std::string& word) {
                    return parse_count(text.substr(colon + 1)).map([&](Count jobs) {
                        return fmt::format("{}:{}", word, jobs);
                    });
                });
        }
        case SettingForm::name:
        case SettingForm::names:
        case SettingForm::signed_names: return parse_names(text, row.form);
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
    for (const SettingRow* row : rows_of(holder)) names.push_back(name_of(*row));
    return names;
}

Result<SlurmSettings> parse_slurm_setting(SettingHolder holder, std::string_view key,
                                          const std::string& value) {
    const SettingRow* row = find_row(holder, key);
    if (row == nullptr) return failure("Slurm has no such setting here");
    if (trim(value).empty()) return failure("a value is missing");
    if (row->form == SettingForm::tres) return parse_tres(name_of(*row), value);
    return parse_value(*row, value).map([&](const std::string& text) {
        if (row->form != SettingForm::flags) return SlurmSettings{{name_of(*row), text}};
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
                                  {"UsageFactor", "usage_factor"}}},
        {SettingHolder::account, Keys{{"Fairshare", "shares"},
                                      {"Parent", "parent"},
                                      {"QOS", "qos"},
                                      {"DefaultQOS", "default_qos"}}},
        {SettingHolder::user,
         Keys{{"Fairshare", "shares"}, {"DefaultAccount", "default"}, {"Partition", "partitions"}}},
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
