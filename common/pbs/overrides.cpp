// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/pbs/overrides.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

#include "common/base/units.hpp"

namespace slurmgate::pbs {
namespace {

struct OverridingOption {
    std::string_view name;
    char letter = 0;
    std::string_view variable;
};

// A name comes before the longer names that start with it, since `long_option` matches prefixes.
constexpr auto overriding_options = std::to_array<OverridingOption>({
    {"account", 'A', "SBATCH_ACCOUNT"},
    {"array", 'a', "SBATCH_ARRAY_INX"},
    {"chdir", 'D'},
    {"constraint", 'C', "SBATCH_CONSTRAINT"},
    {"cpus-per-gpu", 0, "SBATCH_CPUS_PER_GPU"},
    {"cpus-per-task", 'c'},
    {"dependency", 'd'},
    {"error", 'e', "SBATCH_ERROR"},
    {"gpus", 'G', "SBATCH_GPUS"},
    {"gpus-per-node", 0, "SBATCH_GPUS_PER_NODE"},
    {"gpus-per-socket", 0, "SBATCH_GPUS_PER_SOCKET"},
    {"gpus-per-task", 0, "SBATCH_GPUS_PER_TASK"},
    {"gres", 0, "SBATCH_GRES"},
    {"ignore-pbs", 0, "SBATCH_IGNORE_PBS"},
    {"job-name", 'J', "SBATCH_JOB_NAME"},
    {"licenses", 'L'},
    {"mail-type"},
    {"mail-user"},
    {"mem", 0, "SBATCH_MEM_PER_NODE"},
    {"mem-per-cpu", 0, "SBATCH_MEM_PER_CPU"},
    {"mem-per-gpu", 0, "SBATCH_MEM_PER_GPU"},
    {"mincpus"},
    {"nice"},
    {"nodelist", 'w'},
    {"nodes", 'N'},
    {"ntasks", 'n'},
    {"ntasks-per-gpu"},
    {"ntasks-per-node"},
    {"output", 'o', "SBATCH_OUTPUT"},
    {"partition", 'p', "SBATCH_PARTITION"},
    {"qos", 'q', "SBATCH_QOS"},
    {"reservation", 0, "SBATCH_RESERVATION"},
    {"time", 't', "SBATCH_TIMELIMIT"},
    {"time-min"},
    {"tmp"},
    {"wckey", 0, "SBATCH_WCKEY"},
});

// sbatch's short options that take no value, so that others may follow in the same word.
constexpr std::string_view flag_letters = "HOQsvW";

// sbatch has accepted the line, so an abbreviation is of one option only.
const OverridingOption* long_option(std::string_view name) {
    if (name == "tasks-per-node") name = "ntasks-per-node";
    const auto* found = std::find_if(overriding_options.begin(), overriding_options.end(),
                                     [&](const auto& one) { return one.name.starts_with(name); });
    return name.empty() || found == overriding_options.end() ? nullptr : found;
}

const OverridingOption* short_option(char letter) {
    const auto* found = std::find_if(overriding_options.begin(), overriding_options.end(),
                                     [&](const auto& one) { return one.letter == letter; });
    return letter == 0 || found == overriding_options.end() ? nullptr : found;
}

}  // namespace

Overrides find_overrides(const Arguments& words) {
    Overrides overrides;
    for (std::size_t at = 0; at < words.size(); ++at) {
        const std::string_view word = words[at];
        const OverridingOption* overriding = nullptr;
        std::size_t value_at = std::string_view::npos;
        if (word.starts_with("--")) {
            const auto equals = word.find('=');
            overriding = long_option(word.substr(0, equals).substr(2));
            if (equals < word.size()) value_at = equals + 1;
        } else if (const auto letter = word.find_first_not_of(flag_letters, 1);
                   word.starts_with('-') && letter < word.size()) {
            overriding = short_option(word[letter]);
            if (letter + 1 < word.size()) value_at = letter + 1;
        }
        if (overriding == nullptr) continue;
        auto& value = overrides[std::string(overriding->name)];
        if (value_at <= word.size()) {
            value = word.substr(value_at);
        } else if (overriding->name != "ignore-pbs" && overriding->name != "nice" &&
                   at + 1 < words.size()) {
            value = words[++at];
        }
    }
    return overrides;
}

void add_variables(const Environment& environment, Overrides& overrides) {
    for (const auto& overriding : overriding_options) {
        const char* value =
            overriding.variable.empty() ? nullptr : environment(overriding.variable);
        if (value == nullptr) continue;
        const bool is_off = overriding.name == "ignore-pbs" && *value != '\0' &&
                            lower(value) != "yes" && parse_count(value).value_or(0) == 0;
        if (!is_off) overrides.emplace(overriding.name, value);
    }
}

}  // namespace slurmgate::pbs
