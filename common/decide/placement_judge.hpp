// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <list>
#include <memory>

#include "common/decide/bounds.hpp"
#include "common/job/size.hpp"

namespace slurmgate {

/// The fields whose values depend on where Slurm places the job.
const FieldSet& fields_that_placement_decides();

void note_reading(Evaluation& evaluation, const Field& field, const expr::Value& value);

/// Whether the policy has looked at nothing that the job's placement changes. Most jobs then need
/// no `PlacementJudge`.
bool holds_for_each_placement(const Evaluation& evaluation);

/// What the policy makes of the request under one placement.
struct PlacementVerdict {
    std::optional<Refusal> refusal;
    /// Where and for how long the rules would have the job run.
    struct Route {
        Names partitions;
        std::string qos;
        std::string account;
        std::string reservation;
        std::optional<Duration> time;
    } route;

    /// Whether a job that was routed by `least` may also run like this.
    bool keeps_route_of(const PlacementVerdict& least, const std::string& partition) const;
};

/// Judges a request anew under other placements. It runs the policy only for a placement that the
/// policy could tell from those before.
class PlacementJudge {
  public:
    /// `request` makes the job as it was before the rules. The arguments must outlive this object.
    PlacementJudge(Evaluation& evaluation, const JudgeOnce& judge_once,
                   std::function<Job()> request);

    /// Under each GPU type that the job could get there. The first refusal counts.
    const PlacementVerdict& verdict(Placement placement, const Placements& placements);
    const PlacementVerdict& verdict_under_one_type(const Placement& placement);

    /// From now on, placements lie within the bounds that the evaluation's job has.
    void follow_bounds() { is_bounded_ = true; }

    /// Whether a rule has looked at anything that the placement decides.
    bool has_read_size() const;

    /// A run of its own, which shares only the step limit.
    std::unique_ptr<Evaluation> run(const Job& job, Trace* trace = nullptr);
    Job request() const { return request_(); }

  private:
    /// A verdict, with all that it rests on of the job's placement.
    struct Known {
        std::vector<Reading> readings;
        Amounts total;
        Count nodes = 0;
        Charges charges;
        PlacementVerdict verdict;
    };
    Known seen_by_limits();
    Charges charges_here();
    const PlacementVerdict& judge_anew(const Placement& placement, Known known);

    Evaluation& evaluation_;
    const JudgeOnce& judge_once_;
    std::function<Job()> request_;
    std::list<Known> known_;
    bool is_bounded_ = false;
};

}  // namespace slurmgate
