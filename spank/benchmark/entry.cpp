// SPDX-License-Identifier: GPL-2.0-or-later
// The symbols that Slurm looks up.
#include <cstdint>

#include "spank/benchmark/hooks.hpp"
#include "spank/guarded.hpp"

namespace {

using namespace slurmgate;
using namespace slurmgate::benchmark;

constexpr const char* plugin = "benchmark";

bool is_submitting() {
    return spank_context() == S_CTX_LOCAL || spank_context() == S_CTX_ALLOCATOR;
}

// On a node the flag is ignored: the options are read from the job's environment, where submission
// put them.
int on_option(int index, const char* text, int remote) {
    bool accepted = remote != 0;
    if (!accepted) {
        guarded(plugin, "option",
                [&] { accepted = accept_flag(options()[static_cast<std::size_t>(index)], text); });
    }
    return accepted ? 0 : -1;
}

// sbatch and salloc ignore a static `spank_options` table.
void register_options(spank_t handle) {
    int index = 0;
    for (const auto& option : options()) {
        constexpr int required_value = 1;
        constexpr int optional_value = 2;
        spank_option entry{const_cast<char*>(option.name),
                           const_cast<char*>(option.placeholder),
                           const_cast<char*>(option.help),
                           option.may_be_bare() ? optional_value : required_value,
                           index++,
                           on_option};
        spank_option_register(handle, &entry);
    }
}

}  // namespace

extern "C" {

// SPANK_PLUGIN would define these as file-local constants in C++.
extern const char plugin_name[] = "benchmark";
extern const char plugin_type[] = "spank";
extern const unsigned int plugin_version = SLURM_VERSION_NUMBER;
extern const unsigned int spank_plugin_version = 1;

int slurm_spank_init(spank_t handle, int count, char** arguments) {
    return guarded(plugin, "init", [&] {
        register_options(handle);
        const Hook hook{handle, Names(arguments, arguments + count)};
        if (is_submitting()) begin_submission(hook);
        if (spank_context() == S_CTX_REMOTE) prepare_container_as_root(hook);
    });
}

int slurm_spank_init_post_opt(spank_t handle, int count, char** arguments) {
    return guarded(plugin, "init_post_opt", [&] {
        const Hook hook{handle, Names(arguments, arguments + count)};
        if (is_submitting()) finish_submission(hook);
        if (spank_context() == S_CTX_REMOTE) prepare_step_as_root(hook);
    });
}

int slurm_spank_local_user_init(spank_t handle, int count, char** arguments) {
    return guarded(plugin, "local_user_init", [&] {
        prepare_launch({handle, Names(arguments, arguments + count)});
    });
}

int slurm_spank_task_init(spank_t handle, int count, char** arguments) {
    return guarded(plugin, "task_init", [&] {
        prepare_task({handle, Names(arguments, arguments + count)});
    });
}

}  // extern "C"
