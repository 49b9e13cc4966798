// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "spank/resident/resident.hpp"
#include "spank/runtime/controller.hpp"
#include "spank/runtime/protocol.hpp"
#include "spank/runtime/step.hpp"

namespace slurmgate::benchmark {

/// By node.
using Replies = std::map<std::string, Json>;

NodeFaults faults_in(const Replies& replies);
/// `n[1-2]: it does not answer; n4: ...`.
std::string describe_faults(const NodeFaults& faults);

/// An srun's command for a step of this program, with one task on each of the nodes.
Arguments helper_step(std::uint32_t job, const Names& nodes, const Arguments& options,
                      const std::string& role);

/// The supervisor's side of the step that has a resident on each of the job's nodes.
class ResidentStep {
  public:
    ResidentStep(const StageConfig& config, const JobRecord& job, ResidentPlan plan);
    ResidentStep(const ResidentStep&) = delete;
    ResidentStep& operator=(const ResidentStep&) = delete;
    ~ResidentStep() { stop(); }

    /// Asked several times a second during a request; false gives it up.
    std::function<bool()> keep_waiting = [] { return true; };

    /// Starts the step, anew if it runs, and without the nodes on which that fails.
    void start();
    /// The next start leaves these nodes out, as lost.
    void give_up(NodeFaults faults) { lost_.merge(faults); }
    /// Ends the step. These nodes first hand in their files, and are no concern from then on.
    /// Returns those for which that failed. One that still answers gets a resident again.
    NodeFaults retire(const Names& nodes);
    /// Whether its srun has ended, although some residents have not.
    bool has_died() const;
    /// Whether Slurm has told its srun of a failed node since the last call.
    bool take_node_failure() { return std::exchange(heard_node_failure_, false); }
    /// Those that have a resident.
    Names nodes() const;
    const NodeFaults& lost() const { return lost_; }
    /// What each said at the start: its `cpu` and `gpus`.
    const Replies& greetings() const { return greetings_; }
    /// The newest summary of each node.
    const Json& summaries() const { return summaries_; }
    /// For sbcast's --jobid: together they reach exactly those nodes.
    Names broadcast_targets() const;
    /// `JOB.STEP` for each component.
    Names step_ids() const;
    const ResidentPlan& plan() const { return plan_; }

    /// Has a reply for each of the nodes, with an `error` if none came.
    Replies ask(const Json& request, std::chrono::milliseconds timeout, const Names& nodes);
    Replies ask(const Json& request, std::chrono::milliseconds timeout) {
        return ask(request, timeout, nodes());
    }

    /// Readable when `read` has something to do. It takes what the residents send unasked.
    std::vector<int> descriptors() const;
    void read(std::chrono::milliseconds timeout = {});

  private:
    using Clock = std::chrono::steady_clock;
    /// One for each component of the job.
    struct Srun {
        JobRecord::Component component;
        pid_t process = 0;
        Descriptor input;
        LineReader output;
        LineReader errors;
        Messages said;

        bool has_ended() const { return output.descriptor() < 0 && errors.descriptor() < 0; }
        bool has_failed() const;
    };
    struct Node {
        Json reply;
        /// Since then it has owed a sign of life.
        std::optional<Clock::time_point> silent_since;
    };

    Result<> launch(std::size_t group, const Names& nodes);
    void stop();
    int send(Json request, const Names& nodes);
    bool has_answered(const std::string& node, int id) const;
    NodeFaults launch_faults(int id) const;
    void take_line(const std::string& line);

    const StageConfig& config_;
    const JobRecord job_;
    const ResidentPlan plan_;

    std::list<Srun> sruns_;
    ReplyDecoder decoder_;
    std::map<std::string, Node> nodes_;
    NodeFaults lost_;
    std::set<std::string> retired_;
    Replies greetings_;
    Json summaries_ = Json::object();
    int last_id_ = 0;
    bool heard_node_failure_ = false;
};

}  // namespace slurmgate::benchmark
