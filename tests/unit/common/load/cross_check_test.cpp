// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>

#include <string>

#include "tests/unit/common/policy_text.hpp"

namespace slurmgate {
namespace {

const std::string site = R"(version: 1
default_qos: short
qos:
  short: {max_time: 2h}
  long: {max_time: 72h}
partitions:
  batch: {nodes: n1, default: true, qos: [short]}
  pool: {nodes: n2, qos: [long], max_time: 48h}
accounts:
  physics: {users: [ana]}
)";

std::string said_of(const std::string& text) { return PolicyText(text).said(); }
std::string said_of_rule(const std::string& body) {
    return said_of(site + "rules:\n  - {name: r, " + body + "}\n");
}
std::string said_of_when(const std::string& when) {
    return said_of(site + "rules:\n  - name: r\n    when: >-\n      " + when +
                   "\n    reject: no\n");
}
std::string said_of_branches(const std::string& first, const std::string& second) {
    return said_of_rule("first: [{warn: a, " + first + "}, {warn: b, " + second + "}]");
}

void expect_says(const std::string& said, const std::string& part) {
    EXPECT_NE(said.find(part), std::string::npos) << "no '" << part << "' in: " << said;
}

TEST(CrossCheck, ARouteThatCanNeverRunIsAnError) {
    expect_says(said_of_rule("set: {partition: batch, qos: long}"),
                "error: a job that rule 'r' routes could never run: partition batch takes QOS "
                "short, not long");
    expect_says(said_of_rule("set: {qos: short, time: 3h}"), "QOS short allows 2h, not 3h");
    expect_says(said_of_rule("default: {partition: pool, time: 50h}"),
                "partition pool allows 48h, not 50h");
    EXPECT_EQ(said_of_rule("set: {partition: [batch, pool], qos: LONG, time: 48h}"), "");
    EXPECT_EQ(said_of_rule("set: {partition: batch, qos: long}, add: {partition: pool}"), "");
    EXPECT_EQ(said_of_rule("default: {qos: long}, set: {partition: batch, qos: $(job.comment)}"),
              "");
}

TEST(CrossCheck, UndeclaredNamesInEdits) {
    expect_says(said_of_rule("set: {qos: shrot}"),
                "p.yaml:12:26: error: the policy declares no QOS 'shrot'");
    expect_says(said_of_rule("default: {qos: shrot}"), "did you mean 'short'?");
    expect_says(said_of_rule("add: {partition: gpu}"),
                "warning: the policy declares no partition 'gpu'");
    EXPECT_EQ(said_of("version: 1\nrules: [{name: r, set: {qos: any, partition: any}}]\n"), "");
}

TEST(CrossCheck, AllocationsAboveTheWhole) {
    const auto with = [](const char* last) {
        return said_of(site +
                       "  a: {allocation: {nodes: n1, max_cores: 33.3%}}\n"
                       "  b: {allocation: {nodes: n2, max_cores: " +
                       last + "}}\n");
    };
    expect_says(with("70%"), "error: the allocations add up to 103.3% of the cluster");
    EXPECT_EQ(with("66.7%"), "");
}

TEST(CrossCheck, AQosThatNoPartitionAllows) {
    expect_says(said_of(replace_all(site, "qos: [long]", "qos: [short]")),
                "warning: no partition allows QOS 'long'");
    EXPECT_EQ(said_of(replace_all(site, "qos: [long], ", "")), "");
}

TEST(CrossCheck, BranchesThatAnEarlierOneCovers) {
    const std::string covered = "rule 'r/2' never runs: 'r/1' before it takes every job";
    expect_says(said_of_branches("", "when: job.cores > 1"), covered);
    expect_says(said_of_branches("when: job.time <= 2h", "when: job.time <= 20m"), covered);
    expect_says(said_of_branches("when: 4 < job.cores", "when: job.cores >= 8 and job.hold"),
                covered);
    expect_says(said_of_branches("when: job.comment == 'x'", "when: (job.comment==\"x\")"),
                covered);
    expect_says(said_of_branches("when: job.hold and job.requeue", "when: [job.requeue, job.hold]"),
                covered);
}

TEST(CrossCheck, BranchesThatStillRun) {
    EXPECT_EQ(said_of_branches("when: job.time <= 20m", "when: job.time <= 2h"), "");
    EXPECT_EQ(said_of_branches("when: job.time < 2h", "when: job.time <= 2h"), "");
    EXPECT_EQ(said_of_branches("when: job.time <= 2h and job.hold", "when: job.time <= 20m"), "");
    EXPECT_EQ(said_of_branches("when: job.time <= 2h", "when: job.time <= 20m or job.hold"), "");
    EXPECT_EQ(said_of_branches("when: job.comment == 'x'", "when: job.comment == 'X'"), "");
    EXPECT_EQ(said_of_branches("events: submit", "when: job.hold"), "");
    EXPECT_EQ(said_of_branches("for: {p: job.licenses}", "when: job.hold"), "");
    EXPECT_EQ(said_of_branches("let: {x: job.hold}, when: x", "let: {x: job.requeue}, when: x"),
              "");
}

TEST(CrossCheck, RulesAfterOneThatStops) {
    const auto said = [](const std::string& rules) {
        return said_of("version: 1\nrules: [" + rules + "]\n");
    };
    expect_says(said("{name: a, reject: no}, {name: b, warn: x}"), "rule 'b' never runs: 'a'");
    expect_says(said("{name: a, accept: true}, {name: b, warn: x}"), "rule 'b' never runs: 'a'");
    const std::string cap = "{name: a, when: job.time > 2h, reject: no}, ";
    const std::string longer = "{name: c, when: job.time > 9h, warn: x}";
    expect_says(said(cap + longer), "rule 'c' never runs: 'a'");
    EXPECT_EQ(said(cap + "{name: b, set: {time: $(job.time * 9)}}, " + longer), "");
    EXPECT_EQ(said("{name: a, reject: no}, {name: b, events: update, warn: x}"), "");
}

TEST(CrossCheck, ConditionsThatNeverHold) {
    for (const char* when : {"false", "job.hold and 1 > 2", "job.time > 2h and job.time <= 2h"})
        expect_says(said_of_when(when), "its 'when' is always false");
    EXPECT_EQ(said_of_when("job.time >= 2h and job.time <= 2h"), "");
    EXPECT_EQ(said_of("version: 1\ndata: {closed: false}\nrules: [{name: r, when: data.closed, "
                      "reject: no}]\n"),
              "");
}

TEST(CrossCheck, TiersThatUndoPriorities) {
    const auto ranked = replace_all(replace_all(site, "{max_time: 2h}", "{priority: 9}"), "n2,",
                                    "n2, priority_tier: 5,");
    EXPECT_EQ(said_of(ranked), "");
    for (const char* nodes : {"ALL", "'n[1-2]'"}) {
        expect_says(said_of(replace_all(ranked, "n2", nodes)),
                    "'long' jobs in pool (tier 5) start before 'short' jobs in batch (tier 1)");
    }
}

TEST(CrossCheck, NamesThatCanNeverMatch) {
    expect_says(said_of_when("job.qos == 'Long'"),
                "job.qos is in lower case, so it is never 'Long'");
    expect_says(said_of_when("job.account in ['x', 'physcis']"), "did you mean 'physics'?");
    for (const char* when : {"'Batch' in job.partitions", "job.partitions == ['bacth']",
                             "job.partitions.contains('btch')"})
        expect_says(said_of_when(when), "did you mean 'batch'?");
    EXPECT_EQ(said_of_when("job.qos.contains('lon') or job.qos == '' or job.account == 'visitors'"),
              "");
}

TEST(CrossCheck, ARefusalByOneSpellingOfMemory) {
    expect_says(said_of_when("job.mem > 64G"), "compare job.mem_per_node");
    EXPECT_EQ(said_of_when("job.mem > 64G or job.mem_per_cpu > 2G"), "");
    EXPECT_EQ(said_of_when("has(job.mem) and job.mem == 0"), "");
}

TEST(CrossCheck, HoursAndMinutesThatAreMinutesAndSeconds) {
    const std::string warning = "Slurm reads 24:00 as minutes and seconds: 24m";
    expect_says(said_of(replace_all(site, "72h", "'24:00'")), warning);
    expect_says(said_of_rule("default: {time: '24:00'}"), warning);
    EXPECT_EQ(said_of_rule("default: {time: '24:00:00', comment: '24:00'}"), "");
    EXPECT_EQ(said_of_rule("default: {time: '1-12:00'}"), "");
}

TEST(CrossCheck, AnOverdraftNeedsAQosThatItsAccountsMayUse) {
    const std::string paid =
        "  paid: {budget: {core_hours: 9, overdraft: {up_to: 10%, qos: long}}}\n";
    EXPECT_EQ(said_of(site + paid), "");
    expect_says(said_of(site + replace_all(paid, "long", "lung")), "there is no QOS 'lung'");
    expect_says(said_of(site + paid +
                        "  child: {parent: paid, users: [bo], qos: [short], default_qos: short}\n"),
                "account 'child' may not use QOS 'long'");
}

TEST(CrossCheck, AFormerNameBelongsToOneAccount) {
    const std::string renamed = "  now: {formerly: [then]}\n";
    EXPECT_EQ(said_of(site + renamed), "");
    expect_says(said_of(site + renamed + "  then: {}\n"), "'then', which is still an account");
    expect_says(said_of(site + renamed + "  too: {formerly: [then]}\n"),
                "another account names too");
}

}  // namespace
}  // namespace slurmgate
