// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/units.hpp"

#include <gtest/gtest.h>

#include "common/base/calendar.hpp"
#include "common/base/files.hpp"
#include "common/base/hostlist.hpp"
#include "common/base/json.hpp"

namespace slurmgate {
namespace {

using namespace std::chrono_literals;

TEST(Duration, ReadsUnitsAndSlurmSpellings) {
    const std::vector<std::pair<std::string, std::chrono::seconds>> cases{
        {"20m", 20min},   {"1d12h", 36h},   {"1.5H", 90min},        {"2:00:01", 2h + 1s},
        {"4-0", 4 * 24h}, {"20:00", 20min}, {"1-2:03", 26h + 3min}, {"1h 30m", 90min}};
    for (const auto& [text, length] : cases) EXPECT_EQ(parse_duration(text), Duration(length));
    EXPECT_EQ(parse_duration("UNLIMITED"), Duration::unlimited());
    EXPECT_EQ(parse_slurm_duration("90"), Duration(90min));
}

TEST(Duration, RefusesWhatIsAmbiguousOrMalformed) {
    EXPECT_EQ(parse_duration("20").error(), "'20' needs a unit: 20m for minutes or 20h for hours");
    for (const char* text : {"", "h", "2x", "2m1h", "1:2:3:4", "1-", "-5m", "99999999999d"}) {
        EXPECT_FALSE(parse_duration(text)) << text;
    }
}

TEST(Duration, IsWrittenAsSitesSayIt) {
    EXPECT_EQ(to_text(Duration(72h + 1min)), "72h1m");
    EXPECT_EQ(to_text(Duration(7 * 24h)), "7d");
    EXPECT_EQ(to_slurm_text(Duration(72h)), "3-00:00:00");
    EXPECT_EQ(Duration(2h + 1s).rounded_up_to_minutes(), Duration(121min));
}

TEST(Size, NeedsAUnit) {
    EXPECT_EQ(parse_size("4GB"), Size{4096});
    EXPECT_EQ(parse_size("1.5 GiB"), Size{1536});
    EXPECT_EQ(parse_size("1k"), Size{1});
    EXPECT_EQ(parse_size("4096").error(), "'4096' needs a unit: 4096M or 4096G");
    EXPECT_EQ(to_text(Size{2048}), "2G");
}

TEST(TimeZone, ReadsLocalTimesAndRefusesAmbiguousOnes) {
    const auto zurich = *TimeZone::named("Europe/Zurich");
    EXPECT_EQ(zurich.parse("2025-08-18 21:00"), zurich.parse("2025-08-18T19:00:00Z"));
    EXPECT_EQ(zurich.to_text(*zurich.parse("2025-08-18")), "2025-08-18 00:00 CEST");
    EXPECT_FALSE(zurich.parse("2025-10-26 02:30"));
    EXPECT_TRUE(zurich.parse("2025-10-26 02:30+02:00"));
    EXPECT_FALSE(zurich.parse("2025-02-30"));
}

TEST(TimeZone, ReadsEachSpellingOfAnInstantAndNoMalformedOne) {
    const auto zurich = *TimeZone::named("Europe/Zurich");
    const Instant meant(std::chrono::seconds(1'754'085'600));
    for (const char* text : {"2025-08-02", " 2025-8-2  0:00 ", "2025-08-01t22:00:00z",
                             "2025-08-02+02", "2025-08-02T03:30+05:30", "2025-08-01 17:00-05:00"}) {
        EXPECT_EQ(zurich.parse(text), meant) << text;
    }
    EXPECT_EQ(zurich.parse("2025-08-02 00:00:59"), meant + std::chrono::seconds(59));
    for (const char* text :
         {"2025-08-02-x", "2025-08-02 00:00-", "2025-08-02 24:00", "2025-08-02 00:60",
          "2025-08-02 00:00:60", "2025-13-02", "-025-08-02"}) {
        EXPECT_FALSE(zurich.parse(text)) << text;
    }
}

TEST(TimeZone, IsFoundInAnyLetterCaseAndOnlyByItsName) {
    const Instant far_summer(std::chrono::seconds(4'118'083'200));
    EXPECT_EQ(TimeZone::named("america/NEW_york").value().to_text(far_summer),
              "2100-06-30 20:00 EDT");
    EXPECT_FALSE(TimeZone::named("Europe/Zurich").value().parse("2025-03-30 02:30"));
    for (const char* name : {"", "Europe", "zone.tab", "../zoneinfo/UTC", "+02:00", "ABC5"})
        EXPECT_FALSE(TimeZone::named(name)) << name;
}

TEST(Hostlist, ExpandsRangesAndRefusesHugeOnes) {
    EXPECT_EQ(distinct_hosts("n[09-10],r[1-2]x[3],n09"), (Names{"n09", "n10", "r1x3", "r2x3"}));
    for (const char* list : {"n[1-", "n[3-1]", "n]", "n[1-9999][1-9999]", "n[]"}) {
        EXPECT_FALSE(distinct_hosts(list)) << list;
    }
    EXPECT_FALSE(distinct_hosts("n[" + std::string(300, '0') + "1-9]"));
    EXPECT_FALSE(distinct_hosts("n[1-9][1][1][1][1][1][1][1][1][1][1][1]"));
}

TEST(Path, IsNormalisedWithoutTheDisk) {
    EXPECT_EQ(normal_path("../b/./c/", "/x/y"), "/x/b/c");
    EXPECT_EQ(normal_path("//home/../../etc", "/x"), "/etc");
    EXPECT_EQ(normal_path("//", "/x"), "/");
    EXPECT_EQ(normal_path("///", "/x"), "/");
}

// A search to the end of the text for each bad byte would take minutes here.
TEST(Json, MendsALongRunOfBadBytesInOnePass) {
    constexpr std::size_t length = 4'000'000;
    EXPECT_EQ(Json(std::string(length, '\xFF')).text().value_or("").size(), 3 * length);
}

TEST(Json, KeepsAnyBytesAsText) {
    const auto json = Json::object({{"name", "a\xff\"\n\xed\xa0\x80\U0001F600"}, {"count", 3}});
    EXPECT_EQ(Json::parse(json.compact()).value()["name"].text(),
              "a\uFFFD\"\n\uFFFD\uFFFD\uFFFD\U0001F600");
    EXPECT_EQ(json["count"].compact(), "3");
}

}  // namespace
}  // namespace slurmgate
