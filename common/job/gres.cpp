// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/gres.hpp"

#include <limits>
#include <optional>

#include "common/base/text.hpp"

namespace slurmgate {
namespace {

// Slurm reads the count with strtoull, which takes a sign, and allows a size suffix.
std::optional<Count> gres_count(std::string_view text) {
    if (text.starts_with('+')) text.remove_prefix(1);
    const auto digits = std::min(text.find_first_not_of("0123456789"), text.size());
    if (digits == 0) return std::nullopt;
    Count count = parse_count(text.substr(0, digits)).value_or(std::numeric_limits<Count>::max());
    const std::string suffix = lower(text.substr(digits));
    if (suffix.empty()) return count;
    const auto power = std::string_view("kmgtp").find(suffix.front());
    const std::string tail = suffix.substr(1);
    if (power == std::string_view::npos || !(tail.empty() || tail == "b" || tail == "ib")) {
        return std::nullopt;
    }
    for (std::size_t step = 0; step <= power; ++step) {
        count = product(count, tail == "b" ? 1000 : 1024);
    }
    return count;
}

std::string without_parentheses(std::string_view text) {
    std::string plain;
    bool inside = false;
    for (const char c : text) {
        inside = inside || c == '(';
        if (!inside) plain += c;
        inside = inside && c != ')';
    }
    return plain;
}

}  // namespace

Result<GresList> parse_gres(std::string_view text) {
    GresList list;
    for (const auto& entry : split(without_parentheses(text))) {
        const bool prefixed = entry.starts_with("gres:") || entry.starts_with("gres/");
        Strings parts = split(std::string_view(entry).substr(prefixed ? 5 : 0), ":=");
        std::erase(parts, "no_consume");
        Gres gres;
        if (const auto count = parts.size() > 1 ? gres_count(parts.back()) : std::nullopt) {
            gres.count = *count;
            parts.pop_back();
        }
        // A negative count would wrap around in Slurm to any number at all.
        if (parts.empty() || parts.size() > 2 || parts.back().starts_with('-')) {
            return failure("'{}' is not a resource such as gpu:2 or gpu:a100:2", entry);
        }
        gres.name = parts.front();
        if (parts.size() == 2) gres.type = parts.back();
        if (lower(gres.name) != "none") list.push_back(std::move(gres));
    }
    return list;
}

std::string to_text(const Gres& gres) {
    return fmt::format("{}{}{}:{}", gres.name, gres.type.empty() ? "" : ":", gres.type, gres.count);
}

Count gpu_count(const GresList& list) {
    Count total = 0;
    for (const auto& gres : list) {
        if (gres.is_gpu()) total += std::min(gres.count, std::numeric_limits<Count>::max() - total);
    }
    return total;
}

}  // namespace slurmgate
