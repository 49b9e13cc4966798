// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <span>

#include "bridge/api/memory.hpp"
#include "bridge/api/slurm.hpp"
#include "common/base/json.hpp"
#include "common/job/cap_order.hpp"

// How much of a cap the jobs in the queue hold.
namespace slurmgate {

/// A cap, with what decides whose jobs count towards it.
struct UserCap {
    CapInForce cap;
    std::string account;
    /// One in which the cap holds.
    std::string partition;

    /// Whether it limits several jobs together.
    bool is_cumulative() const;
    /// "QOS short allows 8 cores per user".
    std::string to_text() const;
};

struct CapUse {
    Count amount = 0;
    /// Their ids, as squeue shows them.
    Names jobs;
    /// False if PrivateData may hide some of the jobs.
    bool is_complete = true;
};

class QueueView {
  public:
    /// Throws `FactUnavailable`.
    QueueView();

    std::span<const slurm_job_info_t> jobs() const {
        return {jobs_->job_array, jobs_->record_count};
    }
    /// Without their nodes. Empty if they are hidden.
    const std::vector<PartitionFacts>& partitions() const { return partitions_; }
    bool hides_partitions() const { return hides_partitions_; }
    bool hides_jobs() const { return hides_jobs_; }
    bool hides_accounts() const { return hides_accounts_; }

    /// `facts` are those of the user with this uid. Nullopt unless the cap is cumulative, and
    /// counts what jobs hold now.
    std::optional<CapUse> use_of(const UserCap& cap, std::optional<uid_t> uid, Facts& facts) const;
    /// What the job would add to the cap. The components of a heterogeneous job start together.
    Count need_of(const UserCap& cap, const slurm_job_info_t& job, Facts& facts) const;

  private:
    bridge::Owned<job_info_msg_t> jobs_;
    std::vector<PartitionFacts> partitions_;
    bool hides_partitions_ = false;
    bool hides_jobs_ = false;
    bool hides_accounts_ = false;
};

/// `17`, `17_3` or `17+1`.
std::string job_label(const slurm_job_info_t& job);

Json cap_to_json(const UserCap& cap, const std::optional<CapUse>& use);

}  // namespace slurmgate
