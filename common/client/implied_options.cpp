// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/client/implied_options.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <string>

#include "common/base/files.hpp"
#include "common/client/benchmark_options.hpp"
#include "common/job/canonical.hpp"
#include "common/job/option_values.hpp"
#include "common/job/spellings.hpp"

namespace slurmgate {
namespace {

// srun binds to what other options speak of, unless it is told a level.
void imply_cpu_binding(const GivenOptions& options, Job& job) {
    const auto* hint = last_use(options, "hint");
    std::string level;
    if (hint != nullptr) {
        level = hint->value.ends_with("thread") ? "threads" : "cores";
    } else if (last_use(options, "threads-per-core") != nullptr && job.cpu_bind.empty()) {
        level = "threads";
    } else if (last_use(options, "ntasks-per-core") != nullptr) {
        level = "cores";
    } else if (last_use(options, "ntasks-per-socket") != nullptr) {
        level = "sockets";
    }
    job.cpu_bind = spelling::cpu_bind(level + "," + job.cpu_bind).value_or(job.cpu_bind);
}

std::string submit_host(const ClientCall& call) {
    std::array<char, HOST_NAME_MAX + 1> own{};
    gethostname(own.data(), HOST_NAME_MAX);
    const auto named = call.environment.find("HOSTNAME");
    const std::string host = named != call.environment.end() ? named->second : own.data();
    return host.substr(0, host.find('.'));
}

Names spank_options(const GivenOptions& options) {
    Strings entries;
    for (const auto& given : options) {
        const auto plugin = spank_plugin_of(given.name);
        if (plugin.empty() || last_use(options, given.name) != &given) continue;
        entries.push_back(option_entry(fmt::format("{}_{}", plugin, given.name), given.value));
    }
    return entries;
}

}  // namespace

Result<> add_implied_options(Client client, const GivenOptions& options, const ClientCall& call,
                             Job& job) {
    job.submit_host = submit_host(call);
    job.spank_options = spank_options(options);
    job.benchmark_options = benchmark_entries(options, call);
    if (job.hold) job.priority.reset();
    if (client == Client::salloc && call.release < SINCE_CONTAINER_ID) job.container.clear();
    if (client == Client::srun) {
        job.wait_all_nodes = true;
        // The components of a heterogeneous job share their output files.
        if (job.open_mode.empty() && contains(call.words, ":")) job.open_mode = "append";
        imply_cpu_binding(options, job);
    }
    // An external job is sent no environment.
    if (client == Client::sbatch && !job.external) {
        const auto* exported = last_use(options, "export");
        job.get_user_env = last_use(options, "get-user-env") != nullptr ||
                           (exported != nullptr && lower(exported->value) != "all");
    }
    // sbatch puts this file into the script instead.
    const auto* file = last_use(options, "bbf");
    if (file == nullptr || client == Client::sbatch) return {};
    if (!call.read_script) return failure("--bbf: '{}' cannot be read here", file->value);
    return typed::assign(job.burst_buffer,
                         call.read_script(normal_path(file->value, call.directory)))
        .map_error([](const std::string& error) { return "--bbf: " + error; });
}

}  // namespace slurmgate
