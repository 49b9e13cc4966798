// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/striping.hpp"

#include "common/benchmark/images.hpp"
#include "common/benchmark/run_variables.hpp"
#include "common/images/find.hpp"
#include "common/images/stripe.hpp"
#include "spank/runtime/signals.hpp"

namespace slurmgate::benchmark {

std::optional<Striped> stripe_all(const StageConfig& config, const std::string& run) {
    const ProcessEnvironment environment;
    const auto sources =
        images_to_stripe(config.run_options, environment,
                         config.run_options.dry_run ? Moment::submission : Moment::launch);
    if (sources.empty()) return std::nullopt;
    const Stopwatch watch;
    const StripeParams params{
        .plugin_config = config.plugin_config,
        .wanted = config.run_options.striping.value_or(config.plugin_config.striping),
        .timeout = config.run_options.stage_timeout,
        .run = run,
        .dry_run = config.run_options.dry_run,
        .is_stopping = is_stopping,
        .announce = say,
        .trace = [&](int level, const std::string& line) { config.tell(level, line); }};
    const FoundImages found = find_images(sources, environment, params);
    for (const auto& problem : found.problems) say("warning: " + problem);

    using Outcome = StepResult::Outcome;
    Striped striped{.step =
                        StepResult{found.problems.empty() ? Outcome::skipped : Outcome::failed}};
    Strings lines = found.problems;
    for (const auto& image : found.paths) {
        const auto result = stripe_image(image, params);
        if (is_stopping()) {
            striped.step.outcome = Outcome::failed;
            lines.emplace_back("interrupted");
            break;
        }
        const bool stays_narrow =
            result.after && result.after->stripe_count < params.wanted.count &&
            result.outcome != StripeResult::Outcome::planned && !result.has_failed();
        const bool is_refused = stays_narrow && config.run_options.strict;
        lines.push_back(fmt::format("{}: {}", image, result.line));
        if (result.outcome == StripeResult::Outcome::skipped && (stays_narrow || !result.after) &&
            config.plugin_config.allows_local_images && !environment.get(run_images_variable) &&
            !contains(config.run_options.stripe_files, image))
            lines.back() += "; --benchmark-local-images would copy it to each node";
        if (is_refused)
            lines.back() +=
                fmt::format("; a strict job needs {}, unless you lower --benchmark-stripe",
                            params.wanted.count);
        say((is_refused ? "error: " : result.is_warning() ? "warning: " : "") + lines.back());
        striped.images.push(Json::object({{"path", image},
                                          {"before", layout_json(result.before)},
                                          {"after", layout_json(result.after)},
                                          {"outcome", result.line}}));
        if (striped.step.has_failed()) continue;
        if (result.outcome == StripeResult::Outcome::migrated) striped.step.outcome = Outcome::ok;
        if (result.outcome == StripeResult::Outcome::failed || is_refused)
            striped.step.outcome = Outcome::failed;
        if (result.outcome == StripeResult::Outcome::timed_out)
            striped.step.outcome = Outcome::timeout;
    }
    striped.step.message = join(lines, "; ");
    striped.step.seconds = watch.seconds();
    return striped;
}

}  // namespace slurmgate::benchmark
