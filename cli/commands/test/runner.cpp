// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/test/runner.hpp"

#include <set>
#include <span>

#include "bridge/api/slurm.hpp"
#include "common/client/submission.hpp"
#include "common/client/update.hpp"
#include "common/decide/charges.hpp"
#include "common/decide/decide.hpp"
#include "common/decide/trace.hpp"
#include "common/job/canonical.hpp"
#include "common/job/defaults.hpp"
#include "common/load/offline_facts.hpp"
#include "common/policy/rule.hpp"
#include "common/policy/tests.hpp"

namespace slurmgate {
namespace {

// One for each component.
using Decisions = std::vector<Decision>;

// A heterogeneous job is refused if any component is. Otherwise the first stands for it.
Decision for_whole_job(const Decisions& components) {
    Decision whole = components.front();
    for (const auto& other : std::span(components).subspan(1)) {
        if (whole.refusal) break;
        whole.refusal = other.refusal;
        whole.warnings.insert(whole.warnings.end(), other.warnings.begin(), other.warnings.end());
    }
    return whole;
}

class TestRun {
  public:
    TestRun(const Policy& policy, const ClusterDescription& cluster, const PolicyTest& test,
            std::set<const Rule*>& reached)
        : policy_(policy),
          test_(test),
          cluster_(policy.site, cluster, test.cluster, SLURM_VERSION_NUMBER),
          facts_(cluster_, test.user, test.now.value_or(current_instant())),
          reached_(reached) {}

    /// What went otherwise than expected.
    Messages failures() {
        auto decisions = submit();
        if (decisions && !test_.update.empty()) decisions = update(*decisions);
        const auto decision = decisions.map(for_whole_job);
        if (!decision) return {decision.error()};
        for (const auto& fault : decision->faults) {
            if (!test_.refusal.any && !policy_.settings.accept_on_error) failures_.push_back(fault);
        }
        compare("refused", test_.refusal,
                decision->refusal ? Messages{decision->refusal->message} : Messages());
        if (test_.warnings) compare("warned", *test_.warnings, decision->warnings);
        if (decision->refusal) return failures_;
        for (const auto& expected : test_.fields) compare(expected, decision->job);
        if (!test_.cost.empty()) compare_cost(*decisions);
        return failures_;
    }

  private:
    template <class Request>
    Decision judge(const Request& request) {
        Trace trace;
        Decision decision = decide(policy_, request, facts_, &trace);
        for (const auto& step : trace.steps) reached_.insert(step.rule);
        reached_.insert(trace.other_rules.begin(), trace.other_rules.end());
        return decision;
    }

    Result<Decisions> submit() {
        const auto words = split_words(test_.submit);
        if (!words) return failure("submit: {}", words.error());
        const auto script =
            test_.script.starts_with("#!") ? test_.script : "#!/bin/sh\n" + test_.script;
        const auto submission = parse_submission(
            {.words = *words,
             .directory = "/home/" + test_.user.name,
             .read_script = [&](const std::string&) { return Result<std::string>(script); },
             .now = facts_.now(),
             .timezone = policy_.settings.timezone,
             .release = SLURM_VERSION_NUMBER,
             .plugstack_arguments = policy_.benchmark.value_or(Names()),
             .pbs = policy_.settings.pbs});
        if (!submission) return failure("submit: {}", submission.error());
        Decisions decisions;
        for (const Job& component : submission->components)
            facts_.other_components.push_back(decisions.emplace_back(judge(component)).job);
        facts_.other_components.clear();
        return decisions;
    }

    Result<Decisions> update(const Decisions& submitted) {
        if (const auto refusal = for_whole_job(submitted).refusal)
            return failure("the job to update was refused: {}", refusal->message);
        const auto words = split_words(test_.update);
        if (!words) return failure("update: {}", words.error());
        const auto only = component_to_update(*words);
        std::vector<Job> outcome;
        std::vector<Update> requests;
        for (const Decision& component : submitted) {
            // Slurm fills these in when it queues a job.
            Job& queued = outcome.emplace_back(component.job);
            queued.qos = effective_qos(queued, facts_);
            queued.account = effective_account(queued, facts_);
            queued.partitions = effective_partitions(queued, facts_);
            if (only && only != queued.het_index.value_or(0)) continue;
            const auto request = parse_update(*words, queued, facts_.now(),
                                              policy_.settings.timezone, facts_.release());
            if (!request) return failure("update: {}", request.error());
            queued = as_other_component(queued, requests.emplace_back(*request).updated);
        }
        Decisions decisions;
        for (const Update& request : requests) {
            facts_.other_components = outcome;
            std::erase_if(facts_.other_components, [&](const Job& other) {
                return other.het_index == request.old.het_index;
            });
            decisions.push_back(judge(request));
        }
        if (decisions.empty()) return failure("update: the job has no component {}", *only);
        return decisions;
    }

    void compare(std::string_view verb, const ExpectedMessages& expected, const Messages& actual) {
        const std::string said = join(actual, " | ");
        if (expected.any == actual.empty()) {
            failures_.push_back(expected.any ? fmt::format("the job was not {}", verb)
                                             : fmt::format("the job was {}: {}", verb, said));
            return;
        }
        for (const auto& part : expected.parts) {
            if (said.find(part) == std::string::npos) {
                failures_.push_back(
                    fmt::format("the job was {}, but without '{}': {}", verb, part, said));
            }
        }
    }

    void compare(const ExpectedField& expected, const Job& job) {
        const expr::Value actual = expected.field->read(job, facts_);
        if (expected.value ? actual == *expected.value : !actual.is_present()) return;
        const auto text = [&](const expr::Value& value) {
            return "'" + to_text(value, policy_.settings.timezone, ",") + "'";
        };
        failures_.push_back(fmt::format("{} is {}, not {}", expected.field->name, text(actual),
                                        expected.value ? text(*expected.value) : "absent"));
    }

    void compare_cost(const Decisions& components) {
        for (const auto& [currency, expected] : test_.cost) {
            double actual = 0;
            try {
                for (const Decision& one : components)
                    actual += quote(policy_, one.job, {currency}, Outcome::dearest,
                                    facts_.user_name(), facts_)[currency];
            } catch (const expr::EvaluationError& error) {
                failures_.emplace_back(error.what());
                continue;
            }
            if (number_text(actual) != number_text(expected))
                failures_.push_back(fmt::format("the cost is {} {}, not {}", number_text(actual),
                                                unit_of(currency), number_text(expected)));
        }
    }

    const Policy& policy_;
    const PolicyTest& test_;
    OfflineCluster cluster_;
    OfflineFacts facts_;
    std::set<const Rule*>& reached_;
    Messages failures_;
};

// A rule inside one that was not reached goes without saying.
void find_unreached(const std::vector<Rule>& rules, const std::set<const Rule*>& reached,
                    std::vector<const Rule*>& unreached) {
    for (const auto& rule : rules) {
        if (!reached.contains(&rule)) {
            unreached.push_back(&rule);
            continue;
        }
        find_unreached(rule.rules, reached, unreached);
        find_unreached(rule.first, reached, unreached);
    }
}

Json located(const std::string& name, const Place& place) {
    return Json::object({{"name", name}, {"file", place.file->path}, {"line", place.line()}});
}

void report_unreached(const Policy& policy, const std::set<const Rule*>& reached,
                      Invocation& invocation) {
    std::vector<const Rule*> unreached;
    find_unreached(policy.rulebook->rules, reached, unreached);
    Json list = Json::array();
    if (!unreached.empty()) invocation.print("No test reached these rules:\n");
    for (const Rule* rule : unreached) {
        list.push(located(rule->label, rule->place));
        invocation.print("      {} ({})\n", printable(rule->label), rule->place.to_text());
    }
    invocation.document.set("unreached_rules", list);
}

}  // namespace

bool run_policy_tests(const Policy& policy, const ClusterDescription& cluster,
                      Invocation& invocation) {
    std::set<const Rule*> reached;
    Json results = Json::array();
    std::size_t failed = 0;
    for (const auto& test : policy.tests->all) {
        const Messages failures = TestRun(policy, cluster, test, reached).failures();
        results.push(located(test.name, test.place)
                         .set("passed", failures.empty())
                         .set("failures", failures));
        if (failures.empty()) {
            invocation.print("ok    {}\n", printable(test.name));
            continue;
        }
        ++failed;
        invocation.print("FAIL  {} ({})\n", printable(test.name), test.place.to_text());
        for (const auto& failure : failures) invocation.print("      {}\n", printable(failure));
    }
    report_unreached(policy, reached, invocation);
    const std::size_t passed = policy.tests->all.size() - failed;
    invocation.document.set("tests", results).set("passed", passed).set("failed", failed);
    invocation.print("{} passed, {} failed\n", passed, failed);
    return failed == 0;
}

}  // namespace slurmgate
