// SPDX-License-Identifier: GPL-2.0-or-later
// What users stored with an earlier release opens whole. See tests/stored/README.md.
#include <gtest/gtest.h>

#include "common/base/files.hpp"
#include "common/record/log_entry.hpp"

namespace slurmgate {
namespace {

TEST(StoredDecisionLog, LosesNoFieldOfAnyRequest) {
    constexpr std::size_t largest = 1 << 20;
    const Strings lines = split(
        read_file(SLURMGATE_SOURCE_DIR "/tests/stored/9f91d59/decisions.jsonl", largest).value(),
        "\n");
    ASSERT_EQ(lines.size(), 13U);
    for (const auto& line : lines) {
        const Json stored = Json::parse(line).value();
        const PastRequest past = read_log_entry(line).value().request.value();
        const Json again = past.update ? request_to_json(*past.update) : request_to_json(past.job);
        for (const char* member : {"event", "request", "old", "updated", "started", "pbs"})
            EXPECT_EQ(again[member].compact(), stored[member].compact()) << line;
    }
}

}  // namespace
}  // namespace slurmgate
