// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/bounds.hpp"

#include <algorithm>

#include "common/decide/narrowing_options.hpp"
#include "common/decide/reach.hpp"
#include "common/job/geometry.hpp"
#include "common/job/node_fit.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

// A bound may change which kinds of node the job needs, so the rest is looked at again.
constexpr int most_rounds = 4;

struct Bound {
    std::optional<Count> max_nodes;
    Count min_nodes = 0;
    std::vector<const Reach*> kept;
    Count nodes_kept = 0;
};

// A refusal by a limit ends in advice, which is no use for a job that is accepted.
std::string why_not(const std::optional<Refusal>& refusal) {
    if (!refusal) return "the policy would route it otherwise";
    const std::string& message = refusal->message;
    return "it would be refused: " +
           (refusal->cause == Cause::policy ? message : message.substr(0, message.rfind("; ")));
}

void exclude_nodes(Job& job, Names nodes) {
    if (nodes.empty()) return;
    nodes.insert(nodes.end(), job.exclude.names().begin(), job.exclude.names().end());
    drop_repeated(nodes);
    job.exclude = fold_hosts(nodes);
}

// Slurm would pick such a node, and then start the job without its GPUs or never.
[[gnu::noinline]] void keep_off_nodes_short_of_gpus(Evaluation& evaluation) {
    Job& job = evaluation.job;
    if (!job.nodelist.text().empty()) return;
    Names short_of_gpus;
    for (const auto* partition : possible_partitions(job, evaluation.facts)) {
        const auto placements = placements_in(job, *partition, evaluation.facts);
        if (placements->most_nodes() > 1 || !placements->is_possible()) return;
        for (const auto& usable : placements->usable()) {
            if (usable.use.most_gpus() >= placements->demand().gpus_per_job) continue;
            const Names& names = usable.use.group()->names;
            short_of_gpus.insert(short_of_gpus.end(), names.begin(), names.end());
        }
    }
    if (short_of_gpus.empty()) return;
    evaluation.note(fmt::format("the job stays off {}, which have too few GPUs for it",
                                fold_hosts(short_of_gpus)));
    exclude_nodes(job, std::move(short_of_gpus));
}

class Bounder {
  public:
    Bounder(Evaluation& evaluation, const JudgeOnce& judge_once, std::function<Job()> request,
            bool tries_edits = true)
        : evaluation_(evaluation),
          job_(evaluation.job),
          judge_once_(judge_once),
          judge_(evaluation, judge_once, std::move(request)),
          tries_edits_(tries_edits) {}

    // The least placement may fail where another passes, as on nodes with another type of GPU.
    [[gnu::noinline]] void try_other_placements() {
        const auto others = first_choices(evaluation_);
        for (std::size_t at = 0;
             others.size() > 1 && at < others.size() && !evaluation_.is_exhausted(); ++at) {
            Job request = judge_.request();
            request.placement = others[at];
            Trace trace;
            auto other = judge_.run(request, evaluation_.trace != nullptr ? &trace : nullptr);
            other->job.placement.reset();
            if (other->refusal ||
                !contains(possible_partitions(other->job, evaluation_.facts), others[at].partition))
                continue;
            evaluation_.take_result(std::move(*other));
            if (evaluation_.trace != nullptr) *evaluation_.trace = std::move(trace);
            return;
        }
        // Slurm may also spread the job's tasks more evenly than it was judged.
        if (others.empty() || evaluation_.refusal->cause == Cause::nodes) return;
        if (const std::string option = option_that_helps(others.back()); !option.empty())
            return add_way_out("add " + option);
        Placement even = others.back();
        even.is_even = true;
        if (even.nodes > 1 && !evaluation_.is_exhausted() &&
            !judge_.verdict(even, *placements_in(job_, *even.partition, evaluation_.facts)).refusal)
            add_way_out("ask for less");
    }

    void bound() {
        const auto most_nodes = job_.max_nodes;
        narrow_in_rounds();
        if (!evaluation_.refusal && job_.max_nodes != most_nodes) refuse_if_too_narrow(most_nodes);
    }

  private:
    // On fewer nodes, Slurm counts more of the job's memory against MaxMemPerNode.
    [[gnu::noinline]] void refuse_if_too_narrow(std::optional<Count> most_before) {
        Facts& facts = evaluation_.facts;
        const auto partitions = possible_partitions(job_, facts);
        const auto fits = [&](const Job& job) {
            return std::ranges::any_of(partitions, [&](const auto* partition) {
                return node_obstacle(job, *partition, facts).empty();
            });
        };
        if (fits(job_)) return;
        const auto wider = std::make_unique<Job>(job_);
        wider->max_nodes = most_before;
        if (!fits(*wider)) return;
        const PartitionFacts& partition = *partitions.front();
        const auto advice = node_advice(job_, partition, facts);
        evaluation_.refusal = Refusal{
            Cause::nodes, "partition",
            fmt::format(
                "the policy keeps this job to {}, and then partition {} cannot run it: {}; {}",
                counted(job_.max_nodes.value_or(0), "node"), partition.name,
                node_obstacle(job_, partition, facts), advice.empty() ? "ask for less" : advice)};
    }

    void narrow_in_rounds() {
        for (int round = 1; !evaluation_.refusal; ++round) {
            auto reaches = survey(evaluation_, judge_);
            if (std::ranges::any_of(reaches, &Reach::is_bounded)) keep_off_second_sockets(reaches);
            if (std::ranges::none_of(reaches, &Reach::is_bounded)) return;
            if (!narrow(reaches, round < most_rounds && !evaluation_.is_exhausted())) return;
        }
    }

    // This bound comes first, since it rules out no node.
    [[gnu::noinline]] void keep_off_second_sockets(std::vector<Reach>& reaches) {
        if (!job_.distribution.empty() || evaluation_.update != nullptr) return;
        const auto spreads = [&](const Reach& reach) {
            return placements_in(job_, *reach.partition, evaluation_.facts)
                ->demand()
                .spreads_over_sockets;
        };
        if (std::ranges::none_of(reaches, spreads)) return;
        job_.distribution = "block:block";
        judge_.follow_bounds();
        auto wider = survey(evaluation_, judge_);
        const auto allowed = [](const Reach& reach) {
            return std::pair(reach.fewest_allowed, reach.allowed);
        };
        if (std::ranges::equal(wider, reaches, {}, allowed, allowed))
            return job_.distribution.clear();
        evaluation_.note(
            "the job gets --distribution=block:block, since with a second socket it could break a "
            "rule");
        reaches = std::move(wider);
    }

    // Returns whether the job may now get another mix of nodes. Out of line, since few requests
    // need its stack.
    [[gnu::noinline]] bool narrow(const std::vector<Reach>& reaches, bool may_bound) {
        auto best = may_bound ? best_bound(reaches) : std::nullopt;
        if (may_bound && !best) best = bound_without_one_kind(reaches);
        if (!best) refuse(reaches);
        return best && !refuses_for_lost_nodes(*best, reaches) && apply(*best, reaches);
    }

    // The job would wait although nodes are free on which it could run. An option keeps them.
    bool refuses_for_lost_nodes(const Bound& bound, const std::vector<Reach>& reaches) {
        for (const auto& reach : reaches) {
            if (refuses_for_raised_minimum(bound, reach)) return true;
            if (contains(bound.kept, &reach) || reach.allowed > 0 ||
                !could_pass(reach, evaluation_, judge_))
                continue;
            const std::string option =
                option_that_helps({reach.partition, reach.group, reach.least});
            if (option.empty() && tries_edits_) continue;
            evaluation_.refusal = reach.refusal;
            add_way_out("add " + option);
            return true;
        }
        return false;
    }

    // So it would if fewer nodes are free, on which its tasks could be dealt out evenly.
    bool refuses_for_raised_minimum(const Bound& bound, const Reach& reach) {
        if (reach.fewest_allowed <= reach.least || reach.fewest_allowed != bound.min_nodes ||
            !reach.refusal_below)
            return false;
        Placement fewer{.partition = reach.partition,
                        .group = reach.group,
                        .nodes = bound.min_nodes - 1,
                        .is_even = true};
        if (judge_.verdict(fewer, *placements_in(job_, *reach.partition, evaluation_.facts))
                .refusal)
            return false;
        fewer.is_even = false;
        const std::string option = option_that_helps(fewer);
        if (option.empty()) return false;
        evaluation_.refusal = reach.refusal_below;
        add_way_out("add " + option);
        return true;
    }

    // One limit holds for all kinds of node, so a kind that allows few may be better left out.
    std::optional<Bound> best_bound(const std::vector<Reach>& reaches) {
        std::vector<std::optional<Count>> limits{std::nullopt};
        for (const auto& reach : reaches) {
            if (reach.allowed < reach.most && reach.allowed > 0) limits.emplace_back(reach.allowed);
        }
        std::optional<Bound> best;
        for (const auto& limit : limits) {
            Bound bound{limit};
            for (const auto& reach : reaches) {
                // Such nodes can then only be used beside others, which the next round looks at.
                if (limit && reach.least > limit) {
                    bound.kept.push_back(&reach);
                    continue;
                }
                const Count most = std::min(reach.most, limit.value_or(reach.most));
                const bool needs_more = reach.fewest_allowed > reach.least;
                if (reach.allowed < most || (needs_more && reach.fewest_allowed > most)) continue;
                if (needs_more) bound.min_nodes = std::max(bound.min_nodes, reach.fewest_allowed);
                bound.kept.push_back(&reach);
                bound.nodes_kept += reach.available;
            }
            if (bound.nodes_kept == 0 || (best && std::pair(bound.nodes_kept, limit) <=
                                                      std::pair(best->nodes_kept, best->max_nodes)))
                continue;
            if (could_start(bounded(bound, reaches))) best = std::move(bound);
        }
        return best;
    }

    // A kind of node may fail only beside another kind, which is then the one to leave out.
    std::optional<Bound> bound_without_one_kind(const std::vector<Reach>& reaches) {
        if (!tries_edits_ || evaluation_.update != nullptr) return std::nullopt;
        for (const auto& left_out : reaches) {
            if (left_out.allowed > 0) continue;
            Bound bound;
            for (const auto& reach : reaches) {
                if (&reach != &left_out) bound.kept.push_back(&reach);
            }
            const Job job = bounded(bound, reaches);
            if (job.exclude != job_.exclude && could_start(job) &&
                passes_with([&](Job& request) { request.exclude = job.exclude; }))
                return bound;
        }
        return std::nullopt;
    }

    bool could_start(const Job& job) const {
        if (job.partitions != job_.partitions && evaluation_.is_pinned(field_named("partitions")))
            return false;
        if (count_common(job.nodelist.names(), job.exclude.names()) > 0) return false;
        return std::ranges::any_of(
            possible_partitions(job, evaluation_.facts), [&](const auto* partition) {
                return placements_in(job, *partition, evaluation_.facts)->is_possible();
            });
    }

    Job bounded(const Bound& bound, const std::vector<Reach>& reaches) const {
        Job job = job_;
        Names excluded;
        for (const auto& reach : reaches) {
            if (contains(bound.kept, &reach)) continue;
            if (std::ranges::find(bound.kept, reach.partition, &Reach::partition) ==
                bound.kept.end()) {
                std::erase(job.partitions, reach.partition->name);
            } else {
                excluded.insert(excluded.end(), reach.group->names.begin(),
                                reach.group->names.end());
            }
        }
        exclude_nodes(job, std::move(excluded));
        if (bound.min_nodes > 0) {
            if (has_tasks_of_its_nodes(job))
                job.ntasks = product(bound.min_nodes, job.ntasks_per_node.value_or(1));
            // Slurm would no longer keep to a list that the job needs all of.
            if (const Count listed = job.nodelist.names().size();
                listed > node_count(job_) && job.max_nodes)
                job.max_nodes = std::min(*job.max_nodes, listed);
            job.min_nodes = bound.min_nodes;
        }
        if (!bound.max_nodes) return job;
        // Slurm would cut the range to the job's GPUs anyway.
        const Count gpus = gpu_count(job.tres_per_job);
        const Count most = gpus > 0 ? std::min(*bound.max_nodes, gpus) : *bound.max_nodes;
        // Slurm takes the top of a range unless it is told not to. It cannot be told in an update.
        if (!job.max_nodes && !job.spread_job && evaluation_.update == nullptr &&
            most > node_count(job))
            job.use_min_nodes = true;
        job.max_nodes = most;
        return job;
    }

    // Slurm refuses a job whose `--prefer` no nodes could meet.
    void drop_unmet_preference(Job& job) {
        if (job.prefer.empty()) return;
        const auto preferred = std::make_unique<Job>(job);
        preferred->constraint = std::exchange(preferred->prefer, "");
        if (could_start(*preferred)) return;
        tell(true,
             fmt::format(
                 "the job runs without --prefer={}, since on those nodes it could break a rule",
                 job.prefer));
        job.prefer.clear();
    }

    bool apply(const Bound& bound, const std::vector<Reach>& reaches) {
        Job job = bounded(bound, reaches);
        drop_unmet_preference(job);
        for (const auto& reach : reaches) {
            const std::string why = why_not(reach.refusal);
            if (!contains(bound.kept, &reach)) {
                const bool is_dropped =
                    !job.partitions.empty() && !contains(job.partitions, reach.partition->name);
                tell(is_dropped && job_.partitions == evaluation_.asked.partitions,
                     fmt::format("the job stays off {}, since there {}",
                                 is_dropped ? "partition " + reach.partition->name
                                            : fold_hosts(reach.group->names),
                                 why));
            } else if (reach.fewest_allowed > reach.least &&
                       reach.fewest_allowed == bound.min_nodes) {
                tell(job_.min_nodes.has_value(),
                     fmt::format("the job gets {} at least, since on {} {}",
                                 counted(bound.min_nodes, "node"), bound.min_nodes - 1,
                                 why_not(reach.refusal_below)));
            } else if (reach.allowed < reach.most && reach.allowed == bound.max_nodes) {
                tell(job_.max_nodes.has_value(),
                     fmt::format("the job gets {} at most, since on {} {}",
                                 counted(reach.allowed, "node"), reach.allowed + 1, why));
            }
        }
        const bool changes_mix = prefers_most_nodes(job) != prefers_most_nodes(job_) ||
                                 job.exclude != job_.exclude || job.ntasks != job_.ntasks ||
                                 std::ranges::any_of(bound.kept, [&](const Reach* reach) {
                                     return bound.max_nodes && reach->least > bound.max_nodes;
                                 });
        job_ = std::move(job);
        judge_.follow_bounds();
        return changes_mix;
    }

    // Users hear only of a bound on what they typed. `explain` shows all.
    void tell(bool was_typed, const std::string& message) {
        if (was_typed) {
            add_once(evaluation_.warnings, message);
        } else {
            evaluation_.note(message);
        }
    }

    void refuse(const std::vector<Reach>& reaches) {
        const auto cause = std::ranges::find_if(
            reaches, [](const Reach& reach) { return reach.is_bounded() && reach.refusal; });
        if (cause == reaches.end()) return;
        evaluation_.refusal = cause->refusal;
        if (cause->refusal->cause == Cause::error) return;
        const std::string option =
            option_that_helps({cause->partition, cause->group, cause->least});
        add_way_out(option.empty() ? "ask for less" : "add " + option);
    }

    void add_way_out(const std::string& way_out) {
        evaluation_.refusal->message +=
            "\nthat depends on where Slurm places the job, and cannot be ruled out; " + way_out;
    }

    // The first of the options that take a choice from Slurm with which the job is accepted.
    std::string option_that_helps(const Placement& placement) {
        if (evaluation_.update != nullptr || !tries_edits_) return {};
        for (const auto& [option, edit] : narrowing_options(
                 job_, *placements_in(job_, *placement.partition, evaluation_.facts), placement)) {
            if (passes_with(edit)) return option;
        }
        return {};
    }

    bool passes_with(const std::function<void(Job&)>& edit) {
        if (evaluation_.is_exhausted()) return false;
        Job request = judge_.request();
        edit(request);
        const auto other = judge_.run(request);
        if (other->refusal) return false;
        Bounder(
            *other, judge_once_, [&] { return request; }, false)
            .bound();
        evaluation_.take_steps_left(*other);
        return !other->refusal;
    }

    Evaluation& evaluation_;
    Job& job_;
    const JudgeOnce& judge_once_;
    PlacementJudge judge_;
    bool tries_edits_;
};

}  // namespace

bool size_matters(const Policy& policy) {
    return policy.site.has_limits() || policy.index->has_funds() ||
           (policy.rulebook->reads & fields_that_placement_decides()).any();
}

Outcomes judge_and_bound(Evaluation& evaluation, const JudgeOnce& judge_once) {
    const bool is_open = evaluation.update == nullptr || evaluation.update->reshapes_pending_job;
    if (!is_open || !size_matters(evaluation.policy)) {
        judge_once(evaluation);
        return Outcomes::may_differ;
    }
    // A submission is made anew from what was asked, since most never need the copy.
    const auto updated = copy_if(evaluation.update != nullptr, evaluation.job);
    const auto request = [&, account = evaluation.job.account, qos = evaluation.job.qos,
                          list = evaluation.job.qos_list] {
        Job job = updated ? *updated : evaluation.asked;
        std::tie(job.account, job.qos, job.qos_list) = std::tie(account, qos, list);
        return job;
    };
    judge_once(evaluation);
    if (evaluation.refusal && evaluation.refusal->cause == Cause::error)
        return Outcomes::may_differ;
    const bool are_alike = !evaluation.refusal && holds_for_each_placement(evaluation);
    if (!are_alike) {
        Bounder bounder(evaluation, judge_once, request);
        if (evaluation.refusal) bounder.try_other_placements();
        bounder.bound();
    }
    if (!evaluation.refusal && !evaluation.job.tres_per_job.empty() &&
        evaluation.facts.release() >= SINCE_ONE_NODE_MISCOUNTS_GPUS)
        keep_off_nodes_short_of_gpus(evaluation);
    return are_alike ? Outcomes::alike : Outcomes::may_differ;
}

}  // namespace slurmgate
