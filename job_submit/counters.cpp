// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/counters.hpp"

#include "common/policy/rule.hpp"

namespace slurmgate {
namespace {

PluginCounts::Outcome outcome_of(Counters::Event event, bool is_audit,
                                 const std::optional<Refusal>& refusal) {
    const bool is_rejected = refusal && refusal->cause != Cause::busy;
    const char* otherwise = refusal ? "undecided" : "accept";
    return {event == Counters::Event::submit ? "submit" : "update", is_audit ? "audit" : "enforce",
            is_rejected ? "reject" : otherwise, is_rejected ? refusal->rule : ""};
}

}  // namespace

void Counters::count(Event event, bool is_audit, const Decision& decision) {
    if (decision.refusal) {
        const std::lock_guard lock(mutex_);
        ++by_rule_.decisions[outcome_of(event, is_audit, decision.refusal)];
        return;
    }
    ++accepted_.at(static_cast<std::size_t>(event)).at(is_audit ? 1 : 0);
    if (decision.effects.empty()) return;
    const std::lock_guard lock(mutex_);
    const std::string* last = nullptr;
    // The effects of one rule stand together.
    for (const auto& effect : decision.effects) {
        if (last == nullptr || *last != effect.rule->name) ++by_rule_.effects[effect.rule->name];
        last = &effect.rule->name;
    }
}

void Counters::count_hook(std::chrono::nanoseconds time) {
    const auto& bounds = PluginCounts::hook_time_bounds;
    const auto* bound = std::ranges::lower_bound(
        bounds, std::chrono::ceil<std::chrono::microseconds>(time).count());
    ++hook_calls_.at(static_cast<std::size_t>(bound - bounds.begin()));
    hook_time_ += time.count();
}

PluginCounts Counters::counts() const {
    const std::lock_guard lock(mutex_);
    PluginCounts counts = by_rule_;
    for (const Event event : {Event::submit, Event::update}) {
        for (const bool is_audit : {false, true})
            counts.decisions[outcome_of(event, is_audit, {})] =
                accepted_.at(static_cast<std::size_t>(event)).at(is_audit ? 1 : 0);
    }
    std::ranges::copy(hook_calls_, counts.hook_calls.begin());
    counts.hook_seconds =
        std::chrono::duration<double>(std::chrono::nanoseconds(hook_time_)).count();
    return counts;
}

}  // namespace slurmgate
