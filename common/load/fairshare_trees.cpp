// SPDX-License-Identifier: GPL-2.0-or-later
// Slurm keeps one usage for each association, so jobs that are to be ranked apart need a second
// account. A QOS's `separate_fairshare: NAME` gives each account a twin, ACCOUNT_NAME.
#include <set>

#include "common/load/readers.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

Account make_twin(const Account& account, const std::string& tree, const Names& tree_qos,
                  const SiteIndex& index) {
    Account twin{.name = twin_name(account.name, tree),
                 .place = account.place,
                 .parent = twin_name(
                     index.account(account.parent) != nullptr ? account.parent : "all", tree),
                 .shares = account.shares,
                 .groups = account.groups,
                 .users = account.users,
                 .has_external_members = account.has_external_members,
                 .coordinators = account.coordinators,
                 .qos = account.qos,
                 .default_qos = account.default_qos,
                 .member_caps = account.member_caps,
                 .slurm = account.slurm,
                 .tree = tree,
                 .twin_of = account.name};
    std::erase_if(twin.qos, [&](const auto& qos) { return !contains(tree_qos, qos); });
    // A twin with no QOS of this tree has no users, and exists only as the parent of other twins.
    if (twin.qos.empty()) {
        twin.groups.clear();
        twin.users.clear();
        twin.has_external_members = false;
        twin.qos = tree_qos;
    }
    if (!contains(twin.qos, twin.default_qos))
        twin.default_qos = *std::min_element(twin.qos.begin(), twin.qos.end());
    return twin;
}

void add_tree(const Qos& first, const Site& site, const SiteIndex& index,
              std::vector<Account>& twins) {
    const std::string& tree = first.separate_fairshare;
    Names tree_qos;
    for (const auto& qos : site.qos) {
        if (qos.separate_fairshare == tree) tree_qos.push_back(qos.name);
    }
    // What is generated must not depend on the order of the file.
    std::sort(tree_qos.begin(), tree_qos.end());
    // With no shares, the tree has a fixed rank whatever the other accounts use, and takes nothing
    // from the other accounts' NormShares.
    twins.push_back({.name = twin_name("all", tree),
                     .place = first.place,
                     .shares = 0,
                     .qos = tree_qos,
                     .default_qos = tree_qos.front(),
                     .tree = tree});
    for (const auto& account : site.accounts)
        twins.push_back(make_twin(account, tree, tree_qos, index));
}

void admit_twins(Partition& partition, const std::vector<Account>& twins) {
    for (const auto& twin : twins) {
        const bool takes_its_jobs =
            partition.qos.empty() ||
            std::find_first_of(twin.qos.begin(), twin.qos.end(), partition.qos.begin(),
                               partition.qos.end()) != twin.qos.end();
        if (takes_its_jobs && contains(partition.accounts, twin.twin_of))
            partition.accounts.push_back(twin.name);
    }
}

}  // namespace

void add_fairshare_trees(Site& site, Diagnostics& diagnostics) {
    const SiteIndex index(site);
    std::vector<Account> twins;
    std::set<std::string> trees;
    for (const auto& qos : site.qos) {
        if (qos.separate_fairshare.empty() || !trees.insert(qos.separate_fairshare).second)
            continue;
        if (site.accounts.empty())
            diagnostics.error(qos.place, "'separate_fairshare' needs an 'accounts' section");
        add_tree(qos, site, index, twins);
    }
    std::set<std::string_view> generated;
    for (const auto& twin : twins) {
        const Account* clash = index.account(twin.name);
        if (clash == nullptr && generated.insert(twin.name).second) continue;
        diagnostics.error(
            clash != nullptr ? clash->place : twin.place,
            fmt::format("the name '{}' is taken by 'separate_fairshare: {}'", twin.name, twin.tree),
            "choose another name");
    }
    for (auto& partition : site.partitions) admit_twins(partition, twins);
    for (auto& account : site.accounts) {
        if (account.allocation) admit_twins(account.allocation->partition, twins);
    }
    site.accounts.insert(site.accounts.end(), std::make_move_iterator(twins.begin()),
                         std::make_move_iterator(twins.end()));
}

}  // namespace slurmgate
