// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/cap_order.hpp"

#include "common/job/defaults.hpp"
#include "common/job/resources.hpp"

namespace slurmgate {
namespace {

/// One QOS or association, as the policy and as Slurm have it.
struct Holding {
    CapHolder holder;
    const CapSet* declared = nullptr;
    const CapSet* actual = nullptr;

    bool has(QosFlag flag) const {
        return (declared != nullptr && declared->has(flag)) ||
               (actual != nullptr && actual->has(flag));
    }
    std::optional<double> factor() const {
        if (declared != nullptr && declared->factor) return declared->factor;
        return actual != nullptr ? actual->factor : std::nullopt;
    }
};

template <class Map>
const typename Map::mapped_type* entry_in(const Map& map, const typename Map::key_type& key) {
    const auto found = map.find(key);
    return found != map.end() ? &found->second : nullptr;
}

Holding qos_holding(CapHolder holder, const std::string& name, const CapTables* declared,
                    const CapTables* actual) {
    if (name.empty()) return {holder};
    return {holder, declared != nullptr ? entry_in(declared->qos, name) : nullptr,
            actual != nullptr ? entry_in(actual->qos, name) : nullptr};
}

/// Gives `visit` the user's caps in a file's tables, then those of each account above.
template <class Visit>
void walk_up(const CapTables* tables, const Job& job, const std::string& partition, Facts& facts,
             const Visit& visit) {
    if (tables == nullptr || tables->accounts.empty()) return;
    const AccountCaps* account = entry_in(tables->accounts, effective_account(job, facts));
    if (account == nullptr) return;
    const CapSet* member = nullptr;
    // The user's name may take a look-up.
    if (!account->members.empty()) {
        member = entry_in(account->members, {facts.user_name(), partition});
        if (member == nullptr) member = entry_in(account->members, {facts.user_name(), ""});
    }
    visit(member != nullptr ? *member : account->each_member);
    // A cluster file's parents may form a loop.
    for (auto left = tables->accounts.size(); account != nullptr && left > 0; --left) {
        visit(account->own);
        account = entry_in(tables->accounts, account->parent);
    }
}

// The user's association for the partition stands in for the general one.
const AssociationCaps* caps_of_association(const Job& job, const std::string& partition,
                                           Facts& facts) {
    const Association* association = association_of(job, facts);
    if (association == nullptr) return nullptr;
    const AssociationCaps* chosen = nullptr;
    for (const auto& one : association->caps) {
        if (one.partition == partition || (one.partition.empty() && chosen == nullptr))
            chosen = &one;
    }
    return chosen;
}

std::vector<Holding> association_holdings(const Job& job, const std::string& partition,
                                          Facts& facts, const CapTables* declared,
                                          const CapTables* actual) {
    std::vector<Holding> all;
    const auto holding_of = [&](const CapSet& set) -> Holding& {
        const auto holder = set.is_member ? CapHolder::member : CapHolder::account;
        for (auto& known : all) {
            if (known.holder == holder && known.declared != nullptr &&
                known.declared->name == set.name)
                return known;
        }
        return *all.insert(set.is_member ? all.begin() : all.end(), Holding{holder});
    };
    const auto add_actual = [&](const CapSet& set) {
        if (!set.empty()) holding_of(set).actual = &set;
    };
    if (actual != nullptr && !actual->enforced) actual = nullptr;
    const AssociationCaps* own =
        actual != nullptr ? caps_of_association(job, partition, facts) : nullptr;
    // A policy that only lifts caps matters only where there are some to lift.
    if (own != nullptr || (actual != nullptr && !actual->accounts.empty()) ||
        (declared != nullptr && declared->caps_accounts)) {
        walk_up(declared, job, partition, facts, [&](const CapSet& set) {
            if (!set.empty()) holding_of(set).declared = &set;
        });
    }
    walk_up(actual, job, partition, facts, add_actual);
    if (own != nullptr) std::ranges::for_each(own->upwards, add_actual);
    return all;
}

bool is_of_qos(CapHolder holder) {
    return holder == CapHolder::partition || holder == CapHolder::qos;
}

bool replaces(const CapInForce& earlier, const Cap& cap, CapHolder holder) {
    if (earlier.resource != cap.resource) return false;
    if (!is_of_qos(earlier.holder))
        return earlier.kind == cap.kind && cap.kind != CapKind::shared &&
               cap.kind != CapKind::shared_minutes;
    // An association's MaxJobs and MaxSubmitJobs give way to a QOS's limit on the account too.
    return earlier.kind == cap.kind || (!is_of_qos(holder) && cap.kind == CapKind::per_user &&
                                        earlier.kind == CapKind::per_account);
}

class Collector {
  public:
    Collector(const PartitionFacts* partition, Facts& facts)
        : partition_(partition), facts_(facts) {
        constexpr std::size_t usual_caps = 4;
        result.caps.reserve(usual_caps);
    }

    void add(const Holding& holding) {
        if (!factor_) factor_ = holding.factor();
        result.denies |= holding.has(QosFlag::deny_on_limit);
        if (const CapSet* set = holding.declared) {
            for (const Cap& cap : set->caps) add(cap, *set, holding.holder);
        }
        if (const CapSet* set = holding.actual) {
            for (const Cap& cap : set->caps) {
                if (!is_declared(cap, holding.declared)) add(cap, *set, holding.holder);
            }
        }
    }

    CapsInForce result;

  private:
    static bool is_share(const Cap& cap, const CapSet& set) {
        return cap.amount && set.has(QosFlag::relative) && is_tres(cap.resource) &&
               cap.kind < CapKind::minutes_per_job;
    }

    // Only the cluster's cores are counted here, so for a share of anything else Slurm's own
    // figure stands.
    static bool is_declared(const Cap& cap, const CapSet* set) {
        return set != nullptr && std::ranges::any_of(set->caps, [&](const Cap& own) {
                   return own.kind == cap.kind && own.resource == cap.resource &&
                          (!is_share(own, *set) || own.resource == "cpu");
               });
    }

    std::optional<Count> share_of_cores(double percent, bool of_partition) {
        const Layout* layout = facts_.layout();
        std::optional<Count> cores = layout != nullptr ? layout->total_cores : std::nullopt;
        if (of_partition)
            cores =
                partition_->nodes.empty() ? std::nullopt : std::optional(partition_->total_cores());
        // The nudge keeps 29% of 100 from coming out as 28.
        if (cores) cores = static_cast<Count>(static_cast<double>(*cores) * percent / 100 + 1e-6);
        return cores;
    }

    std::optional<Count> amount_in_force(const Cap& cap, const CapSet& set, CapHolder holder) {
        if (cap.percent) return share_of_cores(*cap.percent, false);
        if (is_share(cap, set)) {
            if (cap.resource != "cpu") return std::nullopt;
            return share_of_cores(static_cast<double>(std::min<Count>(*cap.amount, 100)),
                                  holder == CapHolder::partition);
        }
        const bool is_scaled = cap.amount && factor_ && !is_of_qos(holder) &&
                               is_tres(cap.resource) &&
                               (cap.kind == CapKind::shared || cap.kind == CapKind::per_job);
        if (!is_scaled) return cap.amount;
        constexpr double largest = 1e18;
        return static_cast<Count>(std::min(static_cast<double>(*cap.amount) * *factor_, largest));
    }

    void add(const Cap& cap, const CapSet& set, CapHolder holder) {
        if (!cap.amount && !cap.percent) return;
        const auto amount = amount_in_force(cap, set, holder);
        if (amount && std::ranges::none_of(result.caps, [&](const CapInForce& earlier) {
                return replaces(earlier, cap, holder);
            }))
            result.caps.push_back({cap.kind, cap.resource, *amount, holder, set.name});
    }

    const PartitionFacts* partition_;
    Facts& facts_;
    std::optional<double> factor_;
};

}  // namespace

CapsInForce caps_in_force(const Job& job, const PartitionFacts* partition, Facts& facts,
                          const CapTables* declared) {
    static const std::string none;
    const CapTables* actual = facts.caps();
    if (declared != nullptr && declared->qos.empty() && declared->accounts.empty())
        declared = nullptr;
    if (declared == nullptr && (actual == nullptr || !actual->enforced)) return {};

    const std::string& where = partition != nullptr ? partition->name : none;
    const std::string* partition_qos =
        declared != nullptr ? entry_in(declared->partition_qos, where) : nullptr;
    if (partition_qos == nullptr) partition_qos = partition != nullptr ? &partition->qos : &none;
    const std::string qos = effective_qos(job, facts);
    Holding first = qos_holding(CapHolder::partition, *partition_qos, declared, actual);
    Holding second = qos_holding(CapHolder::qos, qos, declared, actual);
    if (second.has(QosFlag::over_partition_qos)) std::swap(first, second);

    Collector collector(partition, facts);
    collector.add(first);
    collector.add(second);
    for (const auto& holding : association_holdings(job, where, facts, declared, actual))
        collector.add(holding);
    return std::move(collector.result);
}

bool has_qos_flag(const Job& job, QosFlag flag, Facts& facts, const CapTables* declared) {
    const CapTables* actual = facts.caps();
    if (actual == nullptr && (declared == nullptr || declared->qos.empty())) return false;
    return qos_holding(CapHolder::qos, effective_qos(job, facts), declared, actual).has(flag);
}

std::optional<Duration> time_from_caps(const CapsInForce& in_force, const Job& job,
                                       const PartitionFacts* partition, Facts& facts) {
    std::optional<Count> minutes;
    const auto lower_to = [&](Count most) {
        if (most > 0) minutes = std::min(minutes.value_or(most), most);
    };
    for (const auto& cap : in_force.caps) {
        // Without DenyOnLimit, Slurm asks no association once the job has a time limit.
        if (minutes && !in_force.denies && !is_of_qos(cap.holder)) break;
        if (cap.resource == counts::wall) lower_to(cap.amount);
        if (!in_force.denies ||
            (cap.kind != CapKind::minutes_per_job && cap.kind != CapKind::shared_minutes))
            continue;
        const auto size =
            partition != nullptr ? size_in(job, *partition, facts) : size_of(job, facts);
        if (const Count amount = amount_of(cap.resource, size).value_or(0); amount > 0)
            lower_to(cap.amount / amount);
    }
    if (!minutes) return std::nullopt;
    constexpr Count longest = 0xffff'fffd;
    return Duration(std::chrono::minutes(std::min(*minutes, longest)));
}

}  // namespace slurmgate
