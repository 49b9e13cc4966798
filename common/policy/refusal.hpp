// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

namespace slurmgate {

/// What a refusal is about, from which the plugin picks Slurm's error code.
enum class Cause {
    /// A rule about nothing more particular.
    policy,
    account,
    qos,
    partition,
    time,
    reservation,
    /// The reservation is someone else's.
    reservation_access,
    /// A cap on cores or GPUs.
    size,
    /// No node could ever run the job.
    nodes,
    /// Slurm could not carry out the request, or the policy's edit of it.
    request,
    /// The policy itself failed.
    error,
    /// A fact is on its way; the same request may pass in a moment.
    busy,
};

struct Refusal {
    Cause cause = Cause::policy;
    /// The rule's name, or the limit's.
    std::string rule;
    std::string message;
};

}  // namespace slurmgate
