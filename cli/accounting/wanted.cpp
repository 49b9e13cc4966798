// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/wanted.hpp"

#include <cmath>
#include <limits>
#include <set>

namespace slurmgate {
namespace {

const std::string root = "root";

std::string count_value(std::optional<Count> count, std::optional<Count> slurms_default = {}) {
    return count && count != slurms_default ? std::to_string(*count) : "";
}

std::string time_value(std::optional<Duration> time) {
    return time && !time->is_unlimited() ? to_slurm_text(time->rounded_up_to_minutes()) : "";
}

void add_funds(const std::optional<Funds>& funds, Values& values) {
    const auto minutes = [](std::optional<double> hours) {
        constexpr double largest = 1e15;
        return hours ? count_value(static_cast<Count>(std::min(whole_minutes(*hours), largest)))
                     : "";
    };
    const Hours total = funds ? funds->total(current_instant()) : Hours();
    values[setting::core_minutes] = minutes(total.cores);
    values[setting::gpu_minutes] = minutes(total.gpus);
}

Values qos_values(const Qos& qos) {
    Values values{{setting::priority, count_value(qos.priority, 0)},
                  {setting::max_wall, time_value(qos.max_time)},
                  {setting::usage_factor, factor_value(qos.usage_factor.value_or(1))},
                  {setting::preempt, list_value(qos.preempt)},
                  {setting::cores_per_job, count_value(qos.per_job.cores)},
                  {setting::gpus_per_job, count_value(qos.per_job.gpus)},
                  {setting::cores_per_user, count_value(qos.per_user.cores)},
                  {setting::gpus_per_user, count_value(qos.per_user.gpus)},
                  {setting::jobs_per_user, count_value(qos.per_user.jobs)},
                  {setting::cores_per_account, count_value(qos.per_account.cores)},
                  {setting::gpus_per_account, count_value(qos.per_account.gpus)},
                  {setting::jobs_per_account, count_value(qos.per_account.jobs)},
                  {setting::no_decay, qos.bank ? "yes" : ""}};
    add_funds(qos.bank, values);
    return values;
}

std::optional<Count> cores_of(const Allocation& allocation, Count cluster_cpus) {
    if (!allocation.max_cores) return std::nullopt;
    if (const auto* share = std::get_if<Percentage>(&*allocation.max_cores)) {
        return share->of(cluster_cpus);
    }
    return std::get<Count>(*allocation.max_cores);
}

Values bank_values(const Allocation& allocation, Count cluster_cpus) {
    Values values{{setting::no_decay, "yes"},
                  {setting::cores, count_value(cores_of(allocation, cluster_cpus))},
                  {setting::cores_per_user, count_value(allocation.partition.max_cores_per_user)}};
    add_funds(allocation.bank, values);
    return values;
}

void add_account(const Account& account, const Names& members, std::set<std::string>& seen,
                 Records& wanted) {
    auto& values = wanted[RecordId::of_account(account.name)];
    values[setting::shares] = count_value(account.shares, 1);
    values[setting::parent] = account.parent == root ? "" : account.parent;
    add_funds(account.budget, values);
    // A policy with no QOS leaves them to the site.
    if (!account.qos.empty()) values[setting::qos] = list_value(account.qos);
    if (!account.default_qos.empty()) values[setting::default_qos] = account.default_qos;

    std::map<std::string_view, const Member*> listed;
    for (const auto& member : account.users) listed[member.name] = &member;
    for (const auto& name : members) {
        const Member member = listed.contains(name) ? *listed[name] : Member{};
        auto& user = wanted[RecordId::of_user(account.name, name)];
        user[setting::shares] = count_value(member.shares, 1);
        user[setting::cores] =
            count_value(member.max_cores ? member.max_cores : account.max_cores_per_user);
        // Slurm takes the mark off the user's other associations by itself.
        if (seen.insert(name).second) user[setting::is_default] = "yes";
    }
}

std::string value_in(const Records& records, const RecordId& id, const std::string& key) {
    const auto found = records.find(id);
    return found == records.end() ? std::string() : value_of(found->second, key);
}

/// A list such as `+a,-b` only adjusts what the association inherits.
bool is_own_list(const std::string& list) { return !list.empty() && list.find_first_of("+-") != 0; }

/// Adds the policy's QOS to associations that it does not declare: to root's own, and with no
/// `accounts` section to everybody's.
void open_qos(const Site& site, const Records& actual, Records& wanted) {
    const auto top = RecordId::of_account(root);
    const auto extend = [&](const RecordId& id, const std::string& list) {
        auto names = split(list);
        for (const auto& qos : site.qos) names.push_back(qos.name);
        wanted[id][setting::qos] = list_value(names);
    };
    if (site.accounts.empty()) {
        extend(top, value_in(actual, top, setting::qos));
        wanted[top][setting::default_qos] = site.default_qos;
        for (const auto& [id, values] : actual) {
            const auto list = value_of(values, setting::qos);
            if (is_own_list(list)) extend(id, list);
        }
    } else if (const auto id = RecordId::of_user(root, root);
               !wanted.contains(top) && actual.contains(id)) {
        const auto list = value_in(actual, id, setting::qos);
        extend(id, is_own_list(list) ? list : value_in(actual, top, setting::qos));
        wanted[id][setting::default_qos] = site.default_qos;
    }
}

std::string first_few(Names names) {
    constexpr std::size_t most_shown = 5;
    if (names.size() <= most_shown) return join(names);
    const auto others = names.size() - most_shown;
    names.resize(most_shown);
    return fmt::format("{} and {} more", join(names), others);
}

void check_ranges(const Records& wanted, Diagnostics& diagnostics) {
    constexpr Count largest = std::numeric_limits<std::int32_t>::max();
    for (const auto& [id, values] : wanted) {
        for (const char* key : {setting::priority, setting::shares, setting::jobs_per_user,
                                setting::jobs_per_account}) {
            if (parse_count(value_of(values, key)).value_or(0) <= largest) continue;
            diagnostics.error({}, fmt::format("{}: {} is {}, and Slurm holds at most {}",
                                              id.to_text(), key, value_of(values, key), largest));
        }
    }
}

/// slurmdbd would miss a loop that is made in one transaction.
void check_preemption(const Records& wanted, const Records& actual, Diagnostics& diagnostics) {
    Records kept;
    for (const auto& [id, values] : actual) {
        if (id.kind == RecordId::Kind::qos && !wanted.contains(id)) kept[id] = values;
    }
    if (const auto name = preemption_loop({&wanted, &kept}); !name.empty()) {
        diagnostics.error({}, fmt::format("QOS {} would end up preempting itself", name));
    }
}

void check_access(const Site& site, const Records& wanted, const Records& actual,
                  Diagnostics& diagnostics) {
    Names outsiders;
    Names overriding;
    bool has_users = false;
    for (const auto& [id, values] : actual) {
        if (id.kind == RecordId::Kind::qos || id.user == root) continue;
        has_users |= id.kind == RecordId::Kind::user;
        const auto* account = find_named(site.accounts, id.name);
        if (account == nullptr) {
            if (id.name != root && id.kind == RecordId::Kind::user && !wanted.contains(id))
                add_once(outsiders, id.name);
        } else if (id.kind == RecordId::Kind::user) {
            const auto own_default = value_of(values, setting::default_qos);
            if (is_own_list(value_of(values, setting::qos)) ||
                (!own_default.empty() && !contains(account->qos, own_default))) {
                overriding.push_back(id.to_text());
            }
        }
    }
    if (site.accounts.empty() && !has_users) {
        diagnostics.warning({}, "Slurm enforces QOS only with associations, and only root has one",
                            "add an `accounts` section, or nobody else can submit");
    }
    if (!site.accounts.empty() && !outsiders.empty()) {
        diagnostics.warning({},
                            "accounts that the policy does not declare are not given its QOS: " +
                                first_few(outsiders));
    }
    if (!overriding.empty()) {
        diagnostics.warning(
            {}, "QOS that were set by hand override the account's: " + first_few(overriding),
            "clear them with: sacctmgr modify user USER where account=ACCOUNT set qos= "
            "defaultqos=-1");
    }
}

}  // namespace

bool declares_records(const Site& site) {
    return site.uses_database() ||
           std::any_of(site.partitions.begin(), site.partitions.end(), [](const auto& partition) {
               return partition.max_cores_per_user.has_value();
           });
}

Records wanted_records(const Site& site, const MembersByAccount& membership, Count cluster_cpus,
                       const Records& actual) {
    Records wanted;
    for (const auto& qos : site.qos) wanted[RecordId::of_qos(qos.name)] = qos_values(qos);
    for (const auto& partition : site.partitions) {
        if (!partition.max_cores_per_user) continue;
        wanted[RecordId::of_qos(partition.cap_qos())] = {
            {setting::cores_per_user, count_value(partition.max_cores_per_user)}};
    }
    std::set<std::string> seen;
    for (const auto& account : site.accounts) {
        add_account(account, membership.at(account.name), seen, wanted);
        if (!account.allocation) continue;
        wanted[RecordId::of_qos(account.allocation->bank_qos)] =
            bank_values(*account.allocation, cluster_cpus);
    }
    if (!site.qos.empty()) open_qos(site, actual, wanted);
    return wanted;
}

void check_records(const Site& site, const Records& wanted, const Records& actual,
                   Diagnostics& diagnostics) {
    check_ranges(wanted, diagnostics);
    check_preemption(wanted, actual, diagnostics);
    if (!site.qos.empty()) check_access(site, wanted, actual, diagnostics);

    const auto require_qos = [&](const Names& names, const Place& place) {
        for (const auto& name : names) {
            const auto id = RecordId::of_qos(name);
            if (wanted.contains(id) || actual.contains(id)) continue;
            diagnostics.error(
                place, fmt::format("QOS '{}' is in neither the policy nor the database", name));
        }
    };
    for (const auto& qos : site.qos) require_qos(qos.preempt, qos.place);
    for (const auto* partition : site.all_partitions())
        require_qos(partition->qos, partition->place);
    for (const auto& account : site.accounts) {
        const auto parent = RecordId::of_account(account.parent);
        if (account.parent != root && !wanted.contains(parent) && !actual.contains(parent)) {
            diagnostics.error(
                account.place,
                fmt::format(
                    "the parent '{}' of account {} is in neither the policy nor the database",
                    account.parent, account.name),
                did_you_mean(account.parent, names_of(site.accounts)));
        } else if (depth_of(account.name, {&actual, &wanted}) > max_account_depth) {
            diagnostics.error(account.place,
                              fmt::format("account {} would end up below itself", account.name),
                              "declare its parent too, with the place that it should have");
        }
        require_qos(account.qos, account.place);
        require_qos(split(account.default_qos), account.place);
        if (account.allocation && value_in(wanted, RecordId::of_qos(account.allocation->bank_qos),
                                           setting::cores) == "0") {
            diagnostics.warning(
                account.place, fmt::format("max_cores of account {}'s allocation comes to 0, so no "
                                           "job will start there",
                                           account.name));
        }
    }
}

}  // namespace slurmgate
