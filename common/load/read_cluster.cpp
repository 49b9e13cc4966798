// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/load/read_cluster.hpp"

#include "common/base/hostlist.hpp"
#include "common/load/read_caps.hpp"
#include "common/policy/currencies.hpp"
#include "common/yaml/section.hpp"

namespace slurmgate {
namespace {

using yaml::Entry;
using yaml::Schema;
using yaml::Section;

NodeGroup read_nodes(const Entry& entry, Diagnostics& diagnostics) {
    static const Schema schema{
        "a group of nodes", {"cores", "memory", "gres", "features", "sockets", "threads_per_core"}};
    const Section section(entry.value, schema, diagnostics);
    section.require("cores");
    section.require("memory");
    const auto names = distinct_hosts(entry.name);
    if (!names) diagnostics.error(entry.place, names.error());
    const auto gres = parse_gres(join(section.names("gres").value_or(Names()), ","));
    if (!gres) diagnostics.error(section.find("gres")->place, gres.error());
    return {.names = names.value_or(Names()),
            .cores = section.count("cores").value_or(0),
            .memory = section.get("memory", parse_size).value_or(Size{}),
            .gres = gres.value_or(GresList()),
            .features = section.names("features").value_or(Names()),
            .sockets = std::max<Count>(section.count("sockets").value_or(1), 1),
            .threads_per_core = std::max<Count>(section.count("threads_per_core").value_or(1), 1)};
}

std::optional<AllocationUnit> read_unit(const Section& section) {
    const auto name = section.choice("unit", allocation_unit_names);
    if (!name) return std::nullopt;
    return static_cast<AllocationUnit>(std::ranges::find(allocation_unit_names, *name) -
                                       allocation_unit_names.begin());
}

Selection read_selection(const yaml::Node& node, Diagnostics& diagnostics) {
    static const Schema schema{"a cluster's select",
                               {"unit", "memory", "one_task_per_core", "fills_sockets"}};
    const Section section(node, schema, diagnostics);
    return {.unit = read_unit(section).value_or(AllocationUnit::core),
            .allocates_memory = section.flag("memory").value_or(false),
            .one_task_per_core = section.flag("one_task_per_core").value_or(false),
            .fills_sockets = section.flag("fills_sockets").value_or(false)};
}

PartitionDescription read_partition(const Entry& entry, Diagnostics& diagnostics) {
    static const Schema schema{"a cluster's partition",
                               {"nodes",
                                "default",
                                "hidden",
                                "open",
                                "whole_nodes",
                                "max_time",
                                "default_time",
                                "priority_tier",
                                "min_nodes",
                                "max_nodes",
                                "default_mem_per_cpu",
                                "default_mem_per_node",
                                "max_mem_per_cpu",
                                "max_mem_per_node",
                                "default_cpus_per_gpu",
                                "default_mem_per_gpu",
                                "max_cpus_per_node",
                                "unit",
                                "allow_accounts",
                                "deny_accounts",
                                "allow_qos",
                                "deny_qos",
                                "allow_groups",
                                "idle_cores",
                                "waiting_jobs",
                                "qos"}};
    const Section section(entry.value, schema, diagnostics);
    return {
        .name = entry.name,
        .nodes = section.get("nodes",
                             [](const std::string& list) {
                                 return count_hosts(list).map([&](std::size_t) { return list; });
                             }),
        .is_default = section.flag("default"),
        .hidden = section.flag("hidden"),
        .open = section.flag("open"),
        .whole_nodes = section.flag("whole_nodes"),
        .max_time = section.duration("max_time"),
        .default_time = section.duration("default_time"),
        .priority_tier = section.count("priority_tier"),
        .min_nodes = section.count("min_nodes"),
        .max_nodes = section.count("max_nodes"),
        .default_mem_per_cpu = section.get("default_mem_per_cpu", parse_size),
        .default_mem_per_node = section.get("default_mem_per_node", parse_size),
        .max_mem_per_cpu = section.get("max_mem_per_cpu", parse_size),
        .max_mem_per_node = section.get("max_mem_per_node", parse_size),
        .default_cpus_per_gpu = section.count("default_cpus_per_gpu"),
        .default_mem_per_gpu = section.get("default_mem_per_gpu", parse_size),
        .max_cpus_per_node = section.count("max_cpus_per_node"),
        .unit = read_unit(section),
        .allow_accounts = section.names("allow_accounts"),
        .deny_accounts = section.names("deny_accounts"),
        .allow_qos = section.names("allow_qos"),
        .deny_qos = section.names("deny_qos"),
        .allow_groups = section.names("allow_groups"),
        .qos = section.get(
            "qos", [](const std::string& name) { return Result<std::string>(lower(name)); }),
        .idle_cores = section.count("idle_cores"),
        .waiting_jobs = section.count("waiting_jobs")};
}

void read_fund(const Fund& fund, const yaml::Node& node, const TimeZone& zone,
               ClusterDescription& cluster, Diagnostics& diagnostics) {
    static const Schema whole{"a counter",
                              {"deposited", "used", "running", "queued", "earlier", "users"}};
    static const Schema share{"a member's counter", {"used", "running", "queued"}};
    const Section section(node, fund.member.empty() ? whole : share, diagnostics);
    const auto amount = [&](std::string_view key) { return section.get(key, yaml::parse_amount); };
    FundDescription& described = cluster.funds[fund] = {
        .deposited = amount("deposited"),
        .used = amount("used").value_or(0),
        .held = {amount("running").value_or(0), amount("queued").value_or(0)}};
    for (const auto& entry : entries_of(section.find("earlier"), diagnostics)) {
        const auto at = zone.parse(entry.name);
        if (!at) diagnostics.error(entry.place, at.error());
        described.earlier.push_back(
            {at.value_or(Instant()),
             yaml::parsed(&entry.value, diagnostics, yaml::parse_amount).value_or(0)});
    }
    std::ranges::sort(described.earlier, {}, &Spending::at);
    for (const auto& entry : entries_of(section.find("users"), diagnostics))
        read_fund({fund.kind, fund.name, fund.currency, entry.name}, entry.value, zone, cluster,
                  diagnostics);
}

// Which currencies a budget can have is the policy's to say.
void read_funds(Fund::Kind kind, const Entry& entry, const TimeZone& zone,
                ClusterDescription& cluster, Diagnostics& diagnostics) {
    for (const auto& currency : entries_of(&entry.value, diagnostics)) {
        const Fund fund{kind, lower(entry.name), yaml::normal_key(currency.name)};
        if (!fund.is_budget() && !contains(bank_currencies, fund.currency))
            diagnostics.error(currency.place, fmt::format("a bank has no key '{}'", currency.name),
                              "its keys are " + join(bank_currencies));
        read_fund(fund, currency.value, zone, cluster, diagnostics);
    }
}

ReservationFacts read_reservation(const Entry& entry, const TimeZone& zone,
                                  Diagnostics& diagnostics) {
    static const Schema schema{
        "a cluster's reservation",
        {"start", "end", "flags", "all_nodes", "accounts", "users", "partition"}};
    const Section section(entry.value, schema, diagnostics);
    const auto instant = [&](std::string_view key) {
        return yaml::parsed(section.require(key), diagnostics,
                            [&](const std::string& text) { return zone.parse(text); })
            .value_or(Instant());
    };
    return {.name = entry.name,
            .start = instant("start"),
            .end = instant("end"),
            .flags = section.names("flags").value_or(Names()),
            .all_nodes = section.flag("all_nodes").value_or(false),
            .accounts = section.names("accounts").value_or(Names()),
            .users = section.names("users").value_or(Names()),
            .partition = section.text("partition").value_or("")};
}

}  // namespace

UserDescription read_user(const yaml::Node& node, const std::string& name,
                          Diagnostics& diagnostics) {
    static const Schema schema{"a user",
                               {"name", "groups", "accounts", "default_account", "default_qos",
                                "running_cores", "running_gpus"}};
    if (node.is_scalar()) return {.name = node.text};
    const Section section(node, schema, diagnostics);
    return {.name = section.text("name").value_or(name),
            .groups = section.names("groups"),
            .accounts = section.names("accounts"),
            .default_account = section.text("default_account"),
            .default_qos = section.text("default_qos"),
            .running_cores = section.count("running_cores"),
            .running_gpus = section.count("running_gpus")};
}

ClusterDescription read_cluster(const yaml::Node& node, const TimeZone& zone,
                                Diagnostics& diagnostics) {
    std::size_t nodes_so_far = 0;
    return read_cluster(node, zone, nodes_so_far, diagnostics);
}

ClusterDescription read_cluster(const yaml::Node& node, const TimeZone& zone,
                                std::size_t& nodes_so_far, Diagnostics& diagnostics) {
    static const Schema schema{"a cluster",
                               {"format", "select", "requeue", "nodes", "partitions", "qos",
                                "accounts", "users", "banks", "budgets", "reservations", "limits"}};
    static const Schema account_schema{"a cluster's account", {"parent"}};
    const Section section(node, schema, diagnostics);
    const auto entries = [&](std::string_view key) -> const auto& {
        return entries_of(section.find(key), diagnostics);
    };
    section.choice("format", {"1"});
    ClusterDescription cluster{.qos = section.names("qos")};
    if (const auto* select = section.find("select"))
        cluster.selection = read_selection(*select, diagnostics);
    cluster.requeues_by_default = section.flag("requeue");
    for (const auto& entry : entries("nodes")) {
        const bool had_room = nodes_so_far <= max_cluster_nodes;
        nodes_so_far += count_hosts(entry.name).value_or(0);
        if (nodes_so_far <= max_cluster_nodes) {
            cluster.nodes.push_back(read_nodes(entry, diagnostics));
        } else if (had_room) {
            diagnostics.error(
                entry.place,
                fmt::format("with those before, these are over the node limit of {} nodes",
                            max_cluster_nodes));
        }
    }
    for (const auto& entry : entries("partitions"))
        cluster.partitions.push_back(read_partition(entry, diagnostics));
    for (const auto& entry : entries("users"))
        cluster.users.push_back(read_user(entry.value, entry.name, diagnostics));
    for (const auto& entry : entries("banks"))
        read_funds(Fund::Kind::bank, entry, zone, cluster, diagnostics);
    for (const auto& entry : entries("budgets"))
        read_funds(Fund::Kind::budget, entry, zone, cluster, diagnostics);
    for (const auto& entry : entries("accounts")) {
        const Section account(entry.value, account_schema, diagnostics);
        cluster.accounts.push_back(
            {lower(entry.name), lower(account.text("parent").value_or("root"))});
    }
    if (const auto* limits = section.find("limits"))
        cluster.caps = read_cluster_caps(*limits, cluster.accounts, diagnostics);
    if (section.find("reservations") != nullptr) cluster.reservations.emplace();
    for (const auto& entry : entries("reservations"))
        cluster.reservations->push_back(read_reservation(entry, zone, diagnostics));
    return cluster;
}

}  // namespace slurmgate
