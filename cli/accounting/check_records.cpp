// SPDX-License-Identifier: GPL-2.0-or-later
// What the database could not hold, found before anything is written.
#include <cstdint>
#include <limits>

#include "cli/accounting/wanted.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

void check_ranges(const Records& wanted, Diagnostics& diagnostics) {
    constexpr Count largest = std::numeric_limits<std::int32_t>::max();
    for (const auto& [id, values] : wanted) {
        for (const auto& [key, value] : values) {
            const bool has_32_bits =
                key == setting::priority || key == setting::shares || key.find("Jobs") != key.npos;
            if (!has_32_bits || parse_count(value).value_or(0) <= largest) continue;
            diagnostics.error({}, fmt::format("{}: {} is {}, and Slurm holds at most {}",
                                              id.to_text(), key, value, largest));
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

void check_unused_qos(const Site& site, const Records& wanted, const Records& actual,
                      Diagnostics& diagnostics) {
    std::set<std::string> given;
    for (const auto* records : {&wanted, &actual}) {
        for (const auto& [id, values] : *records) {
            for (const auto& name : split(value_of(values, setting::qos), ",+")) given.insert(name);
        }
    }
    for (const auto& exception : site.exceptions)
        given.insert(exception.qos.begin(), exception.qos.end());
    for (const auto& qos : site.qos) {
        if (given.contains(qos.name)) continue;
        diagnostics.warning(
            qos.place,
            fmt::format("nobody may use QOS {}, and apply opens only a new QOS to all", qos.name),
            "to open it: sacctmgr modify account root set qos+=" + qos.name);
    }
}

void check_access(const Site& site, const Records& wanted, const Records& actual,
                  Diagnostics& diagnostics) {
    const SiteIndex index(site);
    std::set<std::string> outsiders;
    Names overriding;
    bool has_users = false;
    for (const auto& [id, values] : actual) {
        if (id.kind == RecordId::Kind::qos || id.user == root_name) continue;
        has_users |= id.kind == RecordId::Kind::user;
        const auto* account = index.account(id.name);
        if (account == nullptr) {
            if (id.name != root_name && id.kind == RecordId::Kind::user && !wanted.contains(id))
                outsiders.insert(id.name);
        } else if (id.kind == RecordId::Kind::user && !account->has_external_members) {
            const auto by_hand = [&, &id = id](const char* key) {
                return wanted.contains(id) && wanted.at(id).contains(key)
                           ? ""
                           : value_in(actual, id, key);
            };
            const auto own_default = by_hand(setting::default_qos);
            if (is_own_list(by_hand(setting::qos)) ||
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
                                first_few({outsiders.begin(), outsiders.end()}));
    }
    if (site.accounts.empty() && !site.keeps_root_qos)
        check_unused_qos(site, wanted, actual, diagnostics);
    if (!overriding.empty()) {
        diagnostics.warning(
            {}, "QOS that were set by hand override the account's: " + first_few(overriding),
            "clear them with: sacctmgr modify user USER where account=ACCOUNT set qos= "
            "defaultqos=-1");
    }
}

}  // namespace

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
    const auto require_named = [&](const SlurmSettings& settings) {
        for (const auto& [key, value, place] : settings)
            require_qos(key == "DenyQos" ? split(value) : qos_named_in({{key, value}}), place);
    };
    for (const auto* partition : site.all_partitions()) {
        require_qos(partition->qos, partition->place);
        require_named(partition->slurm);
    }
    for (const auto& account : site.accounts) {
        const auto parent = RecordId::of_account(account.parent);
        if (account.parent != root_name && !wanted.contains(parent) && !actual.contains(parent)) {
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
        for (const auto& user : account.users) {
            require_named(user.slurm);
            for (const auto& partition : user.partitions) require_named(partition.slurm);
        }
        require_qos(account.qos, account.place);
        require_qos(split(account.default_qos), account.place);
        if (account.allocation &&
            value_in(wanted, RecordId::of_qos(account.allocation->bank_qos),
                     account.allocation->caps_each_account ? setting::cores_per_account
                                                           : setting::cores) == "0") {
            diagnostics.warning(
                account.place, fmt::format("max_cores of account {}'s allocation comes to 0, so no "
                                           "job will start there",
                                           account.name));
        }
    }
}

}  // namespace slurmgate
