// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/json.hpp"
#include "common/base/result.hpp"
#include "common/base/units.hpp"

namespace slurmgate::benchmark {

/// One copy of a file's data, described by its narrowest component.
struct Mirror {
    Count id = 0;
    /// Distinct ones, since an overstriped file has several stripes on one.
    Count targets = 0;
    std::uint64_t stripe_bytes = 0;
    /// That of the component with the most data.
    std::string pool;
    bool is_preferred = false;
    bool is_stale = false;
};

/// How a file lies on Lustre's targets.
struct Layout {
    /// Of the narrowest mirror that is read. Both are zero for a file that has no layout yet.
    Count stripe_count = 0;
    std::uint64_t stripe_bytes = 0;
    /// One for a file that is not mirrored.
    std::vector<Mirror> mirrors;
};

/// Reads what `lfs getstripe` prints after the name of a file of that size.
Result<Layout> parse_layout(std::string_view output, std::uint64_t file_bytes);

inline Json layout_json(const std::optional<Layout>& layout) {
    if (!layout) return {};
    return Json::object(
        {{"stripe_count", layout->stripe_count}, {"stripe_size", layout->stripe_bytes}});
}

}  // namespace slurmgate::benchmark
