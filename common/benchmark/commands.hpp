// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "common/base/text.hpp"

// What a run's record says of a user's command.
namespace slurmgate::benchmark {

/// One line of limited length, with `***` for whatever looks like a secret. That includes the
/// value of each of `variables`, given as NAME=VALUE, whose name suggests one.
std::string recorded_command(const Arguments& words, const Strings& variables);

/// Whether mpirun or mpiexec starts this program on each node, to start the ranks there.
bool is_mpi_daemon(std::string_view program);

}  // namespace slurmgate::benchmark
