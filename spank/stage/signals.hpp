// SPDX-License-Identifier: GPL-2.0-or-later
// This program blocks its signals and looks for them when it is ready.
#pragma once

#include <chrono>
#include <csignal>

namespace slurmgate::benchmark {

/// Programs that `run_process` starts are not affected.
void block_signals();
/// SIGTERM, SIGINT or SIGHUP if one is waiting, or 0.
int stop_signal();
inline bool is_stopping() { return stop_signal() != 0; }
/// Takes the signal if it is waiting or comes in time.
bool take_signal(int signal, std::chrono::milliseconds patience = {});
void discard_signals();
/// Ends this process as a child with this wait status ended, but without a core file.
[[noreturn]] void end_like(int wait_status);

}  // namespace slurmgate::benchmark
