// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/values.hpp"

#include <limits>

#include "common/base/files.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::uint64_t kibibyte = 1024;
constexpr std::uint64_t mebibyte = 1024 * kibibyte;
constexpr std::uint64_t gibibyte = 1024 * mebibyte;

// `parse_size` rounds up to a MiB, and stripes may be smaller.
Result<std::uint64_t> parse_stripe_size(std::string_view text) {
    const auto digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const auto amount = parse_count(text.substr(0, digits));
    const auto unit = text.substr(digits);
    const auto unit_is = [&](const std::string& letter) {
        return unit == letter || unit == letter + "b" || unit == letter + "ib";
    };
    std::uint64_t factor = unit.empty() ? 1 : 0;
    if (unit_is("k")) factor = kibibyte;
    if (unit_is("m")) factor = mebibyte;
    if (unit_is("g")) factor = gibibyte;
    const auto bytes = product(amount.value_or(0), factor);
    if (bytes == 0 || bytes % (64 * kibibyte) != 0 || bytes >= 4 * gibibyte) {
        return failure("the stripe size must be a multiple of 64K below 4G, such as 1M");
    }
    return bytes;
}

}  // namespace

bool CoreDumps::keeps(Count rank) const {
    return std::any_of(kept.begin(), kept.end(),
                       [&](Ranks ranks) { return ranks.first <= rank && rank <= ranks.last; });
}

Result<bool> parse_switch(std::string_view text) {
    const std::string word = lower(trim(text));
    if (word == "1" || word == "on" || word == "yes" || word == "true") return true;
    if (word == "0" || word == "off" || word == "no" || word == "false") return false;
    return failure("expected on or off");
}

Result<Spares> parse_spares(std::string_view text) {
    const std::string word = lower(trim(text));
    if (word == "off") return Spares{};
    const bool is_percentage = word.ends_with('%');
    const auto count =
        parse_count(std::string_view(word).substr(0, word.size() - (is_percentage ? 1 : 0)));
    if (!count || *count > (is_percentage ? 100 : max_spare_nodes))
        return failure("expected up to {} nodes, or a whole percentage up to 100%",
                       max_spare_nodes);
    return Spares{*count, is_percentage};
}

Result<Striping> parse_striping(std::string_view text, Striping defaults) {
    const std::string word = lower(trim(text));
    Striping striping = defaults;
    if (word == "off" || word == "check") {
        striping.mode = word == "off" ? Striping::Mode::off : Striping::Mode::check;
        return striping;
    }
    const auto colon = word.find(':');
    const auto count = parse_count(std::string_view(word).substr(0, colon));
    if (!count) return failure("expected COUNT[:SIZE] such as 20:1M, check or off");
    if (*count == 0 || *count > max_stripe_count) {
        return failure("the stripe count must be from 1 to {}", max_stripe_count);
    }
    striping.mode = Striping::Mode::migrate;
    striping.count = *count;
    if (colon == std::string::npos) return striping;
    return parse_stripe_size(std::string_view(word).substr(colon + 1)).map([&](auto bytes) {
        striping.stripe_bytes = bytes;
        return striping;
    });
}

Result<CoreDumps> parse_core_dumps(std::string_view text) {
    const std::string word = lower(trim(text));
    if (word == "off") return CoreDumps{};
    if (word == "on") return CoreDumps{{{0, std::numeric_limits<Count>::max()}}};
    const auto expected = failure("expected off, on, or ranks such as 0,4-7");
    CoreDumps dumps;
    for (const std::string_view piece : split(word)) {
        const auto dash = piece.find('-');
        const auto first = parse_count(piece.substr(0, dash));
        const auto last = dash == piece.npos ? first : parse_count(piece.substr(dash + 1));
        if (!first || !last) return expected;
        if (*first > *last) return failure("the range {} runs backwards", piece);
        dumps.kept.push_back({*first, *last});
    }
    if (dumps.kept.empty()) return expected;
    return dumps;
}

Result<std::chrono::seconds> parse_timeout(std::string_view text) {
    std::string word(trim(text));
    if (parse_count(word)) word += 's';
    const auto length = parse_duration(word).value_or(Duration()).seconds();
    if (length.count() < 1 || length > max_timeout) {
        return failure("expected from 1 to {} seconds", max_timeout.count());
    }
    return length;
}

Result<Names> parse_paths(std::string_view text) {
    // No argument or variable can hold this byte.
    constexpr std::string_view hidden_comma("\0", 1);
    Names paths;
    for (const auto& piece : split(replace_all(text, "\\,", hidden_comma))) {
        add_once(paths, replace_all(piece, hidden_comma, ","));
        if (paths.size() > max_paths)
            return failure("this is over the path limit of {} paths", max_paths);
    }
    if (paths.empty()) return failure("expected a path, or several between commas");
    return paths;
}

std::string paths_text(const Names& paths) {
    Strings escaped;
    for (const auto& path : paths) add_once(escaped, replace_all(path, ",", "\\,"));
    // The space, which is trimmed again, keeps a last backslash from hiding the next comma.
    for (auto& path : escaped) {
        if (path.ends_with('\\')) path += ' ';
    }
    return join(escaped, ",");
}

std::string staged_name(std::string_view path) {
    const std::string normal = normal_path(path, "/");
    return normal.substr(normal.rfind('/') + 1);
}

Result<Tags> parse_tags(std::string_view text) {
    Strings pieces(1);
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto rest = text.substr(at);
        if (rest.starts_with("\\,") || rest.starts_with("\\\\")) {
            pieces.back() += text[++at];
        } else if (rest.starts_with(',')) {
            pieces.emplace_back();
        } else {
            pieces.back() += text[at];
        }
    }
    const auto expected =
        failure("expected KEY=VALUE, or several between commas; write \\, for a comma in a value");
    Tags tags;
    for (const std::string_view piece : pieces) {
        if (trim(piece).empty()) continue;
        const auto equals = piece.find('=');
        const std::string key(trim(piece.substr(0, equals)));
        if (equals == piece.npos || key.empty()) return expected;
        tags[key] = piece.substr(equals + 1);
    }
    if (tags.empty()) return expected;
    if (tags.size() > max_tags) return failure("this is over the tag limit of {} tags", max_tags);
    return tags;
}

std::string tags_text(const Tags& tags) {
    Strings pieces;
    for (const auto& [key, value] : tags) {
        const auto pair = fmt::format("{}={}", key, value);
        pieces.push_back(replace_all(replace_all(pair, "\\", "\\\\"), ",", "\\,"));
    }
    return join(pieces, ",");
}

std::string expand_pattern(std::string_view pattern, const std::map<char, std::string>& values) {
    std::string text;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
        const char letter = pattern[at] == '%' && at + 1 < pattern.size() ? pattern[at + 1] : '\0';
        if (values.contains(letter)) {
            text += values.at(letter);
            ++at;
        } else {
            text += pattern[at];
            if (letter == '%') ++at;
        }
    }
    return text;
}

std::string stripe_size_text(std::uint64_t bytes) {
    if (bytes % mebibyte == 0) return fmt::format("{}M", bytes / mebibyte);
    return fmt::format("{}K", bytes / kibibyte);
}

}  // namespace slurmgate::benchmark
