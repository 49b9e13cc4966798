// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "common/base/text.hpp"

namespace slurmgate::benchmark {

/// What /proc/PID/NAME holds, or "".
std::string process_file(pid_t process, const std::string& name);
/// The value of the line `KEY: VALUE` in such a text, or "".
std::string field_of(const std::string& text, const std::string& key);
/// Whether this user has such a process.
bool is_alive(pid_t process);
/// The path of the MPI library that the process has loaded, or "".
std::string mpi_library_of(pid_t process);

/// This user's processes at one moment.
class ProcessTree {
  public:
    ProcessTree();

    std::vector<pid_t> all() const;
    std::vector<pid_t> children_of(pid_t process) const;
    /// Each parent comes before its children.
    std::vector<pid_t> with_descendants(pid_t process) const;

  private:
    std::multimap<pid_t, pid_t> children_;
};

}  // namespace slurmgate::benchmark
