// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/installation.hpp"

#include <filesystem>

namespace slurmgate {

namespace fs = std::filesystem;

Result<> Installation::check_plugin(const std::string& file) const {
    const auto plugin = fs::path(plugin_dir) / file;
    if (plugin_dir.find_first_of(" \t\n:#\"\\") != std::string::npos) {
        return failure("Slurm's configuration cannot name {}, for a special character in the path",
                       plugin_dir);
    }
    if (!fs::exists(plugin)) return failure("{} is missing", plugin.string());
    for (auto path = plugin.parent_path(); path.has_relative_path(); path = path.parent_path()) {
        if ((fs::status(path).permissions() & fs::perms::others_exec) == fs::perms::none) {
            return failure("users cannot reach {}, because {} is closed to them", plugin.string(),
                           path.string());
        }
    }
    return {};
}

Installation this_installation() {
    const auto prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
    return {.plugin_dir = (prefix / SLURMGATE_PLUGIN_DIR).string(),
            .slurm_plugin_dir = SLURM_PLUGIN_DIR};
}

}  // namespace slurmgate
