// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/files.hpp"
#include "common/job/constraint.hpp"
#include "common/job/defaults.hpp"
#include "common/job/field_kinds.hpp"
#include "common/job/geometry.hpp"
#include "common/job/size.hpp"

namespace slurmgate {
namespace {

using expr::EvaluationError;
using expr::Kind;
using expr::Value;
using Step = UpdateStep;
using MaybeValue = Field::MaybeValue;
using Reader = std::function<Value(const Job&, Facts&)>;

template <class T>
Reader from(T (*value)(const Job&, Facts&)) {
    return [value](const Job& job, Facts& facts) { return Value(value(job, facts)); };
}

template <class T>
Reader from(T (*value)(const Job&)) {
    return [value](const Job& job, Facts&) { return Value(value(job)); };
}

// For a derived field, `has` tells whether any of its spellings is set.
Reader given_if(bool (*given)(const Job&), Reader value) {
    return [given, value = std::move(value)](const Job& job, Facts& facts) {
        return given(job) ? value(job, facts) : value(job, facts).as_default();
    };
}

bool gives_cores(const Job& job) {
    return job.ntasks || job.ntasks_per_node || job.cpus_per_task || job.cpus_per_gpu ||
           job.mincpus || job.min_cores || job.min_nodes || is_exclusive(job);
}
bool gives_nodes(const Job& job) { return job.min_nodes.has_value(); }
bool gives_qos(const Job& job) { return !job.qos.empty(); }
bool gives_licenses(const Job& job) {
    return !job.licenses.items.empty() || !job.licenses_per_task.empty();
}
bool gives_memory(const Job& job) { return job.mem || job.mem_per_cpu || job.mem_per_gpu; }
bool gives_gpu_type(const Job& job) { return !gpu_type(job).empty(); }
bool is_array(const Job& job) { return !job.array.empty(); }
Count one(const Job& /*job*/) { return 1; }

Count job_nodes(const Job& job, Facts& facts) { return size_of(job, facts).nodes; }
Count job_cores(const Job& job, Facts& facts) { return size_of(job, facts).total.cores; }
Count job_gpus(const Job& job, Facts& facts) { return gpu_count(size_of(job, facts).total.gres); }
Count gpus_per_node(const Job& job, Facts& facts) {
    return gpu_count(size_of(job, facts).per_node.gres);
}
Size mem_per_node(const Job& job, Facts& facts) { return size_of(job, facts).per_node.memory; }
double node_share(const Job& job, Facts& facts) { return size_of(job, facts).node_share; }

Count job_tasks(const Job& job, Facts& facts) {
    return product(divide_rounding_up(task_count(job), node_count(job)), job_nodes(job, facts));
}

Names gpu_types(const Job& job, Facts& facts) {
    Names types;
    for (const auto& gres : size_of(job, facts).total.gres) {
        if (gres.is_gpu() && !gres.type.empty()) types.push_back(gres.type);
    }
    return types;
}

std::string judged_gpu_type(const Job& job, Facts& facts) {
    if (job.placement && !job.placement->gpu_type.empty()) return job.placement->gpu_type;
    if (std::string named = gpu_type(job); !named.empty()) return named;
    const Names types = gpu_types(job, facts);
    return types.empty() ? "" : types.front();
}

// What the job's first possible partition fills in.
template <auto member>
auto by_default(const Job& job, Facts& facts) {
    const PartitionFacts& partition =
        job.placement ? *job.placement->partition : *possible_partitions(job, facts).front();
    return placements_in(job, partition, facts)->demand().*member;
}

bool requeues_by_default(const Job& job, Facts& facts) {
    const Layout* layout = facts.layout();
    return !job.interactive && (layout == nullptr || layout->requeues_by_default);
}

double core_hours(const Job& job, Facts& facts) {
    return static_cast<double>(job_cores(job, facts)) * static_cast<double>(array_size(job)) *
           Value(effective_time(job, facts)).amount() / 3600;
}

Names listed_qos(const Job& job, Facts& facts) {
    return job.qos_list.empty() ? split(effective_qos(job, facts)) : job.qos_list;
}

Names all_licenses(const Job& job) {
    Names all = job.licenses.items;
    for (const auto& item : job.licenses_per_task)
        all.push_back(license_times(item, task_count(job)));
    return all;
}

void assign_qos(Job& job, const MaybeValue& value) {
    job.qos = value ? normal_qos(value->text()) : "";
    job.qos_list.clear();
}

void assign_nodes(Job& job, const MaybeValue& value) {
    job.min_nodes = job.max_nodes = std::nullopt;
    if (!value) return;
    const Strings range = split(value->text(), "-");
    if (range.empty() || range.size() > 2) throw EvaluationError("a node count is like 2 or 2-4");
    job.min_nodes = to_count(or_throw(expr::parse_value(Kind::number, range.front(), {})));
    job.max_nodes = to_count(or_throw(expr::parse_value(Kind::number, range.back(), {})));
    if (job.max_nodes < job.min_nodes) throw EvaluationError("a range of nodes must not fall");
}

// The clients raise `mincpus` to `cpus_per_task`, where it would outlive a lower value.
void assign_cpus_per_task(Job& job, const MaybeValue& value) {
    const bool follows = job.mincpus && job.mincpus == job.cpus_per_task;
    job.cpus_per_task = value ? std::optional(to_count(*value)) : std::nullopt;
    if (job.cpus_per_task == 0) throw EvaluationError("a task needs at least one core");
    if (follows && job.cpus_per_task < job.mincpus) job.mincpus = job.cpus_per_task;
}

// Slurm tries `--prefer` instead of `--constraint`, not beside it.
void demand_in_prefer(Job& job, const std::string& features) {
    if (!job.prefer.empty()) job.prefer = with_constraint(job.prefer, features);
}

Row memory(std::string name, std::optional<Size> Job::*member, std::string_view meaning) {
    return Row(std::move(name), member, meaning)
        .alternatives({"mem", "mem_per_cpu", "mem_per_gpu"})
        .then([member](Job& job) {
            const auto size = job.*member;
            job.mem = job.mem_per_cpu = job.mem_per_gpu = std::nullopt;
            job.*member = size;
        });
}

Row path(std::string name, std::string Job::*member, std::string_view meaning) {
    return Row(std::move(name), member, meaning).then([member](Job& job) {
        if (member == &Job::chdir && !job.chdir.starts_with('/')) {
            throw EvaluationError("a working directory must start with /");
        }
        if (!(job.*member).empty()) job.*member = normal_path(job.*member, job.chdir);
    });
}

std::vector<Field> placement_fields() {
    return {
        Row("account", &Job::account, "in lower case")
            .when_absent("the user's default", from(effective_account))
            .then([](Job& job) { job.account = lower(job.account); })
            .needs_cluster()
            .updated_by("Account", Step::route),
        Row("qos", &Job::qos, "in lower case. With a list, the job is judged once for each")
            .when_absent("the user's default under the account", from(effective_qos))
            .assigned_by(Kind::text, assign_qos)
            .needs_cluster()
            .updated_by("QOS", Step::route),
        Row::derived("qos_list", expr::Type::list_of(Kind::text),
                     "every QOS that the job may start under",
                     given_if(gives_qos, from(listed_qos)))
            .needs_cluster(),
        Row("partitions", &Job::partitions, "every partition that the job may start in")
            .key("partition")
            .when_absent("the default partition", from(effective_partitions))
            .then([](Job& job) {
                if (job.partitions.empty())
                    throw EvaluationError("no partition is left for the job");
            })
            .needs_cluster()
            .updated_by("Partition", Step::route),
        Row("reservation", &Job::reservation, "the reservation to run in")
            .updated_by("ReservationName", Step::route),
        Row("constraint", &Job::constraint,
            "node features, as typed; an edit also goes into `prefer`")
            .then([](Job& job) { demand_in_prefer(job, job.constraint); })
            .appended_by([](Job& job, const Value& more) {
                job.constraint = with_constraint(job.constraint, more.text());
                demand_in_prefer(job, more.text());
            })
            .updated_by("Features", Step::constraint),
        Row("prefer", &Job::prefer, "node features that are wished for")
            .updated_by("Prefer", Step::prefer),
        Row("nodelist", &Job::nodelist, "nodes that the job must have")
            .updated_by("ReqNodeList", Step::nodelist),
        Row("exclude", &Job::exclude, "nodes that the job must not have")
            .updated_by("ExcNodeList", Step::exclude),
        Row("licenses", &Job::licenses,
            "each as typed, such as `matlab:2`; also those of `--resources`, and of "
            "`--tres-per-task` for all tasks")
            .reads_as(given_if(gives_licenses, from(all_licenses)))
            .updated_by("Licenses", Step::begin_and_licenses),
        Row("licenses_per_task", &Job::licenses_per_task, "those of `--tres-per-task`")
            .read_only()
            .updated_by("", Step::gres),
        Row::license_choice("any_license",
                            "the licences are joined by `\\|`, so the job gets one of them"),
        Row("wckey", &Job::wckey, "the workload characterisation key")
            .updated_by("WCKey", Step::wckey),
        Row("mcs_label", &Job::mcs_label, "the multi-category security label")
            .updated_by("MCSLabel", Step::mcs_label, SINCE_MCS_LABEL_UPDATES),
    };
}

std::vector<Field> timing_fields() {
    return {
        Row("time", &Job::time, "the time limit, in whole minutes; `-t 0` is `unlimited`")
            .when_absent("the partition's DefaultTime, else the MaxWall of its QOS or association, "
                         "else the partition's MaxTime",
                         from(effective_time))
            .needs_cluster()
            .updated_by("TimeLimit", Step::time),
        Row("time_min", &Job::time_min, "the least time that the job would accept")
            .updated_by("TimeMin", Step::time_min),
        Row("begin", &Job::begin, "the earliest start")
            .updated_by("StartTime", Step::begin_and_licenses),
        Row("deadline", &Job::deadline, "the latest end").updated_by_operators("Deadline"),
        Row("dependency", &Job::dependency, "as typed").updated_by("Dependency", Step::dependency),
        Row("array", &Job::array, "the indexes, as typed"),
        Row::derived("array_size", Kind::number, "tasks in the array; 1 if it is none",
                     given_if(is_array, from(array_size))),
        Row("nice", &Job::nice, "lowers the priority").updated_by("Nice", Step::nice),
        Row("hold", &Job::hold, "submitted held").updated_by("", Step::requeue),
        Row("requeue", &Job::requeue, "false for `--no-requeue`")
            .when_absent("the cluster's JobRequeue for a batch job", from(requeues_by_default))
            .needs_cluster()
            .then([](Job& job) {
                if (job.requeue == false) job.expedited_requeue = false;
            })
            .updated_by("Requeue", Step::requeue),
        Row("expedited_requeue", &Job::expedited_requeue, "`--requeue=expedite`")
            .alternatives({"requeue"})
            .then([](Job& job) {
                if (job.expedited_requeue) job.requeue = true;
            })
            .since(SINCE_EXPEDITED_REQUEUE),
    };
}

std::vector<Field> geometry_fields() {
    return {
        Row("nodes", &Job::min_nodes,
            "how many nodes the job gets; setting `2` or `2-4` gives both bounds")
            .reads_as(given_if(gives_nodes, from(job_nodes)))
            .needs_cluster()
            .assigned_by(Kind::text, assign_nodes)
            .scaling_tasks()
            .at_most(typed::large)
            .updated_by("NumNodes", Step::size),
        Row("min_nodes", &Job::min_nodes, "2 for `-N2-4`")
            .key("min_nodes")
            .when_absent("as `nodes`", from(job_nodes))
            .needs_cluster()
            .then([](Job& job) {
                if (job.max_nodes) job.max_nodes = std::max(job.max_nodes, job.min_nodes);
            })
            .scaling_tasks()
            .shown_by("nodes")
            .at_most(typed::large)
            .updated_by("", Step::size),
        Row("max_nodes", &Job::max_nodes, "4 for `-N2-4`")
            .key("max_nodes")
            .when_absent("as `nodes`", from(job_nodes))
            .needs_cluster()
            .then([](Job& job) { job.min_nodes = std::min(job.min_nodes, job.max_nodes); })
            .scaling_tasks()
            .shown_by("nodes")
            .at_most(typed::large)
            .updated_by("", Step::size),
        Row("ntasks", &Job::ntasks, "tasks in all")
            .when_absent("nodes times `ntasks_per_node`", from(job_tasks))
            .needs_cluster()
            .at_most(typed::large)
            .updated_by("NumTasks", Step::size)
            .exported_as({"SLURM_NTASKS", "SLURM_NPROCS"}),
        Row("ntasks_per_node", &Job::ntasks_per_node, "tasks on each node")
            .when_absent("1", from(one))
            .scaling_tasks()
            .updated_by("TasksPerNode", Step::ntasks_per_node)
            .exported_as({"SLURM_NTASKS_PER_NODE"}),
        Row("ntasks_per_socket", &Job::ntasks_per_socket, "tasks on each socket")
            .exported_as({"SLURM_NTASKS_PER_SOCKET"}),
        Row("ntasks_per_core", &Job::ntasks_per_core, "tasks on each physical core")
            .exported_as({"SLURM_NTASKS_PER_CORE"}),
        Row("ntasks_per_gpu", &Job::ntasks_per_gpu, "tasks for each GPU")
            .exported_as({"SLURM_NTASKS_PER_GPU"}),
        Row("cpus_per_task", &Job::cpus_per_task, "cores for each task")
            .when_absent("1", from(one))
            .assigned_by(Kind::number, assign_cpus_per_task)
            .alternatives({"cpus_per_gpu"})
            .updated_by("CPUsPerTask", Step::size)
            .exported_as({"SLURM_CPUS_PER_TASK"}),
        Row("cpus_per_gpu", &Job::cpus_per_gpu, "cores for each GPU")
            .when_absent("DefCpuPerGPU, if that applies", from(by_default<&Demand::cpus_per_gpu>))
            .needs_cluster()
            .alternatives({"cpus_per_task"})
            .updated_by("CpusPerTres", Step::gres)
            .exported_as({"SLURM_CPUS_PER_GPU"}),
        Row("mincpus", &Job::mincpus, "cores on each node, at least; `-c` sets it too")
            .when_absent("1", from(one))
            .updated_by("MinCPUsNode", Step::size),
        Row("min_cores", &Job::min_cores, "cores in all, from `scontrol update NumCPUs=`")
            .read_only()
            .at_most(typed::largest_32_bits)
            .updated_by("NumCPUs", Step::size),
        Row("sockets_per_node", &Job::sockets_per_node, "sockets that each node must have")
            .updated_by("ReqSockets", Step::node_needs),
        Row("cores_per_socket", &Job::cores_per_socket, "physical cores that each socket must have")
            .updated_by("ReqCores", Step::node_needs),
        Row("threads_per_core", &Job::threads_per_core, "hardware threads to use on each core")
            .updated_by("ReqThreads", Step::node_needs)
            .exported_as({"SLURM_THREADS_PER_CORE"}),
        Row::sharing("exclusive", Sharing::exclusive,
                     "whole nodes; `false` also clears the next two"),
        Row::sharing("exclusive_to_user", Sharing::exclusive_to_user, "`--exclusive=user`")
            .read_only(),
        Row::sharing("exclusive_to_mcs", Sharing::exclusive_to_mcs, "`--exclusive=mcs`")
            .read_only(),
        Row::sharing("oversubscribe", Sharing::oversubscribe, "may share cores with other jobs"),
        Row("overcommit", &Job::overcommit, "more tasks than cores"),
        Row("contiguous", &Job::contiguous, "neighbouring nodes")
            .updated_by("Contiguous", Step::node_needs)
            .updated_by_operators("Contiguous"),
        Row::derived("cores", Kind::number,
                     "the CPUs that Slurm allocates in all, from any spelling",
                     given_if(gives_cores, from(job_cores)))
            .needs_cluster(),
        Row::derived("node_share", Kind::number,
                     "the most of a node's cores or memory that the job takes, from 0 to 1; 1 "
                     "under `--exclusive` and `--mem=0`",
                     from(node_share))
            .needs_cluster(),
        Row::derived("core_hours", Kind::number, "cores times time, over all array tasks",
                     from(core_hours))
            .needs_cluster(),
    };
}

std::vector<Field> resource_fields() {
    return {
        memory("mem", &Job::mem, "memory on each node; 0 is all of it")
            .when_absent("DefMemPerNode, if that applies", from(by_default<&Demand::mem_per_node>))
            .needs_cluster()
            .updated_by("MinMemoryNode", Step::node_needs),
        memory("mem_per_cpu", &Job::mem_per_cpu, "memory for each core")
            .when_absent("DefMemPerCPU, if that applies", from(by_default<&Demand::mem_per_cpu>))
            .needs_cluster()
            .updated_by("MinMemoryCPU", Step::node_needs),
        memory("mem_per_gpu", &Job::mem_per_gpu, "memory for each GPU")
            .when_absent("DefMemPerGPU, if that applies", from(by_default<&Demand::mem_per_gpu>))
            .needs_cluster()
            .updated_by("MemPerTres", Step::gres)
            .exported_as({"SLURM_MEM_PER_GPU"}),
        Row::derived("mem_per_node", Kind::size,
                     "the memory that Slurm allocates on the job's fullest node, from any spelling "
                     "or default",
                     given_if(gives_memory, from(mem_per_node)))
            .needs_cluster(),
        Row("tmp", &Job::tmp, "scratch disk on each node")
            .at_most(typed::largest_32_bits)
            .updated_by("MinTmpDiskNode", Step::node_needs),
        Row("gres", &Job::gres, "resources on each node, such as `gpu:a100:2`")
            .updated_by("Gres", Step::gres)
            .exported_as({"SLURM_GPUS_PER_NODE"}),
        Row("tres_per_job", &Job::tres_per_job, "resources for the whole job")
            .key("tres_per_job")
            .shown_by("gpus_per_job")
            .updated_by("TresPerJob", Step::gres)
            .exported_as({"SLURM_GPUS"}),
        Row("tres_per_socket", &Job::tres_per_socket, "resources on each socket")
            .read_only()
            .shown_by("gpus_per_socket")
            .updated_by("TresPerSocket", Step::gres)
            .exported_as({"SLURM_GPUS_PER_SOCKET"}),
        Row("tres_per_task", &Job::tres_per_task, "resources for each task")
            .shown_by("gpus_per_task")
            .updated_by("TresPerTask", Step::gres)
            .exported_as({"SLURM_GPUS_PER_TASK", "SLURM_TRES_PER_TASK"}),
        Row::gpus("gpus_per_job", &Job::tres_per_job, "`--gpus` itself; set it as `2` or `a100:2`")
            .key("gpus"),
        Row::gpus("gpus_per_node", &Job::gres, "GPUs on the job's fullest node, from any spelling")
            .reads_as(given_if(mentions_gpus, from(gpus_per_node)))
            .needs_cluster()
            .shown_by("gres"),
        Row::gpus("gpus_per_socket", &Job::tres_per_socket, "GPUs on each socket"),
        Row::gpus("gpus_per_task", &Job::tres_per_task, "GPUs for each task"),
        Row::derived(
            "gpus", Kind::number,
            "the GPUs that Slurm allocates in all, from any spelling; all of a whole node's",
            given_if(mentions_gpus, from(job_gpus)))
            .needs_cluster(),
        Row::derived("gpu_type", Kind::text,
                     "the type of the job's GPUs. With several, the job is judged once for each",
                     given_if(gives_gpu_type, from(judged_gpu_type)))
            .needs_cluster(),
        Row::derived("gpu_types", expr::Type::list_of(Kind::text),
                     "every type of GPU that the job gets",
                     given_if(gives_gpu_type, from(gpu_types)))
            .needs_cluster(),
    };
}

std::vector<Field> description_fields() {
    return {
        Row("job_name", &Job::job_name, "the job's name").updated_by("JobName", Step::job_name),
        Row("comment", &Job::comment, "the user's comment").updated_by("Comment", Step::labels),
        Row("admin_comment", &Job::admin_comment,
            "AdminComment, which users cannot write; an update leaves it as it is")
            .key("admin_comment")
            .parsed_by(nullptr),
        Row("mail_user", &Job::mail_user, "where mail goes").updated_by("MailUser", Step::mail),
        Row("mail_type", &Job::mail_type, "events to mail, in upper case")
            .read_only()
            .updated_by("MailType", Step::mail),
        path("chdir", &Job::chdir, "the working directory, absolute and normalised")
            .updated_by("WorkDir", Step::paths),
        path("input", &Job::input, "the path of standard input")
            .updated_by("StdIn", Step::paths, SINCE_STREAM_AND_EXTRA_UPDATES),
        path("output", &Job::output, "the path of standard output")
            .updated_by("StdOut", Step::paths),
        path("error", &Job::error, "the path of standard error")
            .updated_by("StdErr", Step::paths, SINCE_STREAM_AND_EXTRA_UPDATES),
        Row("interactive", &Job::interactive, "from salloc or srun").read_only().parsed_by(nullptr),
        Row("args", &Job::args, "the batch script's arguments").read_only(),
        Row("het_index", &Job::het_index, "which component of a heterogeneous job this is, from 0")
            .read_only(),
        Row("benchmark", &Job::benchmark, "`--benchmark` is on; an edit reaches only sbatch's jobs")
            .assigned_by(Kind::boolean,
                         [](Job& job, const MaybeValue& value) {
                             if (!job.interactive)
                                 job.benchmark =
                                     value ? std::optional(value->flag()) : std::nullopt;
                         })
            .in_environment(),
    };
}

}  // namespace

std::vector<Field> describe_fields() {
    std::vector<Field> fields;
    for (const auto group : {placement_fields, timing_fields, geometry_fields, resource_fields,
                             description_fields, tuning_fields}) {
        for (auto& field : group()) fields.push_back(std::move(field));
    }
    return fields;
}

}  // namespace slurmgate
