// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/update_steps.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "common/job/defaults.hpp"

namespace slurmgate {
namespace {

struct Change {
    const Job& old;
    const Job& granted;
    Facts& facts;
};

struct Step {
    std::string_view name;
    bool (*differs)(const Job&, const Job&);
    void (*copy)(const Job& from, Job& to);
    /// For a pending job. What Slurm checks before its first step does not count.
    bool (*may_fail)(const Change&);
};

template <auto... members>
constexpr Step step(std::string_view name, bool (*may_fail)(const Change&)) {
    return {
        name,
        [](const Job& one, const Job& other) { return (... || (one.*members != other.*members)); },
        [](const Job& from, Job& to) { ((to.*members = from.*members), ...); }, may_fail};
}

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

constexpr Step labels =
    step<&Job::comment, &Job::extra, &Job::switches, &Job::switches_wait>("Comment", always);
constexpr Step size = step<&Job::min_cores, &Job::mincpus, &Job::cpus_per_task, &Job::min_nodes,
                           &Job::max_nodes, &Job::ntasks>("NumNodes", nodes_may_fail);
constexpr Step wckey = step<&Job::wckey>("WCKey", always);

// In the order of `_update_job`. Slurm 22.05 sets the required nodes together with the partition.
constexpr std::array steps{
    step<&Job::mcs_label>("MCSLabel", always),
    step<&Job::exclude>("ExcNodeList", always),
    step<&Job::nodelist>("ReqNodeList", always),
    labels,
    step<&Job::qos, &Job::account, &Job::partitions, &Job::reservation>(
        "Partition, QOS, Account or ReservationName", always),
    size,
    step<&Job::time>("TimeLimit", time_may_fail),
    step<&Job::time_min>("TimeMin", minimum_may_fail),
    step<&Job::delay_boot, &Job::requeue, &Job::hold>("Requeue", never),
    step<&Job::nice>("Nice", nice_may_fail),
    step<&Job::mem, &Job::mem_per_cpu, &Job::tmp, &Job::sockets_per_node, &Job::cores_per_socket,
         &Job::threads_per_core, &Job::contiguous>("MinMemoryNode", never),
    step<&Job::constraint>("Features", constraint_may_fail<&Job::constraint>),
    step<&Job::prefer>("Prefer", constraint_may_fail<&Job::prefer>),
    step<&Job::cluster_constraint>("ClusterFeatures", always),
    step<&Job::clusters>("Clusters", always),
    step<&Job::gres, &Job::tres_per_job, &Job::tres_per_socket, &Job::tres_per_task,
         &Job::licenses_per_task, &Job::cpus_per_gpu, &Job::mem_per_gpu>("Gres", never),
    step<&Job::job_name>("JobName", never),
    step<&Job::chdir, &Job::input, &Job::output, &Job::error>("WorkDir", never),
    wckey,
    step<&Job::ntasks_per_node>("TasksPerNode", always),
    step<&Job::dependency>("Dependency", always),
    step<&Job::begin, &Job::licenses>("Licenses", never),
    // From here on, Slurm has checked the job against its partition's limits once more.
    step<&Job::network>("Network", always),
    step<&Job::gpu_bind, &Job::tres_bind>("TresBind", always),
    step<&Job::gpu_freq>("TresFreq", always),
    step<&Job::mail_type, &Job::mail_user>("MailType", always),
    // Slurm denies a user this, and goes on with the rest.
    step<&Job::reboot>("Reboot", always),
};

auto steps_in_order(bool started) {
    auto ordered = steps;
    if (!started) return ordered;
    // A running job gives up its nodes late.
    const auto place = [&](const Step& one) {
        return std::ranges::find(ordered, one.name, &Step::name);
    };
    std::rotate(place(size), place(size) + 1, place(wckey) + 1);
    return ordered;
}

}  // namespace

std::vector<PartialUpdate> partial_updates(const Update& update, const Job& granted, Facts& facts) {
    std::vector<PartialUpdate> points;
    if (!takes_several_steps(update.old, granted)) return points;
    PartialUpdate now{.done = Update{update.old, {}, update.old, update.started},
                      .left = update.old};
    const Job blank;
    bool is_new = false;
    bool only_labels = true;
    for (const Step& one : steps_in_order(update.started)) {
        const bool changes = one.differs(update.old, granted);
        // Nearly any field, even with its old value, stops the update of a job that has started.
        const bool stops = update.started || ((changes || one.differs(blank, update.asked)) &&
                                              one.may_fail({update.old, granted, facts}));
        if (stops && is_new && now.left != granted) {
            now.step = one.name;
            now.only_relabelled = only_labels;
            points.push_back(now);
            is_new = false;
        }
        one.copy(update.asked, now.done.asked);
        one.copy(update.updated, now.done.updated);
        one.copy(granted, now.left);
        is_new |= changes;
        only_labels &= !changes || one.name == labels.name;
    }
    return points;
}

bool takes_several_steps(const Job& old, const Job& granted) {
    return std::ranges::count_if(steps,
                                 [&](const Step& one) { return one.differs(old, granted); }) > 1;
}

}  // namespace slurmgate
