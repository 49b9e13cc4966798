// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/process.hpp"

#include <gtest/gtest.h>

#include <csignal>

namespace slurmgate {
namespace {

using namespace std::chrono_literals;
using Cause = Completion::Cause;

TEST(Process, PassesArgumentsAsTheyAre) {
    const auto end = run_process({{"printf", "%s|", "a b", "$(id)", "*"}, 60s}).value();
    EXPECT_TRUE(end.succeeded());
    EXPECT_EQ(end.output, "a b|$(id)|*|");
}

TEST(Process, KeepsTheStreamsApartAndBounded) {
    const auto end =
        run_process({{"sh", "-c", "head -c 3000000 /dev/zero; echo bad >&2; exit 7"}, 60s}).value();
    EXPECT_EQ(end.code, 7);
    EXPECT_EQ(end.output.size(), Completion::max_captured_bytes);
    EXPECT_EQ(end.errors, "bad\n");
}

TEST(Process, NamesAProgramThatCannotStart) {
    EXPECT_EQ(run_process({{"/no/such"}, 60s}).error(),
              "cannot run /no/such: No such file or directory");
}

TEST(Process, StopsAnEndlessWriterAtTheTimeout) {
    EXPECT_EQ(run_process({{"yes"}, 50ms})->cause, Cause::timed_out);
}

TEST(Process, StopsWhenTheCallerLosesInterest) {
    const auto end = run_process(
        {.arguments = {"sleep", "600"}, .timeout = 60s, .keep_waiting = [] { return false; }});
    EXPECT_EQ(end->cause, Cause::abandoned);
}

TEST(Process, DoesNotHandDownBlockedSignals) {
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
    const auto end = run_process({{"grep", "SigBlk", "/proc/self/status"}, 60s});
    pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
    EXPECT_EQ(end->output, "SigBlk:\t0000000000000000\n");
}

}  // namespace
}  // namespace slurmgate
