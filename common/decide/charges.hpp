// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What jobs cost, and which banks and budgets pay for them.
#include "common/job/facts.hpp"
#include "common/job/size.hpp"
#include "common/policy/prices.hpp"
#include "common/policy/standing.hpp"

namespace slurmgate {

/// The account and those above it, without root.
Names lineage(const Policy& policy, const std::string& account, Facts& facts);

/// The job's own time limit, or the one that its partitions and QOS will give it.
Duration granted_time(const Policy& policy, const Job& job, Facts& facts);

/// Whether costs or funds depend on who a job's owner is. If not, "" may stand for their name,
/// which spares a look-up.
bool charges_by_user(const Policy& policy);
/// That name, for the user of the facts.
std::string payer_name(const Policy& policy, Facts& facts);

/// The funds that pay for a run: a member's share before its budget. `lineage` may have names that
/// have changed since, and `partition` is "" if there is a choice.
std::vector<Fund> funds_of(const Policy& policy, const Names& lineage, const std::string& qos,
                           const std::string& partition, const std::string& user);

/// What the policy declares of a fund that `funds_of` has given.
const Funds& declared_for(const Policy& policy, const Fund& fund);

/// Of the sizes and partitions that Slurm could give a job. While the job is judged under one
/// placement, the cheapest is that one.
enum class Outcome { cheapest, dearest };

/// The job as one of its tasks would run with that size, to its time limit.
Run run_of(const Policy& policy, const Job& job, const PartitionFacts& partition,
           const JobSize& size, const std::string& user, Facts& facts);

/// Of a run that has yet to end, over the endings that its owner can cause. Changes its `state`.
double dearest_price(const Policy& policy, const std::string& currency, Run& run);

/// What all tasks of the job cost in each of these currencies, if they run to their time limit.
Cost quote(const Policy& policy, const Job& job, const Names& currencies, Outcome outcome,
           const std::string& user, Facts& facts);

/// What the whole job draws on each fund that it has no way round: its QOS's bank, the budgets of
/// its account and those above, and an allocation's bank if it has no other partition.
Charges charges_of(const Policy& policy, const Job& job, Outcome outcome, const std::string& user,
                   Facts& facts);

void add_to(Charges& total, const Charges& more);
/// For a job that will draw one or the other: the larger figure of each fund.
void raise_to(Charges& largest, const Charges& other);

/// The charges of `updated` beyond those of `old`.
Charges increase(const Charges& old, Charges updated);

/// `usage_of` gives the usage of the fund, and for a member's share also that of its budget.
std::optional<Standing> standing_of(
    const Policy& policy, const Fund& fund, Instant now,
    const std::function<std::optional<Usage>(const Fund&)>& usage_of);
/// Nullopt where the facts do not know the fund's usage.
std::optional<Standing> standing_of(const Policy& policy, const Fund& fund, Facts& facts);

/// Whether a job under that QOS may use the fund's overdraft.
bool may_overdraw(const Policy& policy, const Fund& fund, const std::string& qos);

/// `the budget of account physics`.
std::string describe(const Policy& policy, const Fund& fund);

}  // namespace slurmgate
