// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/images/find.hpp"

namespace slurmgate::benchmark {

FoundImages find_images(const Names& sources, const Environment& /*environment*/,
                        const StripeOrder& /*order*/) {
    return {.paths = sources};
}

}  // namespace slurmgate::benchmark
