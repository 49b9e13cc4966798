// SPDX-License-Identifier: GPL-2.0-or-later
#include <filesystem>
#include <set>

#include "cli/commands.hpp"
#include "cli/offline.hpp"
#include "cli/trust.hpp"
#include "common/base/hostlist.hpp"
#include "common/policy/policy.hpp"
#include "common/policy/rule.hpp"
#include "common/policy/tests.hpp"

namespace slurmgate {
namespace {

Json sorted(const std::set<std::string>& names) { return Names(names.begin(), names.end()); }

// What a cluster must have for the policy to mean anything.
Json site_names(const Site& site) {
    std::set<std::string> nodes;
    std::set<std::string> users;
    std::set<std::string> groups;
    for (const auto* partition : site.all_partitions()) {
        if (partition->nodes == "ALL") continue;
        for (auto& node : expand_hostlist(partition->nodes).value_or(Names()))
            nodes.insert(std::move(node));
    }
    for (const auto& account : site.accounts) {
        groups.insert(account.groups.begin(), account.groups.end());
        for (const auto& user : account.users) users.insert(user.name);
    }
    return Json::object({{"nodes", sorted(nodes)},
                         {"partitions", names_of(site.partitions)},
                         {"users", sorted(users)},
                         {"groups", sorted(groups)}});
}

bool is_installed(const std::string& path) {
    std::error_code missing;
    return std::filesystem::equivalent(path, beside_slurm_conf("slurmgate.yaml"), missing);
}

Result<Exit> check(Invocation& invocation) {
    invocation.document.set("valid", false);
    const auto loaded = invocation.load_policy();
    if (!loaded) return loaded.error();
    const Policy& policy = **loaded;
    const auto cluster = read_cluster_file(invocation, policy.settings.timezone);
    if (!cluster) return cluster.error();
    if (is_installed(invocation.policy_path)) {
        if (const auto trusted = check_trusted_by_controller(policy.files); !trusted)
            return invocation.fail(Exit::finding, trusted.error());
    }
    Names files;
    for (const auto& file : policy.files)
        files.push_back(std::filesystem::absolute(file).lexically_normal());
    invocation.document.set("valid", true).set("files", files).set("site", site_names(policy.site));
    invocation.print(
        "{} is valid: {} QOS, {}, {}, {}, {}\n", invocation.policy_path, policy.site.qos.size(),
        counted(policy.site.all_partitions().size(), "partition"),
        counted(policy.site.accounts.size(), "account"),
        counted(policy.rulebook->rules.size(), "rule"), counted(policy.tests->all.size(), "test"));
    return Exit::fine;
}

}  // namespace

Command check_command() {
    return {.name = "check",
            .help = "Load the policy as the plugin does, and list every error",
            .parameters = {cluster_parameter()},
            .run = check};
}

}  // namespace slurmgate
