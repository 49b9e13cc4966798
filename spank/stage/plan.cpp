// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/plan.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <limits>

#include "common/base/files.hpp"
#include "spank/stage/destinations.hpp"
#include "spank/stage/striping.hpp"

namespace slurmgate::benchmark {
namespace {

void show(const char* subject, const std::string& text) {
    std::printf("%-17s %s\n", subject, printable(text).c_str());
}

std::string ranks_text(const CoreDumps& dumps) {
    if (dumps.kept.empty()) return "off";
    if (dumps.kept.front().last == std::numeric_limits<Count>::max()) return "on";
    Strings ranges;
    for (const auto& [first, last] : dumps.kept) {
        ranges.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    }
    return "ranks " + join(ranges, ",");
}

Result<> check_source(const std::string& path) {
    if (access(path.c_str(), R_OK) != 0) return tl::make_unexpected(error_text(errno));
    std::error_code error;
    if (std::filesystem::is_other(path, error)) return failure("neither a file nor a directory");
    if (!std::filesystem::is_directory(path, error)) return {};
    for (std::filesystem::recursive_directory_iterator at(path, error), end; !error && at != end;
         at.increment(error)) {
        if (!at->is_symlink(error) && access(at->path().c_str(), R_OK) != 0)
            return failure("{}: {}", at->path().string(), error_text(errno));
    }
    if (error) return tl::make_unexpected(error.message());
    return {};
}

// The job makes what is missing of it.
Result<> check_directory(std::filesystem::path path) {
    std::error_code error;
    while (!std::filesystem::exists(path, error) && path.has_relative_path())
        path = path.parent_path();
    if (!std::filesystem::is_directory(path, error))
        return failure("{} is not a directory", path.string());
    if (access(path.c_str(), W_OK | X_OK) != 0)
        return failure("cannot write in {}: {}", path.string(), error_text(errno));
    return {};
}

Result<> check_report(const std::filesystem::path& path) {
    std::error_code error;
    if (std::filesystem::exists(path, error) && !std::filesystem::is_regular_file(path, error))
        return failure("not a regular file");
    return check_directory(path.parent_path());
}

// Checks the syntax, and the first program if its name needs no expansion.
Result<> check_hook(const std::string& command, const StageConfig& config) {
    const auto shell = [&](Arguments arguments) {
        arguments.insert(arguments.begin(), "/bin/sh");
        return run_command(
            {.arguments = std::move(arguments), .timeout = config.run_options.stage_timeout},
            config);
    };
    if (const auto parsed = shell({"-n", "-c", "--", command}); parsed.has_failed())
        return tl::make_unexpected(parsed.message);
    Strings words = split(command, " \t\n;&|<>");
    std::erase_if(words, [](const std::string& word) { return word.find('=') != word.npos; });
    if (words.empty() || !is_alphanumeric(words[0], "/._+-")) return {};
    const std::string& program = words[0];
    if (program.find('/') != program.npos && access(program.c_str(), X_OK) != 0)
        return failure("{}: {}", program, error_text(errno));
    if (shell({"-c", R"(command -v -- "$0")", program}).has_failed())
        return failure("there is no command {}", program);
    return {};
}

}  // namespace

bool print_plan(const StageConfig& config) {
    const RunOptions& run_options = config.run_options;
    if (const auto striping = run_options.striping;
        striping && striping->mode != Striping::Mode::off) {
        show("stripe", fmt::format("{} each step's images for {} of {}",
                                   striping->mode == Striping::Mode::check ? "check" : "restripe",
                                   counted(striping->count, "stripe"),
                                   stripe_size_text(striping->stripe_bytes)));
    }
    std::fflush(stdout);
    const auto striped = stripe_all(config, "");
    bool is_sound = !striped || !striped->step.has_failed();
    const auto show_checked = [&](const char* subject, const std::string& text,
                                  const Result<>& checked) {
        show(subject, checked ? text : fmt::format("{} ({})", text, checked.error()));
        is_sound = is_sound && checked;
    };
    if (run_options.core_dumps) show("core-dumps", ranks_text(*run_options.core_dumps));
    if (const auto timeout = run_options.mpi_init_timeout) {
        show("mpi-init-timeout", fmt::format("{}{} s", timeout->is_default ? "at least " : "",
                                             timeout->length.count()));
    }
    if (const Spares spares = run_options.spares; spares.count > 0)
        show("spares", spares.is_percentage ? fmt::format("{}% of the nodes", spares.count)
                                            : counted(spares.count, "node"));
    if (const auto command = run_options.check.value_or(""); run_options.checks_nodes())
        show_checked("check", command.empty() ? "every node" : "every node, also with " + command,
                     command.empty() ? Result<>() : check_hook(command, config));
    if (run_options.local_images) show("local-images", "copy each step's images to the nodes");
    if (run_options.watchdog) show("watchdog", fmt::format("{} s", run_options.watchdog->count()));
    if (run_options.retries > 0) show("retries", std::to_string(run_options.retries));
    for (const auto& path : run_options.stage_in)
        show_checked("stage-in",
                     fmt::format("{} to $BENCHMARK_NODE_DIR/{}", path, staged_name(path)),
                     check_source(path));
    if (const auto hook = run_options.pre_hook)
        show_checked("pre", *hook, check_hook(*hook, config));
    const Destinations destinations(run_options, 0, {});
    if (run_options.stage_out)
        show_checked("stage-out",
                     fmt::format("$BENCHMARK_NODE_DIR/out to {}/NODE", *run_options.stage_out),
                     check_directory(destinations.stage_out));
    if (const auto hook = run_options.post_hook)
        show_checked("post", *hook, check_hook(*hook, config));
    if (run_options.report)
        show_checked("report", *run_options.report, check_report(destinations.report));
    for (const auto& pattern : split(run_options.metric_patterns, "\n")) show("metric", pattern);
    if (run_options.success_pattern) show("success", *run_options.success_pattern);
    if (run_options.output) show("output", *run_options.output);
    for (const auto& [key, value] : run_options.tags) show("tag", fmt::format("{}={}", key, value));
    show("stage-timeout", fmt::format("{} s", run_options.stage_timeout.count()));
    show("failed staging", run_options.strict ? "fails the job" : "warns");
    std::puts(is_sound ? "Dry run: nothing was submitted."
                       : "Dry run: nothing was submitted, and part of this would fail.");
    return is_sound;
}

}  // namespace slurmgate::benchmark
