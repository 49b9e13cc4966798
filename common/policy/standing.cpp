// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/standing.hpp"

namespace slurmgate {
namespace {

// No job runs across more ends than this.
constexpr std::size_t most_ends_foreseen = 6;

bool is_current(const AwardPart& part, Instant instant) {
    return part.from <= instant && instant < part.until;
}

double overdraft_at(Instant instant, const Grants& grants,
                    const std::optional<Overdraft>& overdraft) {
    if (!overdraft) return 0;
    if (grants.parts.empty()) return overdraft->up_to.of(grants.deposited(instant));
    std::optional<double> current;
    for (const auto& part : grants.parts) {
        if (is_current(part, instant)) current = current.value_or(0) + part.amount;
    }
    // A project whose awards are over cannot go on in debt.
    return current ? overdraft->up_to.of(*current) : 0;
}

/// Goes through a fund's grants and spending in the order of time.
class Bookkeeper {
  public:
    explicit Bookkeeper(const Grants& grants) : grants_(grants), left_(grants.parts.size()) {}

    void spend(double amount) {
        standing_.used += amount;
        draw(amount);
    }

    void pass(Instant boundary) {
        const auto& parts = grants_.parts;
        const bool goes_on = std::ranges::any_of(
            parts, [&](const auto& part) { return part.from < boundary && boundary < part.until; });
        bool is_new_period = !standing_.since;
        for (std::size_t at = 0; at < parts.size(); ++at) {
            if (parts[at].from == boundary) left_[at] += parts[at].amount;
            if (parts[at].until == boundary) end_part(at);
            is_new_period |=
                parts[at].until == boundary || (parts[at].from == boundary && !goes_on);
        }
        if (is_new_period) {
            standing_ = {.since = boundary};
            debt_ = 0;
        }
        draw(std::exchange(debt_, 0));
        for (const auto& deposit : grants_.deposits) {
            if (deposit.date == boundary) book(deposit.amount);
        }
    }

    Standing standing(Instant now, const std::optional<Overdraft>& overdraft) && {
        double left = deposits_left_ - debt_;
        standing_.later.reserve(std::min(left_.size(), most_ends_foreseen));
        for (std::size_t at = 0; at < left_.size(); ++at) {
            const AwardPart& part = grants_.parts[at];
            left += left_[at];
            if (is_current(part, now) && part.until == standing_.ends.value_or(part.until)) {
                standing_.ends = part.until;
                standing_.lapsing += std::max(left_[at] - part.carry_over, 0.0);
            }
            if (part.until <= now) standing_.ended = part.until;
            auto& later = standing_.later;
            if (part.until > now && later.size() < most_ends_foreseen &&
                (later.empty() || later.back().from != part.until))
                later.push_back({part.until, there_at(part.until, now),
                                 overdraft_at(part.until, grants_, overdraft)});
        }
        if (standing_.ends) standing_.ended.reset();
        standing_.granted = std::max(left + standing_.used, 0.0);
        standing_.overdraft = overdraft_at(now, grants_, overdraft);
        if (standing_.since == Instant()) standing_.since.reset();
        return std::move(standing_);
    }

  private:
    void draw(double amount) {
        const auto take = [&](double& from) {
            const double taken = std::min(from, amount);
            from -= taken;
            amount -= taken;
            return taken;
        };
        for (double& left : left_) take(left);
        deposits_spent_ += take(deposits_left_);
        debt_ += amount;
    }

    void end_part(std::size_t at) {
        const auto& parts = grants_.parts;
        const double carried = std::min(std::exchange(left_[at], 0), parts[at].carry_over);
        for (std::size_t next = at + 1; next < parts.size() && carried > 0; ++next) {
            if (parts[next].award == parts[at].award && parts[next].from == parts[at].until)
                left_[next] += carried;
        }
    }

    // A withdrawal cannot take back what has been spent, so it does not charge that again.
    void book(double amount) {
        deposits_left_ += amount;
        const double lacking = std::max(-deposits_left_, 0.0);
        const double spent = std::min(lacking, deposits_spent_);
        deposits_left_ += lacking;
        deposits_spent_ -= spent;
        draw(std::exchange(debt_, 0) + lacking - spent);
    }

    double there_at(Instant instant, Instant now) const {
        double amount = deposits_left_;
        for (const auto& deposit : grants_.deposits)
            amount += deposit.date > now && deposit.date <= instant ? deposit.amount : 0;
        for (std::size_t at = 0; at < left_.size(); ++at) {
            const AwardPart& part = grants_.parts[at];
            if (is_current(part, instant)) amount += part.from <= now ? left_[at] : part.amount;
        }
        return amount;
    }

    const Grants& grants_;
    /// Of each part; 0 outside its time.
    std::vector<double> left_;
    double deposits_left_ = 0;
    double deposits_spent_ = 0;
    double debt_ = 0;
    Standing standing_;
};

}  // namespace

Standing standing_at(Instant now, const Grants& grants, const std::optional<Overdraft>& overdraft,
                     std::span<const Spending> spent) {
    Bookkeeper books(grants);
    auto next = spent.begin();
    const auto boundaries = grants.boundaries();
    const auto coming = std::ranges::upper_bound(boundaries, now);
    for (const Instant boundary : std::span(boundaries.begin(), coming)) {
        for (; next != spent.end() && next->at < boundary; ++next) books.spend(next->amount);
        books.pass(boundary);
    }
    for (; next != spent.end(); ++next) books.spend(next->amount);
    Standing standing = std::move(books).standing(now, overdraft);
    if (coming != boundaries.end()) standing.holds_until = *coming;
    const auto note_grant = [&](Instant from, double amount) {
        if (from > now && amount > 0)
            standing.next_grant = std::min(standing.next_grant.value_or(from), from);
    };
    for (const auto& part : grants.parts) note_grant(part.from, part.amount);
    for (const auto& deposit : grants.deposits) note_grant(deposit.date, deposit.amount);
    return standing;
}

Standing share_standing(const Standing& whole, const MemberShare& share,
                        std::span<const Spending> spent) {
    Standing own{.granted = share.most.of(whole.granted),
                 .since = whole.since,
                 .ends = whole.ends,
                 .holds_until = whole.holds_until};
    for (const auto& [at, amount] : spent) own.used += at >= whole.since.value_or(at) ? amount : 0;
    return own;
}

std::optional<Shortfall> find_shortfall(const Standing& standing, const ExpectedUse& use,
                                        double committed, bool may_overdraw) {
    const auto covers = [&](double there, double overdraft, double needed) {
        return std::isfinite(needed) &&
               needed + committed <= there + (may_overdraw ? overdraft : 0) + rounding_margin;
    };
    if (!covers(standing.left(), standing.overdraft, use.amount)) return Shortfall();
    const auto length = static_cast<double>(use.time.seconds().count());
    for (const auto& [from, amount, overdraft] : standing.later) {
        const double after = length - static_cast<double>((from - use.start).count());
        if (after <= 0) break;
        // The other jobs may all start late too.
        if (!covers(amount, overdraft, use.amount * std::min(after / length, 1.0)))
            return Shortfall{from};
    }
    return std::nullopt;
}

}  // namespace slurmgate
