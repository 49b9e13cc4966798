// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <string>

#include "common/load/sources.hpp"

namespace slurmgate {

/// Every file of one policy, from which it can be loaded again without the disk.
class PolicyArchive : public Sources {
  public:
    static constexpr std::size_t max_bytes = std::size_t{512} * 1024 * 1024;

    explicit PolicyArchive(std::string policy_path) : policy_path_(std::move(policy_path)) {}
    static Result<PolicyArchive> parse(std::string_view json);

    const std::string& policy_path() const { return policy_path_; }
    std::size_t size() const { return files_.size(); }
    void add(const std::string& path, const std::string& content) { files_[path] = content; }
    Result<std::string> read(const std::string& path) override;
    Result<Names> list(const std::string& directory) override;

    /// 16 hex digits that change with any file's content. It tells versions apart, and is no
    /// defence against forgery.
    std::string digest() const;
    std::string to_json() const;

  private:
    std::string policy_path_;
    std::map<std::string, std::string> files_;
};

}  // namespace slurmgate
