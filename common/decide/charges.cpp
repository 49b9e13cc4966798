// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/charges.hpp"

#include <limits>

#include "common/job/defaults.hpp"
#include "common/job/geometry.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

const Account* owner_of_bank(const Policy& policy, std::string_view bank_qos) {
    constexpr std::string_view prefix = "bank_";
    const Account* owner = bank_qos.starts_with(prefix)
                               ? policy.index->account(bank_qos.substr(prefix.size()))
                               : nullptr;
    return owner != nullptr && owner->allocation ? owner : nullptr;
}

// A run ends in one of these without anybody's fault but its owner's.
const Names& states_to_quote(const Policy& policy) {
    static const Names usual{"COMPLETED"};
    static const Names all{"COMPLETED", "TIMEOUT", "FAILED", "CANCELLED", "OUT_OF_MEMORY"};
    return policy.prices && policy.prices->reads(RunInput::state) ? all : usual;
}

// Calls `use` with the job under each of its QOS.
template <class Use>
void under_each_qos(const Job& job, const Use& use) {
    const auto under_one = copy_if(contains(job.qos, ','), job);
    if (!under_one) return use(job);
    for (const auto& qos : split(job.qos)) {
        under_one->qos = qos;
        use(*under_one);
    }
}

}  // namespace

Names lineage(const Policy& policy, const std::string& account, Facts& facts) {
    Names names;
    std::string name = policy.index->current_name(account);
    while (names.size() < max_account_depth && !name.empty() && name != "root") {
        names.push_back(name);
        const Account* declared = policy.index->account(name);
        name =
            declared != nullptr
                ? declared->parent
                : policy.index->current_name(facts.account(name).value_or(AccountFacts()).parent);
    }
    return names;
}

Duration granted_time(const Policy& policy, const Job& job, Facts& facts) {
    const Qos* qos = job.time ? nullptr : policy.index->qos(effective_qos(job, facts));
    const Duration time = effective_time(job, facts);
    return qos != nullptr ? std::min(time, qos->max_time.value_or(time)) : time;
}

bool charges_by_user(const Policy& policy) {
    return policy.index->has_member_shares() ||
           (policy.prices && policy.prices->reads(RunInput::user));
}

std::string payer_name(const Policy& policy, Facts& facts) {
    return charges_by_user(policy) ? facts.user_name() : "";
}

std::vector<Fund> funds_of(const Policy& policy, const Names& lineage, const std::string& qos,
                           const std::string& partition, const std::string& user) {
    const SiteIndex& index = *policy.index;
    std::vector<Fund> funds;
    const auto add = [&](Fund::Kind kind, const std::string& name, const Funds& declared) {
        for (const auto& grants : declared.currencies) {
            if (declared.share_of(user, grants.name) != nullptr)
                funds.push_back({kind, name, grants.name, user});
            funds.push_back({kind, name, grants.name});
        }
    };
    if (const Qos* own = index.qos(qos); own != nullptr && own->bank)
        add(Fund::Kind::bank, own->name, *own->bank);
    for (const auto& name : lineage) {
        const Account* account = index.account(index.current_name(name));
        if (account != nullptr && account->budget &&
            std::ranges::none_of(funds, [&](const Fund& fund) {
                return fund.is_budget() && fund.name == account->name;
            }))
            add(Fund::Kind::budget, account->name, *account->budget);
    }
    if (const Account* owner = index.owner(partition); owner != nullptr && owner->allocation->bank)
        add(Fund::Kind::bank, owner->allocation->bank_qos, *owner->allocation->bank);
    return funds;
}

const Funds& declared_for(const Policy& policy, const Fund& fund) {
    if (fund.is_budget()) return policy.index->account(fund.name)->budget.value();
    const Account* owner = owner_of_bank(policy, fund.name);
    return owner != nullptr ? owner->allocation->bank.value()
                            : policy.index->qos(fund.name)->bank.value();
}

Run run_of(const Policy& policy, const Job& job, const PartitionFacts& partition,
           const JobSize& size, const std::string& user, Facts& facts) {
    const Duration time = granted_time(policy, job, facts);
    return {.partition = partition.name,
            .qos = effective_qos(job, facts),
            .account = policy.index->current_name(effective_account(job, facts)),
            .user = user,
            .reservation = job.reservation,
            .nodes = size.nodes,
            .total = size.total,
            .node_share = size.node_equivalents,
            .hours = time.is_unlimited()
                         ? std::numeric_limits<double>::infinity()
                         : static_cast<double>(time.whole_minutes().count()) / minutes_per_hour,
            .start = std::max(facts.now(), job.begin.value_or(Instant()))};
}

double dearest_price(const Policy& policy, const std::string& currency, Run& run) {
    double amount = 0;
    for (const auto& state : states_to_quote(policy)) {
        run.state = state;
        amount = std::max(amount, price_of(policy, currency, run));
    }
    return amount;
}

namespace {

// Calls `use` with each run among which that outcome lies, of a job with one QOS.
template <class Use>
void for_each_run(const Policy& policy, const Job& job, Outcome outcome, const std::string& user,
                  Facts& facts, const Use& use) {
    const auto visit = [&](const PartitionFacts& partition, const JobSize& size) {
        Run run = run_of(policy, job, partition, size, user, facts);
        use(run);
    };
    // A discount can make fewer nodes dearer than more.
    if (outcome == Outcome::dearest)
        return for_each_large_size(job, facts, policy.prices != nullptr, visit);
    for (const auto* partition :
         job.placement ? std::vector{job.placement->partition} : possible_partitions(job, facts))
        visit(*partition, size_in(job, *partition, facts));
}

template <class Key>
void note_price(std::map<Key, double>& amounts, const Key& key, double amount, Outcome outcome) {
    double& best = amounts.try_emplace(key, amount).first->second;
    best = outcome == Outcome::dearest ? std::max(best, amount) : std::min(best, amount);
}

}  // namespace

Cost quote(const Policy& policy, const Job& job, const Names& currencies, Outcome outcome,
           const std::string& user, Facts& facts) {
    Cost cost;
    const auto tasks = static_cast<double>(array_size(job));
    under_each_qos(job, [&](const Job& one) {
        for_each_run(policy, one, outcome, user, facts, [&](Run& run) {
            for (const auto& currency : currencies)
                note_price(cost, currency, tasks * dearest_price(policy, currency, run), outcome);
        });
    });
    return cost;
}

Charges charges_of(const Policy& policy, const Job& job, Outcome outcome, const std::string& user,
                   Facts& facts) {
    Charges charges;
    if (!policy.index->has_funds()) return charges;
    const Names accounts = policy.index->has_budgets()
                               ? lineage(policy, effective_account(job, facts), facts)
                               : Names();
    const auto tasks = static_cast<double>(array_size(job));
    under_each_qos(job, [&](const Job& one) {
        const auto funds = funds_of(policy, accounts, effective_qos(one, facts),
                                    one.partitions.size() == 1 ? one.partitions.front() : "", user);
        if (funds.empty()) return;
        Charges own;
        for_each_run(policy, one, outcome, user, facts, [&](Run& run) {
            double price = 0;
            for (std::size_t at = 0; at < funds.size(); ++at) {
                if (at == 0 || funds[at].currency != funds[at - 1].currency)
                    price = dearest_price(policy, funds[at].currency, run);
                note_price(own, funds[at], tasks * price, outcome);
            }
        });
        // What stays in `own` is what an earlier QOS draws on too.
        charges.merge(own);
        raise_to(charges, own);
    });
    return charges;
}

void add_to(Charges& total, const Charges& more) {
    for (const auto& [fund, amount] : more) total[fund] += amount;
}

void raise_to(Charges& largest, const Charges& other) {
    for (const auto& [fund, amount] : other) largest[fund] = std::max(largest[fund], amount);
}

Charges increase(const Charges& old, Charges updated) {
    for (auto& [fund, amount] : updated) {
        if (const auto before = old.find(fund); before != old.end())
            amount = amount > before->second + rounding_margin ? amount - before->second : 0;
    }
    return updated;
}

std::optional<Standing> standing_of(
    const Policy& policy, const Fund& fund, Instant now,
    const std::function<std::optional<Usage>(const Fund&)>& usage_of) {
    const auto usage = usage_of(fund);
    if (!usage) return std::nullopt;
    const Funds& declared = declared_for(policy, fund);
    if (!fund.member.empty()) {
        const auto whole =
            standing_of(policy, {fund.kind, fund.name, fund.currency}, now, usage_of);
        return share_standing(whole.value_or(Standing()),
                              *declared.share_of(fund.member, fund.currency), usage->spent);
    }
    if (!usage->limit)
        return standing_at(now, *declared.in(fund.currency), declared.overdraft, usage->spent);
    return standing_at(now, {.deposits = {{.amount = *usage->limit}}}, declared.overdraft,
                       usage->spent);
}

std::optional<Standing> standing_of(const Policy& policy, const Fund& fund, Facts& facts) {
    KnownStandings* known = fund.is_budget() ? facts.known_standings() : nullptr;
    if (known != nullptr) {
        const auto found = known->by_fund.find(fund);
        if (found != known->by_fund.end() && facts.now() < found->second.holds_until)
            return found->second;
    }
    auto standing =
        standing_of(policy, fund, facts.now(), [&](const Fund& one) { return facts.usage(one); });
    if (known != nullptr && standing) known->by_fund[fund] = *standing;
    return standing;
}

bool may_overdraw(const Policy& policy, const Fund& fund, const std::string& qos) {
    const auto& overdraft = declared_for(policy, fund).overdraft;
    return overdraft && (overdraft->qos.empty() || overdraft->qos == qos);
}

std::string describe(const Policy& policy, const Fund& fund) {
    if (!fund.member.empty())
        return fmt::format("the share of {} in the budget of account {}", fund.member, fund.name);
    if (fund.is_budget()) return "the budget of account " + fund.name;
    const Account* owner = owner_of_bank(policy, fund.name);
    return owner != nullptr ? "the bank of partition " + owner->allocation->partition.name
                            : "the bank of QOS " + fund.name;
}

}  // namespace slurmgate
