// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/daemon/log.hpp"

#include <slurm/spank.h>

#include <cstring>

#include "common/base/text.hpp"

namespace slurmgate {

void log_line(LogLevel level, std::string_view text) {
    constexpr std::size_t longest = 2000;
    const auto line = printable(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
    (level == LogLevel::error ? slurm_error : slurm_info)("slurmgate: %s", line.c_str());
}

void log_exception(const char* where, const char* what) noexcept {
    const auto first_line = static_cast<int>(std::strcspn(what, "\r\n\x1b"));
    slurm_error("slurmgate: %s: %.*s", where, first_line, what);
}

}  // namespace slurmgate
