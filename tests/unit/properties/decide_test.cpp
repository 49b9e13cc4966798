// SPDX-License-Identifier: GPL-2.0-or-later
#include <future>

#include "common/decide/judge.hpp"
#include "common/decide/trace.hpp"
#include "common/job/defaults.hpp"
#include "tests/fuzz/sites.hpp"
#include "tests/unit/common/policy_text.hpp"
#include "tests/unit/properties/dice.hpp"

namespace slurmgate {
namespace {

using namespace fuzz;

// No funds: these facts do not count the job itself as queued.
constexpr const char* made_up_site = R"(version: 1
default_qos: short
qos:
  short: {max_time: <<1h|4h>>, max_cores_per_job: <<8|64>>}
  long: {max_cores_per_user: <<4|12|64>>, max_gpus_per_user: <<1|8>>}
partitions:
  cpu: {nodes: "n[1-4]", default: true, default_time: 30m, max_time: <<2h|72h>>}
  gpu: {nodes: "g[1-2]", default_time: 1h, qos: [<<short|long|short, long>>]}
accounts:
  lab: {users: [ana]}
  club: {users: [ana], qos: [short], max_cores_per_user: <<6|64>>}
tests:
  - user: ana
    submit: sbatch job.sh
    expect: accept
    cluster:
      nodes:
        n[1-4]: {cores: 8, memory: 16G, features: [fast]}
        g[1-2]: {cores: 4, memory: 8G, gres: "gpu:4"}
rules:
)";

class Decide : public Property {
  protected:
    std::string condition() {
        return fill(one_of(
            {"job.time > <<30m|2h|24h>>", "job.cores > <<1|4|12>>", "job.nodes >= <<2|3>>",
             "job.gpus > <<0|1>>", "job.core_hours > <<2|40>>", "job.mem_per_node > <<1G|6G>>",
             "job.job_name == '<<a|b>>'", "job.qos == '<<short|long>>'",
             "'<<cpu|gpu>>' in job.partitions", "job.account == '<<lab|club>>'",
             "job.constraint == 'fast'", "job.licenses.count_of('x') > 1", "job.comment == 'c'"}));
    }

    // Edits read no field that an edit sets, so a job that the policy made is one that it keeps.
    // Guards and refusals follow them, and read anything.
    std::string made_up_policy() {
        std::string text = fill(made_up_site);
        int number = 0;
        const auto add = [&](const std::string& when, const std::string& action) {
            text += fmt::format("  - {{name: r{}, when: \"{}\", {}}}\n", ++number, when, action);
        };
        for (const auto& edit :
             some_of({"set: {qos: <<short|long>>}", "set: {partition: <<cpu|gpu>>}",
                      "set: {mem: <<500M|7G>>}", "default: {comment: c}"},
                     3))
            add(fill("<<job.job_name == 'a'|job.ntasks > 2|job.gpus > 0>>"), fill(edit));
        for (std::size_t count = 1 + below(3); count > 0; --count) {
            const std::string when = condition() + " and " + condition();
            const std::string inner = "{when: \"" + condition() + "\", ";
            add(when, one_of({"reject: refused", "reject: refused", "accept: true"}));
            add(condition(), "first: [" + inner + "warn: spared}, {reject: refused}]");
        }
        return text;
    }

    std::string settings(const Policy& policy, const Names& choices, std::size_t chances) {
        std::string line = join(some_of(choices, chances), " ");
        const auto named = [&](const auto& all) {
            return all.empty() ? "x" : one_of(names_of(all));
        };
        line = replace_all(line, "PARTITION", named(policy.site.partitions));
        line = replace_all(line, "ACCOUNT", named(policy.site.accounts));
        return fill(replace_all(line, "SERVICE", named(policy.site.qos)));
    }

    std::string sbatch_line(const Policy& policy) {
        return "sbatch " +
               settings(policy,
                        {"-t <<10|60|61|180|1500|0>>", "-N <<1|2|3|1-4>>", "-n <<1|3|8|20>>",
                         "-c <<1|2|4>>", "<<--mem=2G|--mem=7G|--mem-per-cpu=1G>>",
                         "--gres=gpu:<<1|2>>", "-p PARTITION", "-q SERVICE", "-A ACCOUNT",
                         "-J <<a|b>>", "-C fast", "-L x:<<1|2>>", "<<--exclusive|-a 1-4|-w n1>>"},
                        5) +
               " job.sh";
    }

    std::string scontrol_line(const Policy& policy) {
        return "scontrol update JobId=1 " +
               settings(
                   policy,
                   {"TimeLimit=<<10|60|61|180|1500|unlimited>>", "NumNodes=<<1|2|3|1-4>>",
                    "NumTasks=<<1|3|8|20>>", "CPUsPerTask=<<1|2|4>>", "NumCPUs=<<2|16>>",
                    "<<MinMemoryNode=7000|MinMemoryCPU=2000>>", "Gres=gpu:<<1|2>>",
                    "Partition=PARTITION", "QOS=SERVICE", "Account=ACCOUNT", "JobName=<<a|b|z>>",
                    "Features=fast", "Licenses=x:<<1|2>>", "Comment=<<c|d>>", "Shared=no"},
                   8);
    }
};

std::shared_ptr<const Policy> loaded(const std::string& text) {
    const PolicyText policy(text);
    if (!policy.policy) throw std::logic_error(text + policy.said());
    return policy.policy;
}

// Slurm fills these in when it queues a job.
Job queued(Job job, Facts& facts) {
    job.qos = effective_qos(job, facts);
    job.account = effective_account(job, facts);
    job.partitions = effective_partitions(job, facts);
    return job;
}

// Not by what was decided before, which copy of the policy or thread decides, or a trace.
TEST_F(Decide, IsDeterministic) {
    Strings texts;
    for (const auto& path : example_paths()) texts.push_back(source_file(path));
    for (Count round = 0; round < rounds(10); ++round) texts.push_back(made_up_policy());
    for (const auto& text : texts) {
        const auto policy = loaded(text);
        const auto copy = loaded(text);
        const std::size_t choice = below(1000);
        std::vector<std::pair<Job, Result<Update>>> requests;
        Strings lines;
        while (requests.size() < rounds(12)) {
            const std::string line = sbatch_line(*policy);
            const std::string change = scontrol_line(*policy);
            const auto submission = submission_of(line);
            if (!submission) continue;
            lines.push_back(line + "; " + change);
            requests.emplace_back(submission->components[0],
                                  update_of(change, submission->components[0]));
        }
        const auto judge_all = [&](const Policy& by, bool backwards) {
            Stand stand(by, choice);
            Messages said(requests.size());
            for (std::size_t turn = 0; turn < requests.size(); ++turn) {
                const std::size_t index = backwards ? requests.size() - 1 - turn : turn;
                const auto& [job, update] = requests[index];
                Trace trace;
                Trace* tracing = backwards ? &trace : nullptr;
                said[index] = outcome_text(decide(by, job, stand.facts, tracing), job);
                if (update)
                    said[index] += outcome_text(decide(by, *update, stand.facts, tracing), job);
            }
            return said;
        };
        auto meanwhile = std::async(std::launch::async, judge_all, std::cref(*policy), true);
        const Names first = judge_all(*policy, false);
        for (const Names& again : {meanwhile.get(), judge_all(*copy, true)}) {
            for (std::size_t index = 0; index < first.size(); ++index)
                ASSERT_EQ(first[index], again[index]) << lines[index] << '\n' << text;
        }
    }
}

TEST_F(Decide, LetsNoUpdateReachWhatASubmissionCouldNot) {
    Count granted = 0;
    Count refused = 0;
    for (Count round = 0; round < rounds(60); ++round) {
        const std::string text = made_up_policy();
        const auto policy = loaded(text);
        Stand stand(*policy, 0);
        for (int attempt = 0; attempt < 8; ++attempt) {
            std::string story = sbatch_line(*policy);
            const auto submission = submission_of(story);
            if (!submission) continue;
            const Decision submitted = decide(*policy, submission->components[0], stand.facts);
            if (submitted.refusal) continue;
            Job job = queued(submitted.job, stand.facts);
            for (int step = 0; step < 6; ++step) {
                const std::string line = scontrol_line(*policy);
                const auto update = update_of(line, job);
                if (!update || !is_visible(*update)) continue;
                const Decision decision = decide(*policy, *update, stand.facts);
                ++(decision.refusal ? refused : granted);
                if (decision.refusal) continue;
                story += "\n" + line;
                job = decision.job;
                const Decision afresh = decide(*policy, job, stand.facts);
                ASSERT_TRUE(!afresh.refusal && normalised(afresh.job) == normalised(job))
                    << story << '\n'
                    << outcome_text(afresh, job) << '\n'
                    << text;
            }
        }
    }
    // Otherwise the above would hold for want of cases.
    EXPECT_GT(granted, rounds(150));
    EXPECT_GT(refused, rounds(150));
}

}  // namespace
}  // namespace slurmgate
