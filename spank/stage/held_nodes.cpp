// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/held_nodes.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <tuple>

#include "common/base/shell.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::chrono::seconds time_to_hold{30};
constexpr std::chrono::seconds time_to_release{5};
constexpr const char* holding = "holding";

Strings read_within(LineReader& reader, std::chrono::milliseconds timeout) {
    pollfd event{reader.descriptor(), POLLIN, 0};
    return poll(&event, 1, static_cast<int>(timeout.count())) > 0 ? reader.read() : Strings();
}

}  // namespace

HeldNodes::HeldNodes(std::uint32_t job, const Names& nodes, const StageConfig& config) {
    const Arguments command = helper_step(job, nodes, {"--whole"}, "hold");
    config.tell(StageConfig::commands, "running " + shell_line(command));
    Pipe input = open_pipe();
    Pipe output = open_pipe();
    const auto environment = environment_without_job();
    process_ = start_process({.arguments = command, .environment = environment.data()},
                             {input.reader.get(), output.writer.get(), output.writer.get()})
                   .value_or(0);
    input_ = std::move(input.writer);
    output_ = LineReader(std::move(output.reader));
    output.writer = Descriptor();
    std::size_t held = 0;
    for (const Stopwatch watch; held < nodes.size() && output_.descriptor() >= 0 &&
                                watch.left_of(time_to_hold).count() > 0;)
        held += std::ranges::count(read_within(output_, watch.left_of(time_to_hold)), holding);
    has_all_ = held == nodes.size();
}

HeldNodes::~HeldNodes() {
    if (process_ == 0) return;
    input_ = Descriptor();
    for (const Stopwatch watch;
         has_all_ && output_.descriptor() >= 0 && watch.left_of(time_to_release).count() > 0;)
        read_within(output_, watch.left_of(time_to_release));
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
}

void hold_this_node() {
    std::ignore = write_all(STDOUT_FILENO, fmt::format("{}\n", holding));
    for (LineReader input{Descriptor(STDIN_FILENO)}; input.descriptor() >= 0;) input.read();
}

}  // namespace slurmgate::benchmark
