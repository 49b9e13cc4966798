// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "common/base/text.hpp"
#include "common/benchmark/secrets.hpp"

// What the plugin reads from a user's command.
namespace slurmgate::benchmark {

/// One line of limited length, without secrets.
std::string recorded_command(const Arguments& words, const Secrets& secrets);

/// srun's command line, with `replace` applied to each image file that pyxis or Apptainer would
/// run. An image that the command may write to is left alone.
Arguments with_container_images(Arguments words,
                                const std::function<std::string(const std::string&)>& replace);

/// Whether mpirun or mpiexec starts this program on each node, to start the ranks there.
bool is_mpi_daemon(std::string_view program);

}  // namespace slurmgate::benchmark
