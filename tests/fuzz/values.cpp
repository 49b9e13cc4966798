// SPDX-License-Identifier: GPL-2.0-or-later
// Single values. Most must read back the same from the spelling that we give them.
#include <algorithm>

#include "common/base/hostlist.hpp"
#include "common/base/json.hpp"
#include "common/base/shell.hpp"
#include "common/benchmark/plugin_config.hpp"
#include "common/job/canonical.hpp"
#include "common/job/constraint.hpp"
#include "common/job/option_values.hpp"
#include "common/job/spellings.hpp"
#include "common/policy/slurm_settings.hpp"
#include "tests/fuzz/parsers.hpp"
#include "tests/fuzz/sites.hpp"

namespace slurmgate::fuzz {
namespace {

template <class Parse, class Spell>
void round_trip(std::string_view text, Parse parse, Spell spell) {
    const auto value = parse(text);
    if (!value) return require(!value.error().empty(), "a refusal has a reason");
    const std::string spelled = spell(*value);
    const auto again = parse(spelled);
    require(again && *again == *value, "a value reads back the same", spelled);
}

const auto as_text = [](const auto& value) { return to_text(value); };
const auto as_list = [](const Names& names) { return join(names, ","); };

void check_units(std::string_view text) {
    round_trip(text, parse_duration, as_text);
    round_trip(text, parse_slurm_duration, to_slurm_text);
    round_trip(text, typed::read_time_limit, to_slurm_text);
    round_trip(text, parse_size, as_text);
    round_trip(text, parse_count, [](Count count) { return std::to_string(count); });
    const auto range = typed::read_range(text);
    require(!range || range->most.value_or(range->least) >= range->least, "a range ascends");
}

void check_calendar(std::string_view text) {
    static const TimeZone utc = TimeZone::named("UTC").value();
    static const TimeZone zurich = TimeZone::named("Europe/Zurich").value();
    for (const auto& instant :
         {zurich.parse(text), typed::read_instant({text, fixed_now, zurich})}) {
        if (!instant) continue;
        const std::string spelled = replace_all(utc.to_text(*instant), " UTC", "Z");
        const bool year_has_four_digits = spelled.find('-') == 4;
        require(!year_has_four_digits || zurich.parse(spelled) == *instant,
                "a time reads back the same", spelled);
    }
}

void check_hostlist(std::string_view text) {
    const auto names = distinct_hosts(text);
    require(!names || std::is_sorted(names->begin(), names->end()), "hosts are sorted");
    round_trip(text, distinct_hosts, as_list);
}

void check_gres(std::string_view text) {
    round_trip(text, parse_gres, [](const GresList& list) {
        Strings entries;
        for (const auto& gres : list) entries.push_back("gres:" + to_text(gres));
        return join(entries, ",");
    });
    const auto requested = parse_requested_gres(text);
    // Only in a node's list do parentheses hide what is between them.
    require(!requested || gpu_count(*requested) >= gpu_count(parse_gres(text).value_or(*requested)),
            "a request hides no GPU");
    require(gpu_setting(other_settings(text)).empty(), "the settings for GPUs are told apart");
}

void check_constraint(std::string_view text) {
    const std::string constraint(text);
    const std::string narrowed = with_constraint(constraint, "must");
    require_equal(with_constraint(narrowed, "must"), narrowed, "a feature is added once");
    const bool has_groups = constraint.find_first_of("*[]()") != constraint.npos;
    require(!could_satisfy({"a", "b"}, narrowed) || has_groups, "an added feature is required");
}

void check_spelling(std::string_view text) {
    using namespace spelling;
    for (const auto parse :
         {distribution, cpu_freq, spelling::signal, cpu_bind, mem_bind, open_mode})
        round_trip(text, parse, [](const std::string& spelled) { return spelled; });
    for (const auto parse : {profile, gres_flags}) {
        if (!parse(text).value_or(Names()).empty()) round_trip(text, parse, as_list);
    }
    for (const auto& type : parse_mail_types(text).value_or(Names()))
        require(contains(mail_types, type), "a mail type is one of Slurm's");
}

void check_words(std::string_view text) {
    std::ignore = split_directive(text);
    // We write control characters in a form that only a shell reads.
    if (printable(text) == text) round_trip(text, split_words, shell_line);
    require(Json::parse(Json(text).compact()).has_value(), "any bytes become JSON");
}

void check_benchmark_value(std::string_view text) {
    using namespace benchmark;
    round_trip(text, parse_tags, tags_text);
    round_trip(text, parse_paths, paths_text);
    require_equal(expand_pattern(replace_all(text, "%", "%%"), {{'j', "1"}}), text,
                  "%% keeps a pattern's text");
    for (const auto& key : config_keys()) {
        benchmark::PluginConfig site;
        benchmark::PluginConfig again;
        if (!key.read(text, site) || key.is_repeatable || key.show(site).empty()) continue;
        require(key.read(key.show(site), again) && key.show(again) == key.show(site),
                "a site's setting reads back the same", key.name);
    }
}

// `NAME=VALUE`, as in a policy's `slurm`.
void check_slurm_setting(std::string_view text) {
    using enum SettingHolder;
    for (const auto& [name, value] : variables_in(text)) {
        for (const auto holder : {qos, partition, account, user}) {
            if (!has_slurm_setting(holder, name)) continue;
            for (const auto& part :
                 parse_slurm_setting(holder, name, value).value_or(SlurmSettings())) {
                require(holder != partition ||
                            part.value.find_first_of(" \t\r\n#\\\"") == std::string::npos,
                        "a partition's setting is one word of slurm.conf", part.value);
            }
        }
    }
}

}  // namespace

Parsers value_parsers() {
    return {{"units", check_units},
            {"calendar", check_calendar},
            {"hostlist", check_hostlist},
            {"gres", check_gres},
            {"constraint", check_constraint},
            {"spelling", check_spelling},
            {"words", check_words},
            {"benchmark-value", check_benchmark_value},
            {"slurm-setting", check_slurm_setting}};
}

}  // namespace slurmgate::fuzz
