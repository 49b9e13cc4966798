// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <string>

#include "common/base/json.hpp"
#include "common/benchmark/metrics.hpp"

namespace slurmgate::benchmark {

/// The metrics of a run or of a part of it. What is added later replaces what is there.
class MetricSet {
  public:
    void add(const std::string& name, Reading reading, std::string better = {});
    MetricSet& add(const MetricSet& later);
    /// Takes each node's `metrics` of one step, by node. A name that several ranks wrote gets their
    /// median.
    /// Returns the problems.
    Messages add_ranks(const std::map<std::string, Json>& by_node);

    bool contains(const std::string& name) const { return entries_.contains(name); }
    /// Sets `metrics`, and `metric_units`, `metric_directions` and `metric_spread`.
    void write_to(Json& object) const;
    /// Only `metrics` and `metric_spread`.
    void write_values_to(Json& object) const;

  private:
    struct Entry {
        Reading reading;
        std::string better;
        Json spread;
    };
    std::map<std::string, Entry> entries_;
};

/// Adds one rank's metrics to a node's `metrics` of a step.
void add_to_node_metrics(Json& metrics, const MetricLines& lines);

}  // namespace slurmgate::benchmark
