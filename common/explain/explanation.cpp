// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/explain/explanation.hpp"

#include "common/decide/charges.hpp"
#include "common/decide/fit.hpp"
#include "common/decide/judge.hpp"
#include "common/decide/trace.hpp"
#include "common/job/defaults.hpp"
#include "common/job/geometry.hpp"
#include "common/job/size.hpp"
#include "common/policy/site_index.hpp"
#include "common/record/job_json.hpp"
#include "common/record/log_entry.hpp"

namespace slurmgate {
namespace {

std::string block(std::string_view title, const Strings& lines) {
    std::string text = lines.empty() ? "" : fmt::format("\n{}\n", title);
    for (const auto& line : lines) text += "  " + printable(line) + "\n";
    return text;
}

Json costs_to_json(const Cost& cost) {
    Json json = Json::object();
    for (const auto& [currency, amount] : cost)
        json.set(currency, expr::to_json(expr::Value(amount)));
    return json;
}

/// One job's decision with its reasons, for people and as JSON.
class JobExplanation {
  public:
    JobExplanation(const Policy& policy, const Job& request, Facts& facts, Secrets secrets);

    bool is_refused() const { return decision_.refusal.has_value(); }
    const Job& job() const { return decision_.job; }
    /// Empty if a price fails.
    Cost cost(Outcome outcome) const;
    std::string to_text() const;
    Json to_json() const;

  private:
    using Fit = Trace::Candidate;

    void list_partitions(const Layout& layout);
    Messages messages() const;
    Messages trace_lines() const;
    std::string summary() const;
    Messages cost_lines() const;

    const Policy& policy_;
    Facts& facts_;
    Job asked_;
    Trace trace_;
    Decision decision_;
    /// The outcome with the audited rules, or null if they make no difference.
    Json audit_;
    std::vector<Fit> partitions_;
};

JobExplanation::JobExplanation(const Policy& policy, const Job& request, Facts& facts,
                               Secrets secrets)
    : policy_(policy),
      facts_(facts),
      asked_(normalised(request)),
      decision_(decide(policy, request, facts, &trace_,
                       policy.settings.mode == Mode::audit ? Audited::run : Audited::skip)) {
    if (policy.settings.mode == Mode::audit) {
        trace_.notes.emplace_back(
            "the policy has mode: audit, so the controller only logs this decision");
    }
    if (decision_.skipped_audited) {
        const Json tried = outcome_to_json(decide(policy, request, facts), request);
        if (describe_outcome(tried) != describe_outcome(outcome_to_json(decision_, request)))
            audit_ = tried;
    }
    const Layout* layout = facts.layout();
    // What stands in the way there may be the figures of somebody else's account.
    if (!decision_.job.account.empty() && facts.membership() != nullptr &&
        association_of(decision_.job, facts) == nullptr)
        return;
    partitions_ = trace_.candidates;
    if (layout == nullptr) return;
    if (partitions_.empty()) list_partitions(*layout);
    std::erase_if(partitions_, [&](const Fit& fit) {
        const PartitionFacts* partition = find_named(layout->partitions, fit.name);
        return secrets.partitions && partition != nullptr &&
               (partition->hidden || access_obstacle(decision_.job, *partition, facts));
    });
    for (auto& fit : partitions_) {
        if (secrets.load) fit.rank.clear();
    }
}

void JobExplanation::list_partitions(const Layout& layout) {
    for (const auto& partition : layout.partitions) {
        partitions_.push_back(
            {partition.name, "",
             find_obstacle(policy_, decision_.job, partition, facts_).value_or(Refusal()).message});
    }
    const Names chosen = effective_partitions(decision_.job, facts_);
    const auto order = [&](const Fit& fit) {
        return std::pair(!fit.obstacle.empty(), std::find(chosen.begin(), chosen.end(), fit.name));
    };
    std::stable_sort(partitions_.begin(), partitions_.end(),
                     [&](const Fit& left, const Fit& right) { return order(left) < order(right); });
}

Messages JobExplanation::messages() const {
    Strings lines = decision_.warnings;
    if (decision_.refusal) {
        for (auto& line : split(decision_.refusal->message, "\n")) lines.push_back(std::move(line));
    }
    return lines;
}

Messages JobExplanation::trace_lines() const {
    Strings lines;
    for (const auto& [rule, effects] : trace_.steps) {
        lines.push_back(fmt::format("{} ({}){}{}", rule->label, rule->place.to_text(),
                                    effects.empty() ? "" : ": ", join(effects, "; ")));
    }
    return lines;
}

std::string JobExplanation::summary() const {
    Strings parts;
    for (const std::string_view name :
         {"account", "partitions", "qos", "time", "nodes", "cores", "gpus", "mem_per_node"}) {
        const auto value = field_named(name).read(decision_.job, facts_);
        const std::string text = expr::to_text(value, policy_.settings.timezone, ",");
        if (value.is_present() || !(value == expr::Value::absent(value.kind())))
            parts.push_back(fmt::format("{} {}", name, text));
    }
    // These are the least figures.
    const Job& job = decision_.job;
    const bool has_range = prefers_most_nodes(job) && job.max_nodes > size_of(job, facts_).nodes;
    return join(parts) +
           (has_range ? fmt::format("; it takes up to {} nodes if they are free", *job.max_nodes)
                      : "");
}

Cost JobExplanation::cost(Outcome outcome) const {
    try {
        return quote(policy_, decision_.job, currencies_of(policy_), outcome,
                     payer_name(policy_, facts_), facts_);
    } catch (const expr::EvaluationError&) {
        return {};
    }
}

// In the currencies that the job pays in, or else in the site's own.
Messages JobExplanation::cost_lines() const {
    const Job& job = decision_.job;
    Names currencies;
    if (policy_.index->has_funds()) {
        for (const Fund& fund :
             funds_of(policy_, lineage(policy_, effective_account(job, facts_), facts_),
                      effective_qos(job, facts_), join(job.partitions), ""))
            add_once(currencies, fund.currency);
    }
    if (currencies.empty()) currencies = policy_.site.own_currencies;
    Messages lines;
    Cost most = currencies.empty() ? Cost() : cost(Outcome::dearest);
    Cost least = most.empty() ? Cost() : cost(Outcome::cheapest);
    for (const auto& currency : most.empty() ? Names() : currencies) {
        lines.push_back(cost_text(most[currency], currency));
        if (least[currency] + rounding_margin < most[currency])
            lines.back() += fmt::format(" at most, and {} where it is cheapest",
                                        cost_text(least[currency], currency));
    }
    return lines;
}

std::string JobExplanation::to_text() const {
    std::string text = is_refused()
                           ? fmt::format("Refused ({}).\n", printable(decision_.refusal->rule))
                           : fmt::format("Accepted: {}\n", printable(summary()));
    text += block("The user is told", messages()) + block("Rules that fired", trace_lines());
    if (!audit_.is_null()) {
        const std::string would = describe_outcome(audit_);
        text += block("With its audited rules, the policy would",
                      {would.empty() ? "accept it as it is" : would});
    }
    Names changes;
    for (const Field* field :
         is_refused() ? std::vector<const Field*>() : changes_between(asked_, decision_.job)) {
        const auto spelled = [&](const Job& job) {
            return field->as_typed(job, policy_.settings.timezone).value_or("(none)");
        };
        changes.push_back(
            fmt::format("{}: {} -> {}", field->label(), spelled(asked_), spelled(decision_.job)));
    }
    std::size_t width = 0;
    for (const auto& fit : partitions_) width = std::max(width, fit.name.size());
    const Names chosen = effective_partitions(decision_.job, facts_);
    Names fits;
    for (const auto& [name, rank, obstacle] : partitions_) {
        const std::string verdict =
            fmt::format("fits{}{}", rank.empty() ? "" : " with rank " + rank,
                        !is_refused() && contains(chosen, name) ? ", and the job goes there" : "");
        fits.push_back(
            fmt::format("{:{}}  {}", name, width, obstacle.empty() ? verdict : obstacle));
    }
    return text + block("Changes", changes) +
           block("Cost, if it runs to its time limit", cost_lines()) + block("Partitions", fits) +
           block("Faults of the policy", decision_.faults) + block("Notes", trace_.notes);
}

Json JobExplanation::to_json() const {
    Json job = Json::object();
    for (const auto& field : job_fields())
        job.set(field.name,
                expr::to_json(field.read(is_refused() ? asked_ : decision_.job, facts_)));
    Json partitions = Json::array();
    for (const auto& [name, rank, obstacle] : partitions_) {
        partitions.push(Json::object({{"name", name},
                                      {"fits", obstacle.empty()},
                                      {"reason", obstacle.empty() ? Json() : obstacle}}));
    }
    return Json::object(
        {{"verdict", is_refused() ? "reject" : "accept"},
         {"rule", is_refused() ? decision_.refusal->rule : Json()},
         {"messages", messages()},
         {"changes", is_refused() ? Json::object() : changes_to_json(asked_, decision_.job)},
         {"mode", policy_.settings.mode == Mode::audit ? "audit" : "enforce"},
         {"audit", audit_},
         {"job", job},
         {"cost", costs_to_json(cost(Outcome::dearest))},
         {"partitions", partitions},
         {"notes", trace_.notes},
         {"trace", trace_lines()}});
}

}  // namespace

Explanation explain(const Policy& policy, const std::vector<Job>& components, Facts& facts,
                    Secrets secrets) {
    const bool is_heterogeneous = components.size() > 1;
    Explanation whole;
    std::vector<Json> all;
    std::size_t decisive = 0;
    Cost total;
    facts.other_components.clear();
    for (const auto& job : components) {
        const JobExplanation one(policy, job, facts, secrets);
        if (is_heterogeneous)
            whole.text +=
                fmt::format("{}== Component {} ==\n", all.empty() ? "" : "\n", all.size());
        whole.text += one.to_text();
        if (one.is_refused() && !std::exchange(whole.is_refused, true)) decisive = all.size();
        all.push_back(one.to_json());
        for (const auto& [currency, amount] :
             is_heterogeneous ? one.cost(Outcome::dearest) : Cost())
            total[currency] += amount;
        facts.other_components.push_back(one.job());
    }
    whole.members = Json::object();
    for (const auto& [key, value] : all.at(decisive).members()) whole.members.set(key, value);
    if (is_heterogeneous) whole.members.set("cost", costs_to_json(total)).set("components", all);
    return whole;
}

}  // namespace slurmgate
