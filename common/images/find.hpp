// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/benchmark/images.hpp"
#include "common/images/stripe.hpp"

namespace slurmgate::benchmark {

struct FoundImages {
    /// Absolute, each once, in the order given.
    Names paths;
    /// One line for each name that led to no file.
    Messages problems;
};

/// Turns what `images_to_stripe` returns into files. `params` bounds and traces the search.
FoundImages find_images(const ImageSources& sources, const Environment& environment,
                        const StripeParams& params);

}  // namespace slurmgate::benchmark
