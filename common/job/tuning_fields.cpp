// SPDX-License-Identifier: GPL-2.0-or-later
// The rows for options that tune where and how a job runs, beyond its size and its time.
#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/job/field_kinds.hpp"
#include "common/job/spellings.hpp"

namespace slurmgate {
namespace {

using Step = UpdateStep;

// One bit of the 16 tells threads from cores.
constexpr Count largest_core_spec = 32'765;

Row spelled(std::string name, std::string Job::*member,
            Result<std::string> (*spell)(std::string_view), std::string_view meaning) {
    return Row(std::move(name), member, meaning)
        .then([=](Job& job) {
            if (!(job.*member).empty()) job.*member = or_throw(spell(job.*member));
        })
        .parsed_by([=](Job& job, const typed::Value& value) {
            return typed::assign(job.*member, spell(value.text));
        });
}

Row spelled(std::string name, Names Job::*member, Result<Names> (*spell)(std::string_view),
            std::string_view meaning) {
    return Row(std::move(name), member, meaning)
        .then([=](Job& job) { job.*member = or_throw(spell(join(job.*member))); })
        .parsed_by([=](Job& job, const typed::Value& value) {
            return typed::assign(job.*member, spell(value.text));
        })
        .appended_by([=](Job& job, const expr::Value& more) {
            job.*member = or_throw(spell(join(job.*member) + "," + join(more.names())));
        });
}

// Unlike a time limit, it is kept in seconds.
Row delay(std::string name, std::optional<Duration> Job::*member, std::string_view meaning) {
    return Row(std::move(name), member, meaning)
        .parsed_by([member](Job& job, const typed::Value& value) {
            return typed::assign(job.*member, typed::read_delay(value.text));
        })
        .fits_if(nullptr)
        .assigned_by(expr::Kind::duration, [member](Job& job, const Field::MaybeValue& value) {
            (job.*member).reset();
            if (value && value->amount() > 0) job.*member = value->duration();
        });
}

bool has_gres_flags(const Job& job, SlurmRelease release) {
    return std::ranges::all_of(job.gres_flags, [&](const std::string& flag) {
        if (flag == "allow-task-sharing") return release >= SINCE_ALLOW_TASK_SHARING;
        return !flag.ends_with("-per-sharing") || release >= SINCE_TASKS_PER_SHARING;
    });
}

Row specialised(std::string name, std::optional<Count> Job::*member, std::string_view meaning) {
    return Row(std::move(name), member, meaning)
        .at_most(largest_core_spec)
        .alternatives({"core_spec", "thread_spec"})
        .then([member](Job& job) {
            const auto count = job.*member;
            job.core_spec = job.thread_spec = std::nullopt;
            job.*member = count;
        });
}

}  // namespace

std::vector<Field> tuning_fields() {
    return {
        specialised("core_spec", &Job::core_spec,
                    "cores left to the system; the job counts as taking whole nodes")
            .updated_by_operators("CoreSpec"),
        specialised("thread_spec", &Job::thread_spec, "the same, in hardware threads")
            .updated_by_operators("ThreadSpec"),
        Row("switches", &Job::switches, "the most leaf switches to span")
            .at_most(typed::large)
            .parsed_by(typed::switches)
            .updated_by("Switches", Step::labels),
        delay("switches_wait", &Job::switches_wait, "how long to wait for that")
            .key("switches_wait")
            .updated_by("wait-for-switch", Step::labels),
        Row("segment", &Job::segment, "nodes in each segment").since(SINCE_SEGMENTS),
        Row("spread_segments", &Job::spread_segments, "each segment on a base block of its own")
            .since(SINCE_SEGMENT_PLACEMENT),
        Row("consolidate_segments", &Job::consolidate_segments,
            "the segments in as few blocks as possible")
            .since(SINCE_SEGMENT_PLACEMENT),
        Row("spread_job", &Job::spread_job, "use as many nodes as possible"),
        Row("use_min_nodes", &Job::use_min_nodes, "prefer the bottom of a range of nodes"),
        Row("clusters", &Job::clusters, "the clusters that may run it")
            .read_only()
            .updated_by("Clusters", Step::clusters),
        Row("cluster_constraint", &Job::cluster_constraint, "features of a federated cluster")
            .updated_by("ClusterFeatures", Step::cluster_constraint),
        Row("batch_constraint", &Job::batch_constraint, "features of the node that runs the script")
            .key("batch"),
        Row("network", &Job::network, "as typed")
            .updated_by("", Step::network)
            .exported_as({"SLURM_NETWORK"}),
        Row("burst_buffer", &Job::burst_buffer, "as typed; not a script's `#BB` lines")
            .key("bb")
            .updated_by_operators("BurstBuffer"),
        Row("resv_ports", &Job::resv_ports, "ports to reserve").since(SINCE_STEPMGR),
        spelled("distribution", &Job::distribution, spelling::distribution,
                "such as `block:cyclic,pack` or `plane=4`")
            .exported_as({"SLURM_DISTRIBUTION", "SLURM_DIST_PLANESIZE"}),
        spelled("cpu_bind", &Job::cpu_bind, spelling::cpu_bind, "srun's, such as `verbose,cores`")
            .read_only(),
        spelled("mem_bind", &Job::mem_bind, spelling::mem_bind, "such as `prefer,local`")
            .read_only(),
        Row("gpu_bind", &Job::gpu_bind, "such as `closest`")
            .updated_by("", Step::tres_bind)
            .exported_as({"SLURM_GPU_BIND"}),
        Row("tres_bind", &Job::tres_bind, "the binding of resources other than GPUs")
            .read_only()
            .parsed_by(typed::tres_bind)
            .updated_by("TresBind", Step::tres_bind),
        spelled("gres_flags", &Job::gres_flags, spelling::gres_flags, "such as `enforce-binding`")
            .fits_if(has_gres_flags),
        spelled("cpu_freq", &Job::cpu_freq, spelling::cpu_freq,
                "such as `high` or `low-2400000:ondemand`")
            .exported_as({"SLURM_CPU_FREQ_REQ"}),
        Row("gpu_freq", &Job::gpu_freq, "as typed")
            .updated_by("TresFreq", Step::gpu_freq)
            .exported_as({"SLURM_GPU_FREQ"}),
        Row("power", &Job::power,
            fmt::format("`level`; before Slurm {}", SlurmRelease(SINCE_NO_POWER_FLAGS).to_text()))
            .read_only(),
        Row("priority", &Job::priority, "as asked for; Slurm drops it unless an operator asks")
            .read_only(),
        Row("immediate", &Job::immediate, "`--immediate` with no time to wait").read_only(),
        Row("reboot", &Job::reboot, "reboot the nodes first").updated_by("Reboot", Step::reboot),
        delay("delay_boot", &Job::delay_boot, "how long to wait before a reboot for features")
            .updated_by("DelayBoot", Step::requeue),
        Row("wait_all_nodes", &Job::wait_all_nodes,
            "start when every node is up; srun always does"),
        Row("kill_on_invalid_dep", &Job::kill_on_invalid_dep,
            "cancel it if its dependency can never be met"),
        Row("no_kill", &Job::no_kill, "go on when a node fails")
            .parsed_by([](Job& job, const typed::Value& value) {
                return typed::assign(job.no_kill, typed::read_switch(value.text));
            }),
        Row("oom_kill_step", &Job::oom_kill_step, "end a step when a task runs out of memory")
            .since(SINCE_OOM_KILL_STEP),
        Row("stepmgr", &Job::stepmgr, "manage steps on a node").since(SINCE_STEPMGR),
        spelled("signal", &Job::signal, spelling::signal,
                "the warning before the time limit, such as `B:USR1@60`"),
        spelled("mem_update", &Job::mem_update, spelling::mem_update,
                "`20@5` cuts its memory to 20% above its use after 5 minutes")
            .since(SINCE_MEM_UPDATE),
        Row("external", &Job::external,
            "it has no script, and something other than Slurm uses its nodes")
            .read_only()
            .since(SINCE_EXTERNAL_JOBS),
        Row("container", &Job::container, "the path of an OCI bundle"),
        Row("container_id", &Job::container_id, "the id of the container")
            .read_only()
            .since(SINCE_CONTAINER_ID),
        Row("container_type", &Job::container_type, "the plugin that runs the container")
            .since(SINCE_CONTAINER_TYPE)
            .exported_as({"SLURM_CONTAINER_TYPE"}),
        Row("context", &Job::context, "the SELinux context that is asked for").read_only(),
        spelled("open_mode", &Job::open_mode, spelling::open_mode, "`append` or `truncate`")
            .exported_as({"SLURM_OPEN_MODE"}),
        Row("acctg_freq", &Job::acctg_freq, "as typed, such as `task=30`")
            .exported_as({"SLURM_ACCTG_FREQ"}),
        spelled("profile", &Job::profile, spelling::profile,
                "such as `energy` and `task`, or `all`")
            .exported_as({"SLURM_PROFILE"}),
        Row("extra", &Job::extra, "the user's free text")
            .updated_by("Extra", Step::labels, SINCE_STREAM_AND_EXTRA_UPDATES),
        Row("x11", &Job::x11, "`all`, `batch`, `first` or `last`").read_only(),
        Row("pty", &Job::pty, "srun's command line has `--pty`").read_only(),
        Row("get_user_env", &Job::get_user_env,
            "sbatch's `--get-user-env`, or an `--export` other than `ALL`")
            .read_only()
            .parsed_by(nullptr),
        Row("submit_host", &Job::submit_host,
            "where it was submitted; offline, `$HOSTNAME` or else this host")
            .read_only(),
        Row("spank_options", &Job::spank_options,
            "other SPANK plugins' options, such as `pyxis_container_image=x`")
            .read_only(),
        Row("benchmark_options", &Job::benchmark_options,
            "`--benchmark-*` options and variables, such as `core_dumps=off`")
            .read_only(),
    };
}

}  // namespace slurmgate
