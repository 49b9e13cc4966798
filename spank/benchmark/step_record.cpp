// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/benchmark/step_record.hpp"

#include <slurm/slurm.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "common/benchmark/commands.hpp"
#include "common/benchmark/images.hpp"
#include "common/benchmark/journal.hpp"
#include "common/benchmark/run_variables.hpp"
#include "common/benchmark/secrets.hpp"
#include "spank/benchmark/command_line.hpp"
#include "spank/guarded.hpp"

namespace slurmgate::benchmark {
namespace {

struct RecordedStep {
    pid_t process = getpid();
    std::string key;
    bool may_fail = false;
    bool is_closed = false;
};

// Never destroyed, since it is used at exit.
RecordedStep& recorded_step() {
    static auto* const step = new RecordedStep;
    return *step;
}

void add_entry(JournalEntry entry) {
    const auto record = ProcessEnvironment().get(run_record_variable);
    // The record is gone once the job's work has ended.
    if (!record || access(record->c_str(), F_OK) != 0) return;
    entry["marks"] = marks_now(
        {*record},
        parse_paths(ProcessEnvironment().get(run_output_variable).value_or("")).value_or(Names()));
    if (const auto added = add_to_journal({*record}, entry); !added)
        slurm_error("benchmark: %s", printable(added.error()).c_str());
}

std::string image_paths(const Arguments& command, const Environment& environment) {
    Names paths = images_among(command);
    for (const auto& source : images_in_use(environment, Moment::launch)) {
        if (source.kind == ImageSource::Kind::file) add_once(paths, source.name);
    }
    // The supervisor knows the originals of the local copies.
    if (const auto directory = environment.get(run_node_directory_variable))
        std::erase_if(paths, [&](const std::string& path) {
            return path.starts_with(*directory) || path.starts_with('$');
        });
    std::error_code error;
    for (auto& path : paths) path = std::filesystem::absolute(path, error).lexically_normal();
    return join(paths, "\n");
}

void add_start(Arguments command, JournalEntry entry) {
    const ProcessEnvironment environment;
    RecordedStep& step = recorded_step();
    step.key = random_token();
    // The arguments of mpirun's daemons may hold its keys.
    const auto daemon = std::ranges::find_if(command, is_mpi_daemon);
    if (daemon != command.end()) command = Arguments{*daemon};
    // So that the command is the same in each run.
    if (const auto directory = environment.get(run_node_directory_variable)) {
        for (auto& word : command) word = replace_all(word, *directory, "$BENCHMARK_NODE_DIR");
    }
    entry.insert({
        {"kind", "start"},
        {"key", step.key},
        {"attempt", environment.get(run_attempt_variable).value_or("0")},
        {"time", std::to_string(seconds_now())},
        {"command", recorded_command(command, Secrets().add_those_of(own_command_line()))},
        {"may_fail", step.may_fail ? "1" : "0"},
        {"modules", environment.get("LOADEDMODULES").value_or("")},
        {"images", image_paths(command, environment)},
    });
    add_entry(entry);
}

void add_end(int status, void* /*argument*/) {
    guarded("benchmark", "exit", [&] {
        RecordedStep& step = recorded_step();
        if (getpid() != step.process || std::exchange(step.is_closed, true)) return;
        if (step.key.empty() && status == 0) return;
        if (step.key.empty()) add_start(own_command_line(), {});
        add_entry({{"kind", "end"},
                   {"key", step.key},
                   {"time", std::to_string(seconds_now())},
                   {"exit_code", std::to_string(static_cast<unsigned char>(status))}});
    });
}

}  // namespace

void record_exit_of_srun() {
    if (!ProcessEnvironment().get(run_record_variable)) return;
    recorded_step();
    on_exit(add_end, nullptr);
}

void note_step_options(const RunOptions& run_options) {
    recorded_step().may_fail = run_options.may_fail;
}

void record_launch(const Hook& hook) {
    if (!ProcessEnvironment().get(run_record_variable)) return;
    const auto number = [&](spank_item_t item) {
        std::uint32_t value = 0;
        spank_get_item(hook.handle, item, &value);
        return value;
    };
    // salloc may run its shell in a step.
    recorded_step().is_closed = number(S_JOB_STEPID) > SLURM_MAX_NORMAL_STEP_ID;
    if (recorded_step().is_closed) return;
    add_start(hook.command(), {{"step", std::to_string(number(S_JOB_STEPID))},
                               {"nodes", std::to_string(number(S_JOB_NNODES))},
                               {"tasks", std::to_string(number(S_JOB_TOTAL_TASK_COUNT))}});
    // Handlers run in reverse order, and the end must be noted before a supervisor hears of it.
    record_exit_of_srun();
}

}  // namespace slurmgate::benchmark
