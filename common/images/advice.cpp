// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/images/advice.hpp"

#include <string>

#include "common/base/shell.hpp"
#include "common/images/find.hpp"

namespace slurmgate::benchmark {

Messages advise_on_images(const RunOptions& run_options, const PluginConfig& config,
                          const Environment& environment) {
    const auto deadline = std::chrono::steady_clock::now() + advice_timeout;
    StripeParams params{
        .plugin_config = config,
        .wanted = run_options.striping.value_or(config.striping),
        .timeout = advice_timeout,
        .dry_run = true,
        .is_stopping = [&] { return std::chrono::steady_clock::now() >= deadline; }};
    // Not `check`, which also finds fault with images that this user cannot change.
    params.wanted.mode = Striping::Mode::migrate;

    Arguments command{"slurmgate", "prepare"};
    if (stripe_text(params.wanted) != stripe_text(config.striping))
        command.push_back("--stripe=" + stripe_text(params.wanted));
    Strings lines;
    for (const auto& path :
         find_images(images_to_stripe(run_options, environment, Moment::submission), environment,
                     params)
             .paths) {
        const auto result = stripe_image(path, params);
        if (result.outcome != StripeResult::Outcome::planned) continue;
        lines.push_back(fmt::format(
            "warning: {}: has {}, fewer than {}", path,
            counted(result.before.value_or(Layout{}).stripe_count, "stripe"), params.wanted.count));
        command.push_back(path);
    }
    if (!lines.empty())
        lines.push_back("to restripe now, while no node waits, run: " + shell_line(command));
    return lines;
}

}  // namespace slurmgate::benchmark
