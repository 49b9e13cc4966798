// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/hostlist.hpp"

#include "common/base/units.hpp"

namespace slurmgate {
namespace {

constexpr std::size_t max_name_length = 255;
// Each piece of a pattern rewrites all the names so far.
constexpr std::size_t max_pieces = 12;

auto too_long() {
    return failure("a node's name may be at most {} characters long", max_name_length);
}

auto too_many() { return failure("a node list may hold at most {} names", max_hostlist_size); }

// Each of `prefixes` followed by each number of `ranges`, such as "01-04,7".
Result<Names> with_ranges(const Names& prefixes, std::string_view ranges) {
    Names names;
    for (const auto& range : split(ranges)) {
        const auto dash = range.find('-');
        const std::string low = range.substr(0, dash);
        const auto first = parse_count(low);
        const auto last = dash == std::string::npos ? first : parse_count(range.substr(dash + 1));
        if (!first || !last || *last < *first) {
            return failure("'{}' is not a range such as 1-4", range);
        }
        if (prefixes.back().size() + low.size() > max_name_length) return too_long();
        if (*last - *first >= max_hostlist_size ||
            names.size() + (*last - *first + 1) * prefixes.size() > max_hostlist_size) {
            return too_many();
        }
        for (const auto& prefix : prefixes) {
            for (Count step = 0; step <= *last - *first; ++step) {
                names.push_back(fmt::format("{}{:0{}}", prefix, *first + step, low.size()));
            }
        }
    }
    if (names.empty()) return failure("there is nothing between '[' and ']'");
    return names;
}

// Takes one comma-separated pattern off the front of `list`.
Result<Names> take_pattern(std::string_view& list) {
    Names names{""};
    for (std::size_t pieces = 1; !list.empty() && list.front() != ',' && list.front() != ' ';
         ++pieces) {
        if (pieces > max_pieces) return failure("a node's name has too many [...] ranges");
        if (list.front() == ']') return failure("']' has no '[' before it");
        const bool ranged = list.front() == '[';
        const auto end = ranged ? list.find(']') : list.find_first_of("[], ");
        if (ranged && end == std::string_view::npos) return failure("'[' is not closed");
        const auto text = list.substr(0, end);
        if (!ranged && names.back().size() + text.size() > max_name_length) return too_long();
        if (ranged) {
            auto longer = with_ranges(names, text.substr(1));
            if (!longer) return longer;
            names = std::move(*longer);
        } else {
            for (auto& name : names) name += text;
        }
        list.remove_prefix(text.size() + (ranged ? 1 : 0));
    }
    return names;
}

}  // namespace

Result<Names> expand_hostlist(std::string_view list) {
    Names names;
    while (!list.empty()) {
        if (list.front() == ',' || list.front() == ' ') {
            list.remove_prefix(1);
            continue;
        }
        auto more = take_pattern(list);
        if (!more) return more;
        names.insert(names.end(), more->begin(), more->end());
        if (names.size() > max_hostlist_size) return too_many();
    }
    std::sort(names.begin(), names.end());
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
}

NodeList::NodeList(std::string text) : text_(std::move(text)) {
    if (text_.empty()) return;
    names_ = std::make_shared<const Names>(expand_hostlist(text_).value_or(Names()));
}

const Names& NodeList::names() const {
    static const Names none;
    return names_ ? *names_ : none;
}

}  // namespace slurmgate
