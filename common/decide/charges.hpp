// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// What jobs cost, and which banks and budgets pay for them.
#include <array>

#include "common/job/facts.hpp"
#include "common/job/size.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {

/// The account and those above it, without root.
Names lineage(const Policy& policy, std::string account, Facts& facts);

/// The job's own time limit, or the one that its partitions and QOS will give it.
Duration granted_time(const Policy& policy, const Job& job, Facts& facts);

/// What one task of the job costs if it runs to its time limit.
Charge charge_per_task(const Policy& policy, const Job& job, const Amounts& allocated,
                       Facts& facts);

bool draws_on_funds(const Policy& policy, const Job& job, Facts& facts);

/// What the whole job may draw on each fund that it has no way round: its QOS's bank, the budgets
/// of its account and those above, and an allocation's bank if it has no other partition.
Charges charges_of(const Policy& policy, const Job& job, Facts& facts);
/// The same for a job that gets just `allocated`, and not the most that it could.
Charges charges_of(const Policy& policy, const Job& job, const Amounts& allocated, Facts& facts);

void add_to(Charges& total, const Charges& more);
/// For a job that will draw one or the other: the larger figure of each fund.
void raise_to(Charges& largest, const Charges& other);

/// The charges of `updated` beyond those of `old`.
Charges increase(const Charges& old, Charges updated);

/// One resource of a fund.
struct Resource {
    std::optional<Counter> Balance::*counter;
    double Charge::*minutes;
    std::string_view unit;
    std::string_view key;
};

constexpr std::array<Resource, 2> fund_resources{
    {{&Balance::cores, &Charge::cores, "core-hours", "core_hours"},
     {&Balance::gpus, &Charge::gpus, "GPU-hours", "gpu_hours"}}};

/// Rounded down, so that a job of the size shown is admitted.
std::string hours_text(double minutes);
/// `12.5 core-hours`, rounded up.
std::string needed_text(double minutes, const Resource& resource);

}  // namespace slurmgate
