// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/explain.hpp"

#include <unistd.h>

#include <filesystem>

#include "bridge/api/slurm.hpp"
#include "cli/invocation/facts_options.hpp"
#include "cli/slurm/ask_plugin.hpp"
#include "cli/slurm/messages.hpp"
#include "cli/slurm/paths.hpp"
#include "common/client/submission.hpp"
#include "common/explain/query.hpp"
#include "common/load/load.hpp"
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

Result<Submission> typed_submission(const Invocation& invocation, query::ClientSettings settings) {
    return parse_submission(
        {.words = invocation.trailing,
         .directory = std::filesystem::current_path(),
         .environment = own_environment(),
         .read_script = [](const std::string& path) { return DiskSources().read(path); },
         .now = current_instant(),
         .release = SLURM_VERSION_NUMBER,
         .plugstack_arguments = std::move(settings.plugstack_arguments),
         .pbs = std::move(settings.pbs)});
}

Exit show(const Submission& submission, const Explanation& explanation, Invocation& invocation) {
    for (const auto& note : submission.notes) invocation.print("Note: {}\n", printable(note));
    invocation.print("{}", explanation.text);
    for (const auto& [key, value] : explanation.members.members())
        invocation.document.set(key, value);
    for (const auto& note : submission.notes) invocation.document["notes"].push(note);
    return explanation.is_refused ? Exit::finding : Exit::fine;
}

Result<Exit> explain_by_file(Invocation& invocation) {
    const auto loaded = invocation.load_policy();
    if (!loaded) return loaded.error();
    const Policy& policy = **loaded;
    return with_chosen_facts(policy, invocation, [&](Facts& facts) {
        return typed_submission(invocation,
                                {policy.settings.pbs, policy.benchmark.value_or(Names())})
            .map([&](const Submission& submission) {
                return show(submission, explain(policy, submission.components, facts), invocation);
            });
    });
}

Result<Exit> explain_by_plugin(Invocation& invocation, const std::string& why_not_file) {
    const auto user = chosen_unix_user(invocation);
    if (!user) return tl::make_unexpected(user.error());
    if (user->uid != getuid() && getuid() != 0)
        return failure("{}, so the controller must explain the job; then only root may use --user",
                       why_not_file);
    const auto settings = ask_plugin(query::for_settings(), *user).and_then(query::settings_in);
    if (!settings)
        return failure("{}; the controller cannot explain the job either: {}", why_not_file,
                       settings.error());
    // The policy in force has no errors, and its warnings are for the admin.
    invocation.report(Diagnostics());
    const auto submission = typed_submission(invocation, *settings);
    if (!submission) return tl::make_unexpected(submission.error());
    return ask_plugin(query::for_explanation(submission->components), *user)
        .and_then(query::explanation_in)
        .map([&](const Explanation& explanation) {
            return show(*submission, explanation, invocation);
        });
}

/// Notes the first file that it could not read.
class WatchedSources : public DiskSources {
  public:
    Result<std::string> read(const std::string& path) override {
        auto text = DiskSources::read(path);
        if (!text && failure.empty()) failure = text.error();
        return text;
    }

    std::string failure;
};

// Why this process cannot work out what the controller would do, or "".
std::string what_is_hidden(const std::string& policy_path) {
    WatchedSources sources;
    Diagnostics unreported;
    if (!load_policy(policy_path, sources, unreported)) return sources.failure;
    const auto configuration = start_libslurm().and_then(load_configuration);
    return configuration &&
                   is_private(**configuration, PRIVATE_DATA_PARTITIONS | PRIVATE_DATA_NODES |
                                                   PRIVATE_DATA_RESERVATIONS)
               ? "PrivateData hides facts that the policy may need"
               : "";
}

Result<Exit> run_explain(Invocation& invocation) {
    const bool is_about_controller = invocation.policy_path == installed_policy_path() &&
                                     !invocation.has("--offline") && !invocation.has("--cluster") &&
                                     !invocation.has("--group");
    if (!is_about_controller) return explain_by_file(invocation);
    const std::string hidden = what_is_hidden(invocation.policy_path);
    return hidden.empty() ? explain_by_file(invocation) : explain_by_plugin(invocation, hidden);
}

}  // namespace

Command explain_command() {
    return {.name = "explain",
            .help = "Show what the policy would do with a job, and why",
            .parameters = facts_parameters(),
            .trailing = "sbatch|salloc|srun ARGS",
            .run = run_explain};
}

}  // namespace slurmgate
