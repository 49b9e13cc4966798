// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "common/base/result.hpp"
#include "common/benchmark/site.hpp"

namespace slurmgate::benchmark {

struct StripeOrder {
    Site site;
    Striping wanted;
    /// For each image, the wait for its lock included.
    std::chrono::seconds timeout{};
    /// Names this run of the job: what failed in one step is not tried again in the next.
    std::string run;
    std::function<bool()> is_stopping;
    /// Told before anything that may take long.
    std::function<void(const std::string&)> announce;
};

/// Widens one image if it is narrow, and says in a line what was done or why nothing was needed.
/// An error means that the image may be narrower than the job asked for.
Result<std::string> stripe_image(const std::string& path, const StripeOrder& order);

}  // namespace slurmgate::benchmark
