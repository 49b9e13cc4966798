// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/explain/plugin_counts.hpp"

namespace slurmgate {

PluginCounts PluginCounts::from_json(const Json& json) {
    const auto count = [](const Json& number) {
        return static_cast<Count>(number.number().value_or(0));
    };
    PluginCounts counts{.hook_seconds = json["hook_seconds"].number().value_or(0)};
    for (const auto& item : json["decisions"].items()) {
        const auto text = [&](const char* key) { return item[key].text().value_or(""); };
        counts.decisions[{text("event"), text("mode"), text("verdict"), text("rule")}] =
            count(item["count"]);
    }
    for (const auto& [rule, number] : json["effects"].members())
        counts.effects[rule] = count(number);
    const auto calls = json["hook_calls"].items();
    for (std::size_t at = 0; at < std::min(calls.size(), counts.hook_calls.size()); ++at)
        counts.hook_calls.at(at) = count(calls[at]);
    return counts;
}

Json PluginCounts::to_json() const {
    Json json = Json::object({{"decisions", Json::array()},
                              {"effects", Json::object()},
                              {"hook_calls", std::vector(hook_calls.begin(), hook_calls.end())},
                              {"hook_seconds", hook_seconds}});
    for (const auto& [outcome, count] : decisions) {
        json["decisions"].push(Json::object({{"event", outcome.event},
                                             {"mode", outcome.mode},
                                             {"verdict", outcome.verdict},
                                             {"rule", outcome.rule},
                                             {"count", count}}));
    }
    for (const auto& [rule, count] : effects) json["effects"].set(rule, count);
    return json;
}

}  // namespace slurmgate
