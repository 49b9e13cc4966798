// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>  // 24.11's spank.h needs it and does not include it.
#include <cstring>
#include <exception>

extern "C" {
#include <slurm/spank.h>
}

namespace slurmgate {

/// Runs a hook's body. No hook reports failure: in slurmstepd that drains the node.
template <class Body>
int guarded(const char* plugin, const char* hook, const Body& body) noexcept {
    try {
        body();
    } catch (const std::exception& error) {
        // Only the first line: the message may hold user input, which must not forge a line of
        // slurmd's log.
        const auto first_line = static_cast<int>(std::strcspn(error.what(), "\r\n\x1b"));
        slurm_error("%s: %s: %.*s", plugin, hook, first_line, error.what());
    } catch (...) {
        slurm_error("%s: %s: unknown exception", plugin, hook);
    }
    return ESPANK_SUCCESS;
}

}  // namespace slurmgate
