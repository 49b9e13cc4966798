// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>

#include "common/base/result.hpp"
#include "common/base/units.hpp"

// Counts, sizes and times as PBS spells them. `key` is the resource, for the message.
namespace slurmgate::pbs {

/// Far beyond any node, and small enough to add up over a job's chunks.
constexpr Size largest_size{Count{1} << 39U};

Result<Count> parse_amount(std::string_view key, std::string_view text, Count least);

/// Bytes, unless a unit follows.
Result<Size> parse_bytes(std::string_view key, std::string_view text);

/// `[[H:]M:]S[.MS]`, rounded up to minutes.
Result<Duration> parse_walltime(std::string_view text);

}  // namespace slurmgate::pbs
