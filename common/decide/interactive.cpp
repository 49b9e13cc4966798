// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/interactive.hpp"

#include <algorithm>

#include "common/decide/judge.hpp"
#include "common/job/canonical.hpp"
#include "common/job/constraint.hpp"
#include "common/job/defaults.hpp"
#include "common/job/geometry.hpp"
#include "common/job/size.hpp"

namespace slurmgate {
namespace {

// However few tasks the job has.
Count least_nodes(const Job& job) {
    const Count listed = job.nodelist.names().size();
    return std::max({node_count(job), std::min(listed, job.max_nodes.value_or(listed)),
                     nodes_in_constraint(job.constraint), nodes_in_constraint(job.prefer)});
}

// Slurm gives a job that names no count of nodes the MinNodes of its partition.
Count nodes_forced_by_route(const Job& asked, const Job& granted, Facts& facts) {
    Count most = 0;
    if (granted.min_nodes || asked.partitions == granted.partitions) return most;
    for (const PartitionFacts* partition : partitions_of(granted, facts))
        most = std::max(most, nodes_allowed(granted, *partition, facts).least);
    return most;
}

// A step that asks for any GPU can use those of one type.
bool still_holds(const GresList& granted, const GresList& typed) {
    return std::ranges::all_of(typed, [&](const Gres& one) {
        return one.count == 0 || std::ranges::any_of(granted, [&](const Gres& other) {
                   return other.name == one.name && other.count == one.count &&
                          (one.type.empty() || other.type == one.type);
               });
    });
}

// The request that the user would have to type for the client to start the job as it was granted.
// An option that was left out needs no typing, since the step then takes what the job has.
class Retyping {
  public:
    Retyping(const Job& asked, const Job& granted, Facts& facts)
        : asked_(asked), granted_(granted), typed_(asked) {
        follow_tasks(facts);
        follow_cpus(facts.release());
        follow_gres();
        if (changes(&Job::mem_per_gpu)) take(&Job::mem, &Job::mem_per_cpu, &Job::mem_per_gpu);
        if (!asked.nodelist.names().empty() && asked.nodelist.names() != granted.nodelist.names())
            take(&Job::nodelist);
        if (!std::ranges::includes(granted.exclude.names(), asked.exclude.names()))
            take(&Job::exclude);
    }

    const Job& typed() const { return typed_; }

  private:
    bool changes(auto member) const { return asked_.*member && asked_.*member != granted_.*member; }
    void take(auto... members) { ((typed_.*members = granted_.*members), ...); }

    void follow_tasks(Facts& facts) {
        if (changes(&Job::ntasks_per_gpu)) take(&Job::ntasks_per_gpu);
        // With `-c` alone, srun starts as many tasks as the CPUs of the job's GPUs hold.
        if (!asked_.ntasks && asked_.cpus_per_task && granted_.cpus_per_gpu &&
            !asked_.cpus_per_gpu && mentions_gpus(granted_))
            typed_.ntasks = task_count(granted_);
        if (!asked_.ntasks) return;
        // Within a range, the step takes its tasks from the nodes that it gets.
        if (has_tasks_of_its_nodes(asked_) && has_tasks_of_its_nodes(granted_) &&
            !changes(&Job::ntasks_per_node) && granted_.min_nodes > asked_.min_nodes &&
            granted_.min_nodes <= asked_.max_nodes)
            return;
        const Count nodes =
            std::max(least_nodes(granted_), nodes_forced_by_route(asked_, granted_, facts));
        if (granted_.overcommit && *asked_.ntasks > nodes) take(&Job::overcommit);
        // A step with fewer tasks than nodes even crashes some releases of slurmctld.
        const bool lacks_tasks = nodes > std::max(*asked_.ntasks, least_nodes(asked_));
        if (!lacks_tasks && task_count(granted_) == *asked_.ntasks &&
            !changes(&Job::ntasks_per_node))
            return;
        take(&Job::ntasks);
        if (asked_.ntasks_per_node) take(&Job::ntasks_per_node);
        if (asked_.min_nodes != granted_.min_nodes) take(&Job::min_nodes, &Job::max_nodes);
        if (lacks_tasks) typed_.ntasks = std::max(task_count(granted_), nodes);
        // A step under salloc would still start that many on each node.
        if (has_tasks_of_its_nodes(asked_) && !has_tasks_of_its_nodes(typed_) &&
            !changes(&Job::ntasks_per_node))
            typed_.ntasks_per_node.reset();
    }

    void follow_cpus(SlurmRelease release) {
        const bool is_told =
            release >= SINCE_CLIENTS_FOLLOW_CPUS_PER_TASK && granted_.cpus_per_task;
        if (asked_.cpus_per_task && *asked_.cpus_per_task != granted_.cpus_per_task.value_or(1) &&
            !is_told) {
            take(&Job::cpus_per_task);
            if (asked_.mincpus == asked_.cpus_per_task) typed_.mincpus = typed_.cpus_per_task;
        }
        if (changes(&Job::cpus_per_gpu)) take(&Job::cpus_per_gpu);
        if (changes(&Job::threads_per_core)) take(&Job::threads_per_core);
    }

    // Some clients follow a new `--gres`, but none `--gpus-per-node`, which is the same request.
    void follow_gres() {
        if (std::ranges::all_of(
                gres_lists, [&](auto list) { return still_holds(granted_.*list, asked_.*list); }))
            return;
        for (const auto list : gres_lists) take(list);
    }

    const Job& asked_;
    const Job& granted_;
    Job typed_;
};

void add_gres_options(const Job& job, const Job& other, Arguments& options) {
    if (job.gres != other.gres && !job.gres.empty())
        options.push_back("--gres=" + field_named("gres").as_typed(job, {}).value_or(""));
    for (const auto& [list, option] : {std::pair{&Job::tres_per_job, "gpus"},
                                       std::pair{&Job::tres_per_socket, "gpus-per-socket"},
                                       std::pair{&Job::tres_per_task, "gpus-per-task"}}) {
        if (job.*list == other.*list) continue;
        Strings gpus;
        for (const Gres& gres : job.*list) {
            if (gres.is_gpu()) {
                gpus.push_back(to_text(gres).substr(gres.name.size() + 1));
            } else if (list == &Job::tres_per_task) {
                options.push_back("--tres-per-task=gres/" + to_text(gres));
            }
        }
        if (!gpus.empty()) options.push_back(fmt::format("--{}={}", option, join(gpus, ",")));
    }
}

// The options of `job` in which it differs from `other`.
std::string options_apart_from(const Job& job, const Job& other) {
    Arguments options;
    if (job.min_nodes && (job.min_nodes != other.min_nodes || job.max_nodes != other.max_nodes)) {
        options.push_back(fmt::format("--nodes={}", *job.min_nodes));
        if (job.max_nodes > job.min_nodes) options.back() += fmt::format("-{}", *job.max_nodes);
    }
    for (const char* name :
         {"ntasks", "ntasks_per_node", "ntasks_per_gpu", "cpus_per_task", "cpus_per_gpu",
          "threads_per_core", "mem", "mem_per_cpu", "mem_per_gpu", "nodelist", "exclude"}) {
        const Field& field = field_named(name);
        if (const auto value = field.as_typed(job, {}); value && field.differs(job, other))
            options.push_back(fmt::format("--{}={}", field.option, *value));
    }
    if (job.overcommit && !other.overcommit) options.emplace_back("--overcommit");
    add_gres_options(job, other, options);
    return join(options, " ");
}

std::string what_to_type(const Job& asked, const Job& typed) {
    const std::string wanted = options_apart_from(typed, asked);
    Job certainly_typed = asked;
    if (has_tasks_of_its_nodes(asked)) certainly_typed.ntasks.reset();
    std::string dropped = options_apart_from(certainly_typed, typed);
    if (asked.gres != typed.gres && gpu_count(asked.gres) > 0) dropped += " or --gpus-per-node";
    if (dropped.empty()) return "add " + wanted;
    return wanted.empty() ? "leave out " + dropped
                          : fmt::format("type {} in place of {}", wanted, dropped);
}

Refusal cannot_follow(const std::string& advice) {
    return {Cause::request, "client",
            "the site's policy changes this job in a way that srun and salloc cannot follow; " +
                advice};
}

// The clients do this to a range that the user types.
void keep_nodes_within_tasks(const Job& asked, Job& granted) {
    if (asked.ntasks && granted.max_nodes != asked.max_nodes && granted.max_nodes > asked.ntasks &&
        granted.ntasks == asked.ntasks && least_nodes(granted) <= *asked.ntasks)
        granted.max_nodes = asked.ntasks;
}

bool would_stall(const Job& job, Facts& facts) {
    return std::ranges::none_of(possible_partitions(job, facts), [&](const auto* partition) {
        return placements_in(job, *partition, facts)->cure().empty();
    });
}

// Out of line, since few requests need its stack.
[[gnu::noinline]] std::optional<Refusal> check_against_retyping(Evaluation& evaluation) {
    Facts& facts = evaluation.facts;
    const Retyping retyping(evaluation.asked, evaluation.job, facts);
    const Job& typed = retyping.typed();
    if (typed == evaluation.asked) return std::nullopt;
    Evaluation probe(evaluation.policy, facts, typed, typed, nullptr);
    probe.audited = evaluation.audited;
    probe.take_steps_left(evaluation);
    Messages faults;
    judge(probe, true, faults);
    const bool would_pass = !probe.refusal && !would_stall(probe.job, facts) &&
                            Retyping(typed, probe.job, facts).typed() == typed;
    return cannot_follow(would_pass ? what_to_type(evaluation.asked, typed)
                                    : "submit it with sbatch");
}

}  // namespace

std::optional<Refusal> check_client_follows(Evaluation& evaluation) {
    if (!evaluation.asked.interactive) return std::nullopt;
    keep_nodes_within_tasks(evaluation.asked, evaluation.job);
    return evaluation.effects.empty() ? std::nullopt : check_against_retyping(evaluation);
}

std::optional<Refusal> check_waiting_client_follows(const Job& updated, const Job& granted,
                                                    Facts& facts) {
    if (!updated.interactive || Retyping(updated, granted, facts).typed() == updated)
        return std::nullopt;
    return cannot_follow("cancel it, and start it anew with the change");
}

}  // namespace slurmgate
