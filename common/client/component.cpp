// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/client/component.hpp"

#include <array>

#include "common/base/files.hpp"
#include "common/base/hostlist.hpp"
#include "common/client/apply_options.hpp"
#include "common/client/derivation.hpp"
#include "common/client/implied_options.hpp"
#include "common/job/canonical.hpp"

namespace slurmgate {
namespace {

void forget(GivenOptions& options, std::string_view name) {
    std::erase_if(options, [&](const auto& given) { return given.name == name; });
}

// Of options that exclude each other, a typed one beats a variable. Two of one kind are an error.
Result<> keep_one_of(GivenOptions& options, const Names& alternatives) {
    std::array<GivenOptions, 2> by_source;
    for (const auto& name : alternatives) {
        if (const auto* given = last_use(options, name)) {
            by_source.at(given->variable.empty() ? 0 : 1).push_back(*given);
        }
    }
    const auto& winners = by_source[by_source[0].empty() ? 1 : 0];
    if (winners.size() > 1) {
        return failure("{} and {} exclude each other", winners[0].origin(), winners[1].origin());
    }
    for (const auto& name : alternatives) {
        if (last_use(winners, name) == nullptr) forget(options, name);
    }
    return {};
}

void resolve_hint(GivenOptions& options) {
    const auto* hint = last_use(options, "hint");
    if (hint == nullptr) return;
    const bool is_typed = hint->variable.empty();
    for (const auto* name :
         {"ntasks-per-core", "threads-per-core", "extra-node-info", "cpu-bind"}) {
        const auto* alternative = last_use(options, name);
        if (alternative == nullptr) continue;
        forget(options, is_typed && !alternative->variable.empty() ? name : "hint");
    }
}

// A host list is costly to expand, and only the last of each option counts.
void drop_overridden_host_lists(GivenOptions& options) {
    for (const auto* name : {"exclude", "nodelist"}) {
        auto earlier = std::ranges::count(options, name, &GivenOption::name) - 1;
        std::erase_if(options,
                      [&](const auto& given) { return given.name == name && earlier-- > 0; });
    }
}

Result<> resolve_conflicts(GivenOptions& options) {
    drop_overridden_host_lists(options);
    resolve_hint(options);
    for (const auto* name : {"gpus-per-task", "gpus-per-socket", "ntasks-per-node"}) {
        if (last_use(options, name) != nullptr && last_use(options, "ntasks-per-gpu") != nullptr) {
            return failure("--{} and --ntasks-per-gpu exclude each other", name);
        }
    }
    if (auto done = keep_one_of(options, {"core-spec", "thread-spec"}); !done) return done;
    return keep_one_of(options, {"mem", "mem-per-cpu", "mem-per-gpu"}).and_then([&] {
        return keep_one_of(options, {"cpus-per-task", "cpus-per-gpu"});
    });
}

Result<> read_node_list(NodeList& given, bool is_file, const ClientCall& call) {
    std::string list = given.text();
    if (is_file || contains(list, '/')) {
        if (!call.read_script) return failure("the node file '{}' cannot be read here", list);
        const auto text = call.read_script(normal_path(list, call.directory));
        if (!text) return failure("the node file '{}' cannot be read: {}", list, text.error());
        Strings lines = split(*text, "\n");
        // A line is `name[*tasks] [# comment]`.
        for (auto& line : lines) line = trim(line.substr(0, line.find_first_of("#*")));
        list = join(lines, ",");
    }
    const auto nodes = distinct_hosts(list);
    if (!nodes) return failure("the node list '{}' is not valid: {}", list, nodes.error());
    given = list;
    return {};
}

}  // namespace

Result<Job> build_component(Client client, GivenOptions options, const ClientCall& call,
                            Messages& notes) {
    Job job;
    job.interactive = client != Client::sbatch;
    // Only a batch job's environment reaches the controller.
    const auto variable = call.environment.find("SLURM_BENCHMARK");
    if (!job.interactive && variable != call.environment.end())
        job.benchmark = read_benchmark_switch(variable->second);
    const auto done =
        resolve_conflicts(options)
            .and_then([&] { return apply_options(options, call, job); })
            .and_then([&] { return add_implied_options(client, options, call, job); })
            .and_then([&] {
                const auto* file = last_use(options, "nodefile");
                return read_node_list(job.nodelist,
                                      file != nullptr && file->value == job.nodelist.text(), call);
            })
            .and_then([&] { return read_node_list(job.exclude, false, call); })
            .and_then([&] { return derive_nodes(client, call.release, job); })
            .and_then([&] {
                derive_tasks(client, call.release, last_use(options, "extra-node-info") != nullptr,
                             job, notes);
                return derive_from_gres(job);
            });
    if (!done) return tl::make_unexpected(done.error());
    if (std::ranges::any_of(job.licenses.items, [](const auto& one) { return contains(one, '|'); }))
        return failure("Slurm cannot join licences by both '|' and ','");
    if (job.deadline && job.deadline < job.begin) return failure("--deadline is before --begin");
    // salloc goes to --chdir itself, and reports where it was started.
    if (client == Client::salloc) job.chdir.clear();
    job.chdir = normal_path(job.chdir.empty() ? "." : job.chdir, call.directory);
    if (job.interactive) job.input = job.output = job.error = "";
    make_canonical(job, call.release);
    return job;
}

}  // namespace slurmgate
