// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/run/run.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <optional>
#include <string>

#include "bridge/api/memory.hpp"
#include "cli/commands/run/guard.hpp"
#include "cli/commands/run/job.hpp"
#include "cli/commands/run/output.hpp"
#include "cli/output/output_file.hpp"
#include "cli/slurm/libslurm.hpp"
#include "cli/slurm/messages.hpp"
#include "common/base/process.hpp"
#include "common/base/units.hpp"

namespace slurmgate {
namespace {

using namespace running;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto default_heartbeat = 5min;
/// Enough for Slurm's usual KillWait, so that a cancelled job's last output is shown.
constexpr auto wait_after_stop = 60s;

void say(std::string_view text) {
    (void)write_all(STDERR_FILENO, fmt::format("slurmgate: {}\n", text));
}

/// Sleeps, and notices a closed pipe or terminal even when there is nothing to write.
void pause_for(std::chrono::milliseconds length) {
    std::array<pollfd, 2> streams{{{STDOUT_FILENO, 0, 0}, {STDERR_FILENO, 0, 0}}};
    const auto watched = JobGuard::stop_signal() == 0 ? streams.size() : 0;
    if (poll(streams.data(), watched, static_cast<int>(length.count())) > 0)
        JobGuard::stop(SIGPIPE);
}

/// A short job ends promptly, and a long wait costs the controller two requests a minute.
Clock::duration poll_interval(Clock::duration unchanged_for, const WatchedJob& job) {
    const Clock::duration shortest = 1s + job.parts().size() * 10ms;
    return std::min<Clock::duration>(std::max(shortest, unchanged_for / 10), 30s);
}

/// Returns when the job has ended, or some time after we were stopped.
void follow(WatchedJob& job, OutputStreams& output, Clock::duration heartbeat) {
    auto changed = Clock::now();
    auto last_output = changed;
    auto next_poll = changed;
    std::optional<Clock::time_point> stopped;
    std::string shown_state;
    while (!stopped || Clock::now() - *stopped < wait_after_stop) {
        if (const int signal = JobGuard::stop_signal(); signal != 0 && !stopped) {
            say(fmt::format("{}; cancelling job {}", lower(strsignal(signal)), job.id()));
            stopped = changed = next_poll = Clock::now();
        }
        if (Clock::now() >= next_poll) {
            const auto asked = job.refresh();
            if (job.has_ended()) return;
            const auto latest =
                asked ? job.summary() : fmt::format("no news ({}); still trying", asked.error());
            if (latest != shown_state) {
                shown_state = latest;
                say(fmt::format("job {}: {}", job.id(), shown_state));
                changed = last_output = Clock::now();
            }
            next_poll = Clock::now() + poll_interval(Clock::now() - changed, job);
        }
        const auto copied = output.copy_new(job);
        if (!copied) JobGuard::stop(SIGPIPE);
        if (copied.value_or(false)) last_output = Clock::now();
        if (Clock::now() - last_output >= heartbeat) {
            last_output = Clock::now();
            const Duration age(std::chrono::round<std::chrono::seconds>(last_output - changed));
            say(fmt::format("job {}: {} for {}", job.id(), shown_state, to_text(age)));
        }
        pause_for(copied.value_or(false) ? 20ms : 500ms);
    }
}

Result<Arguments> sbatch_command(Arguments words) {
    if (std::filesystem::path(words.front()).filename() != "sbatch") {
        return failure("run takes an sbatch command, not '{}'; write run -- sbatch ARGS",
                       printable(words.front()));
    }
    bool may_be_value = false;
    for (auto word = words.begin() + 1; word != words.end() && *word != "--"; ++word) {
        if (contains(Names{"--quiet", "-Q"}, *word)) {
            return failure("sbatch {} hides the job's id from run; leave it out", *word);
        }
        const bool is_option = word->starts_with('-');
        // This word is the script, and the rest are its arguments.
        if (!is_option && *word != ":" && (!may_be_value || access(word->c_str(), F_OK) == 0))
            break;
        may_be_value = is_option && word->find('=') == word->npos;
    }
    words.insert(words.begin() + 1, "--parsable");
    return words;
}

Result<Clock::duration> heartbeat_of(const Invocation& invocation) {
    const auto text = invocation.value("--heartbeat");
    if (!text) return default_heartbeat;
    const auto length = parse_duration(*text);
    if (!length || length->seconds() < 1s || length->seconds() > 24h) {
        return failure("--heartbeat takes a time from 1s to 24h, such as 5m, not '{}'",
                       printable(*text));
    }
    return length->seconds();
}

bool is_this_cluster(const std::string& name) {
    if (name.empty()) return true;
    const auto conf = load_configuration();
    return conf && bridge::view_of((*conf)->cluster_name) == name;
}

Exit conclude(Invocation& invocation, const WatchedJob& job) {
    Outcome outcome = job.has_ended() ? job.outcome() : Outcome{"cancelling", 1};
    if (const int signal = JobGuard::stop_signal())
        outcome.exit_code = exit_code_for_signal(signal);
    if (outcome.state == "unknown") {
        say(fmt::format("neither the controller nor sacct knows how job {} ended", job.id()));
    }
    say(fmt::format("job {}: {}, exit code {}", job.id(), outcome.state, outcome.exit_code));
    invocation.document.set("state", outcome.state).set("exit_code", outcome.exit_code);
    return static_cast<Exit>(outcome.exit_code);
}

Result<Exit> run_job(Invocation& invocation) {
    invocation.document.set("job_id", Json()).set("state", Json()).set("exit_code", Json());
    const auto sbatch = sbatch_command(invocation.trailing);
    if (!sbatch) return tl::make_unexpected(sbatch.error());
    const auto heartbeat = heartbeat_of(invocation);
    if (!heartbeat) return tl::make_unexpected(heartbeat.error());
    const auto id_file = invocation.value("--id-file");
    if (id_file && !is_free_or_regular(*id_file))
        return failure("--id-file takes a regular file, not '{}'", printable(*id_file));
    if (const auto started = start_libslurm(); !started)
        return tl::make_unexpected(started.error());
    pause_for(0ms);
    if (JobGuard::stop_signal() != 0) return failure("the output is closed; nothing was submitted");

    // Any return before `dismiss` cancels the job.
    auto guard = JobGuard::submit(*sbatch);
    const auto submitted = guard.and_then([](JobGuard& started) { return started.submitted(); });
    if (!submitted) return tl::make_unexpected(submitted.error());
    const int output_descriptor = invocation.json ? STDERR_FILENO : STDOUT_FILENO;
    (void)write_all(output_descriptor, submitted->remarks);
    if (!submitted->id) {
        if (submitted->sbatch_exit_code != 0) {
            return failure("sbatch ended with exit code {}, and submitted no job",
                           submitted->sbatch_exit_code);
        }
        say("sbatch named no job, so there is nothing to wait for");
        return Exit::fine;
    }

    WatchedJob job(*submitted->id);
    invocation.document.set("job_id", job.id());
    if (!is_this_cluster(submitted->cluster)) {
        return failure("cannot follow job {} on cluster {}, so it is cancelled; run this there",
                       job.id(), submitted->cluster);
    }
    if (id_file) {
        const auto written = replace_file(*id_file, fmt::format("{}\n", job.id()), 0644);
        if (!written) return failure("{}; job {} is cancelled", written.error(), job.id());
    }
    say(fmt::format("submitted job {}", job.id()));

    OutputStreams output(output_descriptor);
    follow(job, output, *heartbeat);
    if (job.has_ended()) guard->dismiss();
    if (const auto unread = output.copy_rest(job)) {
        for (const auto& [path, reason] : *unread) {
            say(fmt::format("cannot read the job's output in {}: {}", printable(path), reason));
        }
    } else {
        JobGuard::stop(SIGPIPE);
    }
    return conclude(invocation, job);
}

}  // namespace

Command run_command() {
    using Kind = Parameter::Kind;
    return {.name = "run",
            .help = "Submit a job, show its output, exit as it does, and cancel it if stopped",
            .parameters = {{Kind::option, "--heartbeat",
                            "Repeat the job's state after this much silence (default: 5m)", "TIME"},
                           {Kind::option, "--id-file", "Write the job's id here once it is known",
                            "FILE"}},
            .trailing = "sbatch ARGS",
            .run = run_job};
}

}  // namespace slurmgate
