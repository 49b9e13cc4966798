// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/series.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <tuple>
#include <utility>

namespace slurmgate::reporting {

Measure Measure::named(const std::string& metric, const Repeats& runs) {
    Measure measure{.metric = metric};
    std::string stated;
    for (auto run = runs.rbegin(); run != runs.rend() && (measure.unit.empty() || stated.empty());
         ++run) {
        const auto unit = (*run)->units.find(metric);
        if (measure.unit.empty() && unit != (*run)->units.end()) measure.unit = unit->second;
        if (stated.empty()) stated = plain_text((*run)->document["metric_directions"][metric]);
    }
    measure.is_better_stated = !stated.empty();
    measure.better = stated.empty()       ? direction_of(metric, measure.unit)
                     : stated == "higher" ? Better::higher
                                          : Better::lower;
    return measure;
}

std::optional<double> Measure::of(const Run& run) const {
    if (!metric) return run.seconds;
    if (const auto own = run.units.find(*metric); own != run.units.end() && own->second != unit)
        return std::nullopt;
    const auto found = run.metrics.find(*metric);
    return found == run.metrics.end() ? std::nullopt : std::optional(found->second);
}

std::string Measure::text(std::optional<double> value) const {
    if (!value) return "-";
    return short_number(*value) + (!metric ? " s" : unit.empty() ? "" : " " + unit);
}

Scaling Series::scaling() const {
    for (const auto* name : {"scaling", "variant"}) {
        const auto tag = tags.find(name);
        if (tag == tags.end()) continue;
        const auto words = split(lower(tag->second), " -_./");
        if (contains(words, "strong")) return Scaling::strong;
        if (contains(words, "weak")) return Scaling::weak;
    }
    return Scaling::unstated;
}

Repeats Series::runs() const {
    Repeats all;
    for (const auto& [nodes, some] : by_nodes) all.insert(all.end(), some.begin(), some.end());
    std::ranges::stable_sort(all, {}, &Run::time);
    return all;
}

std::vector<Measure> metrics_of(const Repeats& runs) {
    std::map<std::string, std::set<double>> values;
    for (const auto* run : runs) {
        for (const auto& [name, value] : run->metrics) values[name].insert(value);
    }
    std::vector<Measure> measures;
    for (const auto& [name, seen] : values) measures.push_back(Measure::named(name, runs));
    std::ranges::stable_sort(measures, {}, [&](const Measure& one) {
        return std::tuple(!one.is_better_stated, values.at(one.name()).size() == 1,
                          !lower(one.name()).ends_with("flops"), one.better != Better::higher,
                          one.better == Better::unknown);
    });
    return measures;
}

std::vector<Series> group_runs(const std::vector<Run>& runs, const Names& ignored_tags) {
    std::map<Tags, std::map<unsigned, Repeats>> groups;
    for (const auto& run : runs) {
        auto tags = run.tags;
        const auto drop_ignored = [&] {
            for (const auto& name : ignored_tags) tags.erase(name);
        };
        drop_ignored();
        if (const auto name = run.document["job_name"].text();
            name && tags.size() == tags.count("step")) {
            tags["job_name"] = *name;
            drop_ignored();
        }
        groups[tags][run.nodes].push_back(&run);
    }
    std::vector<Series> series;
    for (auto& [tags, by_nodes] : groups) series.push_back({tags, std::move(by_nodes)});
    return series;
}

Tags shared_tags(const std::vector<Series>& series) {
    if (series.size() < 2) return {};
    auto shared = series.front().tags;
    for (const auto& one : series)
        std::erase_if(shared, [&](const auto& tag) { return !contains(one.tags, tag); });
    return shared;
}

std::string tags_text(const Tags& tags, const Tags& left_out) {
    Strings pairs;
    for (const auto& [name, value] : tags) {
        if (!left_out.contains(name)) pairs.push_back(name + "=" + value);
    }
    if (!pairs.empty()) return join(pairs);
    return tags.empty() ? "(no tags)" : "(no other tags)";
}

Repeats completed_runs(const Repeats& runs) {
    auto completed = runs;
    std::erase_if(completed, [](const Run* run) { return !run->completed(); });
    return completed;
}

std::string other_states(const Repeats& runs) {
    std::map<std::string, std::size_t> counts;
    for (const auto* run : runs) {
        if (!run->completed()) ++counts[run->state];
    }
    Strings parts;
    for (const auto& [state, count] : counts) parts.push_back(fmt::format("{} {}", count, state));
    return join(parts);
}

Repeats newest(Repeats runs, std::size_t count) {
    if (runs.size() > count) runs.erase(runs.begin(), runs.end() - static_cast<long>(count));
    return runs;
}

std::vector<double> values_of(const Repeats& runs, const Measure& measure) {
    std::vector<double> values;
    for (const auto* run : completed_runs(runs)) {
        if (const auto value = measure.of(*run)) values.push_back(*value);
    }
    return values;
}

}  // namespace slurmgate::reporting
