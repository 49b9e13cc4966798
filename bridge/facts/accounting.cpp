// SPDX-License-Identifier: GPL-2.0-or-later
#include "bridge/facts/accounting.hpp"

#include <cmath>

#include "bridge/api/bit_string.hpp"
#include "common/policy/currencies.hpp"

namespace slurmgate::bridge {
namespace {

const std::string* name_of(std::uint32_t id, const QosList& qos) {
    const auto found = std::ranges::find(qos, id, &NumberedQos::id);
    return found != qos.end() ? &found->name : nullptr;
}

Names allowed_qos(const slurmdb_assoc_rec_t& association, const QosList& qos) {
    const BitString allowed(association.usage != nullptr ? association.usage->valid_qos : nullptr);
    Names names;
    names.reserve(qos.size());
    for (const auto& [id, name] : qos) {
        if (allowed.test(id)) names.push_back(name);
    }
    return names;
}

/// In the order in which slurmctld chooses.
std::string default_qos(const slurmdb_assoc_rec_t& association, const Names& allowed,
                        const slurmdb_assoc_rec_t* root, const QosList& qos) {
    if (const auto* own = name_of(association.def_qos_id, qos)) return *own;
    if (allowed.size() == 1) return allowed.front();
    const auto* of_root = root != nullptr ? name_of(root->def_qos_id, qos) : nullptr;
    return of_root != nullptr ? *of_root : "normal";
}

/// Reads a QOS or an association. In whole minutes, which is how Slurm decides whether a job may
/// start.
template <class Record>
std::optional<Counter> counter_in(const Record& record, const std::string& currency,
                                  ResourceNames resources) {
    const auto position = static_cast<std::size_t>(
        std::ranges::find(resources, counted_tres(currency), view_of) - resources.begin());
    const auto* usage = record.usage;
    if (usage == nullptr || position >= std::min<std::size_t>(usage->tres_cnt, resources.size()) ||
        record.grp_tres_mins_ctld == nullptr || record.grp_tres_mins_ctld[position] >= NO_VAL64) {
        return std::nullopt;
    }
    const auto minutes = [](auto seconds) { return std::floor(static_cast<double>(seconds) / 60); };
    return Counter{.limit = static_cast<double>(record.grp_tres_mins_ctld[position]),
                   .used = minutes(usage->usage_tres_raw[position]),
                   .running = minutes(usage->grp_used_tres_run_secs[position])};
}

}  // namespace

bool has_database(const slurm_conf_t& configuration) {
    return view_of(configuration.accounting_storage_type).ends_with("slurmdbd");
}

QosList read_qos(SlurmList qos_list) {
    QosList all;
    for_each_record<slurmdb_qos_rec_t>(qos_list, [&](const auto& qos) {
        all.push_back({qos.id, lower(view_of(qos.name))});
    });
    std::ranges::sort(all, {}, &NumberedQos::name);
    return all;
}

std::vector<Association> read_associations(const Associations& of_user,
                                           const slurmdb_assoc_rec_t* root, const QosList& qos) {
    std::vector<Association> accounts;
    accounts.reserve(of_user.size());
    for (const auto* record : of_user) {
        Association read{.name = lower(view_of(record->acct)),
                         .qos = allowed_qos(*record, qos),
                         .is_closed = record->grp_submit_jobs == 0};
        read.default_qos = default_qos(*record, read.qos, root, qos);
        auto* known = find_named(accounts, read.name);
        if (known == nullptr) {
            const auto place =
                std::ranges::lower_bound(accounts, read.name, {}, &Association::name);
            accounts.insert(place, std::move(read));
            continue;
        }
        // A per-partition association adds its QOS to the entry of its account.
        for (const auto& name : read.qos) add_once(known->qos, name);
        std::sort(known->qos.begin(), known->qos.end());
        if (view_of(record->partition).empty()) known->default_qos = read.default_qos;
    }
    return accounts;
}

AccountFacts read_account(const slurmdb_assoc_rec_t& association) {
    return {lower(view_of(association.acct)), lower(view_of(association.parent_acct))};
}

std::optional<Counter> read_counter(const slurmdb_qos_rec_t& qos, const std::string& currency,
                                    ResourceNames resources) {
    return counter_in(qos, currency, resources);
}

std::optional<Counter> read_counter(const slurmdb_assoc_rec_t& association,
                                    const std::string& currency, ResourceNames resources) {
    return counter_in(association, currency, resources);
}

Usage bank_usage(const Counter& counter, double lost, Instant now) {
    return {counter.limit / minutes_per_hour + lost,
            {{now, counter.used / minutes_per_hour + lost}}};
}

}  // namespace slurmgate::bridge
