// SPDX-License-Identifier: GPL-2.0-or-later
// slurmgate-stage does the work that touches a user's files. The SPANK plugin starts it as that
// user, with the job's options in its environment and the site's on its command line.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>
#include <tuple>
#include <utility>

#include "common/benchmark/run_variables.hpp"
#include "common/images/advice.hpp"
#include "common/run_report/patterns.hpp"
#include "spank/resident/node_directory.hpp"
#include "spank/resident/resident.hpp"
#include "spank/runtime/signals.hpp"
#include "spank/stage/held_nodes.hpp"
#include "spank/stage/plan.hpp"
#include "spank/stage/run_record.hpp"
#include "spank/stage/supervisor.hpp"

namespace {

using namespace slurmgate;
using namespace slurmgate::benchmark;

constexpr int usage_exit_code = 2;
constexpr const char* usage =
    R"(usage: slurmgate-stage plan|advise|check-patterns [PLUGSTACK_ARGUMENT]...
       slurmgate-stage stripe RUN [PLUGSTACK_ARGUMENT]...
       slurmgate-stage sbatch|salloc|srun PROCESS SOCKET JOB SCRIPT [PLUGSTACK_ARGUMENT]...
       slurmgate-stage task PROCESS SOCKET NODE_DIR DESTINATION TASKS
       slurmgate-stage resident|hold
Started by the benchmark SPANK plugin; see 'srun --help' for its options.
)";

Names from(const Arguments& words, std::ptrdiff_t first) {
    return {words.begin() + first, words.end()};
}

int status_for(bool has_succeeded) {
    return W_EXITCODE(has_succeeded ? EXIT_SUCCESS : EXIT_FAILURE, 0);
}

// Descriptors that Slurm left open, such as a task's PMI socket, must close when the work ends.
Work take_work(Work::Kind kind, const Arguments& words) {
    const Strings processes = split(words[1]);
    const Strings sockets = split(words[2]);
    const int above_all = STDERR_FILENO + 1 + static_cast<int>(sockets.size());
    std::vector<int> copies;
    for (const auto& socket : sockets)
        copies.push_back(fcntl(std::stoi(socket), F_DUPFD, above_all));
    int next = STDERR_FILENO + 1;
    std::list<Work::Waiting> attempts;
    for (const int copy : copies)
        attempts.push_back(
            {std::stoi(processes.at(attempts.size())), Descriptor(dup2(copy, next++))});
    closefrom(next);
    return {kind, std::move(attempts)};
}

int stripe(const Arguments& words) {
    const auto striped = stripe_all(StageConfig::read(from(words, 2)), words[1]);
    if (is_stopping()) return W_EXITCODE(0, stop_signal());
    if (!striped) return 0;
    if (const auto record = ProcessEnvironment().get(run_record_variable)) {
        if (const auto added = add_to_journal({*record}, *striped); !added)
            say("warning: " + added.error());
    }
    return status_for(!striped->step.has_failed());
}

// If this copy fails, the resident's will, and the supervisor says so.
int supervise_task(const Arguments& words) {
    Work work = take_work(Work::Kind::task, words);
    work.start({});
    std::optional<int> status;
    while (!status) status = work.await();
    const NodeDirectory directory(words[3],
                                  ProcessEnvironment().get("SLURMD_NODENAME").value_or(""));
    if (directory.is_last_of(std::stoul(words[5]))) std::ignore = directory.gather(words[4], 0);
    return *status;
}

int check_patterns(const RunOptions& run_options) {
    const auto patterns = OutputPatterns::compile(run_options.metric_patterns,
                                                  run_options.success_pattern.value_or(""));
    if (!patterns) say("error: " + patterns.error());
    return status_for(patterns.has_value());
}

// Returns a wait status.
int dispatch(const Arguments& words) {
    const auto is = [&](std::string_view role, std::size_t fewest_arguments) {
        return words.size() > fewest_arguments && words[0] == role;
    };
    if (is("plan", 0)) {
        const StageConfig config = StageConfig::read(from(words, 1));
        return status_for(print_plan(config) || !config.run_options.strict);
    }
    if (is("check-patterns", 0))
        return check_patterns(StageConfig::read(from(words, 1)).run_options);
    if (is("resident", 0) || is("hold", 0)) {
        words[0] == "hold" ? hold_this_node() : run_resident();
        return 0;
    }
    if (is("advise", 0)) {
        const StageConfig config = StageConfig::read(from(words, 1));
        for (const auto& line :
             advise_on_images(config.run_options, config.plugin_config, ProcessEnvironment()))
            say(line);
        return 0;
    }
    if (is("stripe", 1)) return stripe(words);
    if (is("task", 5)) return supervise_task(words);
    for (const auto& [role, kind] :
         {std::pair{"sbatch", Work::Kind::task}, std::pair{"salloc", Work::Kind::command},
          std::pair{"srun", Work::Kind::srun}}) {
        if (!is(role, 4)) continue;
        Work work = take_work(kind, words);
        return supervise(work, static_cast<std::uint32_t>(std::stoul(words[3])), words[4],
                         StageConfig::read(from(words, 5)));
    }
    std::fputs(usage, stderr);
    return W_EXITCODE(usage_exit_code, 0);
}

}  // namespace

int main(int argc, char** argv) try {
    block_signals();
    exit_with_status(dispatch(Names(argv + 1, argv + argc)));
} catch (const std::exception& error) {
    std::fprintf(stderr, "benchmark: error: %s\n", error.what());
    return usage_exit_code;
}
