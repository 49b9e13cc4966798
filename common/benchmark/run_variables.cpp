// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/run_variables.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "common/benchmark/values.hpp"

namespace slurmgate::benchmark {

void show_run(Environment& environment, const std::string& node) {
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
                             run_journal_variable, run_gather_variable}) {
        environment.unset(name);
    }
}

bool is_private_directory(const std::string& path) {
    struct stat status {};
    return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

}  // namespace slurmgate::benchmark
