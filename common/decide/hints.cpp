// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/hints.hpp"

#include "common/decide/fit.hpp"
#include "common/decide/judge.hpp"
#include "common/job/defaults.hpp"
#include "common/job/node_fit.hpp"
#include "common/job/size.hpp"

namespace slurmgate {
namespace {

constexpr std::size_t max_trials = 64;

/// Those `values` with which the request would be accepted, and keep the value.
Names accepted_values(Evaluation& evaluation, const Field& field, const Names& values,
                      void (*put)(Job&, const std::string&)) {
    // An update's rules depend on what it names, so only the limits can be tried again.
    const bool is_update = evaluation.update != nullptr;
    Names accepted;
    if (is_update && evaluation.overridden.test(field.index)) return accepted;
    for (std::size_t index = 0; index < std::min(values.size(), max_trials); ++index) {
        const auto asked = std::make_unique<Job>(is_update ? evaluation.job : evaluation.asked);
        put(*asked, values[index]);
        const auto trial = std::make_unique<Evaluation>(evaluation.policy, evaluation.facts, *asked,
                                                        *asked, nullptr);
        trial->audited = evaluation.audited;
        trial->take_steps_left(evaluation);
        Messages faults;
        try {
            is_update ? apply_limits(*trial) : judge(*trial, true, faults);
        } catch (const std::runtime_error&) {
            // The refusal stands, also without a hint.
            break;
        }
        evaluation.take_steps_left(*trial);
        if (!trial->refusal && !contains(changes_between(*asked, trial->job), &field))
            accepted.push_back(values[index]);
    }
    return accepted;
}

Names own_qos(Evaluation& evaluation) {
    const Association* association = association_of(evaluation.job, evaluation.facts);
    const Names* usable = association != nullptr ? &association->qos : evaluation.facts.qos_names();
    return usable != nullptr ? *usable : Names();
}

// Options after a colon are for that component alone.
std::string qos_choice(const Names& accepted, const Job& job) {
    return fmt::format(
        "use QOS {}{}", join(accepted, " or "),
        job.het_index
            ? fmt::format(" for component {}, with a --qos among its own options", *job.het_index)
            : "");
}

Names accepted_qos(Evaluation& evaluation) {
    Names others = own_qos(evaluation);
    std::erase(others, effective_qos(evaluation.job, evaluation.facts));
    return accepted_values(evaluation, field_named("qos"), others,
                           [](Job& job, const std::string& qos) { job.qos = qos; });
}

Names accepted_partitions(Evaluation& evaluation, const Layout& layout) {
    Names others;
    for (const auto& partition : layout.partitions) {
        if (!partition.hidden &&
            !find_obstacle(evaluation.policy, evaluation.job, partition, evaluation.facts))
            others.push_back(partition.name);
    }
    return accepted_values(evaluation, field_named("partitions"), others,
                           [](Job& job, const std::string& name) { job.partitions = {name}; });
}

// For a type of GPU that no node has, asking for less or elsewhere would not help.
std::string unknown_gpu_type_hint(const Job& job, const Layout& layout) {
    Names types;
    for (const auto& partition : layout.partitions) {
        // A partition's nodes may be unknown, and have any type.
        if (partition.nodes.empty() && partition.node_count != 0U) return {};
        for (const auto& group : partition.nodes) {
            for (const auto& gres : group.gres) {
                if (gres.is_gpu() && !gres.type.empty()) add_once(types, gres.type);
            }
        }
    }
    for (const auto* list :
         {&job.gres, &job.tres_per_job, &job.tres_per_socket, &job.tres_per_task}) {
        for (const auto& gres : *list) {
            if (!gres.is_gpu() || gres.type.empty() || contains(types, gres.type)) continue;
            if (types.empty()) return "; no GPU of this cluster has a type";
            const auto guess = closest(gres.type, types);
            return fmt::format("; there is no GPU type {}{}; the types are {}", gres.type,
                               guess.empty() ? "" : " (did you mean " + guess + "?)", join(types));
        }
    }
    return {};
}

}  // namespace

std::string usable_qos_hint(Evaluation& evaluation) {
    const Names accepted = accepted_qos(evaluation);
    if (!accepted.empty()) return "; you may use " + join(accepted);
    return fmt::format("; your QOS are {}, but the job needs another change too",
                       join(own_qos(evaluation)));
}

std::string other_qos_hint(Evaluation& evaluation) {
    const Names accepted = accepted_qos(evaluation);
    return accepted.empty() ? "" : ", or " + qos_choice(accepted, evaluation.job);
}

std::string only_other_qos_hint(Evaluation& evaluation) {
    const Names accepted = accepted_qos(evaluation);
    return accepted.empty() ? "" : "; " + qos_choice(accepted, evaluation.job);
}

std::string partition_hint(Evaluation& evaluation) {
    const Job& job = evaluation.job;
    const Layout& layout = *evaluation.facts.layout();
    if (auto hint = unknown_gpu_type_hint(job, layout); !hint.empty()) return hint;
    const Cause cause = evaluation.refusal->cause;
    const auto partitions = partitions_of(job, evaluation.facts);
    const PartitionFacts* last = partitions.empty() ? nullptr : partitions.back();
    std::string hints;
    if (cause == Cause::nodes && last != nullptr) {
        if (const auto advice = node_advice(job, *last, evaluation.facts); !advice.empty())
            hints = fmt::format("; {}", advice);
    }
    if (const Names others = accepted_partitions(evaluation, layout); !others.empty())
        hints += (hints.empty() ? "; it would fit in " : ", or else it would fit in ") +
                 join(others, " or ");
    if (!hints.empty()) return hints;
    if (cause == Cause::time) {
        const bool is_above_default =
            last != nullptr && !job.time && job.time_min <= last->max_time;
        const bool needs_less_than_minimum = last != nullptr && job.time_min > last->max_time;
        return std::string(is_above_default          ? "; add --time"
                           : needs_less_than_minimum ? "; lower --time-min"
                                                     : time_advice(job));
    }
    if (cause == Cause::size && last != nullptr) {
        if (const auto cap =
                find_exceeded_cap(evaluation.policy, job, last, evaluation.facts, WhichCaps::all))
            return std::string(cap->advice);
    }
    if (cause == Cause::size || cause == Cause::nodes) return std::string(ask_for_less);
    return "; 'slurmgate explain' shows what each partition takes";
}

}  // namespace slurmgate
