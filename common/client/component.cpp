// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/client/component.hpp"

#include <array>

#include "common/base/files.hpp"
#include "common/base/hostlist.hpp"
#include "common/client/derivation.hpp"
#include "common/client/tuning_options.hpp"
#include "common/job/canonical.hpp"
#include "common/job/option_values.hpp"

namespace slurmgate {
namespace {

using typed::OptionSetter;
using typed::Value;

// Since 23.02 also a list of sizes, `2,4,8`, or a range with a step, `2-8:2`.
Result<> set_nodes(Job& job, const Value& value) {
    std::vector<Count> sizes;
    for (const auto& item : split(value.text)) {
        const auto range = typed::read_range(item.substr(0, item.find(':')));
        if (!range) return tl::make_unexpected(range.error());
        sizes.insert(sizes.end(), {range->least, range->most.value_or(range->least)});
    }
    if (sizes.empty()) return failure("it needs a count such as 2 or a range such as 2-4");
    job.min_nodes = *std::min_element(sizes.begin(), sizes.end());
    job.max_nodes = *std::max_element(sizes.begin(), sizes.end());
    if (job.max_nodes == 0U) job.max_nodes.reset();
    return {};
}

Result<> set_sharing(Job& job, const Value& value) {
    const std::string kind = lower(value.text);
    if (kind.empty() || kind == "exclusive" || kind == "allocation" || kind == "topo") {
        job.sharing = Sharing::exclusive;
    } else if (kind == "user") {
        job.sharing = Sharing::exclusive_to_user;
    } else if (kind == "mcs") {
        job.sharing = Sharing::exclusive_to_mcs;
    } else if (kind == "oversubscribe") {
        job.sharing = Sharing::oversubscribe;
    } else {
        return failure("'{}' is not one of user, mcs and topo", value.text);
    }
    return {};
}

Result<> set_requeue(Job& job, const Value& value) {
    if (!value.text.empty() && lower(value.text) != "expedite")
        return failure("its one value is 'expedite', not '{}'", value.text);
    job.requeue = true;
    job.expedited_requeue |= !value.text.empty();
    return {};
}

Result<> add_resources(Job& job, const Value& value) {
    job.licenses = Licenses::from_text(
        job.licenses.items.empty() ? std::string(value.text)
                                   : fmt::format("{},{}", job.licenses.to_text(), value.text));
    return {};
}

// `-B sockets[:cores[:threads]]`, where `*` leaves one open.
Result<> set_node_shape(Job& job, const Value& value) {
    std::string_view rest = value.text;
    for (auto* member : {&job.sockets_per_node, &job.cores_per_socket, &job.threads_per_core}) {
        const auto part = rest.substr(0, rest.find(':'));
        rest.remove_prefix(std::min(part.size() + 1, rest.size()));
        member->reset();
        if (part.empty() || part == "*") continue;
        const auto least = typed::read_count(part.substr(0, part.find('-')), typed::small);
        if (auto done = typed::assign(*member, least); !done) return done;
    }
    return {};
}

Result<> set_hint(Job& job, const Value& value) {
    for (const auto& hint : split(lower(value.text))) {
        if (hint == "compute_bound") {
            job.sockets_per_node = job.cores_per_socket = std::nullopt;
        } else if (hint == "memory_bound") {
            job.cores_per_socket = 1;
        } else if (hint != "multithread" && hint != "nomultithread") {
            return failure(
                "'{}' is not one of compute_bound, memory_bound, multithread and nomultithread",
                hint);
        }
        job.threads_per_core = hint == "multithread" ? std::nullopt : std::optional<Count>(1);
    }
    return {};
}

Result<> add_mail_types(Job& job, const Value& value) {
    const auto types = parse_mail_types(value.text);
    if (!types || types->empty()) return types.map([](const Names&) {});
    return typed::assign(job.mail_type, parse_mail_types(join(job.mail_type) + "," + join(*types)));
}

Result<> add_gres(GresList& list, std::string_view text) {
    return typed::read_gres(text).map(
        [&](const GresList& more) { list.insert(list.end(), more.begin(), more.end()); });
}

template <auto member>
Result<> add_gpus(Job& job, const Value& value) {
    Strings entries = split(value.text);
    for (auto& entry : entries) entry.insert(0, "gpu:");
    return add_gres(job.*member, join(entries, ","));
}

Result<> set_tres_per_task(Job& job, const Value& value) {
    job.licenses_per_task = licenses_in_tres(value.text);
    for (const auto& entry : split(value.text)) {
        Result<> done;
        if (entry.starts_with("cpu")) {
            done = typed::assign(job.cpus_per_task,
                                 typed::read_count(split(entry, "=:").back(), typed::small));
        } else if (!is_other_tres(entry)) {
            done = add_gres(job.tres_per_task, entry);
        }
        if (!done) return done;
    }
    return {};
}

// Applied to each use, in the order given.
constexpr auto meanings = std::to_array<OptionSetter>({
    {"account", typed::text<&Job::account>},
    {"array", typed::text<&Job::array>},
    {"begin", typed::instant<&Job::begin>},
    {"benchmark",
     [](Job& job, const Value& value) -> Result<> {
         job.benchmark = read_benchmark_switch(value.text.empty() ? "on" : value.text);
         return {};
     }},
    {"chdir", typed::text<&Job::chdir>},
    {"comment", typed::text<&Job::comment>},
    {"constraint", typed::text<&Job::constraint>},
    {"contiguous", typed::constant<&Job::contiguous>},
    {"cores-per-socket", typed::count<&Job::cores_per_socket>},
    {"cpus-per-gpu", typed::count<&Job::cpus_per_gpu>},
    {"cpus-per-task", typed::count<&Job::cpus_per_task>},
    {"deadline", typed::instant<&Job::deadline>},
    {"dependency", typed::text<&Job::dependency>},
    {"error", typed::text<&Job::error>},
    {"exclude", typed::text<&Job::exclude>},
    {"exclusive", set_sharing},
    {"extra-node-info", set_node_shape},
    {"hold", typed::constant<&Job::hold>},
    {"input", typed::text<&Job::input>},
    {"job-name", typed::text<&Job::job_name>},
    {"licenses", typed::licenses},
    {"mail-type", add_mail_types},
    {"mail-user", typed::text<&Job::mail_user>},
    {"mcs-label", typed::text<&Job::mcs_label>},
    {"mem", typed::size<&Job::mem>},
    {"mem-per-cpu", typed::size<&Job::mem_per_cpu>},
    {"mem-per-gpu", typed::size<&Job::mem_per_gpu>},
    {"mincpus", typed::count<&Job::mincpus>},
    {"nice", typed::nice},
    {"no-requeue", typed::constant<&Job::requeue, false>},
    {"nodefile", typed::text<&Job::nodelist>},
    {"nodelist", typed::text<&Job::nodelist>},
    {"nodes", set_nodes},
    {"ntasks", typed::count<&Job::ntasks, typed::large>},
    {"ntasks-per-core", typed::count<&Job::ntasks_per_core>},
    {"ntasks-per-gpu", typed::count<&Job::ntasks_per_gpu>},
    {"ntasks-per-node", typed::count<&Job::ntasks_per_node>},
    {"ntasks-per-socket", typed::count<&Job::ntasks_per_socket>},
    {"output", typed::text<&Job::output>},
    {"overcommit", typed::constant<&Job::overcommit>},
    {"oversubscribe", typed::constant<&Job::sharing, Sharing::oversubscribe>},
    {"partition", typed::list<&Job::partitions>},
    {"prefer", typed::text<&Job::prefer>},
    {"qos", typed::text<&Job::qos>},
    {"requeue", set_requeue},
    {"reservation", typed::text<&Job::reservation>},
    {"sockets-per-node", typed::count<&Job::sockets_per_node>},
    {"threads-per-core", typed::count<&Job::threads_per_core>},
    {"time", typed::time_limit<&Job::time>},
    {"time-min", typed::time_limit<&Job::time_min>},
    {"tmp", typed::size<&Job::tmp>},
    {"wckey", typed::text<&Job::wckey>},
});

// Applied afterwards, to the last use alone, in this order.
constexpr auto late_meanings = std::to_array<OptionSetter>({
    {"gpus", add_gpus<&Job::tres_per_job>},
    {"gpus-per-node", add_gpus<&Job::gres>},
    {"gres", [](Job& job, const Value& value) { return add_gres(job.gres, value.text); }},
    {"gpus-per-socket", add_gpus<&Job::tres_per_socket>},
    {"tres-per-task", set_tres_per_task},
    {"gpus-per-task", add_gpus<&Job::tres_per_task>},
    {"hint", set_hint},
    {"resources", add_resources},
});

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

Result<> resolve_conflicts(GivenOptions& options) {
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

Result<> apply_options(const GivenOptions& options, const ClientCall& call, Job& job) {
    const auto apply = [&](const OptionSetter* meaning, const GivenOption* given) -> Result<> {
        if (meaning == nullptr || given == nullptr) return {};
        const auto done = meaning->set(job, {given->value, call.now, call.timezone});
        return done ? done : failure("{}: {}", given->origin(), done.error());
    };
    const auto tunings = tuning_meanings();
    for (const auto& given : options) {
        if (auto done = apply(find_named(tunings, given.name), &given); !done) return done;
        if (auto done = apply(find_named(meanings, given.name), &given); !done) return done;
    }
    for (const auto& meaning : late_meanings) {
        if (auto done = apply(&meaning, last_use(options, meaning.name)); !done) return done;
    }
    return {};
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
            .and_then([&] { return complete_tuning(client, options, call, job); })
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
    make_canonical(job);
    return job;
}

}  // namespace slurmgate
