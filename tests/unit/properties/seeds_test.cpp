// SPDX-License-Identifier: GPL-2.0-or-later
// The fuzz targets' seeds, which include each input that once found a fault.
#include <gtest/gtest.h>

#include <set>

#include "tests/fuzz/parsers.hpp"

namespace slurmgate::fuzz {
namespace {

TEST(FuzzSeeds, PassAndReachEveryParser) {
    std::set<std::string> seeded;
    for (const char* target : {"expression", "policy", "record", "request", "value"}) {
        for (const auto& seed : seeds_of(target)) {
            EXPECT_NO_THROW(feed(seed)) << seed;
            seeded.insert(seed.substr(0, seed.find('\n')));
        }
    }
    const Names known = names_of(all_parsers());
    EXPECT_EQ(seeded, std::set(known.begin(), known.end()));
}

}  // namespace
}  // namespace slurmgate::fuzz
