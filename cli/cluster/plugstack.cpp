// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/cluster/plugstack.hpp"

#include <glob.h>

#include <filesystem>
#include <set>
#include <system_error>

#include "cli/cluster/installation.hpp"
#include "common/base/files.hpp"
#include "common/policy/sources.hpp"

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

/// Collects the lines that name our plugin. `open` holds the files that include this one.
void read_stack(const fs::path& path, std::set<fs::path> open, std::vector<StackLine>& ours) {
    std::error_code missing;
    if (!open.insert(fs::weakly_canonical(path, missing)).second) return;
    for (const auto& line : split(read_file(path, max_file_size).value_or(""), "\n")) {
        const auto words = split(line.substr(0, line.find('#')), " \t");
        if (words.size() < 2) continue;
        if (words[0] == "include") {
            for (const auto& file : files_matching(path.parent_path() / words[1]))
                read_stack(file, open, ours);
        } else {
            ours.push_back({path, words[1], Names(words.begin() + 2, words.end())});
        }
    }
}

}  // namespace

std::vector<StackLine> benchmark_stack_lines(const std::string& path) {
    std::vector<StackLine> lines;
    read_stack(path, {}, lines);
    return lines;
}

}  // namespace slurmgate
