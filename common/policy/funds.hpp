// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <vector>

#include "common/base/calendar.hpp"
#include "common/base/diagnostic.hpp"
#include "common/policy/currencies.hpp"

namespace slurmgate {

/// An amount, or a share of another.
struct Portion {
    double figure = 0;
    bool is_share = false;

    double of(double whole) const { return is_share ? figure * whole : figure; }
};

/// It never expires.
struct Deposit {
    /// It counts from then on. An amount without a date has always counted.
    Instant date;
    /// Negative for a withdrawal.
    double amount = 0;
    std::string note;
};

/// An award, or one of the equal parts in which it comes.
struct AwardPart {
    Instant from;
    Instant until;
    double amount = 0;
    /// How much of it may pass unspent to the next part of its award.
    double carry_over = 0;
    /// Which of the budget's awards it belongs to.
    std::size_t award = 0;
    std::string note;
};

/// What a bank or budget is given of one currency.
struct Grants {
    /// The currency.
    std::string name;
    /// By date, and then in the order of the file.
    std::vector<Deposit> deposits;
    /// By their end.
    std::vector<AwardPart> parts;

    /// The sum of the deposits so far, and at least 0.
    double deposited(Instant now) const;
    /// Each instant at which a grant starts or ends, in order.
    std::vector<Instant> boundaries() const;
};

struct Overdraft {
    /// Of the current parts of the awards, or of the deposits where there are no awards.
    Portion up_to;
    /// Where jobs go that only the overdraft covers. With "", they keep their QOS.
    std::string qos;
    Place place;
};

/// The most that one member may spend in a period.
struct MemberShare {
    std::string name;
    std::string currency;
    Portion most;
};

/// What a bank or a budget holds. A currency that it does not name has no limit.
struct Funds {
    std::vector<Grants> currencies;
    std::optional<Overdraft> overdraft;
    std::vector<MemberShare> members;

    const Grants* in(std::string_view currency) const { return find_named(currencies, currency); }
    const MemberShare* share_of(std::string_view member, std::string_view currency) const;
};

}  // namespace slurmgate
