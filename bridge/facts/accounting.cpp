// SPDX-License-Identifier: GPL-2.0-or-later
#include "bridge/facts/accounting.hpp"

#include "bridge/api/bit_string.hpp"

#include <cmath>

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
std::optional<Counter> read_counter(const Record& record, std::size_t position) {
    const auto* usage = record.usage;
    if (usage == nullptr || position >= usage->tres_cnt || record.grp_tres_mins_ctld == nullptr ||
        record.grp_tres_mins_ctld[position] >= NO_VAL64) {
        return std::nullopt;
    }
    const auto minutes = [](auto seconds) { return std::floor(static_cast<double>(seconds) / 60); };
    return Counter{.limit = static_cast<double>(record.grp_tres_mins_ctld[position]),
                   .used = minutes(usage->usage_tres_raw[position]),
                   .running = minutes(usage->grp_used_tres_run_secs[position])};
}

template <class Record>
Balance read_balance(const Record& record, ResourceNames resources) {
    Balance balance{.cores = read_counter(record, cpu_position)};
    for (std::size_t position = 0; position < resources.size(); ++position) {
        if (view_of(resources[position]) == "gres/gpu")
            balance.gpus = read_counter(record, position);
    }
    return balance;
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

std::optional<Balance> read_bank(SlurmList qos_list, const std::string& qos,
                                 ResourceNames resources) {
    const auto* record = find_record<slurmdb_qos_rec_t>(
        qos_list, [&](const auto& candidate) { return view_of(candidate.name) == qos; });
    if (record == nullptr) return std::nullopt;
    return read_balance(*record, resources);
}

Balance read_bank(const slurmdb_qos_rec_t& qos, ResourceNames resources) {
    return read_balance(qos, resources);
}

Balance read_budget(const slurmdb_assoc_rec_t& association, ResourceNames resources) {
    return read_balance(association, resources);
}

}  // namespace slurmgate::bridge
