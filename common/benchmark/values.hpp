// SPDX-License-Identifier: GPL-2.0-or-later
// What the values of the --benchmark options mean. An error says what was expected; the caller
// adds the option and the value.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.hpp"
#include "common/base/text.hpp"
#include "common/base/units.hpp"

namespace slurmgate::benchmark {

/// Lustre's own limit.
constexpr Count max_stripe_count = 2000;
constexpr Count max_spare_nodes = 10'000;
constexpr Count max_retries = 10;
constexpr std::size_t max_paths = 64;
constexpr std::size_t max_tags = 64;
constexpr std::chrono::seconds max_timeout = std::chrono::hours(24);

struct Striping {
    enum class Mode { off, check, migrate };

    Mode mode = Mode::migrate;
    /// A minimum: a wider file stays as it is.
    Count count = 0;
    std::uint64_t stripe_bytes = 0;
};

/// The ranks that may write a core file.
struct CoreDumps {
    struct Ranks {
        Count first = 0;
        Count last = 0;
    };
    std::vector<Ranks> kept;

    bool keeps(Count rank) const;
};

/// Nodes beyond those that a job works on.
struct Spares {
    Count count = 0;
    bool is_percentage = false;

    /// A percentage is rounded up.
    Count beside(Count nodes) const {
        return is_percentage ? divide_rounding_up(product(nodes, count), 100) : count;
    }
};

/// `N`, `P%` or `off`.
Result<Spares> parse_spares(std::string_view text);

/// `1`, `on`, `yes`, `true` and their opposites.
Result<bool> parse_switch(std::string_view text);
/// `COUNT[:SIZE]`, `check` or `off`. What the text leaves out comes from `defaults`.
Result<Striping> parse_striping(std::string_view text, Striping defaults);
/// `off`, `on`, or ranks such as `0,4-7`.
Result<CoreDumps> parse_core_dumps(std::string_view text);
/// Seconds, or a duration with a unit such as `10m`.
Result<std::chrono::seconds> parse_timeout(std::string_view text);

/// Paths between commas; `\,` is a comma within a path.
Result<Names> parse_paths(std::string_view text);
std::string paths_text(const Names& paths);
/// The name that a staged path gets in the node's directory; empty for `.`, `..` and `/`.
std::string staged_name(std::string_view path);

using Tags = std::map<std::string, std::string>;
/// `KEY=VALUE` between commas; `\,` is a comma and `\\` a backslash. A key's last value counts.
Result<Tags> parse_tags(std::string_view text);
std::string tags_text(const Tags& tags);

/// Replaces each `%` and letter that `values` has, and `%%`. What is put in is not read again.
std::string expand_pattern(std::string_view pattern, const std::map<char, std::string>& values);

/// As lfs takes it: `64K`, `1M`.
std::string stripe_size_text(std::uint64_t bytes);

}  // namespace slurmgate::benchmark
