// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "common/base/text.hpp"

namespace slurmgate::benchmark {

/// "" if the kernel does not say.
std::string cpu_model();
/// Each once, as NVIDIA's and AMD's drivers name them.
Names gpu_models();

}  // namespace slurmgate::benchmark
