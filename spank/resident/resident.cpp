// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/resident/resident.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <future>
#include <optional>
#include <thread>
#include <tuple>

#include "common/base/hostlist.hpp"
#include "common/run_report/findings.hpp"
#include "common/run_report/recovery.hpp"
#include "spank/resident/hardware.hpp"
#include "spank/resident/health.hpp"
#include "spank/resident/node_directory.hpp"
#include "spank/resident/ranks.hpp"
#include "spank/resident/tasks.hpp"
#include "spank/runtime/controller.hpp"
#include "spank/runtime/directories.hpp"
#include "spank/runtime/processes.hpp"
#include "spank/runtime/protocol.hpp"
#include "spank/runtime/signals.hpp"

namespace slurmgate::benchmark {
namespace {

using namespace std::chrono_literals;

constexpr auto short_pause = 20ms;
constexpr auto look_period = 10s;
constexpr auto gather_period = 500ms;

std::string own_variable(const char* name) { return ProcessEnvironment().get(name).value_or(""); }

Json reply_for(const Result<>& result) {
    return result ? Json::object() : Json::object({{"error", result.error()}});
}

Descriptor watch_terminate() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    return Descriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

class Resident {
  public:
    void run() {
        const Descriptor terminate = watch_terminate();
        while (!is_done_) {
            std::array<pollfd, 3> events{{{requests_.descriptor(), POLLIN, 0},
                                          {terminate.get(), POLLIN, 0},
                                          {tasks_ ? tasks_->descriptor() : -1, POLLIN, 0}}};
            // It sleeps while the work runs, so that it adds no noise to a measurement.
            const bool is_busy = terminated_ || (tasks_ && tasks_->is_watching());
            poll(events.data(), events.size(),
                 static_cast<int>(is_busy ? short_pause.count()
                                  : watches_batch_host()
                                      ? std::chrono::milliseconds(look_period).count()
                                      : -1));
            if (watches_batch_host() && !terminated_ && since_look_.left_of(look_period) <= 0s)
                look_at_batch_host();
            if (tasks_) tasks_->update();
            for (const auto& line : events[0].revents != 0 ? requests_.read() : Strings())
                serve(Json::parse(line).value_or(Json()));
            if (take_signal(SIGTERM) && !terminated_) terminated_.emplace();
            if (!tasks_ && is_alone()) return;
            if (terminated_ && tasks_ && !is_done_) outlast_job();
        }
    }

  private:
    bool is_alone() const { return requests_.descriptor() < 0; }
    NodeDirectory directory() const { return {plan_.directory, node_}; }

    void serve(const Json& request) {
        if (is_done_ ||
            !contains(listed_hosts(request["nodes"].text().value_or("")).value_or(Names()), node_))
            return;
        if (request["state"].text()) state_ = request["state"].text();
        send(with_heartbeat([&] { return answer(request); }).set("id", request["id"]));
    }

    Json answer(const Json& request) {
        const std::string action = request["do"].text().value_or("");
        if (action == "open") return open(request);
        if (action == "leave") {
            is_done_ = true;
            return Json::object();
        }
        if (!tasks_) return reply_for(failure("it has no directory"));
        if (action == "unpack") return reply_for(unpack(request["files"]));
        if (action == "summarize") return Json::object({{"summary", tasks_->summary()}});
        if (action == "gather") return reply_for(gather_after_tasks());
        if (action == "keep-attempt")
            return reply_for(directory().keep_attempt(plan_.stage_out, plan_.restarts,
                                                      request["ending"].text().value_or("")));
        if (action == "inspect") return reply_for(inspect(request));
        if (action == "measure")
            return measure_speed(static_cast<std::uint64_t>(request["bytes"].number().value_or(0)));
        if (action == "room") return Json::object({{"bytes", room_in(plan_.directory)}});
        if (action == "progress") return ranks_->progress();
        if (action == "stacks") return ranks_->stacks();
        if (action == "kill-ranks") return ranks_->kill_all(plan_.directory), Json::object();
        if (action == "finish") return finish();
        return reply_for(failure("it runs another release of slurmgate"));
    }

    template <class Body>
    Json with_heartbeat(const Body& body) const {
        auto result = std::async(std::launch::async, body);
        while (result.wait_for(heartbeat_period) != std::future_status::ready)
            std::ignore = write_all(STDOUT_FILENO, encode_heartbeat(node_));
        return result.get();
    }

    void send(const Json& reply) const {
        if (!is_alone()) std::ignore = write_all(STDOUT_FILENO, encode_reply(node_, reply));
    }

    Json open(const Json& request) {
        plan_ = ResidentPlan::from(request["plan"]);
        all_nodes_ = listed_hosts(request["nodes"].text().value_or("")).value_or(Names());
        config_.run_options.stage_timeout = plan_.stage_timeout;
        if (const auto made = directory().create(); !made) return reply_for(made);
        ranks_.emplace(tasks_.emplace(directory().files()));
        return Json::object({{"step", own_variable("SLURM_STEP_ID")},
                             {"cpu", cpu_model()},
                             {"gpus", gpu_models()}});
    }

    Result<> unpack(const Json& files) const {
        for (const auto& [sent, name] : files.members()) {
            if (auto done = directory().unpack(sent, bytes_of(name), config_); !done) return done;
        }
        return {};
    }

    Result<> inspect(const Json& request) const {
        Strings commands;
        for (const auto& command : request["commands"].items())
            commands.push_back(bytes_of(command));
        return inspect_node(bytes_of(request["directory"]), plan_.directory,
                            static_cast<std::uint64_t>(request["bytes"].number().value_or(0)),
                            commands, config_);
    }

    // Under --no-kill, Slurm may keep a job whose script has died with its node.
    bool watches_batch_host() const {
        return plan_.survives_nodes && is_last() && node_ != plan_.supervisor_node;
    }

    void look_at_batch_host() {
        since_look_ = {};
        const auto job = ask_for_job(plan_.job, look_period);
        if (!job || job->is_over || contains(job->nodes(), plan_.supervisor_node)) return;
        requests_ = LineReader();
        if (!run_slurm_command({"scontrol", "requeue", job->label}, plan_.kill_wait))
            run_slurm_command({"scancel", job->label}, plan_.kill_wait);
    }

    // The first node has the script, and is the likeliest to have died with the supervisor.
    bool is_last() const { return !all_nodes_.empty() && node_ == all_nodes_.back(); }

    Result<> gather() const {
        return plan_.stage_out.empty() ? Result<>()
                                       : directory().gather(plan_.stage_out, plan_.restarts);
    }

    // Once the job has ended, its tasks may still be writing a checkpoint.
    Result<> gather_after_tasks() {
        const auto is_step = [](const NodeTasks::Task& task) { return task.step != script_step; };
        for (const Stopwatch watch; state_ && std::ranges::any_of(tasks_->alive(), is_step) &&
                                    watch.left_of(plan_.kill_wait) > 0s;) {
            std::ignore = gather();
            std::this_thread::sleep_for(gather_period / 2);
        }
        return gather();
    }

    // If the copy fails, the files stay.
    Json finish() {
        const auto gathered = gather_after_tasks();
        Json reply = reply_for(gathered).set("summary", tasks_->summary()).set("last", true);
        if (gathered) remove_tree(plan_.directory);
        is_done_ = true;
        return reply;
    }

    // SIGTERM may be the job's end, and SIGKILL then follows. The files are copied again and again,
    // since the tasks may still be writing a checkpoint.
    void outlast_job() {
        // The supervisor has lost this step, and started another.
        if (read_file(directory().files().resident(), 64).value_or("") !=
            std::to_string(getpid())) {
            is_done_ = true;
            return;
        }
        if (!copying_.valid() || (copying_.wait_for(0s) == std::future_status::ready &&
                                  since_copy_.seconds() * 1s > gather_period)) {
            since_copy_ = {};
            look_for_supervisor();
            copying_ = std::async(std::launch::async, [this] { std::ignore = gather(); });
        }
        const bool is_unused = tasks_->alive().empty() &&
                               !(node_ == plan_.supervisor_node && is_alive(plan_.supervisor));
        const bool is_late = terminated_->seconds() * 1s > plan_.kill_wait * 0.6;
        if (!is_late && !(is_alone() && is_unused)) return;
        if (!state_) {
            const auto job = ask_for_job(
                plan_.job, std::max<std::chrono::milliseconds>(plan_.kill_wait / 5, 1s));
            if (job && !job->is_over) return terminated_.reset();
            if (job) state_ = JobRecord::state_for(job->end);
        }
        if (!std::exchange(has_left_summary_, true))
            leave_summary(Json::object({{"summary", tasks_->summary()}}));
        if (is_unused && state_) leave_summary(with_heartbeat([this] { return finish(); }));
    }

    // Slurm may not tell a task that its srun was killed. The supervisor's own node knows, and
    // tells the others through the record.
    void look_for_supervisor() {
        const std::string marker = plan_.record + "/unsupervised";
        if (node_ == plan_.supervisor_node) {
            if (is_alive(plan_.supervisor)) return;
            if (!plan_.record.empty()) std::ignore = replace_file(marker, "", S_IRUSR);
        } else if (plan_.record.empty() || access(marker.c_str(), F_OK) != 0) {
            return;
        }
        requests_ = LineReader();
    }

    // Without a supervisor, it goes into the record, and the last node completes the report.
    void leave_summary(const Json& reply) {
        send(reply);
        if (!is_alone() || plan_.report.empty()) return;
        const RecordFiles record{plan_.record};
        Json summary = reply["summary"];
        summary.set("state", state_.value_or("failed"))
            .set("end_time", seconds_now())
            .set("stage_out_error", reply["error"]);
        const auto file_of = [&](const std::string& node, bool is_final) {
            return fmt::format("{}/{}-{}", record.summaries(), is_final ? "final" : "early", node);
        };
        std::ignore = replace_file(file_of(node_, is_done_),
                                   Json::object({{node_, summary}}).compact(), S_IRUSR | S_IWUSR);
        if (!is_last()) return;
        Names awaited = all_nodes_;
        const auto is_complete = [&] {
            while (!awaited.empty() && access(file_of(awaited.back(), true).c_str(), F_OK) == 0)
                awaited.pop_back();
            return awaited.empty();
        };
        while (is_done_ && !is_complete() && terminated_->seconds() * 1s < plan_.kill_wait * 0.75)
            std::this_thread::sleep_for(gather_period / 2);
        auto report = read_file(plan_.report, max_report_bytes).and_then(Json::parse);
        if (!report || !record_of(*report, plan_.report)) return;
        const bool needs_record = !is_complete();
        recover_report(*report, record);
        if (const auto down = ask_for_down_nodes(all_nodes_, 1s); down && !down->empty())
            report->set("bad_nodes", bad_nodes_json(*down));
        if (!needs_record) report->set("record", {});
        if (write_report(plan_.report, *report) && !needs_record) remove_tree(record.directory);
    }

    const std::string node_ = own_variable("SLURMD_NODENAME");
    LineReader requests_{Descriptor(STDIN_FILENO)};
    ResidentPlan plan_;
    StageConfig config_;
    Names all_nodes_;
    std::optional<NodeTasks> tasks_;
    std::optional<NodeRanks> ranks_;
    Stopwatch since_look_;
    bool is_done_ = false;

    std::optional<Stopwatch> terminated_;
    /// Known once the job has ended.
    std::optional<std::string> state_;
    bool has_left_summary_ = false;
    Stopwatch since_copy_;
    std::future<void> copying_;
};

}  // namespace

Json ResidentPlan::to_json() const {
    return Json::object({{"job", job},
                         {"restarts", restarts},
                         {"directory", bytes_json(directory)},
                         {"stage_out", bytes_json(stage_out)},
                         {"report", bytes_json(report)},
                         {"record", bytes_json(record)},
                         {"kill_wait", kill_wait.count()},
                         {"stage_timeout", stage_timeout.count()},
                         {"supervisor_node", supervisor_node},
                         {"supervisor", supervisor},
                         {"survives_nodes", survives_nodes}});
}

ResidentPlan ResidentPlan::from(const Json& json) {
    const auto count = [&](const char* name) {
        return static_cast<Count>(json[name].number().value_or(0));
    };
    return {.job = static_cast<std::uint32_t>(count("job")),
            .restarts = count("restarts"),
            .directory = bytes_of(json["directory"]),
            .stage_out = bytes_of(json["stage_out"]),
            .report = bytes_of(json["report"]),
            .record = bytes_of(json["record"]),
            .kill_wait = std::chrono::seconds(count("kill_wait")),
            .stage_timeout = std::chrono::seconds(count("stage_timeout")),
            .supervisor_node = json["supervisor_node"].text().value_or(""),
            .supervisor = static_cast<pid_t>(count("supervisor")),
            .survives_nodes = json["survives_nodes"].boolean().value_or(false)};
}

void run_resident() { Resident().run(); }

}  // namespace slurmgate::benchmark
