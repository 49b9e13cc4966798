// SPDX-License-Identifier: GPL-2.0-or-later
// slurmgate-stage does the work that touches a user's files. The SPANK plugin starts it as that
// user, with the job's options in its environment and the site's on its command line.
#include <csignal>
#include <cstdio>
#include <exception>

#include "common/benchmark/images.hpp"
#include "common/benchmark/request.hpp"
#include "common/images/find.hpp"
#include "common/images/stripe.hpp"

namespace {

using namespace slurmgate;
using namespace slurmgate::benchmark;

volatile std::sig_atomic_t stop_signal = 0;

// Standard output belongs to the job.
void say(const std::string& line) {
    std::fprintf(stderr, "benchmark: %s\n", printable(line).c_str());
}

int stripe_all(const std::string& run, const Names& site_arguments) {
    const ProcessEnvironment environment;
    Names reported_by_the_plugin;
    const Site site = read_site(site_arguments, reported_by_the_plugin);
    const Settings settings = Request::from(environment).settings(site, reported_by_the_plugin);
    const StripeOrder order{.site = site,
                            .wanted = settings.striping.value_or(site.striping),
                            .timeout = settings.stage_timeout,
                            .run = run,
                            .is_stopping = [] { return stop_signal != 0; },
                            .announce = say};
    int status = 0;
    const FoundImages found =
        find_images(images_to_stripe(settings, environment), environment, order);
    for (const auto& problem : found.problems) say("warning: " + problem);
    for (const auto& image : found.paths) {
        const auto result = stripe_image(image, order);
        if (stop_signal != 0) break;
        say(fmt::format("{}{}: {}", result.is_warning() ? "warning: " : "", image, result.line));
        if (result.is_warning()) status = 1;
    }
    return status;
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc < 3 || std::string_view(argv[1]) != "stripe") {
        std::fputs(
            "usage: slurmgate-stage stripe RUN [PLUGSTACK_ARGUMENT]...\n"
            "Started by the benchmark SPANK plugin; see 'srun --help' for its options.\n",
            stderr);
        return 2;
    }
    // Stop lfs and give the lock back before dying.
    for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGPIPE}) {
        std::signal(signal, [](int number) { stop_signal = number; });
    }
    const int status = stripe_all(argv[2], Names(argv + 3, argv + argc));
    if (stop_signal != 0) {
        std::signal(stop_signal, SIG_DFL);
        std::raise(stop_signal);
    }
    return status;
} catch (const std::exception& error) {
    std::fprintf(stderr, "benchmark: warning: %s\n", error.what());
    return 2;
}
