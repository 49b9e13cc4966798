// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/node_roster.hpp"

#include <algorithm>
#include <numeric>

#include "bridge/api/hostlist.hpp"
#include "common/benchmark/run_variables.hpp"
#include "spank/runtime/directories.hpp"

namespace slurmgate::benchmark {
namespace {

// From Slurm's `4(x2),8`.
std::map<std::string, Count> counts_by_node(const char* variable, const Names& nodes) {
    std::map<std::string, Count> counts;
    auto node = nodes.begin();
    for (const auto& group : split(ProcessEnvironment().get(variable).value_or(""))) {
        const Strings numbers = split(group, "(x)");
        for (Count left = numbers.size() == 2 ? parse_count(numbers[1]).value_or(1) : 1;
             left > 0 && node != nodes.end(); --left)
            counts[*node++] = parse_count(numbers.at(0)).value_or(1);
    }
    return counts;
}

std::vector<Count> counts_of(const Names& nodes, const std::map<std::string, Count>& by_node) {
    std::vector<Count> counts;
    for (const auto& node : nodes) counts.push_back(by_node.contains(node) ? by_node.at(node) : 1);
    return counts;
}

std::string counts_text(const std::vector<Count>& counts) {
    Strings groups;
    for (auto at = counts.begin(); at != counts.end();) {
        const auto end = std::find_if(at, counts.end(), [&](Count count) { return count != *at; });
        groups.push_back(end - at > 1 ? fmt::format("{}(x{})", *at, end - at)
                                      : std::to_string(*at));
        at = end;
    }
    return join(groups, ",");
}

Count sum_of(const std::vector<Count>& counts) {
    return std::accumulate(counts.begin(), counts.end(), Count{0});
}

}  // namespace

NodeRoster::NodeRoster(Run& run) : run_(run), allocated_(run.job.nodes()), working_(allocated_) {
    Strings numbers = split(ProcessEnvironment().get(run_spares_variable).value_or(""), ":");
    numbers.resize(3);
    const Count asked = run.options.spares.count > 0 ? parse_count(numbers[0]).value_or(0) : 0;
    needed_ = asked > 0 ? std::min<std::size_t>(asked, allocated_.size()) : allocated_.size();
    added_ = allocated_.size() - needed_;
    // The job may have been resized while it waited.
    if (added_ != run.options.spares.beside(needed_))
        run.warn(fmt::format("the job has {} for its work, and {}", counted(needed_, "node"),
                             counted(added_, "spare")));

    tasks_ = parse_count(numbers[1]).value_or(0);
    tasks_per_node_ = parse_count(numbers[2]).value_or(0);
    cpus_ = counts_by_node("SLURM_JOB_CPUS_PER_NODE", allocated_);
    given_tasks_ = counts_by_node("SLURM_TASKS_PER_NODE", allocated_);
    // The nodes that the user has named are the last to become spares.
    const Names others = without(allocated_, run.job.required_nodes);
    Names ranked = without(allocated_, others);
    ranked.insert(ranked.end(), others.begin(), others.end());
    spares_.assign(ranked.begin() + static_cast<std::ptrdiff_t>(needed_), ranked.end());
    working_ = without(allocated_, spares_);
    describe();
}

Result<> NodeRoster::replace(const NodeFaults& bad, Count retries_left) {
    bad_.insert(bad.begin(), bad.end());
    run_.report.add_bad_nodes(bad);
    Names healthy = working_;
    healthy.insert(healthy.end(), spares_.begin(), spares_.end());
    std::erase_if(healthy, [&](const auto& node) { return bad_.contains(node); });
    if (healthy.size() < needed_) {
        return failure("{}; the job needs {}, and has {} that {} healthy", describe_faults(bad),
                       counted(needed_, "node"), healthy.size(),
                       healthy.size() == 1 ? "is" : "are");
    }
    if (added_ == 0) return {};
    const Names before = working_;
    const auto last_working = healthy.begin() + static_cast<std::ptrdiff_t>(needed_);
    spares_.assign(last_working, last_working + std::min<std::ptrdiff_t>(
                                                    healthy.end() - last_working,
                                                    static_cast<std::ptrdiff_t>(retries_left)));
    working_ = without(allocated_, without(allocated_, {healthy.begin(), last_working}));
    if (!bad.empty()) {
        const Names added = without(working_, before);
        say(fmt::format(
            "warning: {}{}", describe_faults(bad),
            added.empty() ? "" : "; the work goes on with " + bridge::fold_hostlist(added)));
    }

    held_.reset();
    unreachable_.insert(run_.residents->lost().begin(), run_.residents->lost().end());
    Names kept = working_;
    kept.insert(kept.end(), spares_.begin(), spares_.end());
    // Slurm does not let a job give up the node of its script.
    add_once(kept, run_.batch_host());
    Names retired = without(allocated_, kept);
    if (unreachable_.contains(run_.batch_host())) retired.push_back(run_.batch_host());
    if (!retired.empty()) {
        if (const auto faults = run_.residents->retire(retired); !faults.empty())
            run_.warn("files may be left on " + describe_faults(faults));
        // Such a node stays, so that the last stage-out can try again.
        for (const auto& node : retired) {
            if (run_.residents->greetings().contains(node)) add_once(kept, node);
        }
        shrink_to(kept);
        run_.residents->start();
    }
    hide_others();
    describe();
    return {};
}

void NodeRoster::shrink_to(const Names& kept) {
    // A node that went down has left the job already.
    if (const auto job = ask_for_job(run_.id, run_.options.stage_timeout))
        allocated_ = job->nodes();
    if (kept.size() >= allocated_.size()) return;
    // scontrol leaves two scripts in its working directory.
    const std::string scratch = run_.residents->plan().directory + ".resize";
    const StepResult result =
        make_private_directory(scratch)
            ? run_tool({"env", "--chdir=" + scratch, "scontrol", "update",
                        "JobId=" + run_.job.label, "NodeList=" + bridge::fold_hostlist(kept)},
                       run_.options.stage_timeout, run_.config)
            : StepResult::failed("cannot create " + scratch);
    remove_tree(scratch);
    if (result.has_failed())
        run_.warn("the nodes that the job does not need stay in it: " + result.message);
    const auto job = ask_for_job(run_.id, run_.options.stage_timeout);
    allocated_ = job                   ? job->nodes()
                 : result.has_failed() ? allocated_
                                       : without(allocated_, without(allocated_, kept));
}

void NodeRoster::hide_others() {
    hidden_ = without(allocated_, working_);
    // No step can start on a node whose slurmd is dead.
    if (!hidden_.empty() && std::ranges::none_of(hidden_, [&](const auto& node) {
            return unreachable_.contains(node);
        }))
        held_.emplace(run_.id, hidden_, run_.config);
}

std::vector<Count> NodeRoster::task_counts() const {
    if (tasks_ == 0) return counts_of(working_, given_tasks_);
    std::vector<Count> counts(needed_, tasks_ / needed_);
    std::fill_n(counts.begin(), tasks_ % needed_, tasks_ / needed_ + 1);
    return counts;
}

Work::Variables NodeRoster::variables() const {
    Work::Variables all{{run_spares_variable, std::nullopt}};
    if (added_ == 0) return all;
    for (const char* name : {"SLURM_JOB_NODELIST", "SLURM_NODELIST"})
        all[name] = bridge::fold_hostlist(working_);
    for (const char* name : {"SLURM_JOB_NUM_NODES", "SLURM_NNODES"})
        all[name] = std::to_string(needed_);
    for (const char* name : {"SLURM_NTASKS", "SLURM_NPROCS"}) {
        if (ProcessEnvironment().get(name)) all[name] = std::to_string(sum_of(task_counts()));
    }
    all["SLURM_TASKS_PER_NODE"] = counts_text(task_counts());
    all["SLURM_JOB_CPUS_PER_NODE"] = counts_text(counts_of(working_, cpus_));
    if (tasks_per_node_ == 0) all["SLURM_NTASKS_PER_NODE"] = std::nullopt;
    all[run_hidden_variable] =
        hidden_.empty() ? std::nullopt : std::optional(bridge::fold_hostlist(hidden_));
    all[run_held_variable] = held_ && held_->has_all() ? std::optional("1") : std::nullopt;
    return all;
}

// The report gives the size of the work, so that it stands in one series with runs that had no
// spares.
void NodeRoster::describe() const {
    if (added_ == 0) return;
    const auto gpus = static_cast<Count>(run_.job.description["gpus"].number().value_or(0));
    run_.report.update(Json::object({{"nodes", needed_},
                                     {"tasks", tasks_ > 0 ? tasks_ : needed_},
                                     {"cores", sum_of(counts_of(working_, cpus_))},
                                     {"gpus", gpus * needed_ / (needed_ + added_)},
                                     {"node_list", bridge::fold_hostlist(working_)},
                                     {"spares", added_}}));
}

}  // namespace slurmgate::benchmark
