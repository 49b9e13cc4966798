// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/benchmark/metrics.hpp"
#include "common/benchmark/secrets.hpp"

struct _GRegex;  // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

namespace slurmgate::benchmark {

/// What --benchmark-metric and --benchmark-success look for in a job's output.
class OutputPatterns {
  public:
    using OnMetric = std::function<void(const MetricPattern&, const std::string& name, Reading)>;

    /// Either may be empty.
    static Result<OutputPatterns> compile(std::string_view metrics, const std::string& success);

    const std::vector<MetricPattern>& metrics() const { return metrics_; }
    void find_metrics(std::string_view line, const OnMetric& on_metric) const;
    bool shows_success(std::string_view line) const;

  private:
    std::vector<MetricPattern> metrics_;
    /// One for each of those.
    std::vector<std::shared_ptr<_GRegex>> expressions_;
    std::shared_ptr<_GRegex> success_;
    Secrets secrets_;
};

}  // namespace slurmgate::benchmark
