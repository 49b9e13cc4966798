// SPDX-License-Identifier: GPL-2.0-or-later
// slurmgate-stage blocks all signals, and polls for them.
#pragma once

#include <chrono>
#include <csignal>

namespace slurmgate::benchmark {

/// Programs that `run_process` starts are not affected.
void block_signals();
/// SIGTERM, SIGINT or SIGHUP if one is waiting, or 0.
int stop_signal();
inline bool is_stopping() { return stop_signal() != 0; }
/// Consumes the signal if it is pending or arrives within `timeout`. Returns whether it did.
bool take_signal(int signal, std::chrono::milliseconds timeout = {});
void discard_signals();
/// Ends this process with the exit code or signal in `wait_status`, but without a core file.
[[noreturn]] void exit_with_status(int wait_status);

}  // namespace slurmgate::benchmark
