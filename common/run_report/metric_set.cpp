// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/run_report/metric_set.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "common/run_report/median.hpp"

namespace slurmgate::benchmark {
namespace {

Json value_json(const Reading& reading) {
    return std::visit([](const auto& held) { return Json(held); }, reading.value);
}

struct RankValues {
    std::vector<double> numbers;
    /// One for each number.
    std::vector<const std::string*> nodes;
    Names units;
    std::string text;
    const std::string* node_of_text = nullptr;

    void add(const std::string& node, const std::string& unit, const Json& list) {
        for (const auto& value : list.items()) {
            if (auto written = value.text(); written && !written->empty()) {
                text = *std::move(written);
                node_of_text = &node;
            }
            if (const auto number = value.number()) {
                numbers.push_back(*number);
                nodes.push_back(&node);
                add_once(units, unit);
            }
        }
    }
};

Json spread_of(const RankValues& values) {
    const auto& numbers = values.numbers;
    const auto least = std::ranges::min_element(numbers);
    const auto most = std::ranges::max_element(numbers);
    return Json::object({{"min", *least},
                         {"median", median(numbers)},
                         {"max", *most},
                         {"min_node", *values.nodes[least - numbers.begin()]},
                         {"max_node", *values.nodes[most - numbers.begin()]},
                         {"ranks", numbers.size()}});
}

}  // namespace

void MetricSet::add(const std::string& name, Reading reading, std::string better) {
    Entry& entry = entries_[name];
    if (better.empty()) better = entry.better;
    if (reading.unit.empty() && reading.value == entry.reading.value)
        reading.unit = entry.reading.unit;
    entry = {std::move(reading), std::move(better), {}};
}

MetricSet& MetricSet::add(const MetricSet& later) {
    for (const auto& [name, entry] : later.entries_) {
        add(name, entry.reading, entry.better);
        entries_[name].spread = entry.spread;
    }
    return *this;
}

Messages MetricSet::add_ranks(const std::map<std::string, Json>& by_node) {
    std::map<std::string, RankValues> by_name;
    for (const auto& [node, metrics] : by_node) {
        for (const auto& [name, by_unit] : metrics.members()) {
            for (const auto& [unit, list] : by_unit.members()) by_name[name].add(node, unit, list);
        }
    }
    Messages problems;
    for (const auto& [name, values] : by_name) {
        if (values.units.size() > 1) {
            problems.push_back(
                fmt::format("metric {} is left out, since the ranks give it in several units: {}",
                            name, first_few(values.units)));
            continue;
        }
        if (!values.text.empty() && !values.numbers.empty()) {
            problems.push_back(fmt::format(
                "metric {} is left out, since a rank on {} gives '{}' in place of a number", name,
                *values.node_of_text, printable(values.text)));
            continue;
        }
        const auto middle = median(values.numbers);
        add(name, middle ? Reading{*middle, values.units.front()} : Reading{values.text});
        if (values.numbers.size() > 1) entries_[name].spread = spread_of(values);
    }
    return problems;
}

void MetricSet::write_values_to(Json& object) const {
    Json values = Json::object();
    Json spreads = Json::object();
    for (const auto& [name, entry] : entries_) {
        values.set(name, value_json(entry.reading));
        if (!entry.spread.is_null()) spreads.set(name, entry.spread);
    }
    object.set("metrics", values).set("metric_spread", spreads);
}

void MetricSet::write_to(Json& object) const {
    write_values_to(object);
    Json units = Json::object();
    Json directions = Json::object();
    for (const auto& [name, entry] : entries_) {
        if (!entry.reading.unit.empty()) units.set(name, entry.reading.unit);
        if (!entry.better.empty()) directions.set(name, entry.better);
    }
    object.set("metric_units", units).set("metric_directions", directions);
}

void add_to_node_metrics(Json& metrics, const MetricLines& lines) {
    for (const auto& [name, reading] : lines.values) {
        if (metrics[name].is_null()) metrics.set(name, Json::object());
        if (metrics[name][reading.unit].is_null()) metrics[name].set(reading.unit, Json::array());
        metrics[name][reading.unit].push(value_json(reading));
    }
}

}  // namespace slurmgate::benchmark
