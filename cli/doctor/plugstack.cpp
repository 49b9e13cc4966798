// SPDX-License-Identifier: GPL-2.0-or-later
#include <glob.h>

#include <filesystem>
#include <set>

#include "cli/cluster/installation.hpp"
#include "cli/doctor/examination.hpp"
#include "common/base/files.hpp"
#include "common/benchmark/site.hpp"
#include "common/policy/sources.hpp"

namespace slurmgate::doctor {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view topic = "spank";

struct StackLine {
    std::string file;
    std::string plugin;
    Names arguments;
};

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
        } else if (fs::path(words[1]).filename() == Installation::spank_plugin) {
            ours.push_back({path, words[1], Names(words.begin() + 2, words.end())});
        }
    }
}

}  // namespace

void examine_plugstack(const Patient& patient, Report& report) {
    const auto chosen = patient.configured("PlugStackConfig");
    const auto path = chosen.empty() ? beside_slurm_conf("plugstack.conf") : chosen;
    std::vector<StackLine> lines;
    read_stack(path, {}, lines);
    if (lines.empty()) {
        report.problem(topic,
                       fmt::format("{} has no line for {}, so there is no --benchmark", path,
                                   Installation::spank_plugin),
                       "on every node, run: slurmgate conf plugstack >>" + path);
        return;
    }
    if (lines.size() > 1) {
        Names files;
        for (const auto& line : lines) add_once(files, line.file);
        report.problem(topic,
                       fmt::format("{} is named {} times, in {}", Installation::spank_plugin,
                                   lines.size(), join(files)),
                       "keep one of those lines");
    }

    const auto& [file, named, arguments] = lines.front();
    Names mistakes;
    benchmark::read_site(arguments, mistakes);
    for (const auto& mistake : mistakes)
        report.problem(topic, mistake, "correct the line in " + file);
    const auto plugin = named.starts_with('/') ? named : patient.find_plugin(named);
    if (plugin.empty()) {
        report.problem(
            topic, fmt::format("{} is in no directory of PluginDir", named),
            fmt::format("in {}, use the line that 'slurmgate conf plugstack' prints", file));
    } else if (examine_plugin_file(patient, plugin, topic, report) && lines.size() == 1) {
        report.ok(topic, fmt::format("{} loads {} on this machine", file, plugin));
    }
}

}  // namespace slurmgate::doctor
