// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace slurmgate::bridge {

/// What `settle` writes at the start of a job's AdminComment when it holds the job.
struct HoldMark {
    std::string reason;
    /// Its owner had held it before, and gets it back so.
    bool was_held_by_user = false;

    static std::optional<HoldMark> in(std::string_view comment);
    /// As a mark can hold it, which ends at the first `]`.
    static std::string fitting(std::string_view reason);
    /// The comment with this mark in place of any other, or with none.
    static std::string put(const std::optional<HoldMark>& mark, std::string_view comment);
};

}  // namespace slurmgate::bridge
