// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/client/derivation.hpp"

#include <map>

#include "common/job/canonical.hpp"
#include "common/job/geometry.hpp"

namespace slurmgate {
namespace {

void shorten_nodelist(Job& job, Count length) {
    Names nodes = listed_hosts(job.nodelist.text()).value_or(Names());
    nodes.resize(std::min<Count>(nodes.size(), length));
    job.nodelist = join(nodes, ",");
}

void derive_tasks_from_shape(Client client, Job& job) {
    Count tasks = std::max<Count>(job.min_nodes.value_or(1), 1);
    int factors = 0;
    for (const auto& factor : {job.sockets_per_node, job.cores_per_socket, job.threads_per_core}) {
        tasks = product(tasks, factor.value_or(1));
        factors += factor ? 1 : 0;
    }
    if (factors >= (client == Client::srun ? 3 : 1)) job.ntasks = tasks;
}

// One resource's count in each spelling; 0 where it is not given.
struct Counts {
    Count per_job = 0;
    Count per_node = 0;
    Count per_socket = 0;
    Count per_task = 0;
};

using CountsByResource = std::map<std::pair<std::string, std::string>, Counts>;

CountsByResource counts_by_resource(const Job& job) {
    CountsByResource all;
    const auto gather = [&](const GresList& list, Count Counts::*spelling) {
        for (const auto& gres : list) {
            if (gres.count > 0) all[{gres.name, gres.type}].*spelling = gres.count;
        }
    };
    gather(job.tres_per_job, &Counts::per_job);
    gather(job.gres, &Counts::per_node);
    gather(job.tres_per_socket, &Counts::per_socket);
    gather(job.tres_per_task, &Counts::per_task);
    return all;
}

struct Ratio {
    Count whole;
    Count part;
    std::string_view option;
    std::optional<Count>& member;
};

Result<> derive_from_counts(const std::string& name, const Counts& counts, Job& job) {
    if (counts.per_socket > 0 && !job.sockets_per_node) {
        return failure("--{}s-per-socket needs --sockets-per-node", name);
    }
    std::optional<Count> nodes;
    for (const Ratio& ratio : {
             Ratio{counts.per_job, counts.per_node, "nodes", nodes},
             Ratio{counts.per_node, counts.per_socket, "sockets-per-node", job.sockets_per_node},
             Ratio{counts.per_job, counts.per_task, "ntasks", job.ntasks},
             Ratio{counts.per_node, counts.per_task, "ntasks-per-node", job.ntasks_per_node},
             Ratio{counts.per_socket, counts.per_task, "ntasks-per-socket", job.ntasks_per_socket},
         }) {
        if (ratio.whole == 0 || ratio.part == 0) continue;
        const Count implied = ratio.whole / ratio.part;
        if (ratio.whole % ratio.part != 0 || ratio.member.value_or(implied) != implied) {
            return failure("the {} counts {} and {} do not divide into --{}{}", name, ratio.whole,
                           ratio.part, ratio.option,
                           ratio.member ? fmt::format("={}", *ratio.member) : "");
        }
        ratio.member = implied;
    }
    if (nodes) {
        if (nodes < job.min_nodes || *nodes > job.max_nodes.value_or(*nodes)) {
            return failure("{} at {} a node need {}, which --nodes does not allow",
                           counted(counts.per_job, name), counts.per_node, counted(*nodes, "node"));
        }
        job.min_nodes = job.max_nodes = nodes;
    }
    if (counts.per_task > 0 && !job.ntasks) {
        return failure("--{0}s-per-task needs --ntasks or --{0}s", name);
    }
    if (counts.per_task > 0 && name == "gpu" && job.cpus_per_gpu) {
        job.cpus_per_task = product(*job.cpus_per_gpu, counts.per_task);
    }
    if (counts.per_job == 0) return {};
    if (job.min_nodes > counts.per_job) {
        return failure("--nodes={} needs more than {}", *job.min_nodes,
                       counted(counts.per_job, name));
    }
    if (job.max_nodes > counts.per_job) job.max_nodes = counts.per_job;
    return {};
}

Result<> derive_tasks_from_gpus(bool has_gpus, Job& job) {
    const bool fixed_size = job.min_nodes && job.min_nodes == job.max_nodes;
    if (!job.ntasks && fixed_size && job.ntasks_per_gpu) {
        job.ntasks = product(*job.min_nodes, *job.ntasks_per_gpu);
    } else if (!job.ntasks && fixed_size && !job.tres_per_task.empty() && !job.cpus_per_task) {
        job.ntasks = job.min_nodes;
    }
    if (!job.ntasks_per_gpu) return {};
    if (has_gpus) {
        job.ntasks.reset();
        job.ntasks = product(requested_gpus(job), *job.ntasks_per_gpu);
    }
    if (!job.ntasks) return failure("--ntasks-per-gpu needs --ntasks, --nodes or a count of GPUs");
    if (*job.ntasks % *job.ntasks_per_gpu != 0) {
        return failure("--ntasks={} is not a multiple of --ntasks-per-gpu={}", *job.ntasks,
                       *job.ntasks_per_gpu);
    }
    return {};
}

}  // namespace

Result<> derive_nodes(Client client, SlurmRelease release, Job& job) {
    const Count listed = job.nodelist.names().size();
    if (listed == 0) return {};
    demand_listed_nodes(job, release);
    if (job.max_nodes && listed > *job.max_nodes && release < SINCE_NODELIST_AS_CHOICE) {
        if (client != Client::srun) {
            return failure("--nodelist names {} nodes, but --nodes allows {}", listed,
                           *job.max_nodes);
        }
        job.min_nodes = job.max_nodes;
        shorten_nodelist(job, *job.max_nodes);
    }
    return {};
}

void derive_tasks(Client client, SlurmRelease release, bool has_shape, Job& job, Messages& notes) {
    if (job.cpus_per_task) job.mincpus = std::max(job.mincpus, job.cpus_per_task);
    const bool fixed_size = !job.max_nodes || job.max_nodes == job.min_nodes;
    if (!job.ntasks && job.ntasks_per_node) {
        job.ntasks = product(job.min_nodes.value_or(1), *job.ntasks_per_node);
    } else if (!job.ntasks && fixed_size && (job.min_nodes || has_shape)) {
        derive_tasks_from_shape(client, job);
    } else if (job.ntasks && job.min_nodes > job.ntasks) {
        notes.push_back(fmt::format("{} cannot fill {}, so Slurm asks for {}",
                                    counted(*job.ntasks, "task"), counted(*job.min_nodes, "node"),
                                    *job.ntasks));
        job.min_nodes = job.max_nodes = job.ntasks;
        if (client == Client::srun || release < SINCE_NODELIST_AS_CHOICE) {
            shorten_nodelist(job, *job.ntasks);
        }
    } else if (job.ntasks && job.max_nodes > job.ntasks) {
        job.max_nodes = job.ntasks;
    }
    if (client == Client::srun && release < SINCE_SRUN_KEEPS_TASKS_PER_NODE && job.ntasks &&
        job.ntasks_per_node && job.min_nodes > 0U &&
        *job.ntasks_per_node != *job.ntasks / *job.min_nodes) {
        notes.emplace_back(
            "srun drops --ntasks-per-node, as it does not match --ntasks and --nodes");
        job.ntasks_per_node.reset();
    }
}

Result<> derive_from_gres(Job& job) {
    const auto all = counts_by_resource(job);
    const bool has_gpus = std::any_of(all.begin(), all.end(),
                                      [](const auto& one) { return one.first.first == "gpu"; });
    if (auto done = derive_tasks_from_gpus(has_gpus, job); !done) return done;
    if (job.mem_per_gpu > Size{} && !has_gpus && !job.ntasks_per_gpu) {
        return failure("--mem-per-gpu needs a request for GPUs");
    }
    for (const auto& [resource, counts] : all) {
        if (auto done = derive_from_counts(resource.first, counts, job); !done) return done;
    }
    return {};
}

}  // namespace slurmgate
