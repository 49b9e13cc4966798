// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "common/base/calendar.hpp"
#include "common/base/units.hpp"

namespace slurmgate {

/// A resource that is absent has no limit.
struct Hours {
    std::optional<double> cores;
    std::optional<double> gpus;
};

/// What Slurm holds of so many hours. The margin keeps 4.1 hours from coming out as 245 minutes.
inline double whole_minutes(double hours) { return std::floor(hours * minutes_per_hour + 1e-6); }

struct Deposit {
    /// It counts from then on.
    Instant date;
    /// Negative for a withdrawal.
    Hours hours;
};

/// What a bank or a budget holds. An amount that is written without a date is one more deposit.
struct Funds {
    std::vector<Deposit> deposits;

    /// A resource that any deposit names is limited, also before its date. With none named at all,
    /// no cores are granted.
    Hours total(Instant now) const;
    bool limits_gpus() const { return total({}).gpus.has_value(); }
};

}  // namespace slurmgate
