// SPDX-License-Identifier: GPL-2.0-or-later
// The one table of --benchmark options. Help, variables, checks and inheritance all follow from it.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/base/result.hpp"
#include "common/benchmark/site.hpp"
#include "common/benchmark/values.hpp"

namespace slurmgate::benchmark {

constexpr std::size_t max_value_bytes = 16'384;

struct MpiInitTimeout {
    std::chrono::seconds length{};
    /// The site's default never lowers a longer wait; a value that the user chose is set as it is.
    bool is_default = false;
};

/// What to do for one job or step. What is absent is left as Slurm would have it.
struct Settings {
    /// For the step's uenv images and `stripe_files`.
    std::optional<Striping> striping;
    Names stripe_files;
    std::optional<CoreDumps> core_dumps;
    std::optional<MpiInitTimeout> mpi_init_timeout;
    std::chrono::seconds stage_timeout{};
};

struct Option {
    enum class Kind {
        /// May be given bare.
        toggle,
        /// The last one given counts.
        value,
        /// Adds up when repeated, and is made absolute at submission.
        paths,
    };

    const char* name;
    Kind kind;
    const char* placeholder;
    const char* help;
    Result<> (*parse)(std::string_view text, const Site& site, Settings& settings);

    /// `SLURM_BENCHMARK_CORE_DUMPS`.
    std::string variable() const;
    /// `_SLURM_SPANK_OPTION_benchmark_benchmark_core_dumps`, as Slurm names it to the controller.
    std::string spank_name() const;
    /// The variable in which Slurm hands the option down to a job's steps.
    std::string inherited_variable() const;
    /// Leaves `settings` alone if the text is bad.
    Result<> apply(std::string_view text, const Site& site, Settings& settings) const;
};

/// `--benchmark` comes first, so that the others override the defaults that it brings.
std::span<const Option> options();
inline const Option& main_option() { return options().front(); }

}  // namespace slurmgate::benchmark
