// SPDX-License-Identifier: GPL-2.0-or-later
// slurmgate-stage does the work that touches a user's files. The SPANK plugin starts it as that
// user, with the job's options in its environment and the site's on its command line.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>
#include <utility>

#include "common/benchmark/run_variables.hpp"
#include "common/images/advice.hpp"
#include "spank/stage/node_directory.hpp"
#include "spank/stage/plan.hpp"
#include "spank/stage/report_file.hpp"
#include "spank/stage/signals.hpp"
#include "spank/stage/supervisor.hpp"

namespace {

using namespace slurmgate;
using namespace slurmgate::benchmark;

constexpr int usage_exit_code = 2;
constexpr const char* usage = R"(usage: slurmgate-stage plan|advise [PLUGSTACK_ARGUMENT]...
       slurmgate-stage stripe RUN [PLUGSTACK_ARGUMENT]...
       slurmgate-stage sbatch|salloc|srun PROCESS SOCKET JOB [PLUGSTACK_ARGUMENT]...
       slurmgate-stage task PROCESS SOCKET NODE_DIR DESTINATION SECONDS TASKS
       slurmgate-stage create NODE_DIR SECONDS INBOX
       slurmgate-stage unpack NODE_DIR SECONDS INBOX [NAME]...
       slurmgate-stage clear NODE_DIR SECONDS DESTINATION INBOX
Started by the benchmark SPANK plugin; see 'srun --help' for its options.
)";

Names from(const Arguments& words, std::ptrdiff_t first) {
    return {words.begin() + first, words.end()};
}

std::string this_node() { return ProcessEnvironment().get("SLURMD_NODENAME").value_or(""); }

StageConfig config_within(const std::string& seconds) {
    StageConfig config;
    config.run_options.stage_timeout = std::chrono::seconds(std::stol(seconds));
    return config;
}

// Descriptors that Slurm left open, such as a task's PMI socket, must close when the work ends.
Work take_work(Work::Kind kind, const Arguments& words) {
    constexpr int socket = STDERR_FILENO + 1;
    dup2(std::stoi(words[2]), socket);
    closefrom(socket + 1);
    return {kind, std::stoi(words[1]), socket};
}

int stripe(const Arguments& words) {
    const auto striped = stripe_all(StageConfig::read(from(words, 2)), words[1]);
    if (is_stopping()) return W_EXITCODE(0, stop_signal());
    if (!striped) return 0;
    if (const auto journal = ProcessEnvironment().get(run_journal_variable)) {
        if (const auto added = add_to_journal(*journal, *striped); !added)
            say("warning: " + added.error());
    }
    return W_EXITCODE(striped->step.has_failed() ? EXIT_FAILURE : EXIT_SUCCESS, 0);
}

int supervise_task(const Arguments& words) {
    Work work = take_work(Work::Kind::task, words);
    work.start({});
    const int status = work.wait();
    const NodeDirectory directory(words[3], this_node());
    if (!directory.is_last_of(std::stoul(words[6]))) return status;
    if (const auto cleared = directory.clear(words[4], config_within(words[5])); !cleared) {
        say(fmt::format("warning: {}: {}", this_node(), cleared.error()));
    }
    return status;
}

int act_on_node(const Arguments& words) {
    const NodeDirectory directory(words[1], this_node());
    const StageConfig config = config_within(words[2]);
    Result<> done;
    if (words[0] == "create") done = directory.create(words[3]);
    if (words[0] == "unpack") done = directory.unpack(words[3], from(words, 4), config);
    if (words[0] == "clear") done = directory.clear(words[3], config);
    // A stage-in that failed half way leaves the inbox behind.
    if (words[0] == "clear" && is_private_directory(words[4])) remove_tree(words[4]);
    if (done) return 0;
    // The supervisor quotes this line.
    std::fprintf(stderr, "%s: %s\n", this_node().c_str(), printable(done.error()).c_str());
    return W_EXITCODE(EXIT_FAILURE, 0);
}

// Returns a wait status.
int dispatch(const Arguments& words) {
    const auto is = [&](std::string_view role, std::size_t fewest_arguments) {
        return words.size() > fewest_arguments && words[0] == role;
    };
    if (is("plan", 0)) {
        print_plan(StageConfig::read(from(words, 1)));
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
    if (is("task", 6)) return supervise_task(words);
    if (is("create", 3) || is("unpack", 3) || is("clear", 4)) return act_on_node(words);
    for (const auto& [role, kind] :
         {std::pair{"sbatch", Work::Kind::task}, std::pair{"salloc", Work::Kind::command},
          std::pair{"srun", Work::Kind::srun}}) {
        if (!is(role, 3)) continue;
        Work work = take_work(kind, words);
        return supervise(work, static_cast<std::uint32_t>(std::stoul(words[3])),
                         StageConfig::read(from(words, 4)));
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
