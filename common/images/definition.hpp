// SPDX-License-Identifier: GPL-2.0-or-later
// The environment definition files (EDF) of CSCS's container engine, as far as they name images.
#pragma once

#include <string>

#include "common/base/result.hpp"
#include "common/base/text.hpp"
#include "common/benchmark/environment.hpp"

namespace slurmgate::benchmark {

struct Definition {
    /// A path, a registry's name, or empty.
    std::string image;
    /// The sources of the `mounts` that end in `:sqsh`.
    Names mounted_images;
};

/// `name` is a path, or NAME for NAME.toml in EDF_PATH. Bases are merged, and variables expanded.
Result<Definition> read_definition(const std::string& name, const Environment& environment);

}  // namespace slurmgate::benchmark
