// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/log/decision_log.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <limits>
#include <string>

#include "common/record/job_json.hpp"
#include "common/record/log_entry.hpp"
#include "tests/unit/common/policy_text.hpp"

namespace slurmgate {
namespace {

TEST(DecisionLog, AHungDiskCostsTheLinesOfTheUserWhoFloodsIt) {
    std::promise<void> recovery;
    const auto recovered = recovery.get_future().share();
    std::promise<void> owned_up;
    std::string written;
    std::atomic<int> complaints = 0;
    const auto append = [&](const std::string&, std::string_view lines) {
        recovered.wait();
        written += lines;
        return Appended{static_cast<std::size_t>(std::count(lines.begin(), lines.end(), '\n'))};
    };
    const auto report = [&](LogLevel level, std::string_view) {
        if (level == LogLevel::error) ++complaints;
        if (level == LogLevel::info) owned_up.set_value();
    };
    const Json decision = Json::object({{"event", "submit"}});
    {
        DecisionLog log({5 * decision.compact().size(), append, report});
        for (int count = 0; count < 100; ++count) log.add("/log", 0, 0, decision);
        log.add("/log", 0, 1, decision);
        recovery.set_value();
        owned_up.get_future().wait();
    }
    EXPECT_EQ(complaints, 1);
    EXPECT_EQ(split(written, "\n").size(), 5U);
    EXPECT_NE(written.find(R"("caller":)"), std::string::npos);
    EXPECT_NE(written.find(R"("event":"lost","count":97)"), std::string::npos);
}

TEST(DecisionLog, GivesAJobBackAsItWas) {
    Job job;
    job.partitions = {"a", "b"};
    job.time = Duration::unlimited();
    job.min_nodes = 2;
    job.max_nodes = 4;
    job.ntasks = 7;
    job.ntasks_per_node = 4;
    job.min_cores = 9;
    job.nice = -5;
    job.requeue = false;
    job.sharing = Sharing::exclusive_to_user;
    job.mem = Size{0};
    job.mem_per_gpu = Size{512};
    job.gres = {{"gpu", "a100", 2}, {"nic", "", 1}};
    job.constraint = "amd";
    job.prefer = "fast";
    job.mail_type = {"END"};
    job.interactive = true;
    job.benchmark = true;
    job.het_index = 1;
    job.args = {"", ""};
    Names ignored;
    EXPECT_TRUE(job_from_json(job_to_json(job), ignored) == job);
    EXPECT_EQ(ignored, Names());
}

TEST(JobJson, KeepsValuesThatNoRuleCouldSet) {
    Job job;
    job.ntasks = job.min_nodes = job.cpus_per_task = job.priority = 4'294'967'293;
    job.min_cores = std::numeric_limits<Count>::max();
    job.nice = -2'147'483'645;
    job.partitions = job.licenses.items = {"gpu", "gpu:2"};
    job.time = job.time_min = Duration{};
    Names ignored;
    EXPECT_TRUE(job_from_json(Json::parse(job_to_json(job).compact()).value(), ignored) == job);
    EXPECT_EQ(ignored, Names());
}

TEST(JobJson, WithholdsTheValuesOfSpankOptions) {
    Job job;
    job.spank_options = {"token=secret"};
    EXPECT_EQ(job_to_json(job).compact(), R"({"spank_options":["token"]})");
}

TEST(DecisionLog, WithholdsWhatMayQuoteAnArgument) {
    const PolicyText text("version: 1\nrules:\n  - name: quote\n    warn: $(job.args)\n");
    ASSERT_TRUE(text.policy) << text.said();
    Job job;
    job.args = {"secret"};
    Decision decision{.job = job, .warnings = {"secret"}};
    decision.job.comment = "secret";
    const Json outcome = without_arguments(outcome_to_json(decision, job), *text.policy, job);
    EXPECT_EQ(outcome["changes"].compact(), R"x({"comment":"(withheld)"})x");
    EXPECT_EQ(outcome["messages"].compact(), R"x(["(withheld)"])x");
}

}  // namespace
}  // namespace slurmgate
