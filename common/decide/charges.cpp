// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/charges.hpp"

#include <cmath>
#include <limits>

#include "common/job/defaults.hpp"
#include "common/job/geometry.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

// Keeps 4.1 hours, which is no exact double, from being shown as 4.09 or 4.11.
constexpr double rounding_margin = 1e-6;

std::vector<Fund> funds_of(const Policy& policy, const Job& job, Facts& facts) {
    const SiteIndex& index = *policy.index;
    std::vector<Fund> funds;
    if (const Qos* qos = index.qos(effective_qos(job, facts)); qos != nullptr && qos->bank)
        funds.push_back({Fund::Kind::bank, qos->name});
    for (auto& name :
         index.has_budgets() ? lineage(policy, effective_account(job, facts), facts) : Names()) {
        const Account* account = index.account(name);
        if (account != nullptr && account->budget)
            funds.push_back({Fund::Kind::budget, std::move(name)});
    }
    const Account* owner =
        job.partitions.size() == 1 ? index.owner(job.partitions.front()) : nullptr;
    if (owner != nullptr && owner->allocation->bank)
        funds.push_back({Fund::Kind::bank, owner->allocation->bank_qos});
    return funds;
}

}  // namespace

Names lineage(const Policy& policy, std::string account, Facts& facts) {
    Names names;
    while (names.size() < max_account_depth && !account.empty() && account != "root") {
        names.push_back(account);
        const Account* declared = policy.index->account(account);
        account = declared != nullptr ? declared->parent
                                      : facts.account(account).value_or(AccountFacts()).parent;
    }
    return names;
}

Duration granted_time(const Policy& policy, const Job& job, Facts& facts) {
    const Qos* qos = job.time ? nullptr : policy.index->qos(effective_qos(job, facts));
    const Duration time = effective_time(job, facts);
    return qos != nullptr ? std::min(time, qos->max_time.value_or(time)) : time;
}

Charge charge_per_task(const Policy& policy, const Job& job, const Amounts& allocated,
                       Facts& facts) {
    const Qos* qos = policy.index->qos(effective_qos(job, facts));
    const Duration time = granted_time(policy, job, facts);
    const double factor = qos != nullptr ? qos->usage_factor.value_or(1) : 1;
    const auto charge = [&](Count count) {
        if (count == 0 || factor == 0) return 0.0;
        if (time.is_unlimited()) return std::numeric_limits<double>::infinity();
        return static_cast<double>(count) * static_cast<double>(time.whole_minutes().count()) *
               factor;
    };
    return {charge(allocated.cores), charge(gpu_count(allocated.gres))};
}

bool draws_on_funds(const Policy& policy, const Job& job, Facts& facts) {
    return policy.index->has_funds() && !funds_of(policy, job, facts).empty();
}

Charges charges_of(const Policy& policy, const Job& job, Facts& facts) {
    Charges charges;
    if (!policy.index->has_funds()) return charges;
    if (const auto under_one = copy_if(contains(job.qos, ','), job)) {
        for (const auto& qos : split(job.qos)) {
            under_one->qos = qos;
            raise_to(charges, charges_of(policy, *under_one, facts));
        }
        return charges;
    }
    if (!draws_on_funds(policy, job, facts)) return charges;
    return charges_of(policy, job, largest_total(job, facts), facts);
}

Charges charges_of(const Policy& policy, const Job& job, const Amounts& allocated, Facts& facts) {
    Charges charges;
    auto funds = funds_of(policy, job, facts);
    const Charge each = charge_per_task(policy, job, allocated, facts);
    const auto tasks = static_cast<double>(array_size(job));
    for (auto& fund : funds) charges[std::move(fund)] = {each.cores * tasks, each.gpus * tasks};
    return charges;
}

void add_to(Charges& total, const Charges& more) {
    for (const auto& [fund, charge] : more) {
        total[fund].cores += charge.cores;
        total[fund].gpus += charge.gpus;
    }
}

void raise_to(Charges& largest, const Charges& other) {
    for (const auto& [fund, charge] : other) {
        Charge& own = largest[fund];
        own = {std::max(own.cores, charge.cores), std::max(own.gpus, charge.gpus)};
    }
}

Charges increase(const Charges& old, Charges updated) {
    for (auto& [fund, charge] : updated) {
        const auto before = old.find(fund);
        if (before == old.end()) continue;
        for (const auto& resource : fund_resources) {
            const double had = before->second.*resource.minutes;
            double& minutes = charge.*resource.minutes;
            minutes = minutes > had ? minutes - had : 0;
        }
    }
    return updated;
}

std::string hours_text(double minutes) {
    return number_text(std::floor(minutes / minutes_per_hour * 100 + rounding_margin) / 100);
}

std::string needed_text(double minutes, const Resource& resource) {
    if (std::isinf(minutes))
        return fmt::format("unlimited {}, as it has no time limit", resource.unit);
    return fmt::format(
        "{} {}", number_text(std::ceil(minutes / minutes_per_hour * 100 - rounding_margin) / 100),
        resource.unit);
}

}  // namespace slurmgate
