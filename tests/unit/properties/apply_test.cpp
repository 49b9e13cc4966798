// SPDX-License-Identifier: GPL-2.0-or-later
// tests/cluster/properties.bats asks the same of a real slurmdbd.
#include "cli/accounting/prune.hpp"
#include "cli/accounting/wanted.hpp"
#include "tests/unit/common/policy_text.hpp"
#include "tests/unit/properties/dice.hpp"

namespace slurmgate {
namespace {

class Apply : public Property {
  protected:
    std::string map_of(const Strings& entries, std::size_t chances = 3) {
        return "{" + fill(join(some_of(entries, chances))) + "}";
    }

    std::string made_up_site() {
        std::string text = "version: 1\n" + fill("root_qos: <<all|all|keep>>\n");
        Names accounts = some_of({"a", "b", "c", "d"});
        if (one_in(2)) std::reverse(accounts.begin(), accounts.end());
        const Names qos = some_of({"normal", "short", "long", "scavenge"});
        if (!qos.empty()) text += "default_qos: " + one_of(qos) + "\nqos:\n";
        for (const auto& name : qos) {
            text += fmt::format(
                "  {}: {}\n", name,
                map_of({"priority: <<0|5>>", "max_time: <<90s|2h|unlimited>>",
                        "usage_factor: <<0|1|0.1234567>>", "max_jobs_per_user: 3",
                        "bank: {core_hours: <<0|1.5>>}",
                        accounts.empty() ? "max_gpus_per_job: 1" : "separate_fairshare: apart",
                        "slurm: {GrpJobs: <<-1|4>>}"}));
        }
        text += "partitions:\n  main: " +
                fill("{nodes: n1, <<default: true|max_cores_per_user: 8>>}\naccounts:\n");
        Names parents{"root"};

        for (const auto& name : accounts) {
            Strings entries{"parent: " + one_of(parents),
                            "shares: <<0|1|7>>",
                            "max_cores_per_user: 4",
                            "budget: {gpu_hours: 2}",
                            "allocation: {nodes: n1, max_cores: 10%}",
                            "slurm: {MaxJobs: <<-1|2>>}"};
            entries.push_back("users: " + map_of({"ana: {shares: <<1|3>>}", "ben: {}",
                                                  "cy: {partitions: {main: {max_cores: 2}}}"},
                                                 2));
            if (const Names own = some_of(qos); !own.empty())
                entries.push_back("qos: [" + join(own) + "]");
            if (!qos.empty() && one_in(3)) entries.emplace_back("default_qos: inherit");
            text += fmt::format("  {}: {}\n", name, map_of(entries, 2));
            parents.push_back(name);
        }
        return text;
    }
};

Changes changes_for(const Site& site, const DatabaseContents& database, bool prunes) {
    MembersByAccount members;
    for (const auto& account : site.accounts)
        members[account.name].governed = names_of(account.users);
    Records wanted =
        wanted_records(site, members, 64, database.records, new_open_qos(site, database.records));
    Diagnostics kept;
    const Changes removals = prunes ? prune(site, members, database, {}, wanted, kept) : Changes();
    Changes changes = difference(wanted, database.records);
    changes.insert(changes.end(), removals.begin(), removals.end());
    return changes;
}

TEST_F(Apply, LeavesNothingForASecondTime) {
    Count made = 0;
    for (Count round = 0; round < rounds(60); ++round) {
        DatabaseContents database{
            .has_cluster = true,
            .records = {{RecordId::of_qos("normal"), {}},
                        {RecordId::of_account("root"), {{setting::qos, "normal"}}},
                        {RecordId::of_user("root", "root"), {{setting::is_default, "yes"}}}}};
        std::string story;
        for (int step = 0; step < 4; ++step) {
            const std::string text = made_up_site();
            const PolicyText loaded(text);
            ASSERT_TRUE(loaded.policy) << text << loaded.said();
            const bool prunes = one_in(2);
            story += (prunes ? "# apply --prune\n" : "# apply\n") + text;
            const Changes changes = changes_for(loaded.policy->site, database, prunes);
            made += changes.size();
            database.records = changed_by(changes, database.records);
            const Changes left = changes_for(loaded.policy->site, database, prunes);
            ASSERT_TRUE(left.empty()) << story << left.front().to_text();
        }
    }
    EXPECT_GT(made, rounds(1000));
}

}  // namespace
}  // namespace slurmgate
