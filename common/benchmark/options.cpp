// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/options.hpp"

#include <array>

#include "common/benchmark/metrics.hpp"

namespace slurmgate::benchmark {
namespace {

Result<> parse_main(std::string_view text, const PluginConfig& config, RunOptions& run_options) {
    return parse_switch(text).map([&](bool on) {
        if (!on) return;
        run_options.striping = config.striping;
        run_options.core_dumps = config.core_dumps;
        run_options.mpi_init_timeout = {config.mpi_init_timeout, true};
    });
}

Result<> parse_mpi_init_timeout(std::string_view text, const PluginConfig& /*config*/,
                                RunOptions& run_options) {
    if (lower(trim(text)) == "off") {
        run_options.mpi_init_timeout.reset();
        return {};
    }
    const auto length = parse_timeout(text);
    if (!length) return failure("{}, or off", length.error());
    run_options.mpi_init_timeout = {*length, false};
    return {};
}

template <bool RunOptions::*member>
Result<> parse_toggle(std::string_view text, const PluginConfig& /*config*/,
                      RunOptions& run_options) {
    return parse_switch(text).map([&](bool on) { run_options.*member = on; });
}

template <std::optional<std::string> RunOptions::*member>
Result<> parse_command(std::string_view text, const PluginConfig& /*config*/,
                       RunOptions& run_options) {
    if (trim(text).empty()) return failure("expected a command");
    run_options.*member = text;
    return {};
}

template <std::optional<std::string> RunOptions::*member>
Result<> parse_file(std::string_view text, const PluginConfig& /*config*/,
                    RunOptions& run_options) {
    if (trim(text).empty() || text.ends_with('/')) {
        return failure("expected a file's name, such as reports/%j.json");
    }
    run_options.*member = text;
    return {};
}

Result<> parse_stage_out(std::string_view text, const PluginConfig& /*config*/,
                         RunOptions& run_options) {
    if (trim(text).empty()) return failure("expected a directory, such as results/%j");
    run_options.stage_out = text;
    return {};
}

Result<> parse_stage_in(std::string_view text, const PluginConfig& /*config*/,
                        RunOptions& run_options) {
    const auto paths = parse_paths(text);
    if (!paths) return tl::make_unexpected(paths.error());
    Names taken{"out"};
    for (const auto& path : *paths) {
        // A relative path such as `.` has a name only once it is absolute, and is checked again
        // then.
        const std::string name = staged_name(path);
        if (name.empty() && !path.starts_with('/')) continue;
        if (name.empty()) return failure("the root directory cannot be staged");
        if (contains(taken, name)) {
            return failure(
                "the name '{}' is taken in the node's directory; rename it, or link to "
                "it under another name",
                printable(name));
        }
        taken.push_back(name);
    }
    run_options.stage_in = *paths;
    return {};
}

Result<> parse_verbosity(std::string_view text, const PluginConfig& /*config*/,
                         RunOptions& run_options) {
    constexpr Count highest = 3;
    const auto on = parse_switch(text);
    const auto level = on ? Result<Count>(*on ? 1 : 0) : parse_count(trim(text));
    if (!level || *level > highest) return failure("expected 1, 2, 3 or off");
    run_options.verbosity = static_cast<int>(*level);
    return {};
}

using Kind = Option::Kind;
using Scope = Option::Scope;

constexpr std::array table{
    Option{"benchmark", Kind::toggle, "[off]",
           "Start a large run safely: stripe its images, write no core files and wait longer in "
           "MPI_Init. 'off' undoes what a step inherited.",
           parse_main},
    Option{
        "benchmark-stripe", Kind::value, "COUNT[:SIZE]|check|off",
        "Spread the step's uenv images over at least COUNT Lustre targets. 'check' only warns.",
        [](std::string_view text, const PluginConfig& config, RunOptions& run_options) -> Result<> {
            return parse_striping(text, config.striping).map([&](Striping striping) {
                run_options.striping = striping;
            });
        }},
    Option{"benchmark-stripe-file", Kind::paths, "PATH[,PATH]",
           "Further images to stripe, such as a Python environment.",
           [](std::string_view text, const PluginConfig& /*config*/,
              RunOptions& run_options) -> Result<> {
               return parse_paths(text).map(
                   [&](Names paths) { run_options.stripe_files = std::move(paths); });
           }},
    Option{"benchmark-core-dumps", Kind::value, "off|on|RANKS",
           "Which ranks may write a core file, such as 0,4-7.",
           [](std::string_view text, const PluginConfig& /*config*/,
              RunOptions& run_options) -> Result<> {
               return parse_core_dumps(text).map(
                   [&](CoreDumps dumps) { run_options.core_dumps = std::move(dumps); });
           }},
    Option{"benchmark-mpi-init-timeout", Kind::value, "SECONDS|off",
           "How long MPI_Init waits for the slowest rank.", parse_mpi_init_timeout},
    Option{"benchmark-stage-timeout", Kind::value, "SECONDS",
           "How long each restripe, hook and copy may take.",
           [](std::string_view text, const PluginConfig& /*config*/,
              RunOptions& run_options) -> Result<> {
               return parse_timeout(text).map(
                   [&](std::chrono::seconds length) { run_options.stage_timeout = length; });
           }},
    Option{"benchmark-pre", Kind::value, "CMD",
           "Run CMD once before the job's work. If it fails, the job stops.",
           parse_command<&RunOptions::pre_hook>, Scope::command},
    Option{"benchmark-post", Kind::value, "CMD",
           "Run CMD once after the job's work, however that ends.",
           parse_command<&RunOptions::post_hook>, Scope::command},
    Option{"benchmark-stage-in", Kind::paths, "PATH[,PATH]",
           "Broadcast files and directories to $BENCHMARK_NODE_DIR on each node.", parse_stage_in,
           Scope::command},
    Option{"benchmark-stage-out", Kind::pattern, "DIR",
           "Gather each node's $BENCHMARK_NODE_DIR/out into DIR/NODE.", parse_stage_out,
           Scope::command},
    Option{"benchmark-report", Kind::pattern, "PATH",
           "Write a JSON report of the run, with the NAME=VALUE lines that the job adds to "
           "$BENCHMARK_METRICS. %j is the job id.",
           parse_file<&RunOptions::report>, Scope::command},
    Option{"benchmark-tag", Kind::tags, "K=V[,K=V]", "Label the report.",
           [](std::string_view text, const PluginConfig& /*config*/,
              RunOptions& run_options) -> Result<> {
               return parse_tags(text).map([&](Tags tags) { run_options.tags = std::move(tags); });
           },
           Scope::command},
    Option{"benchmark-metric", Kind::lines, "NAME[:UNIT[:higher|lower]]=PATTERN",
           "Report what the pattern's group last matches in the job's output.",
           [](std::string_view text, const PluginConfig& /*config*/,
              RunOptions& run_options) -> Result<> {
               return parse_metric_patterns(text).map(
                   [&](const auto& /*patterns*/) { run_options.metric_patterns = text; });
           },
           Scope::command},
    Option{"benchmark-success", Kind::value, "PATTERN",
           "Fail the job unless a line of its output matches.",
           [](std::string_view text, const PluginConfig& /*config*/,
              RunOptions& run_options) -> Result<> {
               if (text.empty()) return failure("expected a regular expression");
               run_options.success_pattern = text;
               return {};
           },
           Scope::command},
    Option{"benchmark-output", Kind::pattern, "PATH",
           "Match the patterns against this file, and not the job's output.",
           parse_file<&RunOptions::output>, Scope::command},
    Option{"benchmark-may-fail", Kind::toggle, "[off]",
           "A step that fails does not make the run count as failed.",
           parse_toggle<&RunOptions::may_fail>},
    Option{"benchmark-check", Kind::command, "[CMD]",
           "Check every node before the work, also with CMD. A bad node stops the job.",
           [](std::string_view text, const PluginConfig& /*config*/,
              RunOptions& run_options) -> Result<> {
               if (text != "off") run_options.check = text == "1" ? "" : text;
               return {};
           },
           Scope::command},
    Option{"benchmark-spares", Kind::value, "N|P%",
           "Allocate further nodes, to replace bad ones. This implies the check.",
           [](std::string_view text, const PluginConfig& /*config*/,
              RunOptions& run_options) -> Result<> {
               return parse_spares(text).map([&](Spares spares) { run_options.spares = spares; });
           },
           Scope::command},
    Option{"benchmark-watchdog", Kind::value, "SECONDS",
           "After that long without progress, name the rank that is stuck and end the step.",
           [](std::string_view text, const PluginConfig& /*config*/,
              RunOptions& run_options) -> Result<> {
               if (lower(trim(text)) == "off") return {};
               return parse_timeout(text).map(
                   [&](std::chrono::seconds length) { run_options.watchdog = length; });
           },
           Scope::command},
    Option{"benchmark-retries", Kind::value, "N",
           "After a hang or a node's failure, run the script again in the same allocation.",
           [](std::string_view text, const PluginConfig& /*config*/,
              RunOptions& run_options) -> Result<> {
               const auto count = parse_count(lower(trim(text)) == "off" ? "0" : trim(text));
               if (!count || *count > max_retries)
                   return failure("expected a count from 0 to {}", max_retries);
               run_options.retries = *count;
               return {};
           },
           Scope::command},
    Option{"benchmark-local-images", Kind::toggle, "[off]",
           "Copy the steps' SquashFS and SIF images to each node's disk, and use the copies.",
           parse_toggle<&RunOptions::local_images>, Scope::command},
    Option{"benchmark-strict", Kind::toggle, "[off]",
           "Fail the job if staging fails, instead of warning.", parse_toggle<&RunOptions::strict>},
    Option{"benchmark-dry-run", Kind::toggle, "[off]", "Print the plan and submit nothing.",
           parse_toggle<&RunOptions::dry_run>, Scope::command},
    Option{"benchmark-verbose", Kind::level, "[1..3]",
           "Tell of each step (1), decision (2) and command (3).", parse_verbosity},
};

}  // namespace

std::span<const Option> options() { return table; }

std::string Option::variable() const {
    std::string result = "SLURM_";
    for (const char c : std::string_view(name)) {
        result += c == '-' ? '_' : static_cast<char>(c - 'a' + 'A');
    }
    return result;
}

std::string Option::spank_name() const {
    return "_SLURM_SPANK_OPTION_benchmark_" + replace_all(name, "-", "_");
}

std::string Option::inherited_variable() const { return "SLURM_SPANK_" + spank_name(); }

Result<> Option::apply(std::string_view text, const PluginConfig& config,
                       RunOptions& run_options) const {
    if (text.size() > max_value_bytes) {
        return failure("the value is over the option size limit of {} bytes", max_value_bytes);
    }
    RunOptions changed = run_options;
    return parse(text, config, changed)
        .and_then([&] { return check_caps(changed, config); })
        .map([&] { run_options = std::move(changed); });
}

}  // namespace slurmgate::benchmark
