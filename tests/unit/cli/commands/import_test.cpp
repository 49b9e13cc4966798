// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>

#include "cli/commands/import/import_policy.hpp"

namespace slurmgate {
namespace {

TEST(Import, TakesMinutesForABankOnlyWhereApplyMadeThemOne) {
    DatabaseContents contents;
    contents.records[RecordId::of_qos("long")] = {{setting::minutes_of(core_hours), "600"},
                                                  {setting::no_decay, "yes"}};
    const auto has_bank = [&](const std::string& generated) {
        return import_policy(contents, {}, generated, {}).text.find("bank:") != std::string::npos;
    };
    EXPECT_TRUE(has_bank("AccountingStorageEnforce=associations,limits,safe\n"));
    EXPECT_TRUE(has_bank("# Set already: AccountingStorageEnforce=all\n"));
    EXPECT_FALSE(has_bank("AccountingStorageEnforce=limits\nPartitionName=failsafe Nodes=all\n"));
}

}  // namespace
}  // namespace slurmgate
