// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/benchmark/rewrite.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "common/base/files.hpp"
#include "common/base/hostlist.hpp"
#include "common/benchmark/commands.hpp"
#include "common/benchmark/run_variables.hpp"
#include "spank/benchmark/command_line.hpp"
#include "spank/benchmark/image_copies.hpp"
#include "spank/guarded.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr const char* rewritten_variable = "SLURM_BENCHMARK_RUN_REWRITTEN";

// The releases differ in whether --relative counts hidden nodes, so it is taken out. Returns the
// nodes that it would pass over.
std::optional<Names> take_relative(Arguments& words, const Environment& environment) {
    std::optional<Names> passed;
    edit_option(words, "-r", "--relative",
                [&](const std::string& value) -> std::optional<std::string> {
                    const auto count = parse_count(value);
                    auto working = listed_hosts(environment.get("SLURM_JOB_NODELIST").value_or(""));
                    if (!count || !working) return value;
                    working->resize(std::min<std::size_t>(*count, working->size()));
                    passed = *std::move(working);
                    return std::nullopt;
                });
    return passed;
}

// An idle step keeps other steps off a node, but not those that overlap. --exclude does, but it
// would put the script's concurrent steps onto one node, so only the steps that need it get it.
void avoid_hidden_nodes(Arguments& words, const Environment& environment) {
    auto avoided = environment.get(run_hidden_variable);
    if (!avoided) return;
    const auto passed = take_relative(words, environment);
    const bool overlaps =
        environment.get("SLURM_OVERLAP") || std::ranges::any_of(words, [](const std::string& word) {
            return word == "--overl" || word == "--overla" || word == "--overlap" ||
                   word.starts_with("--external-l") || is_mpi_daemon(word);
        });
    if (!passed && !overlaps && environment.get(run_held_variable)) return;
    if (passed && !passed->empty()) *avoided += "," + fold_hosts(*passed);
    // The user's own list would replace the first. One with a slash is a file.
    edit_option(words, "-x", "--exclude", [&](const std::string& nodes) {
        return nodes.find('/') == nodes.npos ? nodes + "," + *avoided : nodes;
    });
    words.insert(words.begin() + 1, "--exclude=" + *avoided);
}

// Slurm has not parsed the flags yet, so any of ours counts.
bool may_have_node_directory(const Arguments& words, const Environment& environment,
                             const Request& from_environment) {
    Messages reported_later;
    return environment.get(run_node_directory_variable) || environment.get(run_hidden_variable) ||
           from_environment.parse(PluginConfig(), reported_later).needs_residents() ||
           std::ranges::any_of(words,
                               [](const auto& word) { return word.starts_with("--benchmark-"); });
}

// On a node, newer releases let no plugin add to an option that srun has sent.
void move_container_mounts(Arguments& words, Environment& environment) {
    // The components of a heterogeneous step share one environment.
    if (contains(words, std::string(":"))) return;
    Strings mounts;
    edit_option(words, "", "--container-mounts", [&](const std::string& value) {
        mounts.push_back(value);
        return std::nullopt;
    });
    if (!mounts.empty()) environment.set(mounts_variable, join(mounts, ","));
}

}  // namespace

void rewrite_srun(const Request& from_environment) {
    ProcessEnvironment environment;
    const bool is_done = environment.get(rewritten_variable) == std::to_string(getpid());
    environment.unset(rewritten_variable);
    if (is_done) return;
    environment.unset(mounts_variable);
    const Arguments given = own_command_line();
    if (given.empty() || !may_have_node_directory(given, environment, from_environment)) return;
    Arguments words = given;
    use_container_copies(words, environment);
    move_container_mounts(words, environment);
    avoid_hidden_nodes(words, environment);
    if (words == given) return;
    environment.set(rewritten_variable, std::to_string(getpid()));
    std::vector<char*> argv;
    for (auto& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);
    execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), argv.data());
    slurm_error("benchmark: cannot start srun anew: %s", error_text(errno).c_str());
    std::exit(EXIT_FAILURE);
}

}  // namespace slurmgate::benchmark
