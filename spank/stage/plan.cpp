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
    const RunOptions& settings = config.settings;
    if (const auto striping = settings.striping;
        striping && striping->mode != Striping::Mode::off) {
        show("stripe", fmt::format("{} each step's images for {} of {}",
                                   striping->mode == Striping::Mode::check ? "check" : "restripe",
                                   counted(striping->count, "stripe"),
                                   stripe_size_text(striping->stripe_bytes)));
    }
    std::fflush(stdout);
    stripe_all(config, "");
    if (settings.core_dumps) show("core-dumps", ranks_text(*settings.core_dumps));
    if (const auto timeout = settings.mpi_init_timeout) {
        show("mpi-init-timeout", fmt::format("{}{} s", timeout->is_default ? "at least " : "",
                                             timeout->length.count()));
    }
    for (const auto& path : settings.stage_in) {
        const std::string trouble =
            access(path.c_str(), R_OK) == 0 ? "" : fmt::format(" ({})", error_text(errno));
        show("stage-in",
             fmt::format("{} to $BENCHMARK_NODE_DIR/{}{}", path, staged_name(path), trouble));
    }
    if (settings.pre_hook) show("pre", *settings.pre_hook);
    if (settings.post_hook) show("post", *settings.post_hook);
    if (settings.stage_out)
        show("stage-out", fmt::format("$BENCHMARK_NODE_DIR/out to {}/NODE", *settings.stage_out));
    if (settings.report) show("report", *settings.report);
    for (const auto& [key, value] : settings.tags) show("tag", fmt::format("{}={}", key, value));
    show("stage-timeout", fmt::format("{} s", settings.stage_timeout.count()));
    show("failed staging", settings.strict ? "fails the job" : "warns");
    std::puts("Dry run: nothing was submitted.");
}

}  // namespace slurmgate::benchmark
