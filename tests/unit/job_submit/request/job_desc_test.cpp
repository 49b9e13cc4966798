// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/request/job_desc.hpp"

#include <gtest/gtest.h>

#include <array>

#include "bridge/api/memory.hpp"
#include "common/decide/slurm_refusals.hpp"
#include "common/job/fields.hpp"
#include "common/job/geometry.hpp"
#include "job_submit/request/bindings.hpp"
#include "job_submit/request/update_details.hpp"

namespace slurmgate {
namespace {

using namespace std::chrono_literals;

char* read_only(const char* text) { return const_cast<char*>(text); }

job_desc_msg_t empty_request() {
    job_desc_msg_t request;
    slurm_init_job_desc_msg(&request);
    request.het_job_offset = NO_VAL;
    request.mail_type = NO_VAL16;
    // Slurm's commands set these, though the library does not.
#if SLURM_VERSION_NUMBER >= SINCE_STEPMGR
    request.resv_port_cnt = NO_VAL16;
#endif
#if SLURM_VERSION_NUMBER >= SINCE_OOM_KILL_STEP
    request.oom_kill_step = NO_VAL16;
#endif
    return request;
}

template <class Change>
void edit(job_desc_msg_t& request, Change change, RequestKind kind = RequestKind::submit) {
    const Job before = read_job(request);
    Job after = before;
    change(after);
    write_changes(before, after, request, kind);
}

Job job_with_every_member() {
    return {.account = "a",
            .qos = "q",
            .partitions = {"p", "r"},
            .reservation = "res",
            .wckey = "w",
            .mcs_label = "m",
            .time = Duration::unlimited(),
            .time_min = Duration(5min),
            .begin = Instant(2'000'000'000s),
            .deadline = Instant(2'100'000'000s),
            .dependency = "singleton",
            .array = "1-4",
            .nice = 7,
            .hold = true,
            .requeue = false,
            .min_nodes = 2,
            .max_nodes = 3,
            .ntasks = 8,
            .ntasks_per_node = 4,
            .ntasks_per_socket = 2,
            .ntasks_per_core = 1,
            .ntasks_per_gpu = 2,
            .cpus_per_task = 3,
            .cpus_per_gpu = 5,
            .mincpus = 6,
            .min_cores = 900,
            .sockets_per_node = 2,
            .cores_per_socket = 9,
            .threads_per_core = 1,
            .sharing = Sharing::exclusive_to_user,
            .overcommit = true,
            .contiguous = true,
            .mem_per_cpu = Size{10},
            .mem_per_gpu = Size{20},
            .tmp = Size{30},
            .gres = {{"gpu", "a100", 2}, {"nvme", "", 1}},
            .tres_per_job = {{"gpu", "", 4}},
            .tres_per_socket = {{"gpu", "", 1}},
            .tres_per_task = {{"fpga", "", 1}},
            .licenses = {{"x:2", "y"}, true},
            .constraint = "c",
            .prefer = "f",
            .nodelist = "n[1-2]",
            .exclude = "n3",
            .job_name = "j",
            .comment = "k",
            .mail_user = "u",
            .mail_type = {"END", "INVALID_DEPEND"},
            .chdir = "/d",
            .input = "/i",
            .output = "/o",
            .error = "/e",
            .interactive = true,
            .thread_spec = 2,
            .switches = 3,
            .switches_wait = Duration(90s),
            .spread_job = true,
            .use_min_nodes = true,
            .clusters = {"one", "two"},
            .cluster_constraint = "near",
            .batch_constraint = "big",
            .network = "net",
            .burst_buffer = "capacity=1G",
            .distribution = "block:fcyclic:block,nopack",
            .gpu_bind = "map_gpu:0,1",
            .gres_flags = {"enforce-binding"},
            .cpu_freq = "low-2400000:ondemand",
            .gpu_freq = "memory=high",
            .reboot = true,
            .delay_boot = Duration(61s),
            .wait_all_nodes = true,
            .kill_on_invalid_dep = false,
            .no_kill = true,
            .signal = "RB:USR1@30",
            .container = "/bundle",
            .open_mode = "append",
            .acctg_freq = "task=5",
            .profile = {"energy", "task"},
            .extra = "x"};
}

TEST(JobDesc, EveryMemberIsWrittenReadAndCleared) {
    auto request = empty_request();
    const Job bare = read_job(request);
    EXPECT_TRUE((bare == Job{.interactive = true}));
    for (const Job& job : {job_with_every_member(), bare}) {
        edit(request, [&](Job& edited) { edited = job; });
        for (const auto& binding : bindings()) {
            EXPECT_FALSE(binding.differs(read_job(request), job)) << binding.field;
        }
    }
    EXPECT_EQ(request.partition, nullptr);
}

TEST(JobDesc, OtherPluginsOptionsAndX11AreRead) {
    std::array entries{read_only("_SLURM_SPANK_OPTION_uenv_no_default_view=(null)"),
                       read_only("_SLURM_SPANK_OPTION_pyxis_container_image=a=b")};
    auto request = empty_request();
    request.spank_job_env = entries.data();
    request.spank_job_env_size = entries.size();
    request.x11 = X11_FORWARD_FIRST;
    EXPECT_EQ(read_job(request).spank_options,
              (Names{"pyxis_container_image=a=b", "uenv_no_default_view"}));
    EXPECT_EQ(read_job(request).x11, "first");
}

TEST(JobDesc, ReleasesReadAlike) {
    auto older = empty_request();
    older.min_cpus = older.num_tasks = 16;
    older.ntasks_per_node = 8;
    auto newer = older;
    newer.min_nodes = 2;
    older.tres_per_task = read_only("gres:gpu:1");
    newer.tres_per_task = read_only("cpu=1,gres/gpu=1");
    EXPECT_TRUE(read_job(older) == read_job(newer));
    older.min_nodes = older.max_nodes = newer.max_nodes = 2;
    newer.num_tasks = NO_VAL;
    EXPECT_TRUE(read_job(older) == read_job(newer));
}

TEST(JobDesc, AHandMadeRequestHidesNothing) {
    auto request = empty_request();
    request.num_tasks = 100;
    request.cpus_per_task = request.ntasks_per_node = 0;
    request.argc = request.env_size = request.spank_job_env_size = 3;
    request.script = read_only("#!/bin/sh");
    EXPECT_EQ(requested_cores(read_job(request)), 100U);
    for (const auto* text :
         {"gpu:2", "xgres:gpu:4", "cpu=1gres/gpu=4", "gres:gpu:a:b:4",
          "gres:gpu:-18446744073709551612", "gres:gpu:(:0,gres:gpu:4,gres:gpu:):0"}) {
        request.tres_per_node = read_only(text);
        EXPECT_THROW(read_job(request), std::invalid_argument) << text;
    }
}

TEST(JobDesc, NewGeometryReachesEveryFieldThatSlurmReads) {
    std::array variables{slurm_xstrdup("SLURM_GPUS=2"), slurm_xstrdup("SLURM_CPUS_PER_TASK=8")};
    auto request = empty_request();
    request.environment = variables.data();
    request.env_size = variables.size();
    request.min_cpus = request.pn_min_cpus = request.cpus_per_task = 8;
    request.tres_per_task = slurm_xstrdup("cpu=8");
    request.tres_per_job = slurm_xstrdup("gres:gpu:2");
    request.pn_min_memory = 100 | MEM_PER_CPU;
    edit(request, [](Job& job) {
        job.cpus_per_task = job.mincpus = 2;
        job.ntasks = 3;
        job.tres_per_job.clear();
        job.mem_per_cpu.reset();
        job.mem = Size{512};
    });
    EXPECT_EQ(request.min_cpus, 6U);
    EXPECT_EQ(request.pn_min_cpus, 2U);
    EXPECT_EQ(request.pn_min_memory, 512U);
    EXPECT_EQ(request.bitflags, JOB_NTASKS_SET | JOB_CPUS_SET | JOB_MEM_SET);
    EXPECT_EQ(bridge::take_text(request.tres_per_task), "cpu=2");
    EXPECT_EQ(request.env_size, 1U);
    EXPECT_EQ(bridge::take_text(variables[0]), "SLURM_CPUS_PER_TASK=2");
    EXPECT_EQ(variables[1], nullptr);
}

TEST(JobDesc, AValueThatDoesNotFitLeavesTheRequestUntouched) {
    auto request = empty_request();
    const auto overflow = [](Job& job) {
        job.qos = "long";
        job.time = Duration(5min);
        job.cpus_per_task = NO_VAL16;
    };
    EXPECT_THROW(edit(request, overflow), std::logic_error);
    EXPECT_EQ(request.qos, nullptr);
    EXPECT_EQ(request.time_limit, NO_VAL);
}

TEST(JobDesc, AnUpdateNamesOnlyWhatSlurmWouldChange) {
    const Job old{.qos = "long", .ntasks = 8, .mem = Size{100}};
    auto request = empty_request();
    request.priority = 0;
    request.overcommit = 1;
    request.array_inx = read_only("5");
    Job job = old;
    read_update(request, job);
    EXPECT_TRUE(job == old);

    request.qos = read_only("");
    request.num_tasks = 2;
    request.pn_min_memory = 50 | MEM_PER_CPU;
    read_update(request, job);
    EXPECT_TRUE((job == Job{.ntasks = 2, .min_cores = 8, .mem_per_cpu = Size{50}}));
}

TEST(JobDesc, OnlyTheEmptyTextRemovesGpus) {
    Job job{.gres = {{"gpu", "", 2}}};
    auto request = empty_request();
    for (const auto* text : {"gres:", "gres:gpu:0", "gres:nvme:1"}) {
        request.tres_per_node = read_only(text);
        Update update{.old = job, .updated = job};
        read_update(request, update.updated);
        EXPECT_TRUE(check_update_as_given(update)) << text;
    }
    request.tres_per_node = read_only("");
    read_update(request, job);
    EXPECT_EQ(requested_gpus(job), 0U);
}

TEST(JobDesc, AnUpdateClearsWithEmptyText) {
    auto request = empty_request();
    write_changes({.reservation = "r"}, {}, request, RequestKind::update);
    ASSERT_NE(request.reservation, nullptr);
    EXPECT_EQ(bridge::take_text(request.reservation), "");
}

// Values at and around the limits of Slurm's fields.
std::vector<expr::Value> edge_values(expr::Kind kind) {
    using expr::Kind;
    if (kind == Kind::boolean) return {expr::Value(true), expr::Value(false)};
    if (kind == Kind::list)
        return {expr::Value(Names{"a"}), expr::Value(Names{"allow-task-sharing"}),
                expr::Value(Names{"one-task-per-sharing"})};
    if (kind == Kind::text)
        return {expr::Value(std::string("a")), expr::Value(std::string("2000000000")),
                expr::Value(std::string("20@5"))};
    std::vector<expr::Value> values;
    for (const double amount : {1., 32765., 32766., 65533., 65534., 2e9, 4294967293., 4294967294.,
                                4294967293. * 60, 4294967294. * 60, 1e19})
        values.emplace_back(kind, amount);
    return values;
}

TEST(JobDesc, EveryEditThatDecideAcceptsIsWritten) {
    std::size_t written = 0;
    for (const auto& field : job_fields()) {
        if (!field.assign) continue;
        for (const auto& value : edge_values(field.accepts)) {
            auto request = empty_request();
            const Job before = read_job(request);
            Job after = before;
            try {
                field.assign(after, value);
            } catch (const expr::EvaluationError&) {
                continue;
            }
            if (check_edits_fit(before, after, SLURM_VERSION_NUMBER)) continue;
            EXPECT_NO_THROW(write_changes(before, after, request, RequestKind::submit))
                << field.name << " = " << to_text(value, {});
            EXPECT_TRUE(before == after || read_job(request) != before)
                << "no binding writes " << field.name << " = " << to_text(value, {});
            ++written;
        }
    }
    EXPECT_GT(written, 200U);
}

TEST(JobDesc, TheDetailsOfAnUpdateListEachKeyThatDecideAsksFor) {
    auto request = empty_request();
    const auto queued = empty_request();
    EXPECT_EQ(read_update_details(request, queued, {}), UpdateDetails());
    request.cpus_per_task = request.ntasks_per_node = request.ntasks_per_socket =
        request.contiguous = request.shared = 0;
    request.end_time = request.deadline = request.priority = request.core_spec = 1;
    request.cluster_features = request.clusters = request.wckey = read_only("");
    Names keys = read_update_details(request, queued, {}).keys;
    request.core_spec |= CORE_SPEC_THREAD;
    for (const auto& key : read_update_details(request, queued, {}).keys) add_once(keys, key);
    EXPECT_TRUE(std::ranges::is_permutation(keys, keys_that_may_fail_unseen));
}

TEST(JobDesc, AnExistingJobLosesWhatSlurmFilledIn) {
    job_desc_msg_t copy{};
    copy.priority = copy.min_cpus = copy.min_nodes = copy.pn_min_cpus = copy.cpus_per_task = 1;
    copy.max_nodes = copy.time_limit = NO_VAL;
    copy.shared = copy.core_spec = NO_VAL16;
    copy.kill_on_node_fail = 1;
    copy.nice = NICE_OFFSET;
    copy.pn_min_memory = 500 | MEM_PER_CPU;
    copy.begin_time = 1'000'000'000;
    copy.mail_user = read_only("ana");
    slurm_job_info_t info{};
    info.batch_flag = 1;
    info.array_task_id = 3;
    EXPECT_TRUE((read_existing_job(copy, info) == Job{.array = "3", .requeue = false}));
}

}  // namespace
}  // namespace slurmgate
