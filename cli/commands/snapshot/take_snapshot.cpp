// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/snapshot/take_snapshot.hpp"

#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "bridge/api/hostlist.hpp"
#include "bridge/facts/accounting.hpp"
#include "bridge/facts/cluster.hpp"
#include "bridge/facts/queue.hpp"
#include "bridge/facts/running_gpus.hpp"
#include "cli/commands/snapshot/describe_limits.hpp"
#include "cli/slurm/ask_plugin.hpp"
#include "cli/slurm/libslurm.hpp"
#include "cli/slurm/live_facts.hpp"
#include "cli/slurm/messages.hpp"
#include "common/base/directory.hpp"
#include "common/explain/query.hpp"
#include "common/policy/cluster_description.hpp"
#include "common/policy/policy.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

using bridge::view_of;

void set_if_any(Json& object, std::string_view key, const Names& names) {
    if (!names.empty()) object.set(key, names);
}

void add_nodes(const Names& names, const Json& description, Json& nodes) {
    // YAML takes no key of more than 1,024 characters.
    constexpr std::size_t longest_key = 900;
    if (const auto list = bridge::fold_hostlist(names);
        list.size() <= longest_key || names.size() == 1) {
        nodes.set(list, description);
        return;
    }
    const auto middle = names.begin() + std::ssize(names) / 2;
    add_nodes(Names(names.begin(), middle), description, nodes);
    add_nodes(Names(middle, names.end()), description, nodes);
}

// Read as one made-up partition, since some nodes may be in no real one.
Json describe_nodes(const slurm_conf_t& configuration) {
    const auto known = needed_as_fact("the nodes", load_nodes());
    std::vector<std::int32_t> ranges;
    for (std::uint32_t index = 0; index < known->record_count; ++index) {
        const auto& node = known->node_array[index];
        if (node.name != nullptr && (node.node_state & NODE_STATE_BASE) != NODE_STATE_FUTURE)
            ranges.insert(ranges.end(), 2, static_cast<std::int32_t>(index));
    }
    ranges.push_back(-1);
    partition_info_t all{.node_inx = ranges.data()};
    const Layout layout =
        bridge::read_layout({.record_count = 1, .partition_array = &all}, *known, configuration);

    auto nodes = Json::object();
    for (const auto& group : layout.partitions.front().nodes) {
        auto description =
            Json::object({{"cores", group.cores}, {"memory", to_text(group.memory)}});
        if (group.sockets > 1) description.set("sockets", group.sockets);
        if (group.threads_per_core > 1) description.set("threads_per_core", group.threads_per_core);
        Names gres;
        for (const auto& item : group.gres) gres.push_back(to_text(item));
        set_if_any(description, "gres", gres);
        set_if_any(description, "features", group.features);
        add_nodes(group.names, description, nodes);
    }
    return nodes;
}

const std::string& name_of(AllocationUnit unit) {
    return allocation_unit_names.at(static_cast<std::size_t>(unit));
}

Json describe_selection(const Selection& selection) {
    auto json =
        Json::object({{"unit", name_of(selection.unit)}, {"memory", selection.allocates_memory}});
    if (selection.one_task_per_core) json.set("one_task_per_core", true);
    if (selection.fills_sockets) json.set("fills_sockets", true);
    return json;
}

Json describe_partition(const PartitionFacts& partition, const Layout& layout, Facts& facts) {
    auto json = Json::object();
    Names nodes;
    for (const auto& group : partition.nodes)
        nodes.insert(nodes.end(), group.names.begin(), group.names.end());
    if (!nodes.empty()) json.set("nodes", bridge::fold_hostlist(nodes));
    if (partition.name == layout.default_partition) json.set("default", true);
    if (partition.hidden) json.set("hidden", true);
    if (!partition.open) json.set("open", false);
    if (partition.whole_nodes) json.set("whole_nodes", true);
    json.set("max_time", to_text(partition.max_time));
    if (partition.default_time) json.set("default_time", to_text(*partition.default_time));
    json.set("priority_tier", partition.priority_tier);
    if (partition.min_nodes > 0) json.set("min_nodes", partition.min_nodes);
    if (partition.max_nodes) json.set("max_nodes", *partition.max_nodes);
    for (const auto& [key, size] : {std::pair{"default_mem_per_cpu", partition.default_mem_per_cpu},
                                    {"default_mem_per_node", partition.default_mem_per_node},
                                    {"default_mem_per_gpu", partition.default_mem_per_gpu},
                                    {"max_mem_per_cpu", partition.max_mem_per_cpu},
                                    {"max_mem_per_node", partition.max_mem_per_node}}) {
        if (size) json.set(key, to_text(*size));
    }
    if (partition.default_cpus_per_gpu)
        json.set("default_cpus_per_gpu", *partition.default_cpus_per_gpu);
    if (partition.max_cpus_per_node) json.set("max_cpus_per_node", *partition.max_cpus_per_node);
    if (partition.unit) json.set("unit", name_of(*partition.unit));
    set_if_any(json, "allow_accounts", partition.allow_accounts);
    set_if_any(json, "deny_accounts", partition.deny_accounts);
    set_if_any(json, "allow_qos", partition.allow_qos);
    set_if_any(json, "deny_qos", partition.deny_qos);
    set_if_any(json, "allow_groups", partition.allow_groups);
    if (!partition.qos.empty()) json.set("qos", partition.qos);
    if (const Count waiting = facts.waiting_jobs(partition.name).value_or(0); waiting > 0)
        json.set("waiting_jobs", waiting);
    return json.set("idle_cores", facts.idle_cores(partition.name).value_or(0));
}

std::string utc_instant(Instant instant) {
    return fmt::format("{:%FT%T}Z", fmt::gmtime(unix_seconds(instant)));
}

Json describe_reservation(const ReservationFacts& reservation) {
    auto json = Json::object(
        {{"start", utc_instant(reservation.start)}, {"end", utc_instant(reservation.end)}});
    set_if_any(json, "flags", reservation.flags);
    if (reservation.all_nodes) json.set("all_nodes", true);
    set_if_any(json, "accounts", reservation.accounts);
    set_if_any(json, "users", reservation.users);
    if (!reservation.partition.empty()) json.set("partition", reservation.partition);
    return json;
}

/// Rounded up, so that it reads back as the same whole minutes.
double rounded_amount(double amount) {
    constexpr double steps_in_one = 1e6;
    // What a job with no time limit will use.
    constexpr double most = 1e12;
    return std::min(std::round(amount * steps_in_one) / steps_in_one, most);
}

void describe_fund(const Fund& fund, const UsageReport::Entry& entry, Json& sections) {
    const auto inside = [](Json object, const std::string& key) {
        if (object[key].is_null()) object.set(key, Json::object());
        return object[key];
    };
    Json json =
        inside(inside(sections[fund.is_budget() ? "budgets" : "banks"], fund.name), fund.currency);
    if (fund.member.empty()) {
        json.set("deposited", rounded_amount(entry.granted));
    } else {
        json = inside(inside(json, "users"), fund.member);
    }
    double used = 0;
    for (const auto& [at, amount] : entry.usage.spent) {
        if (at >= entry.since) {
            used += amount;
        } else if (fund.member.empty()) {
            inside(json, "earlier").set(utc_instant(at), rounded_amount(amount));
        }
    }
    json.set("used", rounded_amount(used))
        .set("running", rounded_amount(entry.held.running))
        .set("queued", rounded_amount(entry.held.queued));
}

/// The controller's copy of the accounting database.
struct AccountingTables {
    std::map<std::string, Membership> members;
    /// As much of a policy as the cost of a job depends on.
    Site site;
};

void read_funds(const assoc_mgr_info_msg_t& message, AccountingTables& tables) {
    const bridge::ResourceNames resources(message.tres_names, message.tres_cnt);
    bridge::for_each_record<slurmdb_qos_rec_t>(message.qos_list, [&](const auto& record) {
        Qos qos{.name = lower(view_of(record.name))};
        if (record.usage_factor < NO_VAL) qos.usage_factor = record.usage_factor;
        if (record.max_wall_pj < NO_VAL)
            qos.max_time = Duration(std::chrono::minutes(record.max_wall_pj));
        for (const auto& currency : bank_currencies) {
            if (!bridge::read_counter(record, currency, resources)) continue;
            if (!qos.bank) qos.bank.emplace();
            qos.bank->currencies.push_back({currency});
        }
        tables.site.qos.push_back(std::move(qos));
    });
    bridge::for_each_record<slurmdb_assoc_rec_t>(message.assoc_list, [&](const auto& record) {
        if (record.user != nullptr) return;
        const auto known = bridge::read_account(record);
        Account account{.name = known.name, .parent = known.parent};
        if (Qos* bank = find_named(tables.site.qos, "bank_" + known.name);
            bank != nullptr && bank->bank) {
            account.allocation = Allocation{.partition = Partition{.name = "own_" + known.name},
                                            .bank_qos = bank->name,
                                            .bank = std::exchange(bank->bank, std::nullopt)};
        }
        tables.site.accounts.push_back(std::move(account));
    });
}

AccountingTables read_accounting_tables() {
    const auto message = needed_as_fact("the accounts", load_accounting());
    std::map<std::string, bridge::Associations> by_user;
    const slurmdb_assoc_rec_t* root = nullptr;
    bridge::for_each_record<slurmdb_assoc_rec_t>(message->assoc_list, [&](const auto& record) {
        if (record.user != nullptr) by_user[record.user].push_back(&record);
        if (record.user == nullptr && record.parent_id == 0) root = &record;
    });
    AccountingTables tables;
    const auto qos = bridge::read_qos(message->qos_list);
    for (const auto& [name, own] : by_user)
        tables.members[name].accounts = bridge::read_associations(own, root, qos);
    bridge::for_each_record<slurmdb_user_rec_t>(message->user_list, [&](const auto& record) {
        const auto member = tables.members.find(std::string(view_of(record.name)));
        if (member != tables.members.end())
            member->second.default_account = lower(view_of(record.default_acct));
    });
    read_funds(*message, tables);
    return tables;
}

Json describe_user(const std::string& name, const Membership& membership,
                   const std::map<uid_t, Count>& running, const std::map<uid_t, Count>& gpus) {
    auto json = Json::object();
    const auto user = find_user(name);
    const auto groups =
        user.and_then([](const auto& found) { return found ? groups_of(*found) : Names(); });
    if (!groups) throw FactUnavailable(groups.error());
    set_if_any(json, "groups", *groups);
    const auto& accounts = membership.accounts;
    set_if_any(json, "accounts", names_of(accounts));
    if (!membership.default_account.empty())
        json.set("default_account", membership.default_account);
    // A cluster file has one default QOS for all of a user's accounts.
    if (!accounts.empty() && std::all_of(accounts.begin(), accounts.end(), [&](const auto& other) {
            return other.default_qos == accounts.front().default_qos;
        }))
        json.set("default_qos", accounts.front().default_qos);
    json.set("running_gpus", *user && gpus.contains((*user)->uid) ? gpus.at((*user)->uid) : 0);
    const auto cores = *user ? running.find((*user)->uid) : running.end();
    return json.set("running_cores", cores != running.end() ? cores->second : 0);
}

void describe_accounting(AccountingTables tables, Facts& facts, Json& sections) {
    const auto jobs = needed_as_fact("the queue", load_jobs());
    std::map<uid_t, Count> running;
    for (auto& job : std::span(jobs->job_array, jobs->record_count))
        running[job.user_id] += bridge::read_running_cores({.record_count = 1, .job_array = &job});
    tables.members.try_emplace(facts.user_name());
    for (const auto& [uid, cores] : running) {
        if (const auto user = find_user(uid); user && *user)
            tables.members.try_emplace((*user)->name);
    }

    Policy policy{.site = std::move(tables.site)};
    policy.index = std::make_shared<const SiteIndex>(policy.site);
    auto funds = UsageReport::of(policy, facts, {}).funds;
    // Only the plugin knows the budgets.
    if (const auto reply = ask_plugin(query::for_usage()).and_then(query::checked))
        funds.merge(UsageReport::from_json(*reply).funds);

    set_if_any(sections, "qos", names_of(policy.site.qos));
    for (const char* key : {"accounts", "users", "banks", "budgets"})
        sections.set(key, Json::object());
    for (const auto& account : policy.site.accounts) {
        sections["accounts"].set(account.name, account.parent.empty()
                                                   ? Json::object()
                                                   : Json::object({{"parent", account.parent}}));
    }
    const auto gpus = bridge::read_running_gpus(*jobs);
    for (const auto& [name, membership] : tables.members)
        sections["users"].set(name, describe_user(name, membership, running, gpus));
    for (const auto& [fund, entry] : funds) describe_fund(fund, entry, sections);
}

ClusterFile describe(Facts& facts) {
    const auto configuration = needed_as_fact("the configuration", load_configuration());
    ClusterFile snapshot;
    Json& sections = snapshot.sections;
    sections.set("select", describe_selection(facts.layout()->selection));
    if (!facts.layout()->requeues_by_default) sections.set("requeue", false);
    sections.set("nodes", describe_nodes(*configuration)).set("partitions", Json::object());
    const Layout& layout = *facts.layout();
    for (const auto& partition : layout.partitions)
        sections["partitions"].set(partition.name, describe_partition(partition, layout, facts));
    describe_accounting(
        bridge::has_database(*configuration) ? read_accounting_tables() : AccountingTables(), facts,
        sections);
    if (bridge::has_database(*configuration))
        describe_limits(*needed_as_fact("the accounts", load_accounting()), *configuration,
                        sections);
    sections.set("reservations", Json::object());
    for (const auto& reservation : *facts.reservations())
        sections["reservations"].set(reservation.name, describe_reservation(reservation));

    if (getuid() == 0 || getuid() == configuration->slurm_user_id) return snapshot;
    for (const auto& [flag, what] : {std::pair{PRIVATE_DATA_JOBS, "jobs"},
                                     {PRIVATE_DATA_USAGE, "usage"},
                                     {PRIVATE_DATA_USERS, "users"},
                                     {PRIVATE_DATA_RESERVATIONS, "reservations"}}) {
        if ((configuration->private_data & flag) != 0) snapshot.gaps.emplace_back(what);
    }
    return snapshot;
}

}  // namespace

Result<ClusterFile> take_snapshot() {
    const auto caller = find_user(getuid());
    const auto facts = live_facts(caller && *caller ? (*caller)->name : "nobody", Names());
    if (!facts) return tl::make_unexpected(facts.error());
    try {
        return describe(**facts);
    } catch (const FactUnavailable& error) {
        return tl::make_unexpected(error.what());
    }
}

}  // namespace slurmgate
