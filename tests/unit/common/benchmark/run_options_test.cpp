// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <utility>
#include <variant>

#include "common/benchmark/metrics.hpp"
#include "common/benchmark/request.hpp"

namespace slurmgate::benchmark {
namespace {

const Option& option_named(std::string_view name) {
    const auto table = options();
    return *find_named(table, name);
}

Request flags(std::initializer_list<std::pair<const char*, const char*>> given) {
    Request request;
    for (const auto& [name, text] : given) request.add_flag(option_named(name), text);
    return request;
}

RunOptions settings_of(const Request& request) {
    Messages problems;
    RunOptions settings = request.parse(PluginConfig(), problems);
    EXPECT_EQ(problems, Names{});
    return settings;
}

TEST(Tags, SurviveBeingWrittenAndRead) {
    const Tags tags{{"a", "x,y"}, {"b", "ends in \\"}, {"c", "=1\n$(2) "}, {"d", ""}};
    EXPECT_EQ(parse_tags(tags_text(tags)).value(), tags);
}

TEST(Tags, AddUpByKeyAndTheLaterLayerWins) {
    Request request = flags({{"benchmark-tag", "a=1,b=2"}});
    request.override_with(flags({{"benchmark-tag", "b=3"}, {"benchmark-tag", "c=4"}}));
    EXPECT_EQ(settings_of(request).tags, (Tags{{"a", "1"}, {"b", "3"}, {"c", "4"}}));
}

TEST(RunOptions, BadValuesAreRefused) {
    for (const auto& [name, text] : {std::pair{"benchmark-tag", "novalue"},
                                     {"benchmark-tag", "=1"},
                                     {"benchmark-tag", ","},
                                     {"benchmark-pre", " "},
                                     {"benchmark-report", "reports/"},
                                     {"benchmark-stage-out", ""},
                                     {"benchmark-stage-in", "/a/x,/b/x/"},
                                     {"benchmark-stage-in", "/a/out"},
                                     {"benchmark-stage-in", "/"},
                                     {"benchmark-verbose", "4"},
                                     {"benchmark-strict", "very"}}) {
        RunOptions settings;
        EXPECT_FALSE(option_named(name).apply(text, PluginConfig(), settings))
            << name << "=" << text;
    }
}

TEST(RunOptions, OffUndoesOnlyWhatCanBeInherited) {
    Request request = flags({{"benchmark-verbose", nullptr}, {"benchmark-report", "/r"}});
    EXPECT_EQ(settings_of(request).verbosity, 1);
    request.override_with(flags({{"benchmark", "off"}}));
    EXPECT_EQ(settings_of(request).verbosity, 0);
    EXPECT_EQ(settings_of(request).report, "/r");
}

TEST(RunOptions, APercentSignInTheDirectoryIsNoPattern) {
    Request request = flags({{"benchmark-report", "%j-%%j-%q%"}});
    request.make_paths_absolute("/100%j", "/home/ana");
    EXPECT_EQ(expand_pattern(settings_of(request).report.value_or(""), {{'j', "7"}}),
              "/100%j/7-%j-%q%");
}

TEST(Metrics, OnlyFiniteNumbersAreNumbers) {
    const auto metrics = parse_metrics("a=1\n\n a = +2.5e1\r\nb=nan\nc=1e999\nf=x=y\ng=");
    const decltype(metrics.values) expected{
        {"a", {25.0}}, {"b", {"nan"}}, {"c", {"1e999"}}, {"f", {"x=y"}}, {"g", {""}}};
    EXPECT_EQ(metrics.values, expected);
    EXPECT_EQ(metrics.problems, Names{});
}

TEST(Metrics, ANumberMayHaveAUnitOrFortransExponent) {
    EXPECT_EQ(parse_reading("812.5 GF/s"), (Reading{812.5, "GF/s"}));
    EXPECT_EQ(parse_reading("812.5GF/s"), (Reading{812.5, "GF/s"}));
    EXPECT_EQ(parse_reading("97%"), (Reading{97.0, "%"}));
    EXPECT_EQ(parse_reading("1.0D+03"), (Reading{1000.0}));
    EXPECT_EQ(parse_reading("2.5d-1 days"), (Reading{0.25, "days"}));
    for (const char* text :
         {"0x10", "4f2a", "12d3", "1.2.3", "2026-12-31", "12:30", "4 x 4", "1/2", "1,5"})
        EXPECT_EQ(parse_reading(text), Reading{text});
}

TEST(Metrics, APatternHasANameAndPerhapsAUnitAndADirection) {
    const auto patterns =
        parse_metric_patterns("rate:GF/s:Higher=a=(.*)\nerror:lower=(.)\n*=(.)=(.)").value();
    ASSERT_EQ(patterns.size(), 3U);
    EXPECT_EQ((Names{patterns[0].name, patterns[0].unit, patterns[0].better, patterns[0].pattern}),
              (Names{"rate", "GF/s", "higher", "a=(.*)"}));
    EXPECT_EQ((Names{patterns[1].unit, patterns[1].better}), (Names{"", "lower"}));
    EXPECT_TRUE(patterns[2].finds_names());
    for (const char* text : {"", "rate", "rate=", "=(.)", "rate:s:faster=(.)", "a:b:lower:c=(.)"})
        EXPECT_FALSE(parse_metric_patterns(text)) << text;
}

TEST(Metrics, AFloodOfMalformedLinesIsCounted) {
    std::string text;
    for (std::size_t line = 0; line < max_metric_problems + 2; ++line) text += "junk\n";
    const auto metrics = parse_metrics(text + "kept=1");
    EXPECT_EQ(metrics.problems.size(), max_metric_problems + 1);
    EXPECT_EQ(metrics.problems.back(), "metrics: 2 lines more are malformed");
    EXPECT_TRUE(metrics.values.contains("kept"));
}

}  // namespace
}  // namespace slurmgate::benchmark
