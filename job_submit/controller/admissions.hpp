// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <unordered_map>

#include "common/ledger/admitted.hpp"

namespace slurmgate {

/// The charges of the jobs that were admitted since `settle` last listed the controller's jobs.
/// They stand in for those jobs once Slurm may have forgotten them. Not thread-safe.
class Admissions {
  public:
    void add(const Charges& charges, Instant now);
    void forget_before(Instant instant);
    double sum(const Fund& fund) const;

    /// All as one, if any was added since the last call.
    std::optional<Admitted> take_unsaved();
    /// What another run of slurmctld has saved. It replaces what was restored before.
    void restore(Admitted saved) { restored_ = std::move(saved); }

  private:
    Admitted restored_;
    /// By second.
    std::unordered_map<Fund, std::vector<Spending>> by_fund_;
    bool has_unsaved_ = false;
};

}  // namespace slurmgate
