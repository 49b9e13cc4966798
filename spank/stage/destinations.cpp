// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/destinations.hpp"

#include <filesystem>

namespace slurmgate::benchmark {

std::string with_infix(const std::string& path, const std::string& infix) {
    std::filesystem::path changed = path;
    return changed.replace_extension(infix + changed.extension().string());
}

Destinations::Destinations(const RunOptions& run_options, std::uint32_t id, const Json& job) {
    const auto number = [&](const char* name, std::uint32_t otherwise) {
        return std::to_string(static_cast<Count>(job[name].number().value_or(otherwise)));
    };
    const std::string task = number("array_task_id", 0);
    const auto expand = [&](const std::optional<std::string>& pattern) -> std::string {
        if (!pattern) return {};
        return std::filesystem::absolute(expand_pattern(
            *pattern, {{'j', std::to_string(id)}, {'A', number("array_job_id", id)}, {'a', task}}));
    };
    const auto is_shared = [&](const std::optional<std::string>& pattern) {
        return pattern && !job["array_task_id"].is_null() &&
               expand_pattern(*pattern, {{'j', ""}, {'a', ""}}) == expand_pattern(*pattern, {});
    };
    report = expand(run_options.report);
    if (is_shared(run_options.report)) report = with_infix(report, task);
    stage_out = expand(run_options.stage_out);
    if (is_shared(run_options.stage_out)) stage_out += "/" + task;
    output = expand(run_options.output);
}

}  // namespace slurmgate::benchmark
