// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <string_view>

#include "common/base/result.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

constexpr std::size_t max_hostlist_size = 65'536;
/// The limit on all of a cluster's node lists together.
constexpr std::size_t max_cluster_nodes = 1'000'000;

// Slurm's host lists, such as `n[01-04,7],gpu[1-2]a`, for the code that has no libslurm. All other
// code uses bridge/api/hostlist.hpp.

/// In the order of the list, repeats included.
Result<Names> listed_hosts(std::string_view list);
/// Each name once, sorted as text, for a binary search. So `n10` comes before `n9`.
Result<Names> distinct_hosts(std::string_view list);
/// `n[1-3],login`, however the same nodes were listed.
std::string fold_hosts(const Names& nodes);

/// How many names are in both lists, which are sorted. The work follows the shorter one.
std::size_t count_common(const Names& some, const Names& others);

/// The number of names, repeats included, without expanding the list.
Result<std::size_t> count_hosts(std::string_view list);

/// A job's host list, expanded once however often the job is copied and judged.
class NodeList {
  public:
    NodeList() = default;
    NodeList(std::string text);
    NodeList(const char* text) : NodeList(std::string(text)) {}

    const std::string& text() const { return text_; }
    /// Sorted. Empty if the text is no host list, for which `decide` refuses the job.
    const Names& names() const;
    bool operator==(const NodeList& other) const { return text_ == other.text_; }

  private:
    std::string text_;
    std::shared_ptr<const Names> names_;
};

}  // namespace slurmgate
