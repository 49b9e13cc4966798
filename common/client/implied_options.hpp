// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/client/options.hpp"
#include "common/client/submission.hpp"

namespace slurmgate {

/// What the client adds by itself, or hands over for its SPANK plugins.
Result<> add_implied_options(Client client, const GivenOptions& options, const ClientCall& call,
                             Job& job);

}  // namespace slurmgate
