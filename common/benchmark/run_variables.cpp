// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/run_variables.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <random>

#include "common/benchmark/values.hpp"

namespace slurmgate::benchmark {

std::string random_token() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

bool NodeFiles::exist() const {
    return is_private_directory(directory) && is_private_directory(own());
}

std::string name_of_run(std::uint32_t job, const Environment& environment,
                        const std::string& token) {
    const Count restarts =
        parse_count(environment.get("SLURM_RESTART_COUNT").value_or("")).value_or(0);
    return fmt::format("slurmgate-{}.{}-{}", job, restarts, token);
}

std::string node_directory_in(const std::string& temporary_directory, const std::string& run) {
    const bool differs_by_node = temporary_directory.find('%') != std::string::npos;
    return fmt::format("{}/{}", differs_by_node ? "/tmp" : temporary_directory, run);
}

std::string record_beside(const std::string& report, const std::string& run) {
    return fmt::format("{}.{}", report.substr(0, report.rfind('/') + 1), run);
}

std::string node_directory_of(std::uint32_t job, const Environment& environment) {
    if (const auto known = environment.get(run_node_directory_variable)) return *known;
    const auto seed = environment.get(run_seed_variable);
    if (!seed) return {};
    const auto colon = seed->find(':');
    return node_directory_in(seed->substr(colon + 1),
                             name_of_run(job, environment, seed->substr(0, colon)));
}

void derive_run(Environment& environment, const RunOptions& run_options) {
    const auto job = parse_count(environment.get("SLURM_JOB_ID").value_or(""));
    if (job && environment.get(run_seed_variable) && !environment.get(run_attempt_variable)) {
        const std::string directory =
            node_directory_of(static_cast<std::uint32_t>(*job), environment);
        const auto expand = [id = std::to_string(*job)](const std::string& pattern) {
            return expand_pattern(pattern, {{'j', id}, {'A', id}, {'a', "0"}});
        };
        environment.set(run_node_directory_variable, directory);
        if (run_options.report)
            environment.set(run_record_variable,
                            record_beside(expand(*run_options.report), staged_name(directory)));
        if (run_options.stage_out)
            environment.set(run_gather_variable, expand(*run_options.stage_out));
    }
    environment.unset(run_seed_variable);
}

void forget_run(Environment& environment) {
    if (environment.get(run_record_variable)) environment.unset(metrics_variable);
    if (environment.get(run_node_directory_variable)) environment.unset(node_directory_variable);
    if (environment.get(run_attempt_variable) && environment.get(attempt_variable)) {
        environment.unset(attempt_variable);
        environment.unset(no_kill_variable);
    }
    for (const char* name : {run_node_directory_variable, run_record_variable, run_output_variable,
                             run_attempt_variable, run_gather_variable, run_hidden_variable,
                             run_held_variable, run_images_variable, run_library_path_variable}) {
        environment.unset(name);
    }
}

double seconds_now() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch())
        .count();
}

bool is_private_directory(const std::string& path) {
    struct stat status {};
    return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

}  // namespace slurmgate::benchmark
