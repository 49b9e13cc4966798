// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/client/tuning_options.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <string>

#include "common/base/files.hpp"
#include "common/client/benchmark_options.hpp"
#include "common/job/canonical.hpp"
#include "common/job/spellings.hpp"

namespace slurmgate {
namespace {

using typed::OptionSetter;
using typed::Value;

template <auto member, auto spell>
Result<> spelled(Job& job, const Value& value) {
    return typed::assign(job.*member, spell(value.text));
}

// Without a value it is on.
template <auto member>
Result<> toggle(Job& job, const Value& value) {
    const std::string word = lower(value.text);
    const bool on = contains(Names{"", "1", "yes", "set"}, word);
    if (!on && !contains(Names{"0", "no", "off"}, word))
        return failure("'{}' is neither on nor off", value.text);
    job.*member = on;
    return {};
}

template <auto member>
Result<> count_from_zero(Job& job, const Value& value) {
    return typed::assign(job.*member, parse_count(value.text.empty() ? "0" : value.text));
}

Result<> set_priority(Job& job, const Value& value) {
    constexpr Count top = 0xFFFF'FFFD;
    const auto priority = lower(value.text) == "top" ? top : parse_count(value.text);
    if (!priority || *priority > top) return failure("'{}' is not a priority", value.text);
    job.priority = *priority > 0 ? std::optional(*priority) : std::nullopt;
    return {};
}

// With more than a second to wait, the client waits, and the controller is not told.
Result<> set_immediate(Job& job, const Value& value) {
    return parse_count(value.text.empty() ? "1" : value.text).map([&](Count seconds) {
        job.immediate = seconds == 1;
    });
}

Result<> set_x11(Job& job, const Value& value) {
    job.x11 = value.text.empty() ? "all" : lower(value.text);
    if (!contains(Names{"all", "batch", "first", "last"}, job.x11)) job.x11.clear();
    return {};
}

constexpr auto tuning_table = std::to_array<OptionSetter>({
    {"acctg-freq", typed::text<&Job::acctg_freq>},
    {"batch", typed::text<&Job::batch_constraint>},
    {"bb", typed::text<&Job::burst_buffer>},
    {"cluster-constraint", typed::text<&Job::cluster_constraint>},
    {"clusters", typed::list<&Job::clusters>},
    {"consolidate-segments", typed::constant<&Job::consolidate_segments>},
    {"container", typed::text<&Job::container>},
    {"container-id", typed::text<&Job::container_id>},
    {"container-type", typed::text<&Job::container_type>},
    {"context", typed::text<&Job::context>},
    {"core-spec", count_from_zero<&Job::core_spec>},
    {"cpu-bind", spelled<&Job::cpu_bind, spelling::cpu_bind>},
    {"cpu-freq", spelled<&Job::cpu_freq, spelling::cpu_freq>},
    {"delay-boot", typed::delay<&Job::delay_boot>},
    {"distribution", spelled<&Job::distribution, spelling::distribution>},
    {"external", typed::constant<&Job::external>},
    {"extra", typed::text<&Job::extra>},
    {"gpu-bind", typed::text<&Job::gpu_bind>},
    {"gpu-freq", typed::text<&Job::gpu_freq>},
    {"gres-flags", spelled<&Job::gres_flags, spelling::gres_flags>},
    {"immediate", set_immediate},
    {"kill-on-invalid-dep", toggle<&Job::kill_on_invalid_dep>},
    {"mem-bind", spelled<&Job::mem_bind, spelling::mem_bind>},
    {"mem-update", spelled<&Job::mem_update, spelling::mem_update>},
    {"network", typed::text<&Job::network>},
    {"no-kill", toggle<&Job::no_kill>},
    {"oom-kill-step", toggle<&Job::oom_kill_step>},
    {"open-mode", spelled<&Job::open_mode, spelling::open_mode>},
    {"power",
     [](Job& job, const Value& value) -> Result<> {
         job.power = lower(value.text) == "level" ? Names{"level"} : Names();
         return {};
     }},
    {"priority", set_priority},
    {"profile", spelled<&Job::profile, spelling::profile>},
    {"pty", typed::constant<&Job::pty>},
    {"reboot", typed::constant<&Job::reboot>},
    {"resv-ports", count_from_zero<&Job::resv_ports>},
    {"segment", typed::count<&Job::segment>},
    {"signal", spelled<&Job::signal, spelling::signal>},
    {"spread-job", typed::constant<&Job::spread_job>},
    {"spread-segments", typed::constant<&Job::spread_segments>},
    {"stepmgr", typed::constant<&Job::stepmgr>},
    {"switches", typed::switches},
    {"thread-spec", typed::count<&Job::thread_spec>},
    {"tres-bind", typed::tres_bind},
    {"use-min-nodes", typed::constant<&Job::use_min_nodes>},
    {"wait-all-nodes", toggle<&Job::wait_all_nodes>},
    {"x11", set_x11},
});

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

std::span<const OptionSetter> tuning_meanings() { return tuning_table; }

Result<> complete_tuning(Client client, const GivenOptions& options, const ClientCall& call,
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
