// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>

#include "common/policy/rule.hpp"
#include "tests/unit/common/policy_text.hpp"

namespace slurmgate {
namespace {

// Each case is what follows `version: 1`, and a part of what must be said about it.
void expect_errors(const std::vector<std::pair<std::string, std::string>>& cases) {
    for (const auto& [body, part] : cases) {
        const PolicyText text("version: 1\n" + body + "\n");
        EXPECT_EQ(text.policy, nullptr) << body.substr(0, 200);
        EXPECT_NE(text.said().find(part), std::string::npos)
            << body.substr(0, 200) << "\ngave: " << text.said();
    }
}

std::string rule(const std::string& line) {
    return "rules:\n  - name: r\n    " + line + "\n    accept: true";
}

TEST(Yaml, ShowsTheCorrectedLineForEachSlip) {
    expect_errors({
        {rule("reject: too long: ask for less"),
         R"(4:13: error: a value that holds ': ' needs quotes (write: reject: "too long: ask for less"))"},
        {rule("reject: see ticket #12"), R"((write: reject: "see ticket #12"))"},
        {rule(R"(when: job.comment == "a #b")"), R"((write: when: 'job.comment == "a #b"'))"},
        {rule(R"(when: "gpu" in job.partitions)"), R"((write: when: '"gpu" in job.partitions'))"},
        {rule(R"(when: ["a"] == job.partitions)"), R"((write: when: '["a"] == job.partitions'))"},
        {rule("when: !job.hold"), "(write: when: not job.hold)"},
        {rule("when: ! job.hold"), "(write: when: not job.hold)"},
        {rule("set: {partition: a,b, qos: x}"), R"((write: set: {partition: "a,b", qos: x}))"},
        {"partitions:\n  a: {nodes: n[1-6], default: true}",
         R"((write: a: {nodes: "n[1-6]", default: true}))"},
    });
}

TEST(Load, RefusesAnExceptionThatIsUnclear) {
    const auto exception = [](const std::string& keys) {
        return "default_qos: q\nqos: {q: {}}\nexceptions: [{until: 2099-01-01, reason: r, " + keys +
               "}]";
    };
    expect_errors(
        {{exception("qos: q"), "needs 'user', 'account' or 'group'"},
         {exception("qos: q, group: g, user: []"), "'user' of this exception names nobody"},
         {exception("qos: q, user: u, account: "), "'account' of this exception names nobody"},
         {exception("user: u"), "needs 'skip' or 'qos'"},
         {exception("user: u, skip: gone"), "has no rule 'gone'"},
         {exception("user: u, qos: other"), "declares no QOS 'other'"}});
}

TEST(Load, PointsTheWayFromAFirstTimersMistakes) {
    expect_errors({{rule("reject: not ${job.mem}"), "write $(job...)"},
                   {"accounts: {a: {budget: {cpu_hours: 1}}}", "did you mean 'core_hours'"},
                   {rule("when: job.mem > 500m"), "500M is a size"},
                   {rule("when: user == 'ana'"), "as in user.name"}});
    EXPECT_EQ(PolicyText("version: 1\n" + rule("warn: use ${HOME} or $${job}")).said(), "");
    EXPECT_NE(
        PolicyText("version: 1\npartitions: {a: {nodes: n1}}").said().find("no partition has"),
        std::string::npos);
}

TEST(Load, FindsReservationsThatOverlap) {
    const auto slots = [](const std::string& first, const std::string& second) {
        return "settings: {timezone: Europe/Zurich}\nreservations:\n  - {name: a, start: "
               "2025-08-18 21:00, duration: 2h, " +
               first + "}\n  - {start: 2025-08-18T20:30Z, duration: 1h, " + second + "}";
    };
    expect_errors({{slots("nodes: ALL", "name: b, nodes: 1"),
                    "b starts at 2025-08-18 22:30 CEST and overlaps a (line 4)"},
                   {slots("nodes: 'n[1-2]'", "name: b, nodes: 'n[2-3]'"), "node n2"},
                   {slots("nodes: n1", "name: a, nodes: n2"), "its name"},
                   {slots("end: 2025-08-19", "name: b"), "either 'duration' or 'end'"}});
    for (const char* second :
         {"name: b, nodes: n2", "name: b, nodes: 3", "name: b, flags: overlap"})
        EXPECT_EQ(PolicyText("version: 1\n" + slots("nodes: n1", second)).said(), "");
}

TEST(Include, JoinsSectionsInItsPlaceAndInTheOrderOfNames) {
    const auto rules = [](const std::string& name) {
        return "rules: [{name: " + name + ", warn: $(data.x)}]\n";
    };
    const PolicyText text("version: 1\ninclude: d/*.yaml\n" + rules("own") + "data: {y: 2}",
                          {{"d/b.yaml", "version: 1\n" + rules("b")},
                           {"d/a.yaml", rules("a") + "include: [more.part]"},
                           {"d/more.part", "data: {x: {file: x.txt}}"},
                           {"d/x.txt", "one"},
                           {"d/empty.yaml", "# nothing yet"},
                           {"d/.a.yaml", "an editor's: ["}});
    ASSERT_EQ(text.said(), "");
    EXPECT_EQ(names_of(text.policy->rulebook->rules), (Names{"a", "b", "own"}));
}

TEST(Include, NamesTheFileOfEachFault) {
    for (const auto& [included, part] :
         {std::pair{"data: {x: 2}", "error: duplicate key 'x'"},
          {"include: p.yaml", "i.yaml:1:10: error: p.yaml is part of the policy already"},
          {"include: no.yaml", "cannot read no.yaml"},
          {"include: '*/a.yaml'", "not its directory"},
          {"include: '*.yml'", "warning: this pattern does not match i.yaml"},
          {"rulez: []", "i.yaml:1:1: error: a policy has no key 'rulez'"},
          {"- a", "i.yaml:1:1"}}) {
        const PolicyText text("version: 1\ndata: {x: 1}\ninclude: i.yaml", {{"i.yaml", included}});
        EXPECT_NE(text.said().find(part), std::string::npos) << text.said();
    }
}

TEST(Yaml, RefusesWhatItWouldMisread) {
    expect_errors({
        {"data: {a: 1}\ndata: {b: 1}",
         "3:1: error: duplicate key 'data' (it first stands on line 2)"},
        {"settings: {on-error: accept, ON_ERROR: reject}", "duplicate key 'ON_ERROR'"},
        {"data:\n\ta: 1", "3:1: error: this line is indented with a tab"},
        {"data:\n\u00A0\u00A0a: 1", "3:1: error: this is a non-breaking"},
        {"data:\n  a: \"open\n  b: 2", "3:6: error: this quote is"},
        {"data:\n  a: \"open\n  b: 2\n  c: \"x\"", "3:6: error: this quote is not closed"},
        {"---\nrules: []", "a second YAML document"},
        {"data: {a: 1},", "error"},
        {"data: {a: caf\xE9}", "2:14: error: this character is not UTF-8"},
        {"data: &a [*a]", "inside the value that it names"},
    });
    EXPECT_NE(PolicyText(std::string("\xFF\xFEv\0e\0", 6)).said().find("UTF-16"),
              std::string::npos);
}

TEST(Yaml, HasLimitsWithNames) {
    std::string bomb = "data:\n  a0: &a0 [x, x, x, x, x, x, x, x, x, x]";
    for (int level = 1; level < 9; ++level) {
        bomb +=
            fmt::format("\n  a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]",
                        level, level - 1);
    }
    expect_errors(
        {{bomb, "value limit"},
         {"data: " + std::string(100, '[') + std::string(100, ']'), "nesting limit of 64"}});
}

TEST(Yaml, ReadsAFileAsPeopleSaveIt) {
    const PolicyText text(
        "\xEF\xBB\xBF---\r\nVersion: 1  \r\nDefault-QOS: Short\r\n\r\nQOS:\r\n"
        "  Short: &base {Max-Time: 2H, priority: 010}\r\n  long: {<<: *base, max_time: "
        "4-0}\r\n---");
    ASSERT_EQ(text.said(), "");
    const auto& qos = text.policy->site.qos;
    EXPECT_EQ(qos[0].name, "short");
    EXPECT_EQ(qos[0].max_time, Duration(std::chrono::hours(2)));
    EXPECT_EQ(qos[1].max_time, Duration(std::chrono::hours(96)));
    EXPECT_EQ(qos[1].priority, 10);
}

TEST(Policy, PointsIntoQuotedAndFoldedExpressions) {
    expect_errors({{rule(R"(when: "job.qos == \"a\" and job.tme > 1h")"),
                    "4:37: error: job has no field 'tme'"},
                   {rule("when: >\n      job.hold and\n      job.tme > 1h"), "6:11: error"},
                   {rule("when: job.hold and\n      job.tme > 1h"), "5:11: error"}});
}

TEST(Policy, NamesWhatIsWrongInItsSections) {
    expect_errors({
        {"qos: {a: {max_time: 120}}\ndefault_qos: a", "'120' needs a unit"},
        {"qos: {a: {}}", "needs 'default_qos'"},
        {"qos: {short: {}}\ndefault_qos: shrot", "did you mean 'short'?"},
        {"qos: {a: {preempt: b}, b: {preempt: a}}\ndefault_qos: a", "would preempt itself"},
        {"qos: {a: {}, b: {}}\ndefault_qos: a\npartitions: {p: {nodes: n1, default: true, qos: b}}",
         "does not allow the default QOS"},
        {"qos: {a: {max_cores_per_user: 4}}\ndefault_qos: a\npartitions: {p: {nodes: n1, "
         "max_cores_per_user: 8}}",
         "would loosen the 4 of QOS 'a'"},
        {"partitions: {p: {nodes: \"n1 State=DOWN\"}}", "is not a list of nodes"},
        {"partitions: {p: {default: true}}", "needs the key 'nodes'"},
        {"accounts: {a: {users: [ana bo]}}", "separate names with commas"},
        {"accounts: {a: {}, A: {}}", "duplicate account 'A'"},
        {"qos: {a: {max_gpus_per_job: {h200: 1}}}\ndefault_qos: a\npartitions: {p: {nodes: n1, "
         "max_gpus_per_job: {h200: 2}}}",
         "2 h200 GPUs per job would loosen the 1 of QOS 'a'"},
        {"accounts: {a: {min_cores_per_job: 2}}", "only on a QOS or a partition"},
        {"accounts: {a: {max_jobs_per_job: 2}}", "only for a user or an account"},
        {"accounts: {a: {users: {b: {max_gpus_per_user: 2}}}}", "write max_gpus"},
        {"accounts: {a: {max_mem_per_user: 4096}}", "unit"},
        {"accounts: {a: {max_gpus_per_user: {'a,b': 1}}}", "not the name of a type"},
        {"accounts: {a: {max_nodes_per_job: 1, slurm: {MaxTRES: node=2}}}",
         "governed by the key 'max_nodes_per_job'"},
        {"partitions: {p: {nodes: n1, max_nodes_per_job: 1, slurm: {QOS: q}}}",
         "governed by the key 'max_nodes_per_job'"},
        {"partitions: {p: {nodes: n1, max_mem_per_core: 1G, max_mem_per_node: 2G}}",
         "either 'max_mem_per_node' or 'max_mem_per_core'"},
        {"accounts: {a: {allocation: {nodes: n1, max_cores: 120%}}}", "from 0% to 100%"},
        {"data: {a: {file: nosuch.txt}}", "2:18: error: cannot read nosuch.txt"},
        {"settings: {timezone: Mars}", "not a time zone"},
        {"let: {job: 1}", "already in use"},
        {"rules: [{name: r, when: job.hold}]", "has no action"},
        {rule("set: {mem: 4096}"), "'4096' needs a unit"},
        {rule("set: {cores: 4}"), "can be read but not set"},
        {rule("set:\n      time: $(job.ntasks)"), "'time' takes a duration, not a number"},
        {rule("set:\n      time: job.time"), "write $(job.time)"},
        {rule("add: {time: 1h}"), "nothing can be added"},
        {"tests: [{submit: sbatch x, expect: {qso: a}}]", "did you mean 'qos'?"},
    });
}

TEST(Policy, PutsAnAllocationOneTierAboveItsRivals) {
    const PolicyText text(
        "version: 1\npartitions:\n  a: {nodes: n1, qos: short, priority_tier: 30}\n"
        "  b: {nodes: n1, qos: long, priority_tier: 10}\naccounts: {g: {allocation: {nodes: n2, "
        "qos: long}}}\n");
    EXPECT_EQ(text.policy->site.accounts[0].allocation->partition.priority_tier, 11);
}

TEST(Policy, KnowsWhetherItNeedsTheControllersFacts) {
    EXPECT_FALSE(PolicyText("version: 1\n" + rule("when: job.comment in user.groups"))
                     .policy->needs_cluster_facts);
    EXPECT_TRUE(
        PolicyText("version: 1\n" + rule("when: job.cores > 1")).policy->needs_cluster_facts);
}

}  // namespace
}  // namespace slurmgate
