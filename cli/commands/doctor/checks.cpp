// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/doctor/checks.hpp"

#include <unistd.h>

#include "cli/slurm/installation.hpp"

namespace slurmgate::doctor {

void Report::add(std::string_view level, std::string_view topic, const std::string& message,
                 const std::string& fix) {
    invocation_.document["findings"].push(
        Json::object({{"level", level},
                      {"topic", topic},
                      {"message", message},
                      {"fix", fix.empty() ? Json() : Json(fix)}}));
    invocation_.print("{:<8} {:<11} {}\n", level, topic, printable(message));
    if (!fix.empty()) invocation_.print("{:<20} fix: {}\n", "", printable(fix));
}

const ConfEntry* Setup::line(std::string_view key) const {
    const auto* theirs = conf.find(key);
    const auto* ours = generated.find(key);
    return ours == nullptr || (theirs != nullptr && theirs->follows_generated) ? theirs : ours;
}

std::string Setup::configured(std::string_view key) const {
    const auto* entry = line(key);
    return entry != nullptr ? entry->value : "";
}

std::string Setup::setting(std::string_view key) const {
    if (!controller) return configured(key);
    const auto found = controller->settings.find(lower(key));
    if (found == controller->settings.end()) return configured(key);
    return found->second;
}

Names Setup::plugin_dirs() const {
    const auto dirs = configured("PluginDir");
    return split(dirs.empty() ? this_installation().slurm_plugin_dir : dirs, ":");
}

std::string Setup::find_plugin(const std::string& file) const {
    for (const auto& directory : plugin_dirs()) {
        auto path = fmt::format("{}/{}", directory, file);
        if (access(path.c_str(), F_OK) == 0) return path;
    }
    return {};
}

std::string Setup::where(std::string_view key) const {
    const auto* entry = line(key);
    return entry != nullptr ? "at " + entry->place.to_text() : "in slurm.conf";
}

}  // namespace slurmgate::doctor
