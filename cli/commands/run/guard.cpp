// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/run/guard.hpp"

#include <fcntl.h>
#include <poll.h>
#include <re2/re2.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

#include "common/base/json.hpp"
#include "common/base/process.hpp"

namespace slurmgate::running {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr std::array stop_signals{SIGTERM, SIGINT, SIGHUP, SIGPIPE};
/// An sbatch that is cut short may have submitted a job whose id we would never learn.
constexpr auto sbatch_timeout = 120s;
constexpr auto sbatch_timeout_after_id = 3s;
constexpr auto cancel_timeout = 24h;

volatile std::sig_atomic_t first_signal = 0;
volatile std::sig_atomic_t control_descriptor = -1;

void on_signal(int signal) {
    if (first_signal != 0 && signal != SIGPIPE) _exit(exit_code_for_signal(signal));
    const int saved = errno;
    JobGuard::stop(signal);
    errno = saved;
}

void catch_stop_signals() {
    for (const int signal : stop_signals) {
        // A signal that was ignored, as under nohup, stays ignored.
        if (std::signal(signal, on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
    }
}

std::string read_to_end(int descriptor, bool one_line = false) {
    std::string text;
    std::array<char, 4096> chunk{};
    while (!one_line || !text.ends_with('\n')) {
        const auto count = read(descriptor, chunk.data(), chunk.size());
        if (count <= 0) break;
        text.append(chunk.data(), count);
    }
    return text;
}

/// `run_process` will not do: sbatch may read its script from our standard input.
[[noreturn]] void become_sbatch(const Arguments& words, int output) {
    for (const int signal : stop_signals) std::signal(signal, SIG_DFL);
    std::vector<char*> argv;
    for (const auto& word : words) argv.push_back(const_cast<char*>(word.c_str()));
    argv.push_back(nullptr);
    dup2(output, STDOUT_FILENO);
    execvp(argv[0], argv.data());
    (void)write_all(STDERR_FILENO, fmt::format("slurmgate: cannot run {}: {}\n",
                                               printable(words[0]), error_text(errno)));
    _exit(127);
}

/// The reading and the writing end. A terminal makes sbatch print the id at once even if it keeps
/// running, as with `#SBATCH --wait`.
std::pair<Descriptor, Descriptor> open_channel() {
    constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    Descriptor reader(posix_openpt(flags));
    if (reader && grantpt(reader.get()) == 0 && unlockpt(reader.get()) == 0) {
        Descriptor writer(open(ptsname(reader.get()), flags));
        if (writer) return {std::move(reader), std::move(writer)};
    }
    std::array ends{-1, -1};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return {Descriptor(), Descriptor()};
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Submitted read_announcement(std::string_view output) {
    static const RE2 announcement(R"((?:Submitted batch job )?(\d+)(?:(?:;| on cluster )(\S+))?)");
    Submitted result;
    for (const auto& line : split(output, "\r\n")) {
        if (JobId id = 0; RE2::FullMatch(line, announcement, &id, &result.cluster)) {
            result.id = id;
        } else {
            result.remarks += line + "\n";
        }
    }
    return result;
}

Submitted run_sbatch(const Arguments& words, int control_socket) {
    auto [reader, writer] = open_channel();
    const pid_t child = writer ? fork() : -1;
    if (child < 0) return {.sbatch_exit_code = 127, .remarks = error_text(errno) + "\n"};
    if (child == 0) become_sbatch(words, writer.get());
    writer = Descriptor();
    fcntl(reader.get(), F_SETFL, O_NONBLOCK);

    std::string output;
    int status = 0;
    auto last_wanted = Clock::now();
    while (waitpid(child, &status, WNOHANG) == 0) {
        output += read_to_end(reader.get());
        const bool has_id = read_announcement(output).id.has_value();
        pollfd cut{control_socket, POLLIN, 0};
        if (!has_id && poll(&cut, 1, 0) == 0) last_wanted = Clock::now();
        if (Clock::now() - last_wanted > (has_id ? sbatch_timeout_after_id : sbatch_timeout)) {
            kill(child, SIGKILL);
        }
        std::this_thread::sleep_for(20ms);
    }
    auto result = read_announcement(output + read_to_end(reader.get()));
    result.sbatch_exit_code = exit_code_of(status);
    return result;
}

void cancel(JobId id, const std::string& cluster) {
    // These would filter our job out, or ask a question.
    for (const char* filter : {"ACCOUNT", "BATCH", "FULL", "INTERACTIVE", "NAME", "PARTITION",
                               "QOS", "STATE", "USER", "WCKEY"}) {
        unsetenv(fmt::format("SCANCEL_{}", filter).c_str());
    }
    ProgramCall call{.arguments = {"scancel", "--quiet", std::to_string(id)}, .timeout = 5min};
    if (!cluster.empty()) call.arguments.push_back("--clusters=" + cluster);
    for (const auto deadline = Clock::now() + cancel_timeout; Clock::now() < deadline;) {
        const auto done = run_process(call);
        if (done && done->succeeded()) return;
        std::this_thread::sleep_for(15s);
    }
}

void guard(const Arguments& sbatch, int control_socket) {
    for (const int signal : stop_signals) std::signal(signal, SIG_IGN);
    std::signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_NAME, "slurmgate-guard");
    const auto job = run_sbatch(sbatch, control_socket);

    // Whoever reads our output would otherwise wait for this process too.
    const int nowhere = open("/dev/null", O_RDWR);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
    for (int other = STDERR_FILENO + 1; other < control_socket; ++other) close(other);
    closefrom(control_socket + 1);

    const auto answer = Json::object({{"exit_code", job.sbatch_exit_code},
                                      {"id", job.id},
                                      {"cluster", job.cluster},
                                      {"remarks", job.remarks}});
    (void)write_all(control_socket, answer.compact() + "\n");
    const bool dismissed = !read_to_end(control_socket, true).empty();
    if (job.id && !dismissed) cancel(*job.id, job.cluster);
}

}  // namespace

Result<JobGuard> JobGuard::submit(const Arguments& sbatch) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        return failure("cannot start the process that guards the job: {}", error_text(errno));
    }
    Descriptor ours(ends[0]);
    const Descriptor theirs(ends[1]);
    const pid_t child = fork();
    if (child < 0) {
        return failure("cannot start the process that guards the job: {}", error_text(errno));
    }
    if (child == 0) {
        ours = Descriptor();
        setsid();
        // The second fork hides the guard from a runner that kills a whole process tree.
        if (fork() == 0) guard(sbatch, theirs.get());
        _exit(0);
    }
    waitpid(child, nullptr, 0);
    control_descriptor = ours.get();
    catch_stop_signals();
    return JobGuard(std::move(ours));
}

Result<Submitted> JobGuard::submitted() {
    const auto answer = Json::parse(read_to_end(control_socket_.get(), true));
    if (!answer) {
        return failure("the process that runs sbatch has died; look for the job with squeue --me");
    }
    Submitted job{.sbatch_exit_code = static_cast<int>((*answer)["exit_code"].number().value_or(1)),
                  .cluster = (*answer)["cluster"].text().value_or(""),
                  .remarks = (*answer)["remarks"].text().value_or("")};
    if (const auto id = (*answer)["id"].number()) job.id = static_cast<JobId>(*id);
    return job;
}

void JobGuard::dismiss() {
    control_descriptor = -1;
    send(control_socket_.get(), "\n", 1, MSG_NOSIGNAL);
}

void JobGuard::stop(int signal) {
    if (first_signal == 0) first_signal = signal;
    shutdown(control_descriptor, SHUT_WR);
}

int JobGuard::stop_signal() { return first_signal; }

}  // namespace slurmgate::running
