// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/explain/explain.hpp"

#include <unistd.h>

#include <filesystem>

#include "bridge/api/slurm.hpp"
#include "cli/commands/explain/explanation.hpp"
#include "cli/invocation/facts_options.hpp"
#include "common/client/submission.hpp"
#include "common/load/sources.hpp"

namespace slurmgate {
namespace {

std::map<std::string, std::string> own_environment() {
    std::map<std::string, std::string> variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        const auto equals = text.find('=');
        if (equals != std::string_view::npos)
            variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return variables;
}

Result<Exit> explain_with(Facts& facts, const Policy& policy, Invocation& invocation) {
    const auto submission = parse_submission(
        {.words = invocation.trailing,
         .directory = std::filesystem::current_path(),
         .environment = own_environment(),
         .read_script = [](const std::string& path) { return DiskSources().read(path); },
         .now = facts.now(),
         .release = SLURM_VERSION_NUMBER,
         .plugstack_arguments = policy.benchmark.value_or(Names()),
         .pbs = policy.settings.pbs});
    if (!submission) return tl::make_unexpected(submission.error());
    for (const auto& note : submission->notes) invocation.print("Note: {}\n", printable(note));
    const bool heterogeneous = submission->components.size() > 1;
    std::vector<Json> components;
    std::optional<std::size_t> first_refused;
    std::vector<Job> earlier;
    facts.earlier_components = &earlier;
    for (const auto& job : submission->components) {
        const Explanation explanation(policy, job, facts);
        if (heterogeneous)
            invocation.print("{}== Component {} ==\n", components.empty() ? "" : "\n",
                             components.size());
        invocation.print("{}", explanation.to_text());
        if (explanation.is_refused() && !first_refused) first_refused = components.size();
        components.push_back(explanation.to_json());
        earlier.push_back(explanation.job());
    }
    facts.earlier_components = nullptr;
    for (const auto& [key, value] : components[first_refused.value_or(0)].members())
        invocation.document.set(key, value);
    if (heterogeneous) invocation.document.set("components", components);
    for (const auto& note : submission->notes) invocation.document["notes"].push(note);
    return first_refused ? Exit::finding : Exit::fine;
}

Result<Exit> explain(Invocation& invocation) {
    const auto loaded = invocation.load_policy();
    if (!loaded) return loaded.error();
    const Policy& policy = **loaded;
    return with_chosen_facts(policy, invocation,
                             [&](Facts& facts) { return explain_with(facts, policy, invocation); });
}

}  // namespace

Command explain_command() {
    return {.name = "explain",
            .help = "Show what the policy would do with a job, and why",
            .parameters = facts_parameters(),
            .trailing = "sbatch|salloc|srun ARGS",
            .run = explain};
}

}  // namespace slurmgate
