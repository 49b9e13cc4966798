// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/base/text.hpp"
#include "common/benchmark/environment.hpp"

// srun's side of --benchmark-local-images: it asks the job's supervisor for the nodes' copies.
namespace slurmgate::benchmark {

/// Has pyxis and Apptainer use the copies, whether a word or a variable names the image.
void use_container_copies(Arguments& words, Environment& environment);

/// Has uenv use the copies. Call it once uenv's plugin has made its list.
void use_uenv_copies(Environment& environment);

}  // namespace slurmgate::benchmark
