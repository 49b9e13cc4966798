// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include <filesystem>

#include "cli/cluster/libslurm.hpp"
#include "cli/cluster/live_facts.hpp"
#include "cli/commands.hpp"
#include "cli/explanation.hpp"
#include "cli/offline.hpp"
#include "common/base/directory.hpp"
#include "common/facts/offline_facts.hpp"
#include "common/request/submission.hpp"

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

Result<std::string> user_to_explain_for(const Invocation& invocation) {
    if (auto name = invocation.value("--user")) return *name;
    return find_user(getuid()).and_then([](const auto& user) -> Result<std::string> {
        if (!user) return failure("your uid has no name; give one with --user");
        return user->name;
    });
}

std::optional<Names> given_groups(const Invocation& invocation) {
    if (!invocation.has("--group")) return std::nullopt;
    return split(join(invocation.values("--group"), ","));
}

// Offline too, a user whom this machine knows has their groups.
UserDescription offline_user(const std::string& name, const Invocation& invocation,
                             const ClusterDescription& cluster) {
    UserDescription user{.name = name, .groups = given_groups(invocation)};
    const UserDescription* described = find_named(cluster.users, name);
    if (user.groups || (described != nullptr && described->groups)) return user;
    if (const auto local = find_user(name); local && *local)
        user.groups = groups_of(**local).value_or(Names());
    return user;
}

Result<Exit> explain_with(Facts& facts, const Policy& policy, Invocation& invocation) {
    const auto submission = parse_submission(
        {.words = invocation.trailing,
         .directory = std::filesystem::current_path(),
         .environment = own_environment(),
         .read_script = [](const std::string& path) { return DiskSources().read(path); },
         .now = facts.now(),
         .release = built_for_release()});
    if (!submission) return tl::make_unexpected(submission.error());
    for (const auto& note : submission->notes) invocation.print("Note: {}\n", printable(note));
    const bool heterogeneous = submission->components.size() > 1;
    std::vector<Json> components;
    std::optional<std::size_t> first_refused;
    for (const auto& job : submission->components) {
        const Explanation explanation(policy, job, facts);
        if (heterogeneous)
            invocation.print("{}== Component {} ==\n", components.empty() ? "" : "\n",
                             components.size());
        invocation.print("{}", explanation.to_text());
        if (explanation.is_refused() && !first_refused) first_refused = components.size();
        components.push_back(explanation.to_json());
    }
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
    const auto user = user_to_explain_for(invocation);
    if (!user) return tl::make_unexpected(user.error());
    if (!invocation.has("--offline") && !invocation.has("--cluster")) {
        const auto facts = live_facts(*user, given_groups(invocation));
        if (!facts) return failure("{}; to do without the cluster, add --offline", facts.error());
        return explain_with(**facts, policy, invocation);
    }
    const auto described = read_cluster_file(invocation, policy.settings.timezone);
    if (!described) return described.error();
    const ClusterDescription nothing_assumed;
    const OfflineCluster cluster(policy.site, *described, nothing_assumed);
    OfflineFacts facts(cluster, offline_user(*user, invocation, *described), current_instant());
    return explain_with(facts, policy, invocation);
}

}  // namespace

Command explain_command() {
    using Kind = Parameter::Kind;
    return {
        .name = "explain",
        .help = "Show what the policy would do with a job, and why",
        .parameters = {{Kind::option, "--user", "Who submits (default: you)", "USER"},
                       {Kind::repeatable, "--group",
                        "The user's Unix groups, instead of the real ones", "GROUP"},
                       {Kind::flag, "--offline", "Ask no cluster; take the facts from the policy"},
                       cluster_parameter()},
        .trailing = "sbatch|salloc|srun ARGS",
        .run = explain};
}

}  // namespace slurmgate
