// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/direction.hpp"

#include <re2/re2.h>

#include <array>

#include "common/base/text.hpp"

namespace slurmgate::reporting {
namespace {

/// `AvgPingPongLatency-usec` becomes `avg_ping_pong_latency_usec`, and `GB/s` becomes `gb_per_s`.
std::string as_words(std::string_view metric) {
    static const RE2 hump("([a-z])([A-Z])");
    static const RE2 gap(R"([-. _()\[\]]+)");
    std::string name = replace_all(metric, "/", "_per_");
    RE2::GlobalReplace(&name, hump, R"(\1_\2)");
    RE2::GlobalReplace(&name, gap, "_");
    if (name.ends_with('_')) name.pop_back();
    return lower(name);
}

}  // namespace

Better direction_of(std::string_view metric, std::string_view unit) {
    static const RE2 time_unit("[mun]?s(ecs?|econds)?|min|h");
    if (RE2::FullMatch(std::string(unit), time_unit)) return Better::lower;
    if (const Better by_unit = unit.empty() ? Better::unknown : direction_of(unit);
        by_unit != Better::unknown)
        return by_unit;
    static const RE2 duration(
        "(^|_)((run|wall)?time|seconds|latency)(_(s|ms|us|ns|[mun]?sec))?$|(^|_)time_to_|"
        "(^|_)(s|sec|seconds|min|minutes|h|hours|time)_per_");
    static const RE2 rate(
        "_per_(s|sec|second|hour|day)$|(flops|iops|[kmgt]bps)$|(^|_)([mg]bs|gups)$|"
        "(^|_)(bandwidth|throughput|speedup|efficiency)(_|$)|stream_(copy|scale|add|triad)$");
    const std::string name = as_words(metric);
    if (RE2::PartialMatch(name, duration)) return Better::lower;
    return RE2::PartialMatch(name, rate) ? Better::higher : Better::unknown;
}

std::string_view name_of(Better better) {
    constexpr std::array names{"unknown", "lower", "higher"};
    return names.at(static_cast<std::size_t>(better));
}

}  // namespace slurmgate::reporting
