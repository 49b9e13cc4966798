// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>

#include "common/client/options.hpp"
#include "common/client/submission.hpp"
#include "common/job/option_values.hpp"

// Options that tune where and how a job runs, beyond its size and its time.
namespace slurmgate {

/// To apply to each use, in the order given.
std::span<const typed::OptionSetter> tuning_meanings();

/// What the client adds by itself, or hands over for its SPANK plugins.
Result<> complete_tuning(Client client, const GivenOptions& options, const ClientCall& call,
                         Job& job);

}  // namespace slurmgate
