// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "common/base/text.hpp"
#include "common/base/units.hpp"

namespace slurmgate {

inline const std::string core_hours = "core_hours";
inline const std::string gpu_hours = "gpu_hours";
inline const std::string node_hours = "node_hours";
/// What `import` calls Slurm's `billing`. A policy must define it.
inline const std::string billing_hours = "billing_hours";

/// They need no definition.
inline const Names standard_currencies{core_hours, gpu_hours, node_hours};
/// Those that a bank can hold.
inline const Names bank_currencies{core_hours, gpu_hours};

/// The TRES whose GrpTRESMins counts that currency, or "".
inline std::string counted_tres(const std::string& currency) {
    if (currency == core_hours) return "cpu";
    if (currency == gpu_hours) return "gres/gpu";
    if (currency == node_hours) return "node";
    return currency == billing_hours ? "billing" : "";
}

/// For people: `core-hours`.
inline std::string unit_of(const std::string& currency) {
    if (currency == gpu_hours) return "GPU-hours";
    return currency.ends_with("_hours") ? replace_all(currency, "_", "-") : currency;
}

/// Amounts that differ by less are equal. It keeps 4.1 hours from coming out as 245 minutes.
constexpr double rounding_margin = 1e-6;

/// Without the last digits, in which sums in another order differ.
inline double rounded(double amount) {
    constexpr double steps_in_one = 1e9;
    return std::round(amount * steps_in_one) / steps_in_one;
}

inline double hours_in(std::int64_t seconds) { return static_cast<double>(seconds) / 3600; }

/// What Slurm holds of so many hours.
inline double whole_minutes(double hours) {
    return std::floor(hours * minutes_per_hour + rounding_margin);
}

/// Rounded down, so that a job of the size shown is admitted.
inline std::string amount_text(double amount) {
    return number_text(std::floor(amount * 100 + rounding_margin) / 100);
}

/// `12.5 core-hours`, rounded up.
inline std::string cost_text(double amount, const std::string& currency) {
    if (std::isinf(amount)) return "unlimited " + unit_of(currency) + ", as it has no time limit";
    return number_text(std::max(std::ceil(amount * 100 - rounding_margin), 0.0) / 100 + 0.0) + " " +
           unit_of(currency);
}

}  // namespace slurmgate
