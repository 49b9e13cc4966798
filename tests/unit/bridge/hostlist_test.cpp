// SPDX-License-Identifier: GPL-2.0-or-later
#include "bridge/api/hostlist.hpp"

#include <gtest/gtest.h>

#include "common/base/hostlist.hpp"

namespace slurmgate {
namespace {

TEST(Hostlist, KeepsTheOrderOfTheList) {
    EXPECT_EQ(bridge::expand_hostlist("n[9-10],a1"), (Names{"n9", "n10", "a1"}));
    EXPECT_EQ(bridge::expand_hostlist(""), Names());
    EXPECT_FALSE(bridge::expand_hostlist("n[2-1]"));
    EXPECT_EQ(bridge::fold_hostlist({"n10", "n9", "n10"}), "n[9-10]");
}

TEST(Hostlist, IsReadWithoutLibslurmAsSlurmReadsIt) {
    for (const char* list :
         {"n[9-10]", "n[10,9],n9", "z,a", "n[098-101]", "r[1-2]n[9-10]", "n[3,1-2] login"})
        EXPECT_EQ(listed_hosts(list).value(), bridge::expand_hostlist(list).value()) << list;
}

}  // namespace
}  // namespace slurmgate
