// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/options.hpp"

#include <array>

namespace slurmgate::benchmark {
namespace {

Result<> parse_main(std::string_view text, const Site& site, Settings& settings) {
    return parse_switch(text).map([&](bool on) {
        if (!on) return;
        settings.striping = site.striping;
        settings.core_dumps = site.core_dumps;
        settings.mpi_init_timeout = {site.mpi_init_timeout, true};
    });
}

Result<> parse_mpi_init_timeout(std::string_view text, const Site& /*site*/, Settings& settings) {
    if (lower(trim(text)) == "off") {
        settings.mpi_init_timeout.reset();
        return {};
    }
    const auto length = parse_timeout(text);
    if (!length) return failure("{}, or off", length.error());
    settings.mpi_init_timeout = {*length, false};
    return {};
}

using Kind = Option::Kind;

constexpr std::array table{
    Option{"benchmark", Kind::toggle, "[off]",
           "Start a large run safely: stripe its images, write no core files and wait longer in "
           "MPI_Init. 'off' undoes what a step inherited.",
           parse_main},
    Option{"benchmark-stripe", Kind::value, "COUNT[:SIZE]|check|off",
           "Spread the step's uenv images over at least COUNT Lustre targets. 'check' only warns.",
           [](std::string_view text, const Site& site, Settings& settings) -> Result<> {
               return parse_striping(text, site.striping).map([&](Striping striping) {
                   settings.striping = striping;
               });
           }},
    Option{"benchmark-stripe-file", Kind::paths, "PATH[,PATH]",
           "Further images to stripe, such as a Python environment.",
           [](std::string_view text, const Site& /*site*/, Settings& settings) -> Result<> {
               return parse_paths(text).map(
                   [&](Names paths) { settings.stripe_files = std::move(paths); });
           }},
    Option{"benchmark-core-dumps", Kind::value, "off|on|RANKS",
           "Which ranks may write a core file, such as 0,4-7.",
           [](std::string_view text, const Site& /*site*/, Settings& settings) -> Result<> {
               return parse_core_dumps(text).map(
                   [&](CoreDumps dumps) { settings.core_dumps = std::move(dumps); });
           }},
    Option{"benchmark-mpi-init-timeout", Kind::value, "SECONDS|off",
           "How long MPI_Init waits for the slowest rank.", parse_mpi_init_timeout},
    Option{"benchmark-stage-timeout", Kind::value, "SECONDS",
           "How long to spend on each image before launching anyway.",
           [](std::string_view text, const Site& /*site*/, Settings& settings) -> Result<> {
               return parse_timeout(text).map(
                   [&](std::chrono::seconds length) { settings.stage_timeout = length; });
           }},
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

Result<> Option::apply(std::string_view text, const Site& site, Settings& settings) const {
    if (text.size() > max_value_bytes) {
        return failure("the value is over the limit of {} bytes", max_value_bytes);
    }
    Settings changed = settings;
    return parse(text, site, changed).and_then([&] { return check_caps(changed, site); }).map([&] {
        settings = std::move(changed);
    });
}

}  // namespace slurmgate::benchmark
