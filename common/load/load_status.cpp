// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/load/load_status.hpp"

#include <algorithm>
#include <cstdint>

namespace slurmgate {
namespace {

constexpr int format = 1;

Instant instant_in(const Json& seconds) {
    constexpr double far_future = 1e11;
    return Instant(std::chrono::seconds(
        static_cast<std::int64_t>(std::clamp(seconds.number().value_or(0), 0.0, far_future))));
}

}  // namespace

std::string digest_of(const std::map<std::string, std::string>& files) {
    // FNV-1a.
    std::uint64_t hash = 0xcbf29ce484222325;
    const auto add_bytes = [&](std::string_view bytes) {
        for (const char byte : bytes) {
            hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
        }
    };
    for (const auto& [path, content] : files) {
        add_bytes(fmt::format("{}:", content.size()));
        add_bytes(content);
    }
    return fmt::format("{:016x}", hash);
}

Result<LoadStatus> LoadStatus::from_json(const Json& json) {
    if (json["format"].number() != format) {
        return failure("its format is {}, and this release reads {}", json["format"].compact(),
                       format);
    }
    const auto text = [&](const char* key) { return json[key].text().value_or(""); };
    return LoadStatus{.started = instant_in(json["started"]),
                      .version = text("version"),
                      .policy_path = text("policy"),
                      .digest = text("digest"),
                      .loaded = instant_in(json["loaded"]),
                      .error = text("error")};
}

Json LoadStatus::to_json() const {
    return Json::object({{"format", format},
                         {"started", started.time_since_epoch().count()},
                         {"version", version},
                         {"policy", policy_path},
                         {"digest", digest},
                         {"loaded", loaded.time_since_epoch().count()},
                         {"error", error}});
}

}  // namespace slurmgate
