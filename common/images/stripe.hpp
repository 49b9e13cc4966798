// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "common/benchmark/plugin_config.hpp"
#include "common/images/lfs.hpp"

namespace slurmgate::benchmark {

struct StripeParams {
    /// Levels of --benchmark-verbose.
    static constexpr int decisions = 2;
    static constexpr int commands = 3;

    PluginConfig plugin_config;
    Striping wanted;
    /// For each image, the wait for its lock included.
    std::chrono::seconds timeout{};
    /// Names this run of the job: what failed in one step is not tried again in the next. Empty
    /// outside a job.
    std::string run;
    /// Reads layouts, but takes no lock and writes nothing.
    bool dry_run = false;
    /// Asked several times a second.
    std::function<bool()> is_stopping = [] { return false; };
    /// Called with a message before anything that may take long.
    std::function<void(const std::string&)> announce = [](const std::string&) {};
    /// Called for each decision and command, with its level.
    std::function<void(int, const std::string&)> trace = [](int, const std::string&) {};
};

struct StripeResult {
    enum class Outcome {
        migrated,
        /// It has enough stripes or as many as it can get, is not on Lustre, or is someone else's.
        skipped,
        /// A dry run would have migrated it.
        planned,
        /// `check` found too few stripes.
        narrow,
        failed,
        timed_out,
    };

    Outcome outcome = Outcome::failed;
    /// What was done or why not, without the path.
    std::string line;
    /// Absent off Lustre, and where lfs gave no answer.
    std::optional<Layout> before;
    std::optional<Layout> after;

    bool has_failed() const { return outcome == Outcome::failed || outcome == Outcome::timed_out; }
    bool is_warning() const { return has_failed() || outcome == Outcome::narrow; }
};

/// Restripes one image if it has too few stripes.
StripeResult stripe_image(const std::string& path, const StripeParams& params);

}  // namespace slurmgate::benchmark
