// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "cli/commands/report/comparison.hpp"
#include "cli/commands/report/csv.hpp"
#include "cli/pages/axis.hpp"

namespace slurmgate::reporting {
namespace {

/// The path is a row's last cell.
std::string csv_cell(const std::string& text) {
    const auto empty = to_csv({Run{}});
    const auto csv = to_csv({Run{.path = text}});
    return csv.substr(empty.size() - 2, csv.size() - empty.size());
}

Names labels(const Axis& axis) {
    Names all;
    for (const auto& tick : axis.ticks) all.push_back(tick.label);
    return all;
}

TEST(ReportCsv, NoCellStartsAFormula) {
    for (const auto& [text, cell] : {std::pair{"=cmd", "'=cmd"},
                                     {"+1+1", "'+1+1"},
                                     {"-1+1", "'-1+1"},
                                     {"@SUM(A1)", "'@SUM(A1)"},
                                     {" =1", "' =1"},
                                     {"\t=1", "\\x09=1"},
                                     {"\r=1", "\\x0d=1"},
                                     {"a;=1", "\"a;'=1\""},
                                     {"a\n=1", "\"a\n'=1\""},
                                     {"a,\"b\"", R"("a,""b""")"},
                                     {"-12", "-12"},
                                     {"-.5e-3", "-.5e-3"},
                                     {"a=b-c", "a=b-c"}})
        EXPECT_EQ(csv_cell(text), cell);
}

TEST(ReportComparison, OnlyAPlainNameGivesADirection) {
    for (const auto* name : {"GFLOPS", "GB/s", "ns_per_day", "read-bandwidth", "rate_gbps",
                             "ns/day", "timesteps/s", "GFlops", "HPL_Tflops", "StarSTREAM_Triad",
                             "PTRANS_GBs", "AvgPingPongBandwidth_GBytes", "RunTime_speedup"})
        EXPECT_EQ(direction_of(name), Better::higher) << name;
    for (const auto* name :
         {"time", "solve.seconds", "latency_us", "walltime", "WallTime", "s/day", "hours/ns",
          "time_to_solution", "latency_usec", "AvgPingPongLatency_usec"})
        EXPECT_EQ(direction_of(name), Better::lower) << name;
    for (const auto* name : {"time_step", "energy", "lifetime", "steps", "residual"})
        EXPECT_EQ(direction_of(name), Better::unknown) << name;
}

TEST(ReportAxis, TicksAreRoundAndLeaveRoom) {
    EXPECT_EQ(labels(linear_axis("", {-0.1, 0.35})),
              (Names{"-0.1", "0", "0.1", "0.2", "0.3", "0.4"}));
    EXPECT_EQ(labels(linear_axis("", {2.7e9})),
              (Names{"0", "500M", "1G", "1.5G", "2G", "2.5G", "3G"}));
    EXPECT_EQ(labels(logarithmic_axis("", {3, 13})), (Names{"2", "4", "8", "16"}));
    EXPECT_EQ(labels(node_axis({1, 64, 65, 2350})), (Names{"1", "64", "2350"}));
    EXPECT_EQ(labels(time_axis("Started (UTC)", 1755500000, 1769850000)),
              (Names{"Oct 2025", "Dec 2025", "Feb 2026"}));
}

}  // namespace
}  // namespace slurmgate::reporting
