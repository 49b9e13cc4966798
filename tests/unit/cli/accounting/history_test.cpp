// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/history.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "common/base/files.hpp"

namespace slurmgate {
namespace {

class StoredHistory : public testing::Test {
  protected:
    void SetUp() override { ASSERT_NE(mkdtemp(directory_.data()), nullptr); }
    void TearDown() override { std::filesystem::remove_all(directory_); }

    HistoryFile file() const {
        return HistoryFile({.entries = {{"statesavelocation", directory_}}});
    }
    Result<History> read(std::string_view text) const {
        return replace_file(file().path(), text, 0600).and_then([&] { return file().read(); });
    }

  private:
    std::string directory_ = testing::TempDir() + "slurmgate-XXXXXX";
};

TEST_F(StoredHistory, OfFormatOneOpensWhole) {
    const History expected{.accounts = {{"physics", {{"ana", "bo"}, {"guest"}, {{"g1", 2}}}}},
                           .overrides = {{{RecordId::of_user("physics", "cy"), "QOS"},
                                          {"", "long,short", {"long"}, {"long"}}}},
                           .qos_to_grant = {"new"},
                           .reservations = {"course"},
                           .owes_routes = true,
                           .conf_in_force = "PriorityWeightQOS=1\n"};
    EXPECT_EQ(read(R"({"format": 1, "qos_to_grant": ["new"], "reservations": ["course"],
        "owes_routes": true, "conf_in_force": "PriorityWeightQOS=1\n",
        "accounts": {"physics": {"from_groups": ["ana", "bo"], "listed": ["guest"],
                                 "group_sizes": {"g1": 2}}},
        "overrides": [{"account": "physics", "user": "cy", "partition": "", "setting": "QOS",
                       "before": "", "after": "long,short", "added": ["long"],
                       "superseded": ["long"]}]})"),
              expected);
    ASSERT_TRUE(file().write(expected));
    EXPECT_EQ(file().read(), expected);
}

TEST_F(StoredHistory, IsEmptyAtFirstButNotWhenDamagedOrNewer) {
    EXPECT_EQ(file().read(), History());
    EXPECT_NE(read(R"({"format": 1, "acc)").error().find(file().path()), std::string::npos);
    EXPECT_NE(read(R"({"format": 2})").error().find("has format 2"), std::string::npos);
}

}  // namespace
}  // namespace slurmgate
