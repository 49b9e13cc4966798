// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/plugstack.hpp"

#include <glob.h>

#include <filesystem>
#include <set>
#include <sstream>
#include <system_error>

#include "cli/slurm/installation.hpp"
#include "cli/slurm/paths.hpp"
#include "common/base/files.hpp"
#include "common/load/sources.hpp"

namespace slurmgate {
namespace {

namespace fs = std::filesystem;

Names files_matching(const std::string& pattern) {
    glob_t found{};
    Names paths;
    if (glob(pattern.c_str(), 0, nullptr, &found) == 0)
        paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    return paths;
}

/// `open` holds the files that include this one.
void read_stack(const fs::path& path, std::set<fs::path> open, std::vector<StackLine>& lines) {
    std::error_code missing;
    if (!open.insert(fs::weakly_canonical(path, missing)).second) return;
    for (const auto& line : split(read_file(path, max_file_size).value_or(""), "\n")) {
        const auto words = split(line.substr(0, line.find('#')), " \t");
        if (words.size() < 2) continue;
        if (words[0] == "include") {
            for (const auto& file : files_matching(path.parent_path() / words[1]))
                read_stack(file, open, lines);
        } else {
            lines.push_back({path, words[1], Names(words.begin() + 2, words.end())});
        }
    }
}

}  // namespace

std::vector<StackLine> stack_lines(const std::string& path) {
    std::vector<StackLine> lines;
    read_stack(path, {}, lines);
    return lines;
}

std::string plugstack_path(const SlurmConf& conf) {
    const auto chosen = conf.value("PlugStackConfig");
    return chosen.empty() ? beside_slurm_conf("plugstack.conf") : chosen;
}

std::vector<StackLine> lines_loading(const char* plugin, const SlurmConf& conf) {
    auto lines = stack_lines(plugstack_path(conf));
    std::erase_if(
        lines, [&](const StackLine& line) { return fs::path(line.plugin).filename() != plugin; });
    return lines;
}

std::optional<StackLine> pyxis_line_too_early(const std::vector<StackLine>& lines) {
    for (const auto& line : lines) {
        const std::string name = fs::path(line.plugin).filename();
        if (name == Installation::spank_plugin) break;
        if (name.find("pyxis") != name.npos) return line;
    }
    return std::nullopt;
}

std::string with_lines_first(const std::string& text, const Strings& ours) {
    const auto plugin_of = [](const std::string& line) -> std::string {
        const auto words = split(line.substr(0, line.find('#')), " \t");
        return words.size() > 1 && words[0] != "include" ? fs::path(words[1]).filename() : "";
    };
    Names replaced{Installation::spank_plugin, Installation::pbs_plugin};
    for (const auto& line : ours) replaced.push_back(plugin_of(line));
    std::string changed = join(ours, "\n") + "\n";
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        if (!contains(replaced, plugin_of(line))) changed += line + "\n";
    }
    return changed;
}

}  // namespace slurmgate
