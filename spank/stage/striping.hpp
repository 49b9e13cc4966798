// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>

#include "common/base/json.hpp"
#include "spank/runtime/step.hpp"

namespace slurmgate::benchmark {

struct Striped {
    StepResult step;
    /// As the report lists them.
    Json images = Json::array();
};

/// Stripes this step's images, and says what it finds. Absent if there are none. `run` names this
/// run of the job.
std::optional<Striped> stripe_all(const StageConfig& config, const std::string& run);

}  // namespace slurmgate::benchmark
