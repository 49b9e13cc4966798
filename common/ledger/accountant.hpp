// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/ledger/ledger.hpp"

namespace slurmgate {

/// Enters runs into the ledger, and keeps each fund's sums in step with them. Throws `sql::Error`.
class Accountant {
  public:
    /// Who tells of a run. slurmdbd may correct what the controller has said.
    enum class Source { controller, database };

    /// Adds up anew the funds whose grants have changed, or with `recounts` all. The first two
    /// arguments must outlive this object.
    Accountant(const Policy& policy, Ledger& ledger, Openings openings, bool recounts);

    /// Prices and stores the runs that are new or have changed, and gives how many those are.
    std::size_t enter(std::vector<SettledRun> runs, Source source);
    /// Charges the runs that ended after `from` at today's prices, and gives how many that changed.
    std::size_t reprice(Instant from);

    /// In all, since its opening.
    double spent(const Fund& fund) const;
    /// Of each budget. `running` are the jobs that have yet to end, as far as they have got.
    std::unordered_map<Fund, FundTotal> totals(std::vector<SettledRun> running, Instant now);

    /// Which price has failed and what to do, or "". Such runs are in the ledger without that
    /// charge, until they are repriced.
    std::string price_fault() const;

  private:
    struct Sums {
        /// Earlier use does not count.
        Instant from;
        std::vector<Instant> boundaries;
        StoredSums stored;
        bool is_changed = false;

        void add(const SettledRun& settled, double amount, Instant until = Instant::max());
    };

    std::vector<Fund> payers_of(const SettledRun& settled) const;
    void add(const SettledRun& settled, double sign);
    void recount_changed();
    void save();
    /// Only a run that `has_ended` is charged, so only its faults are noted.
    Cost price(const SettledRun& settled, bool has_ended = true);
    void replace(const std::optional<SettledRun>& old, const SettledRun& settled);
    /// Gives whether today's prices make a difference.
    bool charge_anew(const SettledRun& old);

    const Policy& policy_;
    Ledger& ledger_;
    Openings openings_;
    Names currencies_;
    std::unordered_map<Fund, Sums> sums_;
    /// Of the runs whose price has failed, the one that ended first.
    struct PriceFault {
        Instant end;
        std::string text;
    };
    std::optional<PriceFault> fault_;
    bool is_fault_changed_ = false;
};

}  // namespace slurmgate
