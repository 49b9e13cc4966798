// SPDX-License-Identifier: GPL-2.0-or-later
// The plugin's status, for `doctor`. It is kept in a file, since the plugin may open no connection.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "common/base/calendar.hpp"
#include "common/base/json.hpp"
#include "common/base/result.hpp"
#include "common/load/sources.hpp"

namespace slurmgate {

/// 16 hex digits that change with the content of any of these files, which are keyed by path. It
/// tells versions apart, and is no defence against forgery.
std::string digest_of(const std::map<std::string, std::string>& files);

/// Keeps the files for their digest.
class DigestedSources : public DiskSources {
  public:
    Result<std::string> read(const std::string& path) override {
        auto bytes = DiskSources::read(path);
        if (bytes) files[path] = *bytes;
        return bytes;
    }

    std::map<std::string, std::string> files;
};

struct LoadStatus {
    /// In StateSaveLocation.
    static constexpr const char* file_name = "slurmgate_status.json";

    /// When the plugin started. A controller that started later has not written this.
    Instant started;
    /// The plugin's.
    std::string version;
    std::string policy_path;
    /// Of the policy in force; "" if there is none.
    std::string digest;
    Instant loaded;
    /// Why the file was refused; "" if it is in force.
    std::string error;

    static Result<LoadStatus> from_json(const Json& json);
    Json to_json() const;
};

}  // namespace slurmgate
