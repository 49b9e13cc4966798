// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/images/layout.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "common/base/text.hpp"

namespace slurmgate::benchmark {
namespace {

/// A range of a file, with stripes of its own.
struct Extent {
    Count mirror = 0;
    Names flags;
    std::uint64_t start = 0;
    std::uint64_t end = std::numeric_limits<std::uint64_t>::max();
    std::optional<std::uint64_t> stripe_bytes;
    std::string pool;
    bool is_on_metadata_target = false;
    std::set<Count> targets;

    std::uint64_t bytes_of(std::uint64_t file_bytes) const {
        return std::min(end, file_bytes) - std::min({start, end, file_bytes});
    }
    Count width() const { return is_on_metadata_target ? 1 : targets.size(); }
};

void read_line(const Strings& words, Extent& extent) {
    if (words.size() < 2) return;
    const std::string& key = words[0];
    const auto number = parse_count(words[1]);
    if (key == "lcme_mirror_id:") extent.mirror = number.value_or(0);
    if (key == "lcme_flags:") extent.flags = split(words[1]);
    if (key == "lcme_extent.e_start:") extent.start = number.value_or(0);
    if (key == "lcme_extent.e_end:") extent.end = number.value_or(extent.end);
    if (key == "lmm_stripe_size:" && number) extent.stripe_bytes = *number;
    if (key == "lmm_pattern:") extent.is_on_metadata_target = words[1] == "mdt";
    if (key == "lmm_pool:") extent.pool = words[1];
    // A component lists its objects by key, and a plain file in a table that starts with the
    // target.
    const auto label = std::ranges::find(words, "l_ost_idx:");
    const std::string& index = words.end() - label > 1 ? label[1] : key;
    if (const auto target = parse_count(index.substr(0, index.find(','))))
        extent.targets.insert(*target);
}

Mirror mirror_of(Count id, const std::vector<Extent>& extents, std::uint64_t file_bytes) {
    const auto bytes = [&](const Extent& extent) { return extent.bytes_of(file_bytes); };
    const Extent& largest = *std::ranges::max_element(extents, {}, bytes);
    const Extent* narrowest = &largest;
    Mirror mirror{.id = id, .pool = largest.pool};
    for (const auto& extent : extents) {
        // What fits into one stripe lies on one target under any layout.
        if (bytes(extent) > extent.stripe_bytes && extent.width() > 0 &&
            extent.width() < narrowest->width())
            narrowest = &extent;
        mirror.is_preferred |= contains(extent.flags, "prefer");
        mirror.is_stale |= contains(extent.flags, "stale");
    }
    mirror.targets = narrowest->width();
    mirror.stripe_bytes = narrowest->stripe_bytes.value_or(0);
    return mirror;
}

}  // namespace

Result<Layout> parse_layout(std::string_view output, std::uint64_t file_bytes) {
    if (trim(output).ends_with("has no stripe info")) return Layout{};
    std::vector<Extent> extents(1);
    for (const auto& line : split(output, "\n")) {
        if (line.starts_with("lcme_id:")) extents.emplace_back();
        read_line(split(line, " \t"), extents.back());
    }
    std::map<Count, std::vector<Extent>> by_mirror;
    for (auto& extent : extents) {
        if (extent.stripe_bytes) by_mirror[extent.mirror].push_back(std::move(extent));
    }
    if (by_mirror.empty()) return failure("lfs getstripe printed no layout");
    Layout layout;
    for (const auto& [id, own] : by_mirror)
        layout.mirrors.push_back(mirror_of(id, own, file_bytes));
    const Mirror narrowest = std::ranges::min(layout.mirrors, {}, [](const Mirror& mirror) {
        return std::pair(mirror.is_stale, mirror.targets);
    });
    layout.stripe_count = narrowest.targets;
    layout.stripe_bytes = narrowest.stripe_bytes;
    return layout;
}

}  // namespace slurmgate::benchmark
