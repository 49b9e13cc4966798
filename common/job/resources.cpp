// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/resources.hpp"

#include <fmt/format.h>

#include <limits>

namespace slurmgate {
namespace {

// `gres/gpu:h200` as `gres/gpu` and `h200`.
std::pair<std::string_view, std::string_view> name_and_type(std::string_view tres) {
    const auto colon = tres.find(':');
    return {tres.substr(0, colon), colon == tres.npos ? "" : tres.substr(colon + 1)};
}

}  // namespace

std::optional<Count> amount_of(std::string_view tres, const JobSize& size) {
    if (tres == "cpu") return size.total.cores;
    if (tres == "node") return size.nodes;
    if (tres == "mem") return size.total.memory.mebibytes;
    constexpr std::string_view prefix = "gres/";
    if (!tres.starts_with(prefix)) return std::nullopt;
    const auto [name, type] = name_and_type(tres.substr(prefix.size()));
    Count amount = 0;
    for (const auto& gres : size.total.gres) {
        if (lower(gres.name) == name && (type.empty() || lower(gres.type) == type))
            amount += std::min(gres.count, std::numeric_limits<Count>::max() - amount);
    }
    return amount;
}

std::string amount_text(std::string_view resource, Count amount) {
    const auto [name, type] = name_and_type(resource);
    for (const auto& row : resources) {
        if (row.slurm_name != name) continue;
        if (row.form == CappedResource::Form::size)
            return fmt::format("{} {}", to_text(Size{amount}), row.noun);
        return counted(amount, fmt::format("{}{}{}", type, type.empty() ? "" : " ", row.noun));
    }
    return fmt::format("{} of {}", amount, resource);
}

}  // namespace slurmgate
