// SPDX-License-Identifier: GPL-2.0-or-later
// What PBS scripts need beyond Slurm's spank_pbs.so. Both hooks that touch files run as the user.
#include <fcntl.h>
#include <slurm/slurm.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "bridge/api/hostlist.hpp"
#include "common/base/files.hpp"
#include "common/base/units.hpp"
#include "common/script/pbs_directives.hpp"
#include "spank/guarded.hpp"

namespace {

using namespace slurmgate;

constexpr const char* ignore_variable = "SBATCH_IGNORE_PBS";
constexpr std::size_t max_script_size = std::size_t{4} << 20U;
constexpr std::size_t max_variable_size = std::size_t{128} << 10U;
constexpr Count max_tasks_per_node = 65533;

// The variables that this plugin set for sbatch alone.
std::vector<const char*>& own_variables() {
    static std::vector<const char*> names;
    return names;
}

// sbatch's options are not parsed yet, so take the first argument that names a file starting with
// `#!`.
std::string script_of_this_command(Names& options) {
    std::ifstream arguments("/proc/self/cmdline");
    std::string word;
    std::getline(arguments, word, '\0');
    if (std::filesystem::path(word).filename() != "sbatch") return {};
    while (std::getline(arguments, word, '\0')) {
        options.push_back(word);
        std::error_code unreadable;
        if (!std::filesystem::is_regular_file(word, unreadable)) continue;
        auto text = read_file(word, max_script_size).value_or("");
        if (text.starts_with("#!")) return text;
    }
    return {};
}

// sbatch refuses these beside the options that it makes of a chunk.
bool conflicts_with_chunks(const Names& options) {
    return std::any_of(options.begin(), options.end(), [](const std::string& word) {
        return word.starts_with("--mem-per-") || word.starts_with("--cpus-per-gpu") ||
               word.starts_with("--ntasks-per-gpu");
    });
}

// NOLINTBEGIN(concurrency-mt-unsafe): sbatch has one thread here.
void tell_sbatch(const char* variable, const std::string& value) {
    if (std::getenv(variable) == nullptr && setenv(variable, value.c_str(), 1) == 0)
        own_variables().push_back(variable);
}

// sbatch fails on `-P`, `ncpus=4+2:...` or `mem=8gb:ngpus=1` before the controller sees the script.
// The controller translates the #PBS lines itself, so sbatch is told to ignore them in such a
// script.
void hide_lines_that_stop_sbatch() {
    if (std::getenv(ignore_variable) != nullptr) return;
    Names options;
    const auto script = pbs::read_script(script_of_this_command(options));
    const bool has_conflict =
        conflicts_with_chunks(options) || conflicts_with_chunks(script.sbatch_words);
    if (!script.stops_sbatch && (!has_conflict || script.find("select") == nullptr)) return;
    Names left = script.left_to_sbatch();
    std::erase(left, "-v");
    std::erase(left, "-W umask");
    if (!left.empty()) {
        slurm_info(
            "pbs: if sbatch cannot read this script's #PBS lines, move %s to an #SBATCH line",
            join(left).c_str());
        return;
    }
    // The controller cannot make up for these two.
    Strings exported{"ALL"};
    for (const auto& [name, value] : script.directives) {
        if (name == "-v") exported.push_back(value);
    }
    if (exported.size() > 1) tell_sbatch("SBATCH_EXPORT", join(exported, ","));
    // sbatch reads this one late, and sets it for every job anyway.
    if (const auto* mask = script.find("-W umask")) setenv("SLURM_UMASK", mask->c_str(), 0);
    tell_sbatch(ignore_variable, "1");
}

// Otherwise the controller, and any sbatch in the job, would think that the user set them.
void stop_hiding() {
    for (const char* variable : own_variables()) unsetenv(variable);
}
// NOLINTEND(concurrency-mt-unsafe)

std::string job_variable(spank_t handle, const char* name) {
    std::string value(max_variable_size, '\0');
    if (spank_getenv(handle, name, value.data(), static_cast<int>(value.size())) != ESPANK_SUCCESS)
        return {};
    value.resize(value.find('\0'));
    return value;
}

// A line for each rank, from `n[1-3]` and `8(x2),4`.
Result<std::string> node_lines(const std::string& nodelist, std::string_view tasks_per_node) {
    const auto nodes = bridge::expand_hostlist(nodelist);
    if (!nodes) return tl::make_unexpected(nodes.error());
    std::string lines;
    auto node = nodes->begin();
    for (const auto& run : split(tasks_per_node)) {
        const Strings numbers = split(run, "(x)");
        const auto tasks = parse_count(numbers.empty() ? "" : numbers.front());
        if (!tasks || *tasks > max_tasks_per_node) return failure("'{}' counts no tasks", run);
        Count repeats = numbers.size() > 1 ? parse_count(numbers[1]).value_or(1) : 1;
        for (; repeats > 0 && node != nodes->end(); --repeats, ++node) {
            for (Count task = 0; task < *tasks; ++task) lines += *node + "\n";
        }
    }
    return lines;
}

// A file in memory that the script holds open: it ends with the job, and nobody has to remove it.
Result<std::string> in_memory_file(std::string_view text) {
    // Above the numbers that scripts choose for themselves.
    constexpr int first_descriptor = 700;
    const Descriptor file(memfd_create("pbs_nodefile", MFD_CLOEXEC));
    if (!file) return tl::make_unexpected(error_text(errno));
    if (const auto written = write_all(file.get(), text); !written)
        return tl::make_unexpected(written.error());
    const int kept = fcntl(file.get(), F_DUPFD, first_descriptor);
    if (kept < 0) return tl::make_unexpected(error_text(errno));
    return fmt::format("/proc/{}/fd/{}", getpid(), kept);
}

void prepare_script(spank_t handle) {
    std::uint32_t step = 0;
    if (spank_get_item(handle, S_JOB_STEPID, &step) != ESPANK_SUCCESS || step != SLURM_BATCH_SCRIPT)
        return;
    // A job that another job submitted has inherited a path that is gone.
    if (job_variable(handle, "PBS_NODEFILE").starts_with("/proc/"))
        spank_unsetenv(handle, "PBS_NODEFILE");
    if (job_variable(handle, pbs::marker_variable).empty()) return;
    spank_unsetenv(handle, pbs::marker_variable);
    for (const auto& [name, source] : std::initializer_list<std::array<const char*, 2>>{
             {"PBS_QUEUE", "SLURM_JOB_PARTITION"},
             {"PBS_O_QUEUE", "SLURM_JOB_PARTITION"},
             {"PBS_O_HOST", "SLURM_SUBMIT_HOST"},
             {"PBS_ACCOUNT", "SLURM_JOB_ACCOUNT"},
             {"PBS_ARRAYID", "SLURM_ARRAY_TASK_ID"},
             {"PBS_NP", "SLURM_NTASKS"},
             {"PBS_NUM_NODES", "SLURM_JOB_NUM_NODES"}}) {
        if (const auto value = job_variable(handle, source); !value.empty())
            spank_setenv(handle, name, value.c_str(), 1);
    }
    const auto path = node_lines(job_variable(handle, "SLURM_JOB_NODELIST"),
                                 job_variable(handle, "SLURM_TASKS_PER_NODE"))
                          .and_then(in_memory_file);
    if (path) {
        spank_setenv(handle, "PBS_NODEFILE", path->c_str(), 1);
    } else {
        slurm_error("pbs: there is no $PBS_NODEFILE: %s", printable(path.error()).c_str());
    }
}

}  // namespace

extern "C" {

extern const char plugin_name[] = "pbs_extras";
extern const char plugin_type[] = "spank";
extern const unsigned int plugin_version = SLURM_VERSION_NUMBER;
extern const unsigned int spank_plugin_version = 1;

int slurm_spank_init(spank_t /*handle*/, int /*count*/, char** /*arguments*/) {
    return spank_context() == S_CTX_ALLOCATOR ? guarded("pbs", "init", hide_lines_that_stop_sbatch)
                                              : 0;
}

int slurm_spank_init_post_opt(spank_t /*handle*/, int /*count*/, char** /*arguments*/) {
    return guarded("pbs", "init_post_opt", stop_hiding);
}

int slurm_spank_task_init(spank_t handle, int /*count*/, char** /*arguments*/) {
    return guarded("pbs", "task_init", [&] { prepare_script(handle); });
}

}  // extern "C"
