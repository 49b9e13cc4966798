// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace slurmgate::benchmark {

/// Looks into another process's C streams. A program that prints to a file or a pipe may write
/// nothing for hours while its buffer fills.
class StdioBuffers {
  public:
    explicit StdioBuffers(pid_t process) : process_(process) {}

    /// The bytes that wait in them. 0 if the process has no glibc, or may not be read.
    std::uint64_t waiting_bytes();

  private:
    void find_pointers();

    pid_t process_;
    /// The places in glibc's data that point to a stream. One is the head of the list of all.
    std::vector<std::uintptr_t> pointers_;
};

}  // namespace slurmgate::benchmark
