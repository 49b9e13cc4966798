// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>

#include <functional>
#include <unordered_map>

#include "common/decide/charges.hpp"
#include "common/ledger/totals.hpp"

// What the controller's jobs hold of banks and budgets, beyond what is settled.
namespace slurmgate::bridge {

using Commitments = std::unordered_map<Fund, Held>;

class CommitmentCounter {
  public:
    using NameOf = std::function<std::string(uid_t)>;

    /// The arguments must outlive this object.
    CommitmentCounter(const Policy& policy, const Totals& totals, Facts& facts, NameOf name_of)
        : policy_(policy), totals_(totals), facts_(facts), name_of_(std::move(name_of)) {}

    /// Of budgets: the job's run if it has started, and its earlier runs that are not settled.
    /// Slurm itself counts those for a bank.
    Charges started(const slurm_job_info_t& info);
    /// The most that a pending job would cost if it were `job`. Throws `expr::EvaluationError` if
    /// its price fails.
    Charges queued(const slurm_job_info_t& info, const Job& job);

    /// Without `with_budgets`, their usage is not asked for.
    Commitments count(const job_info_msg_t& jobs, bool with_budgets);

    /// Of a job that has started and therefore commits nothing, or "".
    const std::string& price_fault() const { return price_fault_; }

  private:
    std::string owner_of(const slurm_job_info_t& info) const;
    Charges of_this_run(const slurm_job_info_t& info, const std::vector<Fund>& budgets);
    Charges queued_if_priced(const slurm_job_info_t& info, const Job& job);
    double earlier_runs(const slurm_job_info_t& info) const;
    bool could_never_start(const slurm_job_info_t& info, const Job& job, const Charges& charges);

    const Policy& policy_;
    const Totals& totals_;
    Facts& facts_;
    NameOf name_of_;
    std::string price_fault_;
    std::unordered_map<Fund, std::optional<Standing>> standings_;
};

/// When a pending job could start, and for how long it would run.
ExpectedUse expected_use_of(const Policy& policy, const slurm_job_info_t& info, const Job& job,
                            Facts& facts);

}  // namespace slurmgate::bridge
