// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <string>

#include "common/base/result.hpp"
#include "common/benchmark/run_variables.hpp"
#include "spank/runtime/step.hpp"

namespace slurmgate::benchmark {

/// The suffixes of archives in the inbox: one of a directory's contents, and one of a single file.
constexpr const char* directory_archive = ".tar";
constexpr const char* file_archive = ".file.tar";

/// Renames `destination`/NODE, if it is there, to NODE.`ending`.
Result<> move_aside(const std::string& destination, const std::string& node,
                    const std::string& ending);

/// One node's $BENCHMARK_NODE_DIR, with `out` in it.
class NodeDirectory {
  public:
    NodeDirectory(std::string path, std::string node)
        : files_{std::move(path)}, node_(std::move(node)) {}

    const NodeFiles& files() const { return files_; }
    /// Refuses a directory that someone else made first.
    Result<> create() const;
    /// Moves the inbox's file `sent` to `name` in this directory, and unpacks it if it is an
    /// archive. sbcast cannot write there itself, since it reads `%` in a name as a pattern.
    Result<> unpack(const std::string& sent, const std::string& name,
                    const StageConfig& config) const;
    /// Copies to `destination`/NODE what has changed in `out` since the last call. In a job that
    /// has restarted, the files of its earlier start are first moved aside.
    Result<> gather(const std::string& destination, Count restarts) const;

    /// Moves all of `out` to `destination`/NODE.`ending`. If that fails, the files stay.
    Result<> keep_attempt(const std::string& destination, Count restarts,
                          const std::string& ending) const;
    /// True for exactly one of the node's tasks: the last to call.
    bool is_last_of(std::size_t tasks) const;

  private:
    std::string gathered_list() const { return files_.own() + "/gathered"; }

    NodeFiles files_;
    std::string node_;
};

}  // namespace slurmgate::benchmark
