// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/funds.hpp"

namespace slurmgate {

Hours Funds::total(Instant now) const {
    Hours total;
    for (const auto resource : {&Hours::cores, &Hours::gpus}) {
        auto& sum = total.*resource;
        for (const auto& [date, hours] : deposits) {
            if (hours.*resource) sum = sum.value_or(0) + (date <= now ? *(hours.*resource) : 0);
        }
        if (sum && *sum < 0) sum = 0;
    }
    if (!total.cores && !total.gpus) total.cores = 0;
    return total;
}

}  // namespace slurmgate
