// SPDX-License-Identifier: GPL-2.0-or-later
#include "bridge/facts/hold_mark.hpp"

#include <fmt/format.h>

#include "common/base/text.hpp"

namespace slurmgate::bridge {
namespace {

constexpr std::string_view mark_start = "[held by slurmgate";
constexpr std::string_view mark_of_user = " and its owner";

}  // namespace

std::optional<HoldMark> HoldMark::in(std::string_view comment) {
    const auto colon = comment.find(": ");
    const auto end = comment.find(']');
    if (!comment.starts_with(mark_start) || end == comment.npos || colon > end) return std::nullopt;
    return HoldMark{std::string(comment.substr(colon + 2, end - colon - 2)),
                    comment.substr(0, colon).ends_with(mark_of_user)};
}

std::string HoldMark::fitting(std::string_view reason) {
    constexpr std::size_t longest = 400;
    return replace_all(replace_all(printable(reason.substr(0, longest)), "[", "("), "]", ")");
}

std::string HoldMark::put(const std::optional<HoldMark>& mark, std::string_view comment) {
    if (in(comment)) comment = trim(comment.substr(comment.find(']') + 1));
    if (!mark) return std::string(comment);
    return fmt::format("{}{}: {}]{}{}", mark_start, mark->was_held_by_user ? mark_of_user : "",
                       mark->reason, comment.empty() ? "" : " ", comment);
}

}  // namespace slurmgate::bridge
