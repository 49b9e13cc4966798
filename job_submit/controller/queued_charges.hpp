// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "bridge/facts/commitments.hpp"
#include "job_submit/daemon/time_share.hpp"

namespace slurmgate {

/// What jobs hold of banks and budgets: the last count of the queue, plus what was
/// admitted since.
///
/// Slurm creates a job only after the hook has returned, and may yet refuse it, so a count alone
/// would let a burst through. An admitted job therefore carries a ticket, whose charges are kept
/// until a count finds it or it expires. Not thread-safe.
class QueuedCharges {
  public:
    using Clock = std::chrono::steady_clock;
    /// When an admitted request appears in the queue. An update appears before the next hook runs.
    enum class Arrival { at_once, later };

    static constexpr std::chrono::seconds ticket_lifetime{5};
    /// A count expires, since jobs also reach the queue uncharged: by a requeue or from an exempt
    /// user.
    static constexpr std::chrono::seconds longest_trusted{5};

    /// Counting a long queue is slow, so it never takes more than a small part of the time.
    bool needs_count(Precision precision, Clock::time_point now) const;
    void recount(const bridge::Commitments& queue,
                 const std::vector<std::string_view>& admin_comments, Clock::time_point start,
                 Clock::time_point end);

    /// Adds an admitted request's charges. Returns its ticket, or "" for `Arrival::at_once`.
    std::string book(const Charges& charges, Arrival arrival, Clock::time_point now);

    /// For a change of policy, which may change the funds and prices.
    void forget_count() { counted_.reset(); }

    Held held(const Fund& fund) const;
    /// The last count alone, without the admitted jobs that it did not find.
    Held counted(const Fund& fund) const;

  private:
    struct Balance {
        Held counted;
        /// Since that count, or not found by it.
        double booked = 0;
    };
    struct Ticket {
        std::string name;
        std::vector<std::pair<Balance*, double>> charges;
        Clock::time_point issued;
    };

    void make_names();

    Strings unused_names_;
    std::deque<Ticket> tickets_;
    /// Tickets point into it, so no fund is ever removed.
    std::unordered_map<Fund, Balance> balances_;
    std::optional<Clock::time_point> counted_;
    Clock::duration last_cost_{};
    /// Of the counts on which a refusal depends.
    TimeShare urgent_counts_{10, std::chrono::milliseconds(50)};
};

}  // namespace slurmgate
