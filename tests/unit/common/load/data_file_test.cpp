// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>

#include "common/decide/decide.hpp"
#include "common/load/offline_facts.hpp"
#include "tests/unit/common/policy_text.hpp"

namespace slurmgate {
namespace {

// The items as a rule sees them, or what is said against the file.
std::string items_in(const std::string& content, const std::string& path = "list.txt") {
    const PolicyText text("version: 1\ndata: {banned: {file: " + path +
                              "}}\nrules:\n  - name: r\n    warn: <$(data.banned.join('|'))>\n",
                          {{path, content}});
    if (!text.policy) return text.said();
    const ClusterDescription nothing;
    const OfflineCluster cluster(text.policy->site, nothing, nothing, newest_release);
    OfflineFacts facts(cluster, {.name = "ana"}, Instant());
    return join(decide(*text.policy, Job(), facts).warnings);
}

TEST(DataFile, ReadsAListAsPeopleSaveIt) {
    for (const char* content :
         {"mallory\neve\n", "mallory\r\n\r\neve", "\uFEFF mallory\u00A0\n\teve # since May\n",
          "- mallory\n- eve\n", "# banned\n- mallory\n- eve\n", "---\n- mallory\n- 'eve'\n",
          "\n# banned\n---\n  - mallory\n  - eve\n", "---\nmallory\neve\n",
          "[\"mallory\", \"eve\"]\n"})
        EXPECT_EQ(items_in(content), "<mallory|eve>") << content;
    EXPECT_EQ(items_in("n[1-3,5]\n/a/b.c\n007\n"), "<n[1-3,5]|/a/b.c|007>");
    EXPECT_EQ(items_in("- 'a, b'\n- two words\n"), "<a, b|two words>");
}

TEST(DataFile, NamesTheLineOfAnItemThatIsAmbiguous) {
    for (const auto& [line, doubt] : {std::pair{"mallory, eve", "one item or several"},
                                      {"mallory,", "one item or several"},
                                      {"mallory;eve", "one item or several"},
                                      {"mallory eve", "one item or several"},
                                      {"mallory\teve", "one item or several"},
                                      {"n[1-2],n5", "one item or several"},
                                      {"\"mallory\"", "a quote"},
                                      {"\u2018mallory\u2019", "a quote"},
                                      {"```text", "a quote"},
                                      {"\033[32mmallory", "invisible"},
                                      {"-mallory", "a list mark"},
                                      {"* mallory", "a list mark"},
                                      {"banned:", "a heading"},
                                      {"mallory#May", "a comment"},
                                      {"\u200Bmallory", "invisible"}}) {
        const std::string said = items_in(fmt::format("# banned\ntrudy\n{}\n", line));
        EXPECT_TRUE(said.starts_with("list.txt:3:1: error")) << said;
        EXPECT_NE(said.find(doubt), std::string::npos) << said;
    }
}

TEST(DataFile, NamesTheLineThatYamlWouldJoin) {
    EXPECT_TRUE(items_in("- trudy\n- mallory, eve\n", "l.yaml").starts_with("l.yaml:2:3: error"));
    EXPECT_TRUE(items_in("- mallory\n  - eve\n", "l.yaml").starts_with("l.yaml:1:3: error"));
    EXPECT_NE(items_in("mallory\neve\n", "l.yaml")
                  .find("l.yaml:1:1: error: YAML reads this file as one text"),
              std::string::npos);
}

}  // namespace
}  // namespace slurmgate
