// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>

#include "common/base/json.hpp"
#include "spank/runtime/step.hpp"

// A node's side of the check before the work.
namespace slurmgate::benchmark {

/// The bytes that this user may still write there.
std::uint64_t room_in(const std::string& directory);

/// Looks at the working directory, the room in `node_directory` and the GPUs, and then runs the
/// commands in the working directory. Fails with the first fault.
Result<> inspect_node(const std::string& working_directory, const std::string& node_directory,
                      std::uint64_t bytes_needed, const Strings& commands,
                      const StageConfig& config);

/// A fifth of a second on each of the job's CPUs here. Gives `threads`, and for one of them the
/// rates `clock`, `cpu` and `memory`, which mean something only beside those of other nodes.
Json measure_speed(std::uint64_t most_bytes);

}  // namespace slurmgate::benchmark
