// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>

#include "common/base/files.hpp"
#include "common/decide/decide.hpp"
#include "common/job/fields.hpp"
#include "common/load/offline_facts.hpp"
#include "common/load/sources.hpp"
#include "tests/unit/common/policy_text.hpp"

namespace slurmgate {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

constexpr const char* preamble = R"(version: 1
partitions:
  small: {nodes: "n[1-2]", default: true, max_time: 2h}
  large: {nodes: "n[1-8]"}
data:
  limit: 4G
  names: [ana, 007, 12]
  Gpu-Shapes: {v100: [20, 24], a100: [28]}
  rows:
    - {name: cs, Max-Time: 4h}
    - {name: cm, max_time: "48:00:00", groups: [lab]}
  opening: 2025-08-18 21:00
)";

Decision decide_with(const PolicyText& text, const Job& job = {}) {
    const ClusterDescription nothing;
    const OfflineCluster cluster(text.policy->site, nothing, nothing, {26, 5});
    OfflineFacts facts(cluster, {.name = "ana", .groups = Names{"lab"}},
                       Instant(std::chrono::seconds(1755550800)));
    return decide(*text.policy, job, facts);
}

// What an expression comes to, or what is said against it.
std::string outcome(const std::string& expression,
                    const std::string& more = "settings: {timezone: UTC}\n") {
    const PolicyText text(preamble + more + "rules:\n  - name: r\n    reject: |\n      <$(" +
                          expression + ")>\n");
    if (!text.policy) return text.said();
    const auto decision = decide_with(text, {.ntasks = 3});
    return decision.refusal ? decision.refusal->message : "accepted";
}

void expect_values(const Cases& cases) {
    for (const auto& [expression, value] : cases)
        EXPECT_EQ(outcome(expression), "<" + value + ">") << expression;
}

void expect_faults(const Cases& cases) {
    for (const auto& [expression, part] : cases) {
        const auto said = outcome(expression);
        EXPECT_NE(said.find(part), std::string::npos)
            << expression.substr(0, 80) << " gave " << said;
    }
}

std::string repeated(const std::string& text, int count) {
    std::string result;
    for (int index = 0; index < count; ++index) result += text;
    return result;
}

TEST(Expression, CalculatesWithUnits) {
    expect_values({{"1 + 2 * 3 - -1", "8"},
                   {"7 / 2", "3.5"},
                   {"7 % 4", "3"},
                   {"90m / 1h", "1.5"},
                   {"2h + 1:30:00", "3h30m"},
                   {"data.limit / 8", "512M"},
                   {"20M < 1G and 20m < 1h", "true"},
                   {"unlimited - 1h > 1000d", "true"},
                   {"ceil(2.1) + floor(2.9)", "5"},
                   {"min(3h, 2h, 4h)", "2h"},
                   {"job.mem == 0", "true"},
                   {"cluster.now - data.opening", "0s"},
                   {"data.opening + 1d", "2025-08-19 21:00 UTC"},
                   {"cluster.now < \"2025-09-01\"", "true"}});
}

TEST(Expression, StopsAtTheFirstOperandThatDecides) {
    expect_values({{"true or 1 / 0 > 0", "true"},
                   {"false and 1 / 0 > 0", "false"},
                   {"if(true, 1, 1 / 0)", "1"},
                   {"not 1 > 2 and not false", "true"},
                   {"false" + repeated(" or false", 1000), "false"}});
}

TEST(Expression, WorksOnText) {
    expect_values(
        {{R"x("a-short".replace("-(short|long)$", "") + "-x")x", "a-x"},
         {R"x("/groups/gen/tmp01".capture("/tmp(\d+)"))x", "01"},
         {R"x("ab".capture("(a)(b)", 2))x", "b"},
         {R"(has("ab".capture("c")))", "false"},
         {R"("a::b".split("::"))", "a, b"},
         {R"("AB".lower().size())", "2"},
         {R"("abc".matches("b") and not "abc".matches("^b"))", "true"},
         {R"("abc".starts_with("ab") and "abc".ends_with("bc") and "abc".contains("b"))", "true"},
         {R"("/common/../commonplace".under("/common"))", "false"},
         {R"("/common".under("/common/"))", "true"}});
}

TEST(Expression, ReadsCountsFromText) {
    expect_values({{R"("12".number() + "-0.5".number())", "11.5"},
                   {R"(has("".number()) or has("4x".number()) or has("nan".number()))", "false"},
                   {R"(["a", "b:9", "a:2", "ab:5"].count_of("a"))", "3"},
                   {R"(["b;a=2", "a: +3", "a:0"].count_of("a"))", "5"},
                   {R"(["gpu:a100:2", "gpu:v100", "gpu:4"].count_of("gpu"))", "7"},
                   {R"(["gpu:a100:2", "gpu:v100", "gpu:4"].count_of("gpu:a100"))", "2"},
                   {R"(job.licenses.count_of("a"))", "0"}});
    expect_faults({{R"([1].count_of("a"))", "does not apply"}});
}

TEST(Expression, WorksOnListsAndTables) {
    expect_values({{"[3, 1, 2].sort_by(x, -x).map(x, x * 2)", "6, 4, 2"},
                   {R"(["b2", "a1", "c1"].sort_by(x, x.capture("\d")))", "a1, c1, b2"},
                   {"[1, 2, 3].filter(x, x > 1).sum()", "5"},
                   {"[1, 2].all(x, x > 1) or [].exists(x, true)", "false"},
                   {"[2, 9, 4].max() - [2, 9].min() + [5].first + [1, 2][-1]", "14"},
                   {"([1] + [2]).join('-')", "1-2"},
                   {R"("007" in data.names and "bo" not in data.names)", "true"},
                   {"data.gpu_shapes.keys", "v100, a100"},
                   {R"(data.gpu_shapes["v100"][1])", "24"},
                   {R"(coalesce(data.gpu_shapes["k80"][0], 0))", "0"},
                   {"data.rows.map(r, r.max_time)", "4h, 48h"},
                   {"data.rows.find(r, r.groups.exists(g, g in user.groups)).name", "cm"},
                   {"has(data.rows[0].groups) or has(data.rows.find(r, false))", "false"}});
}

TEST(Expression, ReadsAbsentFieldsAsSlurmWould) {
    expect_values(
        {{"job.partitions", "small"},
         {"job.time", "2h"},
         {"has(job.time)", "false"},
         {"job.nodes", "1"},
         {"job.cores", "3"},
         {"has(job.cores) and not has(job.gpus)", "true"},
         {"coalesce(job.mem, 2G)", "2G"},
         {"has(old) or has(account.allocation)", "false"},
         {"cluster.partitions.filter(p, p.fits).sort_by(p, -p.nodes).map(p, p.name)",
          "large, small"},
         {R"("large" in cluster.partitions and cluster.partitions["small"].max_time == 2h)",
          "true"}});
}

TEST(Expression, IsCheckedAtLoad) {
    expect_faults({{"job.partition", "bypassed by -p a,b"},
                   {"job.time > 120", "write 120m or 120h"},
                   {"job.mem > 2h", "a size and a duration do not go together"},
                   {"job.qos == idle", "text needs quotes"},
                   {"job.partitions == \"a\"", "write: item in list"},
                   {"job.gpus and true", "expected true or false, found a number"},
                   {"true && false", "write 'and'"},
                   {"job.qos = \"a\"", "write '=='"},
                   {"1 < 2 < 3", "cannot be chained"},
                   {"\"a\".matches(\"(\")", "not an RE2 pattern"},
                   {"\"a\".matches(job.comment)", "must be written in the policy"},
                   {"job.comment.lenght()", "no function 'lenght'"},
                   {"data.limt", "did you mean 'limit'"},
                   {"job.time + 1", "give a number its unit"},
                   {"user", "cannot be written as text"},
                   {"if(true, 1)", "wrong number of arguments"},
                   {"\u201Ca\u201D", "typographic"}});
}

TEST(Expression, HasLimitsWithNames) {
    expect_faults({{repeated("(", 200) + "1" + repeated(")", 200), "expression depth limit"},
                   {"1" + repeated(" + 1", 200), "expression depth limit"},
                   {"[1]" + repeated(".map(x, [[[[[x]]]]])", 40), "expression depth limit"},
                   {"[" + repeated("1, ", 9000) + "1]", "expression length limit"}});
}

TEST(OnError, LetsAFailedRulePassButNeverAnExhaustedBudget) {
    const std::string lenient =
        "settings: {on_error: accept}\nlet:\n  n: \"[" + repeated("1, ", 200) + "1]\"\n";
    EXPECT_NE(outcome("1 / 0").find("rule 'r' failed: division by zero"), std::string::npos);
    EXPECT_EQ(outcome("1 / 0", lenient), "accepted");
    EXPECT_NE(outcome("n.all(a, n.all(b, n.all(c, true)))", lenient).find("step limit"),
              std::string::npos);
}

TEST(Expression, PaysForALargePatternInEverySearch) {
    const std::string pattern = repeated("a{1000}b{1000}", 5);
    for (const auto& call : {"matches('" + pattern + "')", "replace('" + pattern + "', '')"}) {
        const PolicyText text("version: 1\ndata: {essay: " + repeated("c", 100'000) +
                              "}\nrules:\n- name: r\n  when: has(data.essay." + call +
                              ")\n  reject: searched\n");
        ASSERT_TRUE(text.policy) << text.said();
        EXPECT_NE(decide_with(text).refusal.value().message.find("step limit"), std::string::npos);
    }
}

TEST(OnError, DropsTheEditsOfAFailedRun) {
    const PolicyText text(
        "version: 1\nsettings: {on_error: accept}\nrules:\n- {name: a, set: {qos: x}}\n- "
        "{name: b, when: 1 / 0 > 0, accept: true}\n");
    const auto decision = decide_with(text);
    EXPECT_EQ(decision.job, Job());
    EXPECT_EQ(decision.faults, Names{"p.yaml:5:3: rule 'b' failed: division by zero"});
}

TEST(BlankData, ReadsAsAbsentInItsColumn) {
    const PolicyText text(R"yaml(version: 1
data:
  labs:
    cs: {head: null, cores: 1}
    cm: {head: ana, cores: 2}
rules:
  - name: r
    reject: <$(data.labs.keys.filter(k, data.labs[k].head == "ana"))>
)yaml");
    ASSERT_TRUE(text.policy) << text.said();
    EXPECT_EQ(decide_with(text).refusal.value().message, "<cm>");
}

TEST(BlankData, IsAnErrorWhereTheLoaderNeedsItsValue) {
    for (const char* call : {"matches(data.t.blank)", "matches(data.u.blank)",
                             "capture('a', data.t.blank)", "replace('a', data.t.blank)"}) {
        const PolicyText text(
            fmt::format("version: 1\ndata: {{t: {{blank: null}}, u: {{blank: null, n: 1}}}}\n"
                        "let:\n  x: job.comment.{}\n",
                        call));
        EXPECT_NE(text.said().find("this has no value"), std::string::npos) << call;
    }
}

TEST(BlankData, OfNoKnownTypeFailsItsRule) {
    const PolicyText text(R"yaml(version: 1
data: {t: {a: null, b: 1}}
rules: [{name: r, when: data.t.a == job.comment, warn: same}]
)yaml");
    ASSERT_TRUE(text.policy) << text.said();
    EXPECT_EQ(decide_with(text).faults.size(), 1U);
}

TEST(DataFile, ReadsAsPeopleSaveIt) {
    const PolicyText text(
        "version: 1\ndata: {who: {file: who.txt}}\nrules:\n- name: r\n  reject: "
        "<$(data.who)>\n",
        {{"who.txt",
          "\xEF\xBB\xBF"
          "ana \r\n\r\n# staff\r\n\tbo  # on leave\r\n0042"}});
    EXPECT_EQ(decide_with(text).refusal->message, "<ana, bo, 0042>");
}

}  // namespace
}  // namespace slurmgate
