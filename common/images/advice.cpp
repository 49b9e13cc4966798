// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/images/advice.hpp"

#include <string>

#include "common/base/shell.hpp"
#include "common/images/find.hpp"

namespace slurmgate::benchmark {

Messages advise_on_images(const RunOptions& settings, const PluginConfig& site,
                          const Environment& environment) {
    const auto deadline = std::chrono::steady_clock::now() + advice_timeout;
    StripeOrder order{.site = site,
                      .wanted = settings.striping.value_or(site.striping),
                      .timeout = advice_timeout,
                      .dry_run = true,
                      .is_stopping = [&] { return std::chrono::steady_clock::now() >= deadline; }};
    // Not `check`, which also finds fault with images that this user cannot change.
    order.wanted.mode = Striping::Mode::migrate;

    Arguments command{"slurmgate", "prepare"};
    if (stripe_text(order.wanted) != stripe_text(site.striping))
        command.push_back("--stripe=" + stripe_text(order.wanted));
    Strings lines;
    for (const auto& path :
         find_images(images_to_stripe(settings, environment), environment, order).paths) {
        const auto result = stripe_image(path, order);
        if (result.outcome != StripeResult::Outcome::planned) continue;
        lines.push_back(fmt::format(
            "warning: {}: has {}, fewer than {}", path,
            counted(result.before.value_or(Layout{}).stripe_count, "stripe"), order.wanted.count));
        command.push_back(path);
    }
    if (!lines.empty())
        lines.push_back("to restripe now, while no node waits, run: " + shell_line(command));
    return lines;
}

}  // namespace slurmgate::benchmark
