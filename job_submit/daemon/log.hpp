// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <exception>
#include <string_view>

namespace slurmgate {

enum class LogLevel { info, error };

/// One line in slurmctld's log, whatever `text` holds.
void log_line(LogLevel level, std::string_view text);

/// Allocates nothing, since memory may be what ran out.
void log_exception(const char* where, const char* what) noexcept;

/// Runs `body` and logs any exception, for callers that cannot take one. False if `body` threw.
template <class Body>
bool guarded(const char* where, const Body& body) noexcept {
    try {
        body();
        return true;
    } catch (const std::exception& error) {
        log_exception(where, error.what());
    } catch (...) {
        log_exception(where, "unknown exception");
    }
    return false;
}

}  // namespace slurmgate
