// SPDX-License-Identifier: GPL-2.0-or-later
// How often the comparison with a baseline fails made-up pipelines.
#include <gtest/gtest.h>

#include <random>

#include "cli/commands/report/comparison.hpp"

namespace slurmgate::reporting {
namespace {

struct Pipeline {
    double noise = 0;
    int repeats = 0;
    /// Of the run time on the largest of its four node counts.
    double slowdown = 0;
};

double percent_that_fail(const Pipeline& pipeline, int count) {
    // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): the same pipelines each time
    std::mt19937 random(static_cast<unsigned>(pipeline.noise * 1000) + pipeline.repeats);
    std::normal_distribution<double> noise(1, pipeline.noise);
    std::size_t serial = 0;
    const auto runs = [&](int repeats, double slowdown) {
        std::vector<Run> all;
        for (const unsigned nodes : {1, 2, 4, 8}) {
            for (int repeat = 0; repeat < repeats; ++repeat) {
                all.push_back(
                    {.fingerprint = ++serial,
                     .state = "completed",
                     .nodes = nodes,
                     .seconds = 800.0 / nodes * noise(random) * (nodes == 8 ? 1 + slowdown : 1)});
            }
        }
        return all;
    };
    int failed = 0;
    for (int number = 0; number < count; ++number) {
        const auto baseline = runs(5 + number % 6, 0);
        const auto current = runs(pipeline.repeats, pipeline.slowdown);
        failed += compare(group_runs(current, {}), group_runs(baseline, {}), {}).regressions() > 0
                      ? 1
                      : 0;
    }
    return 100.0 * failed / count;
}

TEST(ReportGate, FewPipelinesFailWithNoTrueChange) {
    double most = 0;
    for (const double noise : {0.01, 0.03, 0.05, 0.10}) {
        for (const int repeats : {1, 2, 3, 5}) {
            const double percent = percent_that_fail({noise, repeats}, 420);
            EXPECT_LE(percent, 5) << noise << " noise, " << repeats << " repeats";
            most = std::max(most, percent);
        }
    }
    RecordProperty("most_percent", std::to_string(most));
}

TEST(ReportGate, ASlowdownOnOneNodeCountFails) {
    const double percent = percent_that_fail({.noise = 0.03, .repeats = 3, .slowdown = 0.15}, 420);
    EXPECT_GE(percent, 90);
    RecordProperty("percent", std::to_string(percent));
}

}  // namespace
}  // namespace slurmgate::reporting
