// SPDX-License-Identifier: GPL-2.0-or-later
// Settings of Slurm's under which a policy is accepted and then does nothing.
#include <algorithm>
#include <map>

#include "cli/commands/doctor/checks.hpp"
#include "cli/slurm/generated_conf.hpp"
#include "cli/slurm/installation.hpp"
#include "common/policy/policy.hpp"
#include "common/policy/rule.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate::doctor {
namespace {

constexpr std::string_view settings_topic = "settings";

std::string loss_without(const Requirement& requirement) {
    static const std::map<std::string, std::string> losses{
        {"AccountingStorageEnforce", "accounts, limits and banks are not all enforced"},
        {"AccountingStorageTRES", "GPUs are not counted"},
        {"PriorityType", "priorities and shares do nothing, and no usage is charged"},
        {"PriorityWeightQOS", "the QOS priorities do nothing"},
        {"PriorityWeightFairshare", "shares do nothing"},
        {"PreemptType", "no QOS preempts another"},
        {"PreemptMode", "no job is preempted"}};
    const auto found = losses.find(requirement.key);
    return found != losses.end() ? found->second : "a part of the policy does nothing";
}

std::string spelled(const std::string& key, const std::string& value) {
    return value.empty() ? key + " is not set" : fmt::format("{}={}", key, value);
}

void check_requirement(const Setup& setup, const Requirement& requirement, Report& report) {
    const auto& key = requirement.key;
    // `check_job_submit` covers PluginDir.
    if (key == "PluginDir") return;
    const auto running = setup.setting(key);
    const auto configured = setup.configured(key);
    const bool is_met = requirement.is_met_by(running);
    const bool will_be_met = requirement.is_met_by(configured);
    if ((is_met && will_be_met) || (key == "JobSubmitPlugins" && !is_met && setup.controller))
        return;
    if (will_be_met) {
        report.problem(
            settings_topic,
            fmt::format("{} waits for slurmctld, which still has {}, so {}",
                        spelled(key, configured), running.empty() ? "none" : running,
                        loss_without(requirement)),
            requirement.read_at_start ? "restart slurmctld" : "run: scontrol reconfigure");
        return;
    }
    const auto* line = setup.line(key);
    const auto wanted = spelled(key, requirement.merged_with(configured));
    report.problem(
        settings_topic,
        fmt::format("{}, so {}{}", spelled(key, configured),
                    is_met ? "after slurmctld's next start " : "",
                    key == "JobSubmitPlugins" ? "no job is judged" : loss_without(requirement)),
        line != nullptr && line->follows_generated
            ? fmt::format("set {} {}", wanted, setup.where(key))
            : fmt::format("run 'slurmgate apply', which sets {}", wanted));
}

void check_fair_tree(const Setup& setup, Report& report) {
    for (const auto& flag : split(setup.setting("PriorityFlags"))) {
        if (lower(flag) != "no_fair_tree" && lower(flag) != "depth_oblivious") continue;
        report.problem(
            settings_topic,
            fmt::format("PriorityFlags={} switches off Fair Tree, which 'separate_fairshare' needs",
                        flag),
            fmt::format("remove {} {}", flag, setup.where("PriorityFlags")));
    }
}

/// Whether a rule sets memory, or refuses by it.
bool governs(const std::vector<Rule>& rules, const FieldSet& memory) {
    return std::any_of(rules.begin(), rules.end(), [&](const Rule& rule) {
        const auto about_memory = [&](const auto& condition) {
            return (condition.inputs() & memory).any();
        };
        return (rule.reject && std::any_of(rule.when.begin(), rule.when.end(), about_memory)) ||
               std::any_of(rule.edits.begin(), rule.edits.end(),
                           [&](const auto& edit) { return memory.test(edit.field->index); }) ||
               governs(rule.rules, memory) || governs(rule.first, memory);
    });
}

void check_memory(const Setup& setup, Report& report) {
    FieldSet memory;
    for (const char* name : {"mem", "mem_per_cpu", "mem_per_gpu", "mem_per_node"})
        memory.set(field_named(name).index);
    const auto parameters = setup.setting("SelectTypeParameters");
    if (lower(parameters).find("memory") != std::string::npos) return;
    const auto message =
        fmt::format("{}, so memory is not scheduled, and jobs are not held to what they ask for",
                    spelled("SelectTypeParameters", parameters));
    const auto fix = fmt::format("set SelectTypeParameters=CR_Core_Memory, or its like, {}",
                                 setup.where("SelectTypeParameters"));
    const Rulebook& book = *setup.policy->rulebook;
    if (governs(book.rules, memory)) {
        report.problem(settings_topic, message, fix);
    } else if ((book.reads & memory).any()) {
        report.note(settings_topic, message, fix);
    }
}

}  // namespace

void check_settings(const Setup& setup, Report& report) {
    const auto problems_before = report.problems();
    const Policy& policy = *setup.policy;
    // An empty slurm.conf yields every requirement, also those that a line of the site's overrides.
    Diagnostics ignored;
    const auto generated = generate_conf(
        policy.site, {}, {.gres = node_inventory(setup.conf).value_or(NodeInventory()).gres},
        this_installation(), ignored);
    for (const auto& requirement : generated.requirements)
        check_requirement(setup, requirement, report);
    if (policy.index->has_fairshare_trees()) check_fair_tree(setup, report);
    check_memory(setup, report);
    if (report.problems() == problems_before)
        report.ok(settings_topic, "Slurm has the settings that the policy needs");
}

}  // namespace slurmgate::doctor
