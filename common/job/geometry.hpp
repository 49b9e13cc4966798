// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "common/job/job.hpp"

// What follows from a request alone, whichever spelling it used. Each figure is the least that
// Slurm could grant. `size.hpp` adds what depends on the nodes.
namespace slurmgate {

Count node_count(const Job& job);
Count task_count(const Job& job);
/// How many nodes of `--nodelist` the job must get. Newer releases pick from a list that is longer
/// than the job's least nodes; the clients of older ones send no such list.
Count nodes_taken_of_list(const Job& job);
/// Whether its tasks are `--ntasks-per-node` times its least nodes. The clients send that product
/// as if it had been typed.
bool has_tasks_of_its_nodes(const Job& job);
/// Without regard to whole nodes.
Count requested_cores(const Job& job);
Count requested_gpus(const Job& job);
/// The first type that any GPU request names, or "".
std::string gpu_type(const Job& job);
/// Slurm gives whole nodes for `--core-spec` and `--thread-spec` too, if AllowSpecResourcesUsage is
/// set. That is assumed, so that they are no way round a limit.
bool is_exclusive(const Job& job);

/// Slurm gives it as many nodes as it may have, and not as few as it needs.
bool prefers_most_nodes(const Job& job);

/// Whether any spelling names GPUs, even zero of them.
bool mentions_gpus(const Job& job);
/// Runs `edit`. Where the tasks were the nodes times `--ntasks-per-node`, they still are.
template <class Edit>
void keeping_tasks_per_node(Job& job, Edit edit) {
    const auto implied = [&] {
        return product(job.min_nodes.value_or(0), job.ntasks_per_node.value_or(0));
    };
    const bool follows = job.ntasks == implied();
    edit();
    if (follows && implied() > 0) job.ntasks = implied();
}

/// Why the lists of nodes in a job's components would together take too much memory.
std::optional<std::string> too_many_listed_nodes(const Job& job, const std::vector<Job>& earlier);

/// 1 for a job that is no array.
Count array_size(const Job& job);

}  // namespace slurmgate
