// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/cap_order.hpp"
#include "common/policy/policy.hpp"
#include "common/policy/refusal.hpp"

namespace slurmgate {

enum class WhichCaps {
    /// Those of the job's QOS and associations on its time limit.
    time,
    /// Their others.
    size,
    /// Those of the partition's QOS.
    partition,
    all,
    none,
};

struct ExceededCap {
    /// For a cap of the partition's, the message goes after the partition's name.
    Refusal refusal;
    /// What to do about it, such as "; lower --time". May be empty.
    std::string_view advice;
};

constexpr std::string_view ask_for_less = "; ask for less, or split the work into smaller jobs";

/// A cap that the job exceeds all by itself, so that it could never start in the partition, which
/// is null if it is unknown.
std::optional<ExceededCap> find_exceeded_cap(const Policy& policy, const Job& job,
                                             const PartitionFacts* partition, Facts& facts,
                                             WhichCaps which);

/// "QOS short allows 8 cores per user". A partition is "it". `owner` is the account whose
/// allocation the partition is.
std::string allowance_text(const CapInForce& cap, const Account* owner = nullptr);

/// For a time that is too long: "you asked for 3h", or what a job without `--time` gets.
std::string time_asked(const Job& job, Duration time);
std::string_view time_advice(const Job& job);

}  // namespace slurmgate
