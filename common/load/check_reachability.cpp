// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "common/load/cross_check.hpp"
#include "common/policy/rule.hpp"

namespace slurmgate {
namespace {

/// One side of a range. A lower bound is held as an upper bound of the negated amount, so that a
/// greater bound always lets more through.
struct Bound {
    double amount = 0;
    bool inclusive = false;

    auto operator<=>(const Bound&) const = default;
};

/// A field, and whether the bound is from above.
using Side = std::pair<std::string, bool>;

std::pair<Side, Bound> bound_of(const Comparison& threshold) {
    const bool from_above = threshold.symbol.starts_with('<');
    const double amount = threshold.constant.value().amount();
    return {{threshold.field, from_above},
            {from_above ? amount : -amount, threshold.symbol.ends_with('=')}};
}

bool never_holds(const ConditionSummary& summary) {
    std::map<Side, Bound> tightest;
    for (const auto& term : summary.terms) {
        if (term.fixed == false) return true;
        if (!term.threshold) continue;
        const auto [side, bound] = bound_of(*term.threshold);
        Bound& kept = tightest.try_emplace(side, bound).first->second;
        kept = std::min(kept, bound);
        const auto other = tightest.find({side.first, !side.second});
        if (other == tightest.end()) continue;
        const double least = -other->second.amount;
        if (kept.amount < least ||
            (kept.amount == least && !(kept.inclusive && other->second.inclusive)))
            return true;
    }
    return false;
}

/// A rule's own `let` and `for` names can give the same text another meaning.
bool has_own_names(const Rule& rule) { return !rule.let_slots.empty() || !rule.loops.empty(); }

std::string spelling_of(const ConditionSummary& summary) {
    std::set<std::string> terms;
    for (const auto& term : summary.terms) terms.insert(term.spelling);
    return join(Names(terms.begin(), terms.end()), "");
}

/// The earlier rules of one list that keep a job from reaching later ones, by their conditions.
class EarlierRules {
  public:
    void add(const Rule& rule) {
        // A `for` list may be empty, so such a rule may take no job.
        if (!rule.loops.empty()) return;
        const auto& terms = rule.summary.terms;
        if (std::all_of(terms.begin(), terms.end(),
                        [](const Term& term) { return term.fixed == true; })) {
            if (all_ == nullptr) all_ = &rule;
            return;
        }
        if (!has_own_names(rule)) spelled_.try_emplace(spelling_of(rule.summary), &rule);
        if (terms.size() != 1 || !terms[0].threshold) return;
        const auto [side, bound] = bound_of(*terms[0].threshold);
        auto& widest = bounds_.try_emplace(side, bound, &rule).first->second;
        if (widest.first < bound) widest = {bound, &rule};
    }

    /// After an edit, a job may meet a condition that it did not meet before.
    void forget_conditions() {
        spelled_.clear();
        bounds_.clear();
    }

    const Rule* catch_all() const { return all_; }

    /// An earlier rule whose condition holds whenever this one's does, or null.
    const Rule* shadowing_rule(const Rule& rule) const {
        const auto spelled = [&](const std::string& spelling) {
            const auto found = spelled_.find(spelling);
            return found != spelled_.end() && !has_own_names(rule) ? found->second : nullptr;
        };
        for (const auto& term : rule.summary.terms) {
            if (const Rule* same = spelled(term.spelling)) return same;
            if (!term.threshold) continue;
            const auto [side, bound] = bound_of(*term.threshold);
            const auto widest = bounds_.find(side);
            if (widest != bounds_.end() && bound <= widest->second.first)
                return widest->second.second;
        }
        return spelled(spelling_of(rule.summary));
    }

  private:
    const Rule* all_ = nullptr;
    std::map<std::string, const Rule*> spelled_;
    std::map<Side, std::pair<Bound, const Rule*>> bounds_;
};

bool report_if_unreachable(const Rule& rule, const EarlierRules& earlier_rules,
                           Diagnostics& diagnostics) {
    const auto report = [&](const std::string& cause, const char* help) {
        diagnostics.warning(rule.place, fmt::format("rule '{}' never runs: {}", rule.label, cause),
                            help);
        return true;
    };
    if (const Rule* earlier = earlier_rules.catch_all()) {
        return report(fmt::format("'{}' before it takes every job", earlier->label),
                      "move this rule up, or give that one a 'when'");
    }
    if (never_holds(rule.summary))
        return report("its 'when' is always false", "correct the condition, or remove the rule");
    if (const Rule* earlier = earlier_rules.shadowing_rule(rule)) {
        return report(
            fmt::format("'{}' before it takes every job that meets its 'when'", earlier->label),
            "put the narrower condition first");
    }
    return false;
}

void check_list(const std::vector<Rule>& rules, bool is_first, Diagnostics& diagnostics) {
    // As seen by a rule for submissions alone, for updates alone, and for both.
    std::array<EarlierRules, 3> earlier_rules;
    auto& [for_submit, for_update, for_both] = earlier_rules;
    for (const auto& rule : rules) {
        const EarlierRules& before = !rule.on_update  ? for_submit
                                     : rule.on_submit ? for_both
                                                      : for_update;
        if (report_if_unreachable(rule, before, diagnostics)) continue;
        check_list(rule.rules, false, diagnostics);
        check_list(rule.first, true, diagnostics);

        const bool stops = is_first || rule.accept || rule.reject;
        const bool may_edit = !rule.edits.empty() || !rule.rules.empty() || !rule.first.empty();
        if (!stops) {
            if (may_edit)
                std::for_each(earlier_rules.begin(), earlier_rules.end(),
                              [](EarlierRules& one) { one.forget_conditions(); });
            continue;
        }
        // A refusal is waived for an update if the unchanged job would get it too.
        const bool may_be_waived = !is_first && rule.reject && rule.on_submit;
        if (rule.on_submit) for_submit.add(rule);
        if (rule.on_update && !may_be_waived) for_update.add(rule);
        if (rule.on_submit && rule.on_update) for_both.add(rule);
    }
}

}  // namespace

void check_reachability(const Rulebook& rulebook, Diagnostics& diagnostics) {
    check_list(rulebook.rules, false, diagnostics);
}

}  // namespace slurmgate
