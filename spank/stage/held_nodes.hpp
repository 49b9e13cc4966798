// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include "spank/stage/resident_step.hpp"

namespace slurmgate::benchmark {

/// An idle step that takes all of the job's CPUs on some nodes, so that the user's steps go
/// elsewhere.
class HeldNodes {
  public:
    HeldNodes(std::uint32_t job, const Names& nodes, const StageConfig& config);
    HeldNodes(const HeldNodes&) = delete;
    HeldNodes& operator=(const HeldNodes&) = delete;
    ~HeldNodes();

    bool has_all() const { return has_all_; }

  private:
    pid_t process_ = 0;
    Descriptor input_;
    LineReader output_;
    bool has_all_ = false;
};

/// The task of that step.
void hold_this_node();

}  // namespace slurmgate::benchmark
