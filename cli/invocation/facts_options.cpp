// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/invocation/facts_options.hpp"

#include <unistd.h>

#include "bridge/api/slurm.hpp"
#include "cli/invocation/cluster_file.hpp"
#include "cli/slurm/live_facts.hpp"
#include "common/base/directory.hpp"
#include "common/load/offline_facts.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {
namespace {

Result<std::string> chosen_user(const Invocation& invocation) {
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

}  // namespace

Result<UnixUser> chosen_unix_user(const Invocation& invocation) {
    const auto name = invocation.value("--user");
    const auto user = name ? find_user(*name) : find_user(getuid());
    if (!user) return tl::make_unexpected(user.error());
    if (*user) return **user;
    if (name) return failure("there is no user '{}'", printable(*name));
    return failure("your uid has no name; give one with --user");
}

std::vector<Parameter> facts_parameters() {
    using Kind = Parameter::Kind;
    return {
        {Kind::option, "--user", "Take this user's view (default: yours)", "USER"},
        {Kind::repeatable, "--group", "The user's Unix groups, instead of the real ones", "GROUP"},
        {Kind::flag, "--offline", "Ask no cluster; take the facts from the policy"},
        cluster_parameter()};
}

Result<Exit> with_chosen_facts(const Policy& policy, Invocation& invocation,
                               const std::function<Result<Exit>(Facts&)>& use) {
    const auto user = chosen_user(invocation);
    if (!user) return tl::make_unexpected(user.error());
    if (!invocation.has("--offline") && !invocation.has("--cluster")) {
        const auto facts = live_facts(*user, given_groups(invocation));
        if (!facts) return failure("{}; to do without the cluster, add --offline", facts.error());
        return use(**facts);
    }
    const auto described = read_cluster_file(invocation, policy.settings.timezone);
    if (!described) return described.error();
    const ClusterDescription nothing_assumed;
    const OfflineCluster cluster(policy.site, *described, nothing_assumed, SLURM_VERSION_NUMBER);
    UserDescription user_facts{.name = *user, .groups = given_groups(invocation)};
    add_local_groups(user_facts, *described);
    OfflineFacts facts(cluster, std::move(user_facts), current_instant());
    return use(facts);
}

}  // namespace slurmgate
