// SPDX-License-Identifier: GPL-2.0-or-later
#include <gtest/gtest.h>

#include <string>

#include "common/client/options.hpp"
#include "common/client/submission.hpp"
#include "common/job/fields.hpp"
#include "common/job/spellings.hpp"

namespace slurmgate {
namespace {

// The client acts on these itself, or sends them with a step or in the job's environment.
constexpr std::string_view never_in_a_request =
    "accel-bind autocomplete bcast bcast-exclude bell compress debugger-test disable-status epilog "
    "exact export-file external-launcher help het-group ignore-pbs interactive jobid kill-command "
    "kill-on-bad-exit label mpi msg-timeout multi-prog no-allocate no-bell overlap pack-group "
    "parsable preserve-env prolog propagate quiet quit-on-interrupt relative send-libs "
    "slurmd-debug task-epilog task-prolog test-only threads treewidth unbuffered usage verbose "
    "version wait whole async ignore-signals wait-for-children";
// Root's way to name the owner, whom a policy reads as `user`.
constexpr std::string_view of_the_owner = "uid gid";

Result<Submission> submit(const Arguments& words) {
    return parse_submission(
        {words, "/home/ana", {}, [](const auto&) { return Result<std::string>("n1"); }});
}

bool shows_in_a_field(const std::string& client, const std::string& option) {
    static const Strings values = split(
        "=2 =1 =local =cores =block =append =task =level =enforce-binding =END =now+1hour "
        "=nomultithread =gpu:2 =a=b =a=(b) =gres/gpu:closest =20@5",
        " ");
    const Names bare{client, "-n2", "--sockets-per-node=1", "--gpus-per-node=1"};
    for (Arguments words : {bare, Names{client, "-n2", "--sockets-per-node=1"},
                            Names{client, "--benchmark-report=r",
                                  client == "sbatch" ? "--benchmark-success=a" : "-n2"}}) {
        const auto job_with = [&](Names line) {
            if (client == "srun") line.emplace_back("true");
            return submit(line);
        };
        const Job plain = job_with(words).value().components.front();
        words.emplace_back();
        for (std::size_t at = 0; at <= values.size(); ++at) {
            words.back() = "--" + option + (at < values.size() ? values[at] : "");
            const auto given = job_with(words);
            if (given && differing_fields(plain, given->components.front()).any()) return true;
        }
    }
    return false;
}

TEST(Options, EachIsAFieldOrNeverReachesTheController) {
    Names unseen = split(fmt::format("{} {}", never_in_a_request, of_the_owner), " ");
    Names known;
    Names seen;
    for (const auto& [client, name] : {std::pair{Client::sbatch, "sbatch"},
                                       {Client::salloc, "salloc"},
                                       {Client::srun, "srun"}}) {
        for (const auto& option : option_names(client)) {
            add_once(known, option);
            if (contains(seen, option) || contains(unseen, option)) continue;
            if (shows_in_a_field(name, option)) seen.push_back(option);
        }
    }
    for (const auto& option : known)
        EXPECT_TRUE(contains(seen, option) || contains(unseen, option)) << "no field: " << option;
    for (const auto& option : unseen) EXPECT_TRUE(contains(known, option)) << option;
    EXPECT_LE(job_fields().size(), cluster_facts_bit);
}

TEST(Options, HaveOneSpelling) {
    EXPECT_EQ(spelling::distribution("*:*:*,Pack"), "block:cyclic:cyclic,pack");
    EXPECT_EQ(spelling::distribution("NoPack"), "nopack");
    EXPECT_EQ(spelling::cpu_freq("Med-HighM1:OnDemand"), "medium-highm1:ondemand");
    EXPECT_EQ(spelling::cpu_freq("2400000:UserSpace"), "2400000");
    EXPECT_EQ(spelling::signal("br:10"), "RB:USR1@60");
    EXPECT_EQ(spelling::cpu_bind("mask_cpu=0x1*2,f,v"), "verbose,mask_cpu:0x1,0x1,f");
    EXPECT_EQ(spelling::profile("task,ALL"), Names{"all"});
    EXPECT_FALSE(spelling::distribution("fcyclic"));
    EXPECT_FALSE(spelling::cpu_freq("high:ondemand"));
    EXPECT_FALSE(spelling::cpu_freq("ondemand:userspace"));
    EXPECT_FALSE(spelling::signal("NOSUCH"));
    EXPECT_FALSE(spelling::mem_bind("map_mem:"));
}

}  // namespace
}  // namespace slurmgate
