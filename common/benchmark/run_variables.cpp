// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/run_variables.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "common/benchmark/values.hpp"

namespace slurmgate::benchmark {

std::string random_token() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

std::string name_of_run(std::uint32_t job, const std::string& token) {
    return fmt::format("slurmgate-{}-{}", job, token);
}

std::string node_directory_pattern(const std::string& temporary_directory, const std::string& run) {
    return fmt::format("{}/{}-%n", temporary_directory, run);
}

std::string metrics_file(const std::string& report, const std::string& run) {
    return fmt::format("{}.{}.metrics", report.substr(0, report.rfind('/') + 1), run);
}

std::string journal_file(const std::string& report, const std::string& run) {
    return fmt::format("{}.{}.journal", report.substr(0, report.rfind('/') + 1), run);
}

void derive_run(Environment& environment, const RunOptions& run_options) {
    const auto seed = environment.get(run_seed_variable);
    if (!seed) return;
    environment.unset(run_seed_variable);
    const auto job = parse_count(environment.get("SLURM_JOB_ID").value_or(""));
    if (!job || environment.get(run_metrics_variable)) return;
    const auto colon = seed->find(':');
    const std::string run = name_of_run(static_cast<std::uint32_t>(*job), seed->substr(0, colon));
    const auto expand = [id = std::to_string(*job)](const std::string& pattern) {
        return expand_pattern(pattern, {{'j', id}, {'A', id}, {'a', "0"}});
    };
    const std::string report = expand(run_options.report.value_or(""));
    const bool has_report =
        run_options.report && access(metrics_file(report, run).c_str(), W_OK) == 0;
    environment.set(run_metrics_variable, has_report ? metrics_file(report, run) : "/dev/null");
    if (has_report) environment.set(run_journal_variable, journal_file(report, run));
    if (!run_options.uses_node_directory()) return;
    environment.set(run_node_directory_variable,
                    node_directory_pattern(seed->substr(colon + 1), run));
    environment.set(run_gather_variable, expand(run_options.stage_out.value_or(no_stage_out)));
}

void set_user_variables(Environment& environment, const std::string& node) {
    if (const auto metrics = environment.get(run_metrics_variable)) {
        environment.set(metrics_variable, *metrics);
    }
    const auto pattern = environment.get(run_node_directory_variable);
    if (!pattern || node.empty()) return;
    const std::string directory = expand_pattern(*pattern, {{'n', node}});
    // Left unset, it would turn a script's "$BENCHMARK_NODE_DIR/x" into "/x".
    environment.set(node_directory_variable,
                    is_private_directory(directory) ? directory : "/dev/null/no-node-directory");
}

void forget_run(Environment& environment) {
    if (environment.get(run_metrics_variable)) environment.unset(metrics_variable);
    if (environment.get(run_node_directory_variable)) environment.unset(node_directory_variable);
    for (const char* name : {run_metrics_variable, run_node_directory_variable,
                             run_journal_variable, run_gather_variable, run_seed_variable}) {
        environment.unset(name);
    }
}

bool is_private_directory(const std::string& path) {
    struct stat status {};
    return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

}  // namespace slurmgate::benchmark
