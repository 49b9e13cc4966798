// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>
#include <filesystem>
#include <set>

#include "bridge/api/hostlist.hpp"
#include "cli/commands/commands.hpp"
#include "cli/invocation/cluster_file.hpp"
#include "cli/slurm/trusted_files.hpp"
#include "common/load/cross_check.hpp"
#include "common/policy/policy.hpp"
#include "common/policy/rule.hpp"
#include "common/policy/tests.hpp"

namespace slurmgate {
namespace {

Json sorted(const std::set<std::string>& names) { return Names(names.begin(), names.end()); }

// The nodes, partitions, reservations, users and groups that the policy names.
Json site_names(const Site& site) {
    std::set<std::string> nodes;
    std::set<std::string> users;
    std::set<std::string> groups;
    for (const auto* partition : site.all_partitions()) {
        if (partition->nodes == "ALL") continue;
        for (auto& node : bridge::expand_hostlist(partition->nodes).value_or(Names()))
            nodes.insert(std::move(node));
    }
    for (const auto& account : site.accounts) {
        groups.insert(account.groups.begin(), account.groups.end());
        for (const auto& user : account.users) users.insert(user.name);
    }
    return Json::object({{"nodes", sorted(nodes)},
                         {"partitions", names_of(site.partitions)},
                         {"reservations", names_of(site.schedule)},
                         {"users", sorted(users)},
                         {"groups", sorted(groups)}});
}

Diagnostics check_against(const ClusterDescription& cluster, const Site& site) {
    Count cores = 0;
    for (const auto& group : cluster.nodes) cores += product(group.cores, group.names.size());
    Diagnostics diagnostics;
    if (cores > 0) check_allocations(site, cores, diagnostics);
    for (const auto* partition : site.all_partitions()) {
        if (const auto nodes = bridge::expand_hostlist(partition->nodes); !nodes)
            diagnostics.warning(partition->place, nodes.error());
    }
    return diagnostics;
}

Result<Exit> check(Invocation& invocation) {
    invocation.document.set("valid", false);
    const auto loaded = invocation.load_policy();
    if (!loaded) return loaded.error();
    const Policy& policy = **loaded;
    const auto cluster = read_cluster_file(invocation, policy.settings.timezone);
    if (!cluster) return cluster.error();
    const auto misfits = check_against(*cluster, policy.site);
    invocation.report(misfits);
    if (misfits.has_errors()) {
        return invocation.fail(Exit::finding,
                               fmt::format("{} does not fit that cluster", invocation.policy_path));
    }
    if (const auto trusted = check_trusted_if_installed(invocation.policy_path, policy.files);
        !trusted)
        return invocation.fail(Exit::finding, trusted.error());
    Names files;
    for (const auto& file : policy.files)
        files.push_back(std::filesystem::absolute(file).lexically_normal());
    invocation.document.set("valid", true).set("files", files).set("site", site_names(policy.site));
    const auto& accounts = policy.site.accounts;
    const auto declared = std::count_if(accounts.begin(), accounts.end(),
                                        [](const auto& account) { return account.tree.empty(); });
    invocation.print(
        "{} is valid: {} QOS, {}, {}, {}, {}\n", invocation.policy_path, policy.site.qos.size(),
        counted(policy.site.all_partitions().size(), "partition"),
        counted(static_cast<Count>(declared), "account"),
        counted(policy.rulebook->rules.size(), "rule"), counted(policy.tests->all.size(), "test"));
    const auto warnings = invocation.document["diagnostics"].items().size();
    if (warnings == 0 || !invocation.has("--strict")) return Exit::fine;
    return invocation.fail(Exit::finding, fmt::format("{} has {}", invocation.policy_path,
                                                      counted(warnings, "warning")));
}

}  // namespace

Command check_command() {
    return {.name = "check",
            .help = "Load the policy as the plugin does, and list every error",
            .parameters = {cluster_parameter(),
                           {.name = "--strict", .help = "Exit with 1 on a warning too"}},
            .run = check};
}

}  // namespace slurmgate
