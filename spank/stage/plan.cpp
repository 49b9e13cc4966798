// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/plan.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <limits>

#include "common/base/files.hpp"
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

}  // namespace

void print_plan(const StageConfig& config) {
    const RunOptions& run_options = config.run_options;
    if (const auto striping = run_options.striping;
        striping && striping->mode != Striping::Mode::off) {
        show("stripe", fmt::format("{} each step's images for {} of {}",
                                   striping->mode == Striping::Mode::check ? "check" : "restripe",
                                   counted(striping->count, "stripe"),
                                   stripe_size_text(striping->stripe_bytes)));
    }
    std::fflush(stdout);
    stripe_all(config, "");
    if (run_options.core_dumps) show("core-dumps", ranks_text(*run_options.core_dumps));
    if (const auto timeout = run_options.mpi_init_timeout) {
        show("mpi-init-timeout", fmt::format("{}{} s", timeout->is_default ? "at least " : "",
                                             timeout->length.count()));
    }
    for (const auto& path : run_options.stage_in) {
        const std::string trouble =
            access(path.c_str(), R_OK) == 0 ? "" : fmt::format(" ({})", error_text(errno));
        show("stage-in",
             fmt::format("{} to $BENCHMARK_NODE_DIR/{}{}", path, staged_name(path), trouble));
    }
    if (run_options.pre_hook) show("pre", *run_options.pre_hook);
    if (run_options.post_hook) show("post", *run_options.post_hook);
    if (run_options.stage_out)
        show("stage-out",
             fmt::format("$BENCHMARK_NODE_DIR/out to {}/NODE", *run_options.stage_out));
    if (run_options.report) show("report", *run_options.report);
    for (const auto& [key, value] : run_options.tags) show("tag", fmt::format("{}={}", key, value));
    show("stage-timeout", fmt::format("{} s", run_options.stage_timeout.count()));
    show("failed staging", run_options.strict ? "fails the job" : "warns");
    std::puts("Dry run: nothing was submitted.");
}

}  // namespace slurmgate::benchmark
