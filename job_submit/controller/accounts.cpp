// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/controller/accounts.hpp"

#include <unordered_map>

#include "bridge/facts/accounting.hpp"
#include "bridge/facts/caps.hpp"
#include "job_submit/controller/configuration.hpp"
#include "job_submit/controller/symbols.hpp"

namespace slurmgate::controller {
namespace {

using namespace std::chrono_literals;

constexpr auto max_age = 1s;
constexpr auto upkeep_age = 600ms;
constexpr auto upkeep_after_last_use = 10s;

class ReadLock {
  public:
    ReadLock() { symbols().lock_accounting(&locks_); }
    ReadLock(const ReadLock&) = delete;
    ReadLock& operator=(const ReadLock&) = delete;
    ~ReadLock() { unlock_(&locks_); }

  private:
    AccountingLocks locks_;
    void (*unlock_)(AccountingLocks*) = symbols().unlock_accounting;
};

int length_of(bridge::SlurmList list) { return list != nullptr ? slurm_list_count(list) : 0; }

/// Cheap enough for every request, and enough to notice most changes at once.
std::pair<int, int> list_lengths() {
    return {length_of(*symbols().associations), length_of(*symbols().qos)};
}

bridge::ResourceNames resource_names() {
    const auto& slurm = symbols();
    return {*slurm.resource_names, *slurm.resource_names != nullptr ? *slurm.resource_count : 0};
}

/// Changes with anything that the index holds.
std::uint64_t fingerprint(const CapTables& caps) {
    std::uint64_t hash = 0;
    const auto add = [&](std::uint64_t value) {
        hash = (hash ^ value) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    };
    bridge::for_each_record<slurmdb_assoc_rec_t>(*symbols().associations, [&](const auto& record) {
        add(record.id);
        add(record.uid);
    });
    bridge::for_each_record<slurmdb_qos_rec_t>(*symbols().qos, [&](const auto& record) {
        add(record.id);
        add(std::hash<std::string_view>()(bridge::view_of(record.name)));
    });
    add(caps.enforced ? 1 : 0);
    for (const auto& [name, set] : caps.qos) {
        add(std::hash<std::string>()(name));
        add(set.flags);
        add(std::hash<std::optional<double>>()(set.factor));
        for (const auto& cap : set.caps) {
            add(static_cast<std::uint64_t>(cap.kind));
            add(std::hash<std::string>()(cap.resource));
            add(cap.amount.value_or(0));
        }
    }
    return hash;
}

/// Null if it has been removed.
const slurmdb_assoc_rec_t* find_association(std::uint32_t id) {
    slurmdb_assoc_rec_t key{};
    key.id = id;
    slurmdb_assoc_rec_t* found = nullptr;
    symbols().find_association(*symbols().connection, &key, 0, &found, true);
    return found;
}

std::string default_account(uid_t uid, const bridge::Associations& own) {
    if (own.empty()) return {};
    Names marked;
    for (const auto* record : own) {
        if (record->is_def == 1) add_once(marked, lower(bridge::view_of(record->acct)));
    }
    if (marked.size() == 1) return marked.front();
    // The user's record is authoritative, but finding it takes a scan.
    const auto* user = bridge::find_record<slurmdb_user_rec_t>(
        *symbols().users, [&](const auto& record) { return record.uid == uid; });
    return user != nullptr ? lower(bridge::view_of(user->default_acct)) : std::string();
}

}  // namespace

struct Accounts::Index {
    std::pair<int, int> lengths = list_lengths();
    std::uint64_t checksum = 0;
    std::unordered_multimap<uid_t, std::uint32_t> by_user;
    std::unordered_map<std::string, std::uint32_t> by_account;
    bridge::QosList qos = bridge::read_qos(*symbols().qos);
    Names qos_names = names_of(qos);
    CapTables caps;

    Index(std::uint64_t current_checksum, CapTables current_caps)
        : checksum(current_checksum), caps(std::move(current_caps)) {
        by_user.reserve(static_cast<std::size_t>(lengths.first));
        bridge::for_each_record<slurmdb_assoc_rec_t>(
            *symbols().associations, [&](const auto& record) {
                if (record.user == nullptr) {
                    by_account.emplace(lower(bridge::view_of(record.acct)), record.id);
                } else if (record.uid != NO_VAL) {
                    by_user.emplace(record.uid, record.id);
                }
            });
    }

    const slurmdb_assoc_rec_t* account(const std::string& name) const {
        const auto entry = by_account.find(name);
        return entry != by_account.end() ? find_association(entry->second) : nullptr;
    }

    bridge::Associations associations_of(uid_t uid) const {
        bridge::Associations own;
        for (auto [entry, end] = by_user.equal_range(uid); entry != end; ++entry) {
            const auto* record = find_association(entry->second);
            if (record != nullptr && record->uid == uid) own.push_back(record);
        }
        return own;
    }
};

std::shared_ptr<const Accounts::Index> Accounts::index_no_older_than(Clock::duration age) {
    const auto now = Clock::now();
    std::unique_lock lock(mutex_);
    auto index = index_;
    if (index && now - compared_ < age && index->lengths == list_lengths()) return index;
    // Other threads use the old index meanwhile. Slurm's read lock keeps the lists from changing.
    lock.unlock();
    auto caps = bridge::read_qos_caps(*symbols().qos, {resource_names(), slurm_conf},
                                      bridge::enforces_limits(slurm_conf));
    const auto checksum = fingerprint(caps);
    if (!index || index->checksum != checksum)
        index = std::make_shared<const Index>(checksum, std::move(caps));
    lock.lock();
    index_ = index;
    compared_ = now;
    return index;
}

std::shared_ptr<const Accounts::Index> Accounts::index() {
    last_used_ = Clock::now();
    auto current = index_no_older_than(max_age);
    if (current->lengths.first == 0) {
        throw FactUnavailable("slurmctld has not yet got the accounts from slurmdbd");
    }
    return current;
}

void Accounts::keep_up() {
    if (last_used_.load() < Clock::now() - upkeep_after_last_use) return;
    const ReadLock lock;
    index_no_older_than(upkeep_age);
}

std::pair<Membership, std::shared_ptr<const CapTables>> Accounts::membership(uid_t uid) {
    const ReadLock lock;
    const auto current = index();
    const auto own = current->associations_of(uid);
    Membership membership{
        default_account(uid, own),
        bridge::read_associations(own, *symbols().root_association, current->qos)};
    const auto parent_of = [](const slurmdb_assoc_rec_t& child) -> const slurmdb_assoc_rec_t* {
        return child.usage != nullptr ? child.usage->parent_assoc_ptr : nullptr;
    };
    if (current->caps.enforced)
        bridge::add_caps(own, parent_of, {resource_names(), slurm_conf}, membership.accounts);
    return {std::move(membership), std::shared_ptr<const CapTables>(current, &current->caps)};
}

std::shared_ptr<const CapTables> Accounts::caps() {
    last_used_ = Clock::now();
    const ReadLock lock;
    const auto current = index_no_older_than(max_age);
    if (current->lengths.first == 0) return nullptr;
    return {current, &current->caps};
}

Count Accounts::running_cores(uid_t uid) {
    const ReadLock lock;
    Count cores = 0;
    for (const auto* record : index()->associations_of(uid)) {
        if (record->usage != nullptr && record->usage->grp_used_tres != nullptr) {
            cores += record->usage->grp_used_tres[bridge::cpu_position];
        }
    }
    return cores;
}

std::optional<AccountFacts> Accounts::account(const std::string& name) {
    const ReadLock lock;
    const auto* record = index()->account(name);
    if (record == nullptr) return std::nullopt;
    return bridge::read_account(*record);
}

std::shared_ptr<const Names> Accounts::qos_names() {
    const ReadLock lock;
    const auto current = index();
    return {current, &current->qos_names};
}

std::optional<Counter> Accounts::bank(const Fund& fund) {
    const ReadLock lock;
    const auto* record = bridge::find_record<slurmdb_qos_rec_t>(
        *symbols().qos, [&](const auto& qos) { return bridge::view_of(qos.name) == fund.name; });
    if (record == nullptr) return std::nullopt;
    return bridge::read_counter(*record, fund.currency, resource_names());
}

}  // namespace slurmgate::controller
