// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/hostlist.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/base/units.hpp"

namespace slurmgate {
namespace {

constexpr std::size_t max_name_length = 255;
// Limited, because expanding each piece of a pattern copies all the names built so far.
constexpr std::size_t max_pieces = 12;
constexpr std::string_view separators = ", \t\n";

struct HostRange {
    Count first = 0;
    Count count = 0;
    std::size_t width = 0;
};

/// Text, or else the ranges between one pair of brackets.
struct HostPiece {
    std::string_view text;
    std::vector<HostRange> ranges;
};

struct HostPattern {
    std::vector<HostPiece> pieces;
    Count names = 1;
    std::size_t longest_name = 0;
};

auto too_many() {
    return failure("the list is over the host list limit of {} names", max_hostlist_size);
}

// `ranges` is such as "01-04,7".
Result<> add_ranges(std::string_view ranges, HostPattern& pattern) {
    if (static_cast<Count>(std::count(ranges.begin(), ranges.end(), ',')) >= max_hostlist_size)
        return too_many();
    HostPiece& piece = pattern.pieces.emplace_back();
    Count numbers = 0;
    std::size_t widest = 0;
    for (const auto& range : split(ranges)) {
        const auto dash = range.find('-');
        const std::string low = range.substr(0, dash);
        const auto first = parse_count(low);
        const auto last = dash == std::string::npos ? first : parse_count(range.substr(dash + 1));
        if (!first || !last || *last < *first)
            return failure("'{}' is not a range such as 1-4", range);
        if (*last - *first >= max_hostlist_size) return too_many();
        piece.ranges.push_back({*first, *last - *first + 1, low.size()});
        numbers += piece.ranges.back().count;
        widest = std::max({widest, low.size(), std::to_string(*last).size()});
    }
    if (numbers == 0) return failure("there is nothing between '[' and ']'");
    pattern.names = product(pattern.names, numbers);
    pattern.longest_name += widest;
    return {};
}

// Takes one pattern, such as `r[1-2]n[1-4]`, off the front of `list`.
Result<HostPattern> take_pattern(std::string_view& list) {
    HostPattern pattern;
    while (!list.empty() && !contains(separators, list.front())) {
        if (pattern.pieces.size() == max_pieces)
            return failure("a name is over the host pattern limit of {} parts", max_pieces);
        if (list.front() == ']') return failure("']' has no '[' before it");
        const bool ranged = list.front() == '[';
        const auto end = ranged ? list.find(']') : list.find_first_of("[], \t\n");
        if (ranged && end == std::string_view::npos) return failure("'[' is not closed");
        const auto text = list.substr(0, end);
        if (!ranged) {
            pattern.pieces.push_back({text});
            pattern.longest_name += text.size();
        } else if (const auto added = add_ranges(text.substr(1), pattern); !added) {
            return tl::make_unexpected(added.error());
        }
        list.remove_prefix(text.size() + (ranged ? 1 : 0));
    }
    if (pattern.longest_name > max_name_length)
        return failure("a name is over the host name limit of {} characters", max_name_length);
    return pattern;
}

// Returns the number of names.
template <class Visit>
Result<std::size_t> for_each_pattern(std::string_view list, Visit visit) {
    std::size_t total = 0;
    while (true) {
        list.remove_prefix(std::min(list.find_first_not_of(separators), list.size()));
        if (list.empty()) return total;
        const auto pattern = take_pattern(list);
        if (!pattern) return tl::make_unexpected(pattern.error());
        if (pattern->names > max_hostlist_size - total) return too_many();
        total += pattern->names;
        visit(*pattern);
    }
}

Names followed_by(const Names& prefixes, const HostPiece& piece) {
    Names names;
    for (const auto& prefix : prefixes) {
        if (piece.ranges.empty()) names.push_back(prefix + std::string(piece.text));
        for (const auto& [first, count, width] : piece.ranges) {
            for (Count step = 0; step < count; ++step)
                names.push_back(fmt::format("{}{:0{}}", prefix, first + step, width));
        }
    }
    return names;
}

// "1-3,7" from numbers that are all written with at least `width` digits.
std::string ranges_text(const std::set<Count>& numbers, std::size_t width) {
    Strings ranges;
    for (auto at = numbers.begin(); at != numbers.end();) {
        const Count first = *at;
        Count last = first;
        while (++at != numbers.end() && *at == last + 1) ++last;
        ranges.push_back(first == last ? fmt::format("{:0{}}", first, width)
                                       : fmt::format("{0:0{2}}-{1:0{2}}", first, last, width));
    }
    return join(ranges, ",");
}

}  // namespace

std::string fold_hosts(const Names& nodes) {
    std::map<std::pair<std::string, std::size_t>, std::set<Count>> families;
    Strings pieces;
    for (const auto& node : nodes) {
        const auto stem = node.substr(0, node.find_last_not_of("0123456789") + 1);
        const auto digits = node.substr(stem.size());
        const auto number = parse_count(digits);
        if (!number) {
            pieces.push_back(node);
            continue;
        }
        const bool padded = digits.front() == '0' || families.contains({stem, digits.size()});
        families[{stem, padded ? digits.size() : 1}].insert(*number);
    }
    for (const auto& [family, numbers] : families) {
        const auto ranges = ranges_text(numbers, family.second);
        pieces.push_back(family.first + (numbers.size() == 1 ? ranges : "[" + ranges + "]"));
    }
    return join(pieces, ",");
}

Result<std::size_t> count_hosts(std::string_view list) {
    return for_each_pattern(list, [](const HostPattern&) {});
}

Result<Names> listed_hosts(std::string_view list) {
    Names names;
    const auto read = for_each_pattern(list, [&](const HostPattern& pattern) {
        Names more{""};
        for (const auto& piece : pattern.pieces) more = followed_by(more, piece);
        names.insert(names.end(), more.begin(), more.end());
    });
    return read.map([&](std::size_t) { return std::move(names); });
}

Result<Names> distinct_hosts(std::string_view list) {
    return listed_hosts(list).map([](Names names) {
        std::sort(names.begin(), names.end());
        names.erase(std::unique(names.begin(), names.end()), names.end());
        return names;
    });
}

std::size_t count_common(const Names& some, const Names& others) {
    if (some.size() > others.size()) return count_common(others, some);
    return static_cast<std::size_t>(std::ranges::count_if(
        some, [&](const auto& name) { return std::ranges::binary_search(others, name); }));
}

NodeList::NodeList(std::string text) : text_(std::move(text)) {
    if (text_.empty()) return;
    names_ = std::make_shared<const Names>(distinct_hosts(text_).value_or(Names()));
}

const Names& NodeList::names() const {
    static const Names none;
    return names_ ? *names_ : none;
}

}  // namespace slurmgate
