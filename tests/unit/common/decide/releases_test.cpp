// SPDX-License-Identifier: GPL-2.0-or-later
// What differs between Slurm's releases, whichever one the tests were built for.
#include <gtest/gtest.h>

#include "tests/unit/common/decide/decided.hpp"

namespace slurmgate {
namespace {

TEST(QosList, HidesNoQosFromARuleOnWhatWasAsked) {
    const std::string policy = "rules: [{name: a, when: asked.qos == 'high', reject: closed}]";
    EXPECT_EQ(decided(policy, "sbatch -q low,High,mid").job.qos, "low,mid");
    EXPECT_EQ(decided(policy, "sbatch -q low,high").warnings,
              Names{"QOS high cannot run this job: closed"});
    EXPECT_EQ(refusal_of(decided(policy, "sbatch -q high,high")), "closed");
    EXPECT_TRUE(
        refusal_of(decided(policy, "sbatch -q low,high", oldest_release)).ends_with("choose one"));
}

TEST(SpreadJob, IsRefusedWhereItWouldCrashSlurmctld) {
    const auto verdict = [](const std::string& options, SlurmRelease release,
                            const std::string& update = "") {
        return refusal_of(decided("", "sbatch --spread-job " + options, release, update));
    };
    const SlurmRelease affected{24, 11};
    for (const char* options : {"--gpus=1", "-n2 --gpus-per-task=1", "-n2 --ntasks-per-gpu=1"}) {
        EXPECT_TRUE(verdict(options, affected).ends_with("with --gres")) << options;
        EXPECT_EQ(verdict(options, oldest_release), "accepted");
        EXPECT_EQ(verdict(options, newest_release), "accepted");
    }
    EXPECT_EQ(verdict("--gpus-per-node=1", affected), "accepted");
    EXPECT_TRUE(verdict("", affected, "TresPerJob=gres/gpu:1").ends_with("with --gres"));
}

TEST(QosList, CanBeRefusedAsAWhole) {
    const std::string policy = "rules: [{name: a, when: job.qos_list.size() > 1, reject: one}]";
    EXPECT_EQ(refusal_of(decided(policy, "sbatch -q a,b")), "one");
    EXPECT_EQ(refusal_of(decided(policy, "sbatch -q a")), "accepted");
}

TEST(QosList, KeepsOneOfTwoRoutesRatherThanMixThem) {
    const auto decision =
        decided("rules: [{name: a, set: {partition: 'for_$(job.qos)'}}]", "sbatch -q a,b");
    EXPECT_EQ(decision.job.qos, "a");
    EXPECT_EQ(decision.job.partitions, Names{"for_a"});
    EXPECT_EQ(decision.warnings, Names{"QOS b cannot run this job: the policy would give it "
                                       "another partition than under QOS a"});
}

TEST(QosList, GivesWayToARuleThatSetsTheQos) {
    const auto decision = decided("rules: [{name: a, set: {qos: c}}]", "sbatch -q a,b");
    EXPECT_EQ(decision.job.qos, "c");
    EXPECT_EQ(decision.warnings, Names{"the site's policy changed your --qos=a,b to c"});
}

TEST(QosList, IsNotLeftByWayOfTheDefaultQosOrPastARuleOnTheOldOne) {
    const std::string policy =
        "default_qos: high\nqos: {high: {}, low: {}, urgent: {}, other: {}}\nrules:\n"
        "  - {name: a, when: job.qos == 'low' and job.mem > 1G, reject: small}\n"
        "  - {name: b, events: update, when: old.qos == 'low' and job.qos == 'urgent', reject: "
        "stay}";
    const auto verdict = [&](const std::string& update) {
        return refusal_of(decided(policy, "sbatch -q high,low --mem=100", newest_release, update));
    };
    EXPECT_TRUE(verdict("QOS= MinMemoryNode=2048").ends_with("anew with --qos=high"));
    EXPECT_EQ(verdict("QOS=urgent"), "stay");
    EXPECT_TRUE(verdict("QOS=other,urgent").ends_with("stay"));
    EXPECT_EQ(verdict("QOS=other"), "accepted");
}

TEST(QosList, ThatIsAtOddsAlreadyMayBeRelabelledButNotGrow) {
    const std::string policy =
        "rules:\n  - {name: a, when: job.qos == 'b', set: {nice: 50}}\n"
        "  - {name: b, when: job.qos == 'b' and job.time > 2h, set: {partition: slow}}";
    const auto relabelled = decided(policy, "sbatch -q a,b -t 5", newest_release, "Comment=x");
    EXPECT_EQ(refusal_of(relabelled), "accepted");
    EXPECT_EQ(relabelled.job.qos, "a,b");
    EXPECT_TRUE(decided(policy, "sbatch -q a,b -t 5", newest_release, "TimeLimit=600").refusal);
}

TEST(QosList, SharesTheStepsOfOneDecisionWithARangeOfNodes) {
    Names partitions;
    for (int n = 0; n < 100; ++n) partitions.push_back(fmt::format("p{}", n));
    const std::string policy =
        "rules:\n  - {name: a, for: {p: job.partitions, q: job.partitions}, when: job.hold, warn: "
        "x}\n"
        "  - {name: b, when: job.nodes > 2, reject: two}";
    const std::string line = "sbatch -N1-1000000 -p " + join(partitions, ",");
    EXPECT_EQ(decided(policy, line).job.max_nodes, 2U);
    partitions.resize(32);
    EXPECT_NE(refusal_of(decided(policy, line + " -q " + join(partitions, ","))).find("step limit"),
              std::string::npos);
}

TEST(LicenseChoice, ShowsEachLicenseToTheRules) {
    for (const char* test :
         {"job.licenses.count_of('matlab') == 9", "job.any_license and ('x' in job.licenses)"}) {
        const auto policy = fmt::format("rules: [{{name: a, when: \"{}\", reject: seen}}]", test);
        EXPECT_EQ(refusal_of(decided(policy, "sbatch -L 'x|matlab:9'")), "seen") << test;
    }
    EXPECT_FALSE(request_of("sbatch -L 'x|y,z'", newest_release));
    EXPECT_FALSE(request_of("sbatch -L 'x|y' --resources z", newest_release));
}

TEST(LicenseChoice, EndsWhenARuleAddsALicense) {
    const auto after = [](const std::string& typed) {
        return decided("rules: [{name: a, add: {licenses: y}}]", "sbatch -L '" + typed + "'")
            .job.licenses.to_text();
    };
    EXPECT_EQ(after("x:2|z"), "x:2,y");
    EXPECT_EQ(after("x|y:3"), "y:3");
    EXPECT_EQ(after("x;y=2"), "x,y=2");
    EXPECT_EQ(after("y:0"), "y");
    EXPECT_EQ(after("x|y:0"), "x,y");
    EXPECT_EQ(
        decided("rules: [{name: a, set: {licenses: $(job.licenses)}}]", "sbatch -L 'x|y'").warnings,
        Names{"the site's policy changed your --licenses=x|y to x,y"});
}

TEST(NewerOptions, AreNotOverriddenOrIgnoredInSilence) {
    EXPECT_EQ(decided("rules: [{name: a, set: {expedited_requeue: true}}]", "sbatch --no-requeue")
                  .warnings,
              Names{"the site's policy changed your --requeue=false to true"});
    EXPECT_EQ(decided("rules: [{name: a, set: {licenses: 'a|b'}}]", "sbatch -L a,b").warnings,
              Names{"the site's policy changed your --licenses=a,b to a|b"});
    EXPECT_EQ(decided("", "sbatch --external --benchmark-report=r.json").warnings.size(), 1U);
}

TEST(PartitionAccounts, CoverSubaccountsAfterTheOldestRelease) {
    const std::string policy =
        "accounts: {top: {}, sub: {parent: top, users: [ana]}}\n"
        "partitions: {a: {nodes: n1, accounts: [top]}, d: {nodes: n1, slurm: {DenyAccounts: top}}}";
    EXPECT_EQ(decided(policy, "sbatch -p a,d", oldest_release).job.partitions, Names{"d"});
    EXPECT_EQ(decided(policy, "sbatch -p a,d", {23, 2}).job.partitions, Names{"a"});
}

TEST(LaterOptions, AreTakenInFullButMakeNoAbbreviationAmbiguous) {
    EXPECT_TRUE(request_of("sbatch --spread", oldest_release).value().spread_job);
    EXPECT_TRUE(request_of("sbatch --spread-segments", oldest_release).value().spread_segments);
    EXPECT_FALSE(request_of("sbatch --spread", newest_release));
    EXPECT_EQ(request_of("sbatch --mem-update=20@1:01", newest_release).value().mem_update, "20@2");
    for (const char* wrong : {"--mem-update=20", "--mem-update=0@5", "--mem-update=5@0",
                              "--requeue=soon", "--external job.sh"})
        EXPECT_FALSE(request_of(fmt::format("sbatch {}", wrong), newest_release)) << wrong;
}

}  // namespace
}  // namespace slurmgate
