// SPDX-License-Identifier: GPL-2.0-or-later
#include "bridge/facts/running_gpus.hpp"

#include "job_submit/controller/facts.hpp"
#include "job_submit/controller/memory.hpp"
#include "job_submit/controller/release.hpp"

namespace slurmgate::controller {

std::optional<Count> ControllerFacts::running_gpus() {
    if (!running_gpus_ && check_release())
        running_gpus_ = bridge::read_running_gpus(*jobs_of(owner_))[owner_];
    return running_gpus_;
}

}  // namespace slurmgate::controller
