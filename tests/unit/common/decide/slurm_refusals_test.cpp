// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>

#include "tests/unit/common/decide/decided.hpp"

namespace slurmgate {
namespace {

struct Case {
    std::string submit;
    std::string update;
    std::string said;
};

void expect_said(const std::string& policy, const std::vector<Case>& cases,
                 SlurmRelease release = newest_release) {
    for (const auto& [submit, update, said] : cases) {
        const std::string actual = refusal_of(decided(policy, "sbatch " + submit, release, update));
        EXPECT_NE(actual.find(said), std::string::npos)
            << submit << ", " << update << ": " << actual;
    }
}

TEST(SlurmRefusals, AnUpdateThatSlurmWouldNotCarryOut) {
    const std::string job = "-t 30 --time-min=10 --gres=gpu:2";
    expect_said("", {{job, "TimeLimit=5", "below the job's minimum"},
                     {job, "Gres=gpu:0", "still give the job gpu:2"},
                     {job, "Gres=", "still give the job gpu:2"},
                     {job, "TresPerNode=gres:nvme", "still give the job gpu:2"},
                     {job, "TresPerNode=gres:", "still give the job gpu:2"},
                     {job, "TresPerNode=", "accepted"}});
}

TEST(SlurmRefusals, OnlyAnOperatorMayChangeSomeFields) {
    expect_said("", {{"", "Deadline=now+2days", "only an operator may change --deadline"},
                     {"", "OverSubscribe=yes", "only an operator may change --exclusive"},
                     {"", "CoreSpec=1", "only an operator may change --core-spec"},
                     {"", "Contiguous=yes", "only an operator may change --contiguous"},
                     {"--contiguous", "Contiguous=no", "accepted"}});
}

TEST(SlurmRefusals, AKeyThatMayFailNeedsAnUpdateOfItsOwn) {
    expect_said("",
                {{"-t 30", "TimeLimit=5 Comment=x EndTime=now+1hour",
                  "change EndTime in an update of its own"},
                 {"-t 30", "TimeLimit=5 EndTime=now+1hour", "accepted"},
                 {"-t 30", "TimeLimit=5 Comment=x Priority=0", "accepted"},
                 {"-t 30", "TimeLimit=5 Comment=x WCKey=", "change WCKey in an update of its own"},
                 {"-t 30", "TimeLimit=5 NumCPUs=1-2 NumTasks=3",
                  "change NumCPUs in an update of its own"}});
    const std::string few_tasks = "TimeLimit=5 NumNodes=2-2 NumTasks=1";
    expect_said("", {{"-t 30", few_tasks, "change NumTasks in an update of its own"}});
    expect_said("", {{"-t 30", few_tasks, "accepted"}}, oldest_release);
}

TEST(SlurmRefusals, AnUpdateCannotBringAnEditThatSlurmIgnores) {
    const std::string rule = "rules: [{name: r, when: job.time > 1h, set: {";
    expect_said(rule + "overcommit: true}}]",
                {{"-t 30", "TimeLimit=90", "calls for another --overcommit"}});
    expect_said(rule + "exclusive: true}}]",
                {{"-t 30", "TimeLimit=90", "calls for another --exclusive"}});
    expect_said(rule + "input: /in}}]", {{"-t 30", "TimeLimit=90", "calls for another --input"}},
                oldest_release);
    expect_said(rule + "input: /in}}]", {{"-t 30", "TimeLimit=90", "accepted"}});
    expect_said(rule + "benchmark: true}}]", {{"-t 30", "TimeLimit=90", "accepted"}});
}

TEST(SlurmRefusals, AnEditMustFitThisRelease) {
    const std::string rule = "rules: [{name: r, set: {";
    expect_said(rule + "segment: 2}}]", {{"", "", "--segment, which needs Slurm 24.05 or later"}},
                oldest_release);
    expect_said(rule + "segment: 2}}]", {{"", "", "accepted"}});
    expect_said(rule + "cpus-per-task: 70000}}]",
                {{"", "", "--cpus-per-task that Slurm cannot hold"}});
    expect_said(rule + "cpus-per-task: 60000}}]",
                {{"-n 100000", "", "--ntasks that Slurm cannot hold"}});
    // What the user typed is Slurm's to judge, so a policy can be tested for a later release.
    expect_said(rule + "comment: x}}]", {{"--segment=2", "", "accepted"}}, oldest_release);
}

TEST(SlurmRefusals, WhatPbsLinesGiveAJobMustFitToo) {
    const PolicyText text("version: 1\n");
    const ClusterDescription nothing;
    const OfflineCluster cluster(text.policy->site, nothing, nothing, newest_release);
    OfflineFacts facts(cluster, {.name = "ana"}, Instant());
    const Job job{.ntasks_per_node = 80'000, .pbs = PbsRequest()};
    EXPECT_EQ(refusal_of(decide(*text.policy, job, facts)),
              "the policy gives this job a --ntasks-per-node that Slurm cannot hold");
}

}  // namespace
}  // namespace slurmgate
