// SPDX-License-Identifier: GPL-2.0-or-later
// The one table of --benchmark options. Help, variables, checks and inheritance all follow from it.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/base/result.hpp"
#include "common/benchmark/plugin_config.hpp"
#include "common/benchmark/values.hpp"

namespace slurmgate::benchmark {

constexpr std::size_t max_value_bytes = 16'384;

struct MpiInitTimeout {
    std::chrono::seconds length{};
    /// The site's default never lowers a longer wait; a value that the user chose is set as it is.
    bool is_default = false;
};

/// What to do for one job or step. What is absent is left as Slurm would have it.
struct RunOptions {
    /// For the step's uenv images and `stripe_files`.
    std::optional<Striping> striping;
    Names stripe_files;
    std::optional<CoreDumps> core_dumps;
    std::optional<MpiInitTimeout> mpi_init_timeout;
    std::chrono::seconds stage_timeout{};
    bool strict = false;
    bool dry_run = false;
    /// A step that fails does not fail the run.
    bool may_fail = false;
    /// 1 logs the staging steps, 2 adds decisions, and 3 adds commands.
    int verbosity = 0;

    std::optional<std::string> pre_hook;
    std::optional<std::string> post_hook;
    Names stage_in;
    /// This and `report` are patterns, with `%j` and the like.
    std::optional<std::string> stage_out;
    std::optional<std::string> report;
    Tags tags;
    /// As `parse_metric_patterns` reads them.
    std::string metric_patterns;
    std::optional<std::string> success_pattern;
    /// A pattern like `report`: the file to read in place of the job's output.
    std::optional<std::string> output;

    /// The user's own command for the node check, which may be empty.
    std::optional<std::string> check;
    Spares spares;
    std::optional<std::chrono::seconds> watchdog;
    Count retries = 0;
    bool local_images = false;

    bool checks_nodes() const { return check || spares.count > 0; }
    bool stages_files() const { return !stage_in.empty() || stage_out; }
    bool reads_output() const { return !metric_patterns.empty() || success_pattern; }
    /// The run's steps and metrics are noted.
    bool needs_record() const { return report || reads_output() || retries > 0; }
    /// A resident step runs on the job's nodes, and each has a directory.
    bool needs_residents() const {
        return report || stages_files() || checks_nodes() || watchdog || retries > 0 ||
               local_images;
    }
    /// There is work to do once, before and after the job's own.
    bool needs_supervisor() const {
        return pre_hook || post_hook || needs_record() || needs_residents();
    }
};

struct Option {
    enum class Kind {
        /// May be given bare.
        toggle,
        /// A number that is 1 when given bare.
        level,
        /// May be given bare, or with a command.
        command,
        /// The last one given counts.
        value,
        /// Adds up when repeated, and is made absolute at submission.
        paths,
        /// One path with `%j` and the like, made absolute at submission.
        pattern,
        /// Adds up by key, also across the variable and the flag.
        tags,
        /// Adds up when repeated, with a line for each.
        lines,
    };
    enum class Scope {
        /// Handed down to steps and nested jobs.
        inherited,
        /// Belongs to the command that it was given to.
        command,
    };

    const char* name;
    Kind kind;
    const char* placeholder;
    const char* help;
    Result<> (*parse)(std::string_view text, const PluginConfig& config, RunOptions& run_options);
    Scope scope = Scope::inherited;

    bool may_be_bare() const {
        return kind == Kind::toggle || kind == Kind::level || kind == Kind::command;
    }
    /// `SLURM_BENCHMARK_CORE_DUMPS`.
    std::string variable() const;
    /// `_SLURM_SPANK_OPTION_benchmark_benchmark_core_dumps`, as Slurm names it to the controller.
    std::string spank_name() const;
    /// The variable in which Slurm hands the option down to a job's steps.
    std::string inherited_variable() const;
    /// Leaves `run_options` alone if the text is bad.
    Result<> apply(std::string_view text, const PluginConfig& config,
                   RunOptions& run_options) const;
};

/// `--benchmark` comes first, so that the others override the defaults that it brings.
std::span<const Option> options();
inline const Option& main_option() { return options().front(); }

}  // namespace slurmgate::benchmark
