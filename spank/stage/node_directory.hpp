// SPDX-License-Identifier: GPL-2.0-or-later
// What happens on each node to its $BENCHMARK_NODE_DIR.
#pragma once

#include <cstddef>
#include <string>

#include "common/base/result.hpp"
#include "spank/stage/step.hpp"

namespace slurmgate::benchmark {

/// The suffixes of archives in the inbox: one of a directory's contents, and one of a single file.
constexpr const char* directory_archive = ".tar";
constexpr const char* file_archive = ".file.tar";

/// One node's directory, with `out` in it.
///
/// sbcast writes to one path on all nodes, and nodes may share a host, so files arrive in an inbox
/// first. Each node keeps an entry in the inbox's `nodes` until it has taken its files.
class NodeDirectory {
  public:
    /// `%n` in the pattern is the node.
    NodeDirectory(const std::string& pattern, std::string node);

    /// Refuses a directory that someone else made first. `inbox` may be empty.
    Result<> create(const std::string& inbox) const;
    /// The Nth of `names` is in the inbox as `N`, or as the archive `N.tar`. An empty name is
    /// passed over.
    Result<> unpack(const std::string& inbox, const Names& names, const StageConfig& config) const;
    /// Copies `out` to `destination`/NODE, unless that is `no_stage_out`, and then removes the
    /// directory. If the copy fails, nothing is removed.
    Result<> clear(const std::string& destination, const StageConfig& config) const;
    /// True for exactly one of the node's tasks: the last to call.
    bool is_last_of(std::size_t tasks) const;

    /// Where `clear` notes the seconds that a complete copy took.
    std::string receipt(const std::string& destination) const;

  private:
    std::string node_;
    std::string path_;
};

/// Succeeds also if it is there already, but only if it is private.
Result<> make_private_directory(const std::string& path);
/// Also removes read-only directories.
void remove_tree(const std::string& path);

}  // namespace slurmgate::benchmark
