// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <string>

#include "common/base/result.hpp"

namespace slurmgate::benchmark {

/// A lock across all nodes, made of a directory: Lustre may be mounted with flock off or local to
/// a node. Its holder renews it, so one that was killed blocks the others only until it expires.
class DirectoryLock {
  public:
    static constexpr std::chrono::seconds lifetime{20};

    explicit DirectoryLock(std::string path) : path_(std::move(path)) {}
    DirectoryLock(const DirectoryLock&) = delete;
    DirectoryLock& operator=(const DirectoryLock&) = delete;
    ~DirectoryLock();

    /// False while another process holds it.
    Result<bool> try_acquire();
    /// Cheap to call often; does nothing unless the lock is held.
    void renew();

  private:
    std::string path_;
    bool held_ = false;
    std::chrono::steady_clock::time_point renewed_;
};

}  // namespace slurmgate::benchmark
