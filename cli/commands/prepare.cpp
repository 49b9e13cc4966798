// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>

#include "cli/commands/commands.hpp"
#include "cli/slurm/installation.hpp"
#include "cli/slurm/paths.hpp"
#include "cli/slurm/plugstack.hpp"
#include "cli/slurm/slurm_conf.hpp"
#include "common/images/find.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {
namespace {

using benchmark::ImageSource;
using benchmark::StripeParams;
using benchmark::StripeResult;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds progress_interval{5};

volatile std::sig_atomic_t interrupted = 0;

// Jobs use the plugstack.conf line, so it takes precedence over the installed policy, but not over
// one given with -f.
tl::expected<Names, Exit> plugstack_arguments(Invocation& invocation) {
    if (invocation.policy_path == installed_policy_path()) {
        const auto conf = read_slurm_conf(slurm_conf_path()).value_or(SlurmConf());
        const auto lines = lines_loading(Installation::spank_plugin, conf);
        if (!lines.empty()) return lines.front().arguments;
        if (access(invocation.policy_path.c_str(), R_OK) != 0) return Names();
    }
    return invocation.load_policy().map(
        [](const auto& policy) { return policy->benchmark.value_or(Names()); });
}

Result<benchmark::Striping> wanted_striping(const Invocation& invocation,
                                            const benchmark::PluginConfig& config) {
    using Mode = benchmark::Striping::Mode;
    benchmark::Striping wanted = config.striping;
    if (const auto text = invocation.value("--stripe")) {
        const auto parsed = benchmark::parse_striping(*text, config.striping);
        if (!parsed) return failure("--stripe={}: {}", printable(*text), parsed.error());
        if (parsed->mode != Mode::migrate)
            return failure("--stripe takes COUNT[:SIZE], such as 20:1M");
        const auto allowed = benchmark::check_caps({.striping = *parsed}, config);
        if (!allowed) return failure("--stripe={}: {}", printable(*text), allowed.error());
        wanted = *parsed;
    }
    wanted.mode = invocation.has("--check") ? Mode::check : Mode::migrate;
    return wanted;
}

ImageSource source_named(const std::string& name) {
    if (name.ends_with(".toml")) return {ImageSource::Kind::definition, name};
    const bool is_file = benchmark::is_image_path(name) || name.ends_with(".squashfs") ||
                         name.ends_with(".sqsh") || access(name.c_str(), F_OK) == 0;
    return {is_file ? ImageSource::Kind::file : ImageSource::Kind::uenv_label, name};
}

void show_progress(const std::string& line) {
    std::fprintf(stderr, "%s\n", printable(line).c_str());
}

// lfs says nothing until it is done, so progress is the size and the time so far.
StripeResult stripe_with_progress(const std::string& path, StripeParams params) {
    std::error_code unknown;
    const auto bytes = std::filesystem::file_size(path, unknown);
    const auto size =
        unknown ? "" : fmt::format(" ({})", to_text(Size{divide_rounding_up(bytes, 1 << 20)}));
    const auto start = Clock::now();
    auto next_line = start + progress_interval;
    params.announce = [&](const std::string& line) { show_progress(line + size); };
    params.is_stopping = [&] {
        if (const auto now = Clock::now(); now >= next_line) {
            next_line = now + progress_interval;
            show_progress(
                fmt::format("{}: {} s so far", path, (now - start) / std::chrono::seconds(1)));
        }
        return interrupted != 0;
    };
    return benchmark::stripe_image(path, params);
}

Json result_json(const std::string& path, const StripeResult& result) {
    using Outcome = StripeResult::Outcome;
    const char* outcome = "failed";
    if (result.outcome == Outcome::migrated) outcome = "migrated";
    if (result.outcome == Outcome::skipped) outcome = "skipped";
    if (result.outcome == Outcome::narrow) outcome = "narrow";
    return Json::object({{"path", path},
                         {"before", layout_json(result.before)},
                         {"after", layout_json(result.after)},
                         {"outcome", outcome},
                         {"message", result.line}});
}

Result<Exit> prepare(Invocation& invocation) {
    const auto arguments = plugstack_arguments(invocation);
    if (!arguments) return arguments.error();
    Diagnostics diagnostics;
    Names config_problems;
    const auto config = benchmark::read_plugin_config(*arguments, config_problems);
    for (const auto& problem : config_problems) diagnostics.warning({}, problem);
    const auto wanted = wanted_striping(invocation, config);
    if (!wanted) return tl::make_unexpected(wanted.error());

    // Stop lfs and give the lock back before ending.
    for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGPIPE})
        std::signal(signal, [](int) { interrupted = 1; });
    // No node waits here, so a large image gets all the time that it needs.
    const StripeParams params{.plugin_config = config,
                              .wanted = *wanted,
                              .timeout = benchmark::max_timeout,
                              .is_stopping = [] { return interrupted != 0; }};
    benchmark::ImageSources sources;
    for (const auto& name : invocation.values("IMAGE")) sources.push_back(source_named(name));
    const auto found = benchmark::find_images(sources, benchmark::ProcessEnvironment(), params);
    for (const auto& problem : found.problems) diagnostics.error({}, printable(problem));
    invocation.report(diagnostics);

    invocation.document.set("images", Json::array());
    Count failures = found.problems.size();
    bool any_narrow = false;
    for (const auto& path : found.paths) {
        if (interrupted != 0) break;
        const auto result = stripe_with_progress(path, params);
        invocation.print("{}\n", printable(fmt::format("{}: {}", path, result.line)));
        invocation.document["images"].push(result_json(path, result));
        if (result.has_failed()) ++failures;
        any_narrow = any_narrow || result.outcome == StripeResult::Outcome::narrow;
    }
    if (interrupted != 0) return failure("interrupted; every image is intact");
    if (failures > 0)
        return failure("{} could not be {}", counted(failures, "image"),
                       invocation.has("--check") ? "checked" : "prepared");
    return any_narrow ? Exit::finding : Exit::fine;
}

}  // namespace

Command prepare_command() {
    using Kind = Parameter::Kind;
    return {
        .name = "prepare",
        .help = "Restripe images on Lustre now, so that no job's nodes wait for it",
        .parameters =
            {{Kind::positionals, "IMAGE",
              "An image, a uenv label, or an --environment file ending in .toml", "", true},
             {Kind::flag, "--check", "Change nothing, and exit with 1 if an image is narrow"},
             {Kind::option, "--stripe", "The least count (default: the site's)", "COUNT[:SIZE]"}},
        .run = prepare};
}

}  // namespace slurmgate
