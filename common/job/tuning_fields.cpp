// SPDX-License-Identifier: GPL-2.0-or-later
// The rows for options that tune where and how a job runs, beyond its size and its time.
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/job/field_kinds.hpp"
#include "common/job/spellings.hpp"

namespace slurmgate {
namespace {

Row spelled(std::string name, std::string Job::*member,
            Result<std::string> (*spell)(std::string_view), std::string_view meaning) {
    return Row(std::move(name), member, meaning).then([=](Job& job) {
        if (!(job.*member).empty()) job.*member = or_throw(spell(job.*member));
    });
}

Row spelled(std::string name, Names Job::*member, Result<Names> (*spell)(std::string_view),
            std::string_view meaning) {
    return Row(std::move(name), member, meaning)
        .then([=](Job& job) { job.*member = or_throw(spell(join(job.*member))); })
        .appended_by([=](Job& job, const expr::Value& more) {
            job.*member = or_throw(spell(join(job.*member) + "," + join(more.names())));
        });
}

// Unlike a time limit, it is kept in seconds.
Row delay(std::string name, std::optional<Duration> Job::*member, std::string_view meaning) {
    return Row(std::move(name), member, meaning)
        .assigned_by(expr::Kind::duration, [member](Job& job, const Field::MaybeValue& value) {
            (job.*member).reset();
            if (value && value->amount() > 0) job.*member = value->duration();
        });
}

Row specialised(std::string name, std::optional<Count> Job::*member, std::string_view meaning) {
    return Row(std::move(name), member, meaning)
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
                    "cores left to the system; the job counts as taking whole nodes"),
        specialised("thread_spec", &Job::thread_spec, "the same, in hardware threads"),
        Row("switches", &Job::switches, "the most leaf switches to span"),
        delay("switches_wait", &Job::switches_wait, "how long to wait for that")
            .key("switches_wait"),
        Row("segment", &Job::segment, "nodes in each segment; Slurm 24.05 and later"),
        Row("spread_segments", &Job::spread_segments,
            "each segment on a base block of its own; Slurm 25.11 and later"),
        Row("consolidate_segments", &Job::consolidate_segments,
            "the segments in as few blocks as possible; Slurm 25.11 and later"),
        Row("spread_job", &Job::spread_job, "use as many nodes as possible"),
        Row("use_min_nodes", &Job::use_min_nodes, "prefer the bottom of a range of nodes"),
        Row("clusters", &Job::clusters, "the clusters that may run it").read_only(),
        Row("cluster_constraint", &Job::cluster_constraint, "features of a federated cluster"),
        Row("batch_constraint", &Job::batch_constraint, "features of the node that runs the script")
            .key("batch"),
        Row("network", &Job::network, "as typed"),
        Row("burst_buffer", &Job::burst_buffer, "as typed; not a script's `#BB` lines").key("bb"),
        Row("resv_ports", &Job::resv_ports, "ports to reserve; Slurm 24.05 and later"),
        spelled("distribution", &Job::distribution, spelling::distribution,
                "such as `block:cyclic,pack` or `plane=4`"),
        Row("cpu_bind", &Job::cpu_bind, "srun's, such as `verbose,cores`").read_only(),
        Row("mem_bind", &Job::mem_bind, "such as `prefer,local`").read_only(),
        Row("gpu_bind", &Job::gpu_bind, "such as `closest`"),
        Row("tres_bind", &Job::tres_bind, "the binding of resources other than GPUs").read_only(),
        spelled("gres_flags", &Job::gres_flags, spelling::gres_flags, "such as `enforce-binding`"),
        spelled("cpu_freq", &Job::cpu_freq, spelling::cpu_freq,
                "such as `high` or `low-2400000:ondemand`"),
        Row("gpu_freq", &Job::gpu_freq, "as typed"),
        Row("power", &Job::power, "`level`; before Slurm 24.05").read_only(),
        Row("priority", &Job::priority, "as asked for; Slurm drops it unless an operator asks")
            .read_only(),
        Row("immediate", &Job::immediate, "`--immediate` with no time to wait").read_only(),
        Row("reboot", &Job::reboot, "reboot the nodes first"),
        delay("delay_boot", &Job::delay_boot, "how long to wait before a reboot for features"),
        Row("wait_all_nodes", &Job::wait_all_nodes,
            "start when every node is up; srun always does"),
        Row("kill_on_invalid_dep", &Job::kill_on_invalid_dep,
            "cancel it if its dependency can never be met"),
        Row("no_kill", &Job::no_kill, "go on when a node fails"),
        Row("oom_kill_step", &Job::oom_kill_step,
            "end a step when a task runs out of memory; Slurm 24.11 and later"),
        Row("stepmgr", &Job::stepmgr, "manage steps on a node; Slurm 24.05 and later"),
        spelled("signal", &Job::signal, spelling::signal,
                "the warning before the time limit, such as `B:USR1@60`"),
        spelled(
            "mem_update", &Job::mem_update, spelling::mem_update,
            "`20@5` cuts its memory to 20% above its use after 5 minutes; Slurm 26.05 and later"),
        Row("external", &Job::external,
            "it has no script, and something other than Slurm uses its nodes; Slurm 25.05 and "
            "later")
            .read_only(),
        Row("container", &Job::container, "the path of an OCI bundle"),
        Row("container_id", &Job::container_id, "Slurm 23.02 and later").read_only(),
        Row("container_type", &Job::container_type,
            "the plugin that runs the container; Slurm 26.05 and later"),
        Row("context", &Job::context, "the SELinux context that is asked for").read_only(),
        spelled("open_mode", &Job::open_mode, spelling::open_mode, "`append` or `truncate`"),
        Row("acctg_freq", &Job::acctg_freq, "as typed, such as `task=30`"),
        spelled("profile", &Job::profile, spelling::profile,
                "such as `energy` and `task`, or `all`"),
        Row("extra", &Job::extra, "the user's free text"),
        Row("x11", &Job::x11, "`all`, `batch`, `first` or `last`").read_only(),
        Row("pty", &Job::pty, "srun's command line has `--pty`").read_only(),
        Row("get_user_env", &Job::get_user_env,
            "sbatch's `--get-user-env`, or an `--export` other than `ALL`")
            .read_only(),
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
