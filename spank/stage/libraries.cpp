// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/libraries.hpp"

#include <unistd.h>

#include "common/benchmark/file_parts.hpp"
#include "spank/runtime/directories.hpp"

namespace slurmgate::benchmark {

bool link_libraries(const std::string& program, const std::string& links, const std::string& name,
                    const StageConfig& config) {
    if (access(program.c_str(), X_OK) != 0 || read_part(program, 0, 4) != "\177ELF") return false;
    const auto listed =
        run_process({.arguments = {"ldd", program}, .timeout = config.run_options.stage_timeout});
    const std::string directory = fmt::format("{}/{}", links, name);
    bool has_any = false;
    // NAME => PATH (ADDRESS)
    for (const auto& line : split(listed.value_or(Completion()).output, "\n")) {
        const auto arrow = line.find(" => /");
        if (arrow == line.npos || line.find('/') < arrow) continue;
        const std::string path = line.substr(arrow + 4, line.rfind(" (") - arrow - 4);
        if (path.starts_with("/lib") || path.starts_with("/usr/lib")) continue;
        if (!make_private_directory(links) || !make_private_directory(directory)) return false;
        config.tell(StageConfig::decisions, fmt::format("{} brings {}", program, path));
        has_any |= symlink(path.c_str(),
                           fmt::format("{}/{}", directory, line.substr(0, arrow)).c_str()) == 0;
    }
    return has_any;
}

}  // namespace slurmgate::benchmark
