// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/evaluation.hpp"
#include "common/decide/exceptions.hpp"

namespace slurmgate {
namespace {

using expr::Value;

class RuleRunner {
  public:
    explicit RuleRunner(Evaluation& evaluation) : evaluation_(evaluation) {}

    void run_all(const std::vector<Rule>& rules) {
        for (const auto& rule : rules) run(rule);
    }

  private:
    bool applies(const Rule& rule) const {
        if (evaluation_.update == nullptr) return rule.on_submit;
        return rule.on_update && (rule.on_submit || !evaluation_.update->is_baseline);
    }

    // Returns whether the rule's conditions held, for any item of its loops.
    bool run(const Rule& rule, std::size_t loop_index = 0) {
        if (stopped_ || !applies(rule)) return false;
        if (rule.audit && evaluation_.audited == Audited::skip) {
            evaluation_.skipped_audited = true;
            return false;
        }
        evaluation_.current_rule = &rule;
        evaluation_.spend(1);
        if (loop_index == rule.loops.size()) return run_once(rule);
        const Loop& loop = rule.loops[loop_index];
        const Value list = loop.list(evaluation_);
        bool held = false;
        for (const auto& item : list.items()) {
            evaluation_.slot(loop.slot) = item;
            held = run(rule, loop_index + 1) || held;
        }
        return held;
    }

    bool run_once(const Rule& rule) {
        forget(rule.let_slots);
        for (const auto& condition : rule.when) {
            if (!condition(evaluation_).flag()) return false;
        }
        if (is_lifted(rule, evaluation_)) return false;
        if (evaluation_.trace != nullptr) evaluation_.trace->steps.push_back({&rule});
        if (rule.reject) {
            reject(rule, (*rule.reject)(evaluation_).text());
            return true;
        }
        edit(rule);
        if (rule.match) match(rule);
        if (stopped_) return true;
        for (const auto& warning : rule.warnings) warn(warning(evaluation_).text());
        if (!rule.warnings.empty()) evaluation_.effects.push_back({&rule});
        run_all(rule.rules);
        for (const auto& candidate : rule.first) {
            if (run(candidate)) break;
        }
        if (rule.accept && !stopped_) {
            stopped_ = true;
            evaluation_.note(fmt::format(
                "rule '{}' accepts the job, so the rules after it are skipped", rule.label));
        }
        return true;
    }

    void reject(const Rule& rule, const std::string& message) {
        stopped_ = evaluation_.refuse(
            {{rule.cause, rule.name, std::string(trim(message))}, &rule, rule.reads});
        if (evaluation_.trace != nullptr)
            record(stopped_ ? "reject" : "would reject, but the update is not the cause");
    }

    void match(const Rule& rule) {
        if (auto refusal = run_match(*rule.match, evaluation_)) {
            refusal->rule = rule.name;
            stopped_ = evaluation_.refuse({*std::move(refusal), &rule, rule.reads});
        } else {
            evaluation_.effects.push_back({&rule, &field_named("partitions")});
        }
        forget(evaluation_.policy.rulebook->let_slots);
        if (evaluation_.trace != nullptr)
            record(stopped_ ? "reject" : "partition = " + join(evaluation_.job.partitions, ","));
    }

    void warn(const std::string& message) {
        for (const auto& line : split(message, "\n")) {
            evaluation_.spend(evaluation_.warnings.size());
            add_once(evaluation_.warnings, line);
        }
        if (evaluation_.trace != nullptr) record("warn");
    }

    // The values of one action all see the job as it was before that action.
    void edit(const Rule& rule) {
        for (auto start = rule.edits.begin(); start != rule.edits.end();) {
            std::vector<std::pair<const RuleEdit*, Field::MaybeValue>> due;
            due.reserve(rule.edits.size());
            for (const Action action = start->action;
                 start != rule.edits.end() && start->action == action; ++start) {
                if (action == Action::fill && start->field->is_taken(evaluation_.job)) continue;
                if (rule.on_submit && evaluation_.is_pinned(*start->field)) continue;
                due.emplace_back(&*start,
                                 start->value ? (*start->value)(evaluation_) : Field::MaybeValue());
            }
            for (const auto& [edit, value] : due) {
                make(*edit, value);
                evaluation_.effects.push_back({&rule, edit->field});
            }
            if (!due.empty()) forget(evaluation_.policy.rulebook->let_slots);
        }
    }

    void make(const RuleEdit& edit, const Field::MaybeValue& value) {
        const Field& field = *edit.field;
        if (edit.action == Action::add && value) {
            // Adding to a default must not replace it.
            if (!field.stored(evaluation_.job) && field.effective) {
                if (const Value present = field.read(evaluation_.job, evaluation_.facts);
                    !present.is_present() && weight(present) > 1)
                    field.assign(evaluation_.job, present);
            }
            field.append(evaluation_.job, *value);
            if (const auto grown = field.stored(evaluation_.job)) evaluation_.spend(weight(*grown));
        } else {
            field.assign(evaluation_.job, value);
        }
        if (edit.action == Action::set || edit.action == Action::unset) {
            evaluation_.overridden.set(field.index);
            for (const auto& alternative : field.alternatives)
                evaluation_.overridden.set(field_named(alternative).index);
        }
        if (evaluation_.trace == nullptr) return;
        const auto result = field.as_typed(evaluation_.job, evaluation_.zone());
        record(result ? fmt::format("{} = {}", field.key, *result) : "no " + field.key);
    }

    void forget(const std::vector<std::size_t>& slots) {
        for (const auto slot : slots) evaluation_.slot(slot).reset();
    }

    void record(std::string effect) const {
        evaluation_.trace->steps.back().effects.push_back(std::move(effect));
    }

    Evaluation& evaluation_;
    bool stopped_ = false;
};

}  // namespace

void run_rules(Evaluation& evaluation) {
    constexpr std::size_t usual_effects = 8;
    if (!evaluation.policy.rulebook->rules.empty()) evaluation.effects.reserve(usual_effects);
    RuleRunner(evaluation).run_all(evaluation.policy.rulebook->rules);
    evaluation.current_rule = nullptr;
}

}  // namespace slurmgate
