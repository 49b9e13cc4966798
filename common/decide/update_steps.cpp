// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/update_steps.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <string>

#include "common/job/defaults.hpp"
#include "common/job/fields.hpp"

namespace slurmgate {
namespace {

struct Change {
    const Job& old;
    const Job& granted;
    Facts& facts;
};

struct StepRisk {
    UpdateStep step;
    /// In scontrol's words.
    std::string_view name;
    /// For a pending job. What Slurm checks before its first step does not count.
    bool (*may_fail)(const Change&);
};

bool never(const Change& /*change*/) { return false; }
bool always(const Change& /*change*/) { return true; }

bool nodes_may_fail(const Change& change) {
    const Job& job = change.granted;
    return (job.max_nodes && job.min_nodes > job.max_nodes) ||
           (job.ntasks && job.min_nodes > job.ntasks &&
            change.facts.release() >= SINCE_TASK_FOR_EACH_NODE) ||
           job.distribution.starts_with("arbitrary");
}

bool minimum_may_fail(const Change& change) {
    return change.granted.time && change.granted.time_min > change.granted.time;
}

// A user may raise the limit as far as the new partition's, whatever the QOS allows.
bool time_may_fail(const Change& change) {
    const auto& time = change.granted.time;
    if (minimum_may_fail(change)) return true;
    if (!change.old.time || time <= change.old.time) return false;
    return std::ranges::any_of(partitions_of(change.granted, change.facts),
                               [&](const auto* partition) { return time > partition->max_time; });
}

bool nice_may_fail(const Change& change) { return change.granted.nice.value_or(0) < 0; }

// Where no node is described, as may be offline, every name passes.
bool is_feature(const std::string& name, Facts& facts) {
    const Layout* layout = facts.layout();
    if (layout == nullptr) return true;
    bool knows_nodes = false;
    for (const auto& partition : layout->partitions) {
        for (const auto& group : partition.nodes) {
            if (contains(group.features, name)) return true;
            knows_nodes = true;
        }
    }
    return !knows_nodes;
}

// Every release takes features between `&` and `|`, with one level of parentheses.
bool is_plain_constraint(std::string_view rest, Facts& facts) {
    bool in_group = false;
    while (!rest.empty()) {
        const auto length = std::min(rest.find_first_of("&,|"), rest.size());
        if (length + 1 == rest.size()) return false;
        std::string name(rest.substr(0, length));
        rest.remove_prefix(std::min(length + 1, rest.size()));
        if (in_group ? name.ends_with(')') : name.starts_with('(')) {
            name.erase(in_group ? name.size() - 1 : 0, 1);
            in_group = !in_group;
        }
        if (name.empty() || name.find_first_of("()[]* ") != name.npos || !is_feature(name, facts))
            return false;
    }
    return !in_group;
}

template <std::string Job::*member>
bool constraint_may_fail(const Change& change) {
    const std::string& wanted = change.granted.*member;
    return wanted != change.old.*member && !is_plain_constraint(wanted, change.facts);
}

// In the order of `_update_job`. Slurm 22.05 sets the required nodes together with the partition.
constexpr auto steps = std::to_array<StepRisk>({
    {UpdateStep::mcs_label, "MCSLabel", always},
    {UpdateStep::exclude, "ExcNodeList", always},
    {UpdateStep::nodelist, "ReqNodeList", always},
    {UpdateStep::labels, "Comment", always},
    {UpdateStep::route, "Partition, QOS, Account or ReservationName", always},
    {UpdateStep::size, "NumNodes", nodes_may_fail},
    {UpdateStep::time, "TimeLimit", time_may_fail},
    {UpdateStep::time_min, "TimeMin", minimum_may_fail},
    {UpdateStep::requeue, "Requeue", never},
    {UpdateStep::nice, "Nice", nice_may_fail},
    {UpdateStep::node_needs, "MinMemoryNode", never},
    {UpdateStep::constraint, "Features", constraint_may_fail<&Job::constraint>},
    {UpdateStep::prefer, "Prefer", constraint_may_fail<&Job::prefer>},
    {UpdateStep::cluster_constraint, "ClusterFeatures", always},
    {UpdateStep::clusters, "Clusters", always},
    {UpdateStep::gres, "Gres", never},
    {UpdateStep::job_name, "JobName", never},
    {UpdateStep::paths, "WorkDir", never},
    {UpdateStep::wckey, "WCKey", always},
    {UpdateStep::ntasks_per_node, "TasksPerNode", always},
    {UpdateStep::dependency, "Dependency", always},
    {UpdateStep::begin_and_licenses, "Licenses", never},
    // From here on, Slurm has checked the job against its partition's limits once more.
    {UpdateStep::network, "Network", always},
    {UpdateStep::tres_bind, "TresBind", always},
    {UpdateStep::gpu_freq, "TresFreq", always},
    {UpdateStep::mail, "MailType", always},
    // Slurm denies a user this, and goes on with the rest.
    {UpdateStep::reboot, "Reboot", always},
});

auto steps_in_order(bool started) {
    auto ordered = steps;
    if (!started) return ordered;
    // A running job gives up its nodes late.
    const auto place = [&](UpdateStep step) {
        return std::ranges::find(ordered, step, &StepRisk::step);
    };
    std::rotate(place(UpdateStep::size), place(UpdateStep::size) + 1, place(UpdateStep::wckey) + 1);
    return ordered;
}

// The steps that would turn one job into the other.
std::set<UpdateStep> steps_between(const Job& one, const Job& other) {
    std::set<UpdateStep> found;
    for (const auto& field : job_fields()) {
        if (field.update.step && field.differs(one, other)) found.insert(*field.update.step);
    }
    return found;
}

void take_step(UpdateStep step, const Job& from, Job& to) {
    for (const auto& field : job_fields()) {
        if (field.update.step == step) field.copy(from, to);
    }
}

}  // namespace

std::vector<PartialUpdate> partial_updates(const Update& update, const Job& granted, Facts& facts) {
    std::vector<PartialUpdate> points;
    const auto changing = steps_between(update.old, granted);
    if (changing.size() < 2) return points;
    const auto named = steps_between(Job(), update.asked);
    PartialUpdate now{.done = Update{update.old, {}, update.old, update.started},
                      .left = update.old};
    bool is_new = false;
    bool only_labels = true;
    for (const StepRisk& one : steps_in_order(update.started)) {
        const bool changes = changing.contains(one.step);
        // Nearly any field, even with its old value, stops the update of a job that has started.
        const bool stops = update.started || ((changes || named.contains(one.step)) &&
                                              one.may_fail({update.old, granted, facts}));
        if (stops && is_new && now.left != granted) {
            now.step = one.name;
            now.only_relabelled = only_labels;
            points.push_back(now);
            is_new = false;
        }
        take_step(one.step, update.asked, now.done.asked);
        take_step(one.step, update.updated, now.done.updated);
        take_step(one.step, granted, now.left);
        is_new |= changes;
        only_labels &= !changes || one.step == UpdateStep::labels;
    }
    return points;
}

bool takes_several_steps(const Job& old, const Job& granted) {
    return steps_between(old, granted).size() > 1;
}

}  // namespace slurmgate
