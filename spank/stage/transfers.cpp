// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/transfers.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "common/base/files.hpp"
#include "common/benchmark/run_variables.hpp"
#include "spank/stage/node_directory.hpp"

namespace slurmgate::benchmark {
namespace {

namespace fs = std::filesystem;

// srun takes most of its options from variables, which describe the user's step and not ours.
std::vector<char*> environment_without_job() {
    std::vector<char*> kept;
    for (char** next = environ; *next != nullptr; ++next) {
        const std::string_view entry = *next;
        const bool is_jobs =
            std::ranges::any_of(Names{"SLURM_", "_SLURM_", "SRUN_", "SBATCH_", "SBCAST_", "UENV_",
                                      "PYXIS_", "PMI", "TAR_OPTIONS="},
                                [&](const auto& prefix) { return entry.starts_with(prefix); });
        if (!is_jobs || entry.starts_with("SLURM_CONF")) kept.push_back(*next);
    }
    kept.push_back(nullptr);
    return kept;
}

// Keeps the first failure's outcome, and every failure's message.
void add(StepResult& sum, const StepResult& part) {
    if (!part.has_failed()) return;
    if (!sum.has_failed()) {
        sum = part;
    } else if (sum.message.find(part.message) == std::string::npos) {
        sum.message += "; " + part.message;
    }
}

}  // namespace

Transfers::Transfers(const StageConfig& config, JobRecord job,
                     const std::string& temporary_directory, const std::string& run,
                     const std::optional<std::string>& destination)
    : config_(config),
      job_(std::move(job)),
      pattern_(node_directory_pattern(temporary_directory, run)),
      destination_(destination.value_or(no_stage_out)),
      program_(fs::read_symlink("/proc/self/exe")) {
    if (config.run_options.stage_in.empty()) return;
    const bool differs_by_node = temporary_directory.find('%') != std::string::npos;
    inbox_ = fmt::format("{}/{}.inbox", differs_by_node ? "/tmp" : temporary_directory, run);
}

StepResult Transfers::stage_in() const {
    const Stopwatch watch;
    StepResult result = on_each_node("create", {inbox_}, watch);
    // Nothing is sent to an inbox that may be someone else's.
    if (result.has_failed() || inbox_.empty()) return result;
    Arguments arguments{inbox_};
    const Names& sources = config_.run_options.stage_in;
    for (std::size_t index = 0; index < sources.size(); ++index) {
        const StepResult sent = broadcast(sources[index], index, watch);
        arguments.push_back(sent.has_failed() ? "" : staged_name(sources[index]));
        add(result, sent);
    }
    add(result, on_each_node("unpack", arguments, Stopwatch()));
    if (!result.has_failed()) {
        result.message = fmt::format("{} to {}", counted(sources.size(), "path"),
                                     counted(job_.nodes().size(), "node"));
    }
    return result;
}

StepResult Transfers::stage_out() const {
    return check_arrivals(on_each_node("clear", {destination_, inbox_}, Stopwatch()));
}

StepResult Transfers::stage_out_without_steps(const std::string& this_node) const {
    StepResult result = StepResult::failed("Slurm allows no step once the job has ended");
    if (!this_node.empty()) {
        const auto cleared = NodeDirectory(pattern_, this_node).clear(destination_, config_);
        if (!cleared) add(result, StepResult::failed(cleared.error()));
        if (is_private_directory(inbox_)) remove_tree(inbox_);
    }
    return check_arrivals(result);
}

StepResult Transfers::check_arrivals(StepResult attempt) const {
    if (destination_ == no_stage_out) return attempt;
    Names missing;
    double longest = 0;
    for (const auto& node : job_.nodes()) {
        const std::string receipt = NodeDirectory(pattern_, node).receipt(destination_);
        constexpr std::size_t longest_number = 64;
        const auto seconds = read_file(receipt, longest_number);
        if (!seconds) missing.push_back(node);
        longest = std::max(longest, std::strtod(seconds.value_or("").c_str(), nullptr));
        unlink(receipt.c_str());
    }
    if (missing.empty()) {
        return {StepResult::Outcome::ok,
                fmt::format("{} to {}", counted(job_.nodes().size(), "node"), destination_),
                longest};
    }
    const std::string place =
        expand_pattern(pattern_, {{'n', missing.size() == 1 ? missing.front() : "NODE"}});
    add(attempt, StepResult::failed(fmt::format("the files of {} stay there, in {}/out",
                                                join(missing, ","), place)));
    return attempt;
}

StepResult Transfers::on_each_node(const char* action, const Arguments& arguments,
                                   const Stopwatch& watch) const {
    StepResult result;
    for (std::size_t group = 0; group < job_.components.size(); ++group) {
        const auto nodes = job_.components[group].nodes.size();
        Arguments command{"srun",
                          fmt::format("--jobid={}", job_.components.front().id),
                          fmt::format("--nodes={}", nodes),
                          fmt::format("--ntasks={}", nodes),
                          "--ntasks-per-node=1",
                          "--overlap",
                          "--cpu-bind=none",
                          "--mpi=none",
                          "--quiet",
                          "--kill-on-bad-exit=0",
                          "--wait=0",
                          "--chdir=/",
                          "--job-name=slurmgate-stage"};
        if (job_.components.size() > 1) command.push_back(fmt::format("--het-group={}", group));
        command.insert(command.end(), {program_, action, pattern_,
                                       std::to_string(config_.run_options.stage_timeout.count())});
        command.insert(command.end(), arguments.begin(), arguments.end());
        add(result, run_tool(std::move(command), watch));
    }
    return result;
}

StepResult Transfers::broadcast(const std::string& source, std::size_t index,
                                const Stopwatch& watch) const {
    std::error_code error;
    const auto status = fs::status(source, error);
    if (error)
        return StepResult::failed(fmt::format("cannot read {}: {}", source, error.message()));
    std::string file = fs::absolute(source);
    std::string target = fmt::format("{}/{}", inbox_, index);
    const std::string pack_directory = inbox_ + ".pack";
    StepResult result;
    const bool is_directory = fs::is_directory(status);
    if (!is_directory && !fs::is_regular_file(status))
        return StepResult::failed(fmt::format("{} is neither a file nor a directory", source));
    if (is_directory) {
        config_.tell(StageConfig::decisions,
                     fmt::format("{} is a directory, and travels as one archive", source));
    }
    // The sbcast of Slurm 26.05 fails on an empty file.
    if (is_directory || fs::is_empty(file, error)) {
        if (const auto made = make_private_directory(pack_directory); !made)
            return StepResult::failed(made.error());
        Arguments command{"tar", "-cf", pack_directory + "/archive", "--no-unquote", "-C"};
        if (is_directory) {
            command.insert(command.end(), {file, "."});
        } else {
            command.insert(command.end(), {fs::path(file).parent_path(), "--dereference",
                                           "./" + staged_name(source)});
        }
        result = run_tool(std::move(command), watch);
        file = pack_directory + "/archive";
        target += is_directory ? directory_archive : file_archive;
    }
    if (!result.has_failed()) {
        result = run_tool({"sbcast", "--force", "--preserve", "--send-libs=no",
                           fmt::format("--jobid={}", job_.components.front().id), file, target},
                          watch);
    }
    if (is_private_directory(pack_directory)) remove_tree(pack_directory);
    return result;
}

StepResult Transfers::run_tool(Arguments arguments, const Stopwatch& watch) const {
    const auto environment = environment_without_job();
    return run_command({.arguments = std::move(arguments),
                        .timeout = watch.left_of(config_.run_options.stage_timeout),
                        .environment = environment.data()},
                       config_);
}

}  // namespace slurmgate::benchmark
