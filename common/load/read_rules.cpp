// SPDX-License-Identifier: GPL-2.0-or-later
#include <set>

#include "common/decide/variables.hpp"
#include "common/expr/compile.hpp"
#include "common/expr/syntax.hpp"
#include "common/load/readers.hpp"
#include "common/load/schemas.hpp"
#include "common/yaml/syntax_hints.hpp"

namespace slurmgate {
namespace {

using expr::Expression;
using expr::Kind;
using expr::Scope;
using yaml::Node;
using yaml::Section;

// Limited, because each loop takes a stack frame.
constexpr std::size_t max_loops = 8;

// A rule that reads only one of these fields refuses with Slurm's error code for that field.
Cause cause_of(const FieldSet& reads) {
    for (const auto& [name, cause] : {std::pair{"time", Cause::time},
                                      {"partitions", Cause::partition},
                                      {"qos", Cause::qos},
                                      {"account", Cause::account},
                                      {"gpus", Cause::size},
                                      {"cores", Cause::size}}) {
        if (reads == field_named(name).reads) return cause;
    }
    return Cause::policy;
}

Place place_of_value(const Node& action, const Field* field) {
    for (const auto& entry : action.entries) {
        if (find_settable(entry.name) == field) return entry.value.place;
    }
    return action.place;
}

// Adds to each rule's `reads` the fields that decide whether it is reached: those of the `first`
// rules before it and of every earlier `accept`. Otherwise an update could change such a field and
// still have the refusal waived. An audited rule adds nothing to an enforced one.
void add_guards(std::vector<Rule>& rules, bool exclusive, FieldSet guards, FieldSet& accepts) {
    const bool all_audited =
        std::all_of(rules.begin(), rules.end(), [](const Rule& rule) { return rule.audit; });
    for (auto& rule : rules) {
        rule.reads |= guards | accepts;
        add_guards(rule.rules, false, guards, accepts);
        add_guards(rule.first, true, guards, accepts);
        if (exclusive && (all_audited || !rule.audit)) guards |= rule.reads;
        if (rule.accept && !rule.audit) accepts |= rule.reads;
    }
}

class RuleReader {
  public:
    RuleReader(Rulebook& book, Diagnostics& diagnostics) : book_(book), diagnostics_(diagnostics) {}

    std::vector<std::size_t> read_lets(const Node* lets, Scope& scope) {
        std::vector<std::size_t> slots;
        for (const auto& entry : entries_of(lets, diagnostics_)) {
            const auto value = compile(entry.value, scope, diagnostics_);
            const auto name = new_name(entry, scope);
            if (name && value) slots.push_back(scope.define_lazy(*name, *value));
            if (name && !value) scope.define_broken(*name);
        }
        return slots;
    }

    std::vector<Rule> read_rules(const Node* list, const Rule* parent, const Scope& scope) {
        std::vector<Rule> rules;
        for (const auto& node : items_of(list, diagnostics_)) {
            if (node.is_map()) {
                rules.push_back(read_rule(node, parent, rules.size() + 1, scope));
            } else {
                diagnostics_.error(node.place,
                                   "a rule is a map, with a 'name', a 'when' and an action");
            }
        }
        return rules;
    }

  private:
    std::optional<std::string> new_name(const yaml::Entry& entry, const Scope& scope) {
        std::string name = yaml::normal_key(entry.name);
        if (!expr::is_identifier(name)) {
            diagnostics_.error(entry.place,
                               fmt::format("'{}' cannot be a name in expressions", entry.name),
                               "start with a letter, and use letters, digits and '_'");
        } else if (scope.find(name) != nullptr) {
            diagnostics_.error(entry.place,
                               fmt::format("the name '{}' is already in use", entry.name));
        } else {
            return name;
        }
        return std::nullopt;
    }

    void note(FieldSet reads) {
        // Before Slurm 24.11, reading the QOS makes the policy refuse a list of them; an audit
        // refuses nothing.
        if (in_audited_rule_) reads.reset(field_named("qos").index);
        book_.reads |= reads;
    }

    const Expression& noted(const Expression& expression) {
        note(expression.inputs());
        return expression;
    }

    void name_rule(Rule& rule, const Section& section, const Rule* parent, std::size_t position) {
        const Node* name = parent == nullptr ? section.require("name") : section.find("name");
        if (name != nullptr && expect_scalar(*name, diagnostics_)) {
            rule.name = rule.label = name->text;
            if (!names_.insert(name->text).second) {
                diagnostics_.error(name->place,
                                   fmt::format("another rule is named '{}'", name->text));
            }
        } else if (parent != nullptr) {
            rule.name = parent->name;
            rule.label = fmt::format("{}/{}", parent->label, position);
        }
    }

    void read_events(Rule& rule, const Node* node, const Rule* parent) {
        Names events;
        for (const auto& event : scalars_of(node, diagnostics_)) {
            events.push_back(lower(event.text));
            if (events.back() != "submit" && events.back() != "update") {
                diagnostics_.error(event.place,
                                   fmt::format("'{}' is neither submit nor update", event.text));
            }
        }
        rule.on_submit = (node == nullptr || contains(events, "submit")) &&
                         (parent == nullptr || parent->on_submit);
        rule.on_update = (node == nullptr || contains(events, "update")) &&
                         (parent == nullptr || parent->on_update);
    }

    // `for: {p: [a, b]}` is a YAML list, which reads as the same list in an expression would.
    std::optional<Expression> read_list(const Node& node, const Scope& scope) {
        if (!node.is_list()) return compile_as(Kind::list, node, scope, diagnostics_);
        Strings items;
        for (const auto& item : scalars_of(&node, diagnostics_)) {
            items.push_back(
                item.quoted
                    ? '"' + replace_all(replace_all(item.text, "\\", "\\\\"), "\"", "\\\"") + '"'
                    : item.text);
        }
        const Node spelled{
            .kind = Node::Kind::scalar, .place = node.place, .text = "[" + join(items) + "]"};
        return compile(spelled, scope, diagnostics_);
    }

    void read_loops(Rule& rule, const Node* loops, Scope& scope) {
        for (const auto& entry : entries_of(loops, diagnostics_)) {
            if (rule.loops.size() == max_loops) {
                return diagnostics_.error(
                    entry.place,
                    fmt::format("this rule is over the loop limit of {} names", max_loops));
            }
            const auto list = read_list(entry.value, scope);
            const auto name = new_name(entry, scope);
            if (!name) continue;
            if (!list || !list->type().is(Kind::list)) {
                scope.define_broken(*name);
                continue;
            }
            rule.loops.push_back(
                {scope.define_variable(*name, *list->type().item()), noted(*list)});
            rule.reads |= list->inputs();
        }
    }

    std::optional<Expression> read_message(const Node& node, const Scope& scope) {
        auto message = compile_template(node, expr::message_style, scope, diagnostics_);
        if (message) check_not_cut_by_comment(node, diagnostics_);
        if (message) noted(*message);
        return message;
    }

    void read_actions(Rule& rule, const Section& section, const Scope& scope) {
        if (const Node* reject = section.find("reject")) rule.reject = read_message(*reject, scope);
        if (rule.reject) rule.reads |= rule.reject->inputs();
        for (const auto& [key, action] : {std::pair{"default", Action::fill},
                                          {"set", Action::set},
                                          {"add", Action::add},
                                          {"unset", Action::unset}}) {
            for (auto& edit : read_edits(action, section.find(key), scope, diagnostics_)) {
                if (edit.value) noted(*edit.value);
                edit.place = place_of_value(*section.find(key), edit.field);
                rule.edits.push_back(std::move(edit));
            }
        }
        rule.match = read_match(section.find("match"), scope, rule.reads, diagnostics_);
        if (rule.match) note(rule.reads);
        for (const Node* warning : one_or_many(section.find("warn"))) {
            if (auto message = read_message(*warning, scope))
                rule.warnings.push_back(*std::move(message));
        }
        rule.rules = read_rules(section.find("rules"), &rule, scope);
        rule.first = read_rules(section.find("first"), &rule, scope);
        rule.accept = section.flag("accept").value_or(false);
    }

    Rule read_rule(const Node& node, const Rule* parent, std::size_t position, const Scope& outer) {
        const auto errors_before = diagnostics_.error_count();
        const Section section(node, schemas::rule, diagnostics_);
        Rule rule{.place = node.place, .reads = parent != nullptr ? parent->reads : FieldSet()};
        name_rule(rule, section, parent, position);
        read_events(rule, section.find("events"), parent);
        rule.audit = section.choice("mode", {"enforce", "audit"}) == "audit" ||
                     (parent != nullptr && parent->audit);
        in_audited_rule_ = rule.audit;
        Scope scope = outer.inner();
        read_loops(rule, section.find("for"), scope);
        rule.let_slots = read_lets(section.find("let"), scope);
        for (const Node* when : one_or_many(section.find("when"))) {
            const auto condition = compile_as(Kind::boolean, *when, scope, diagnostics_);
            if (!condition) continue;
            rule.when.push_back(noted(*condition));
            add_to_summary(*when, "job", scope, rule.summary, diagnostics_);
            rule.reads |= condition->inputs();
        }
        rule.cause = cause_of(rule.reads);
        read_actions(rule, section, scope);
        if (diagnostics_.error_count() == errors_before) check_actions(rule, section);
        return rule;
    }

    void check_actions(const Rule& rule, const Section& section) {
        const bool goes_on = !rule.edits.empty() || rule.match || !rule.warnings.empty() ||
                             !rule.rules.empty() || !rule.first.empty() || rule.accept;
        if (rule.reject && goes_on) {
            diagnostics_.warning(rule.place,
                                 "'reject' stops the rule, so its other actions never run");
        } else if (!goes_on && section.find("reject") == nullptr &&
                   section.find("accept") == nullptr) {
            diagnostics_.error(
                rule.place, "this rule has no action",
                "give it reject, default, set, add, unset, match, warn, rules, first or "
                "accept; 'accept: false' does nothing on purpose");
        }
    }

    Rulebook& book_;
    Diagnostics& diagnostics_;
    std::set<std::string> names_;
    bool in_audited_rule_ = false;
};

}  // namespace

std::vector<const Node*> one_or_many(const Node* node) {
    if (node == nullptr) return {};
    if (!node->is_list()) return {node};
    std::vector<const Node*> nodes;
    for (const auto& item : node->items) nodes.push_back(&item);
    return nodes;
}

Rulebook read_rulebook(const Section& policy, const std::optional<Expression>& data,
                       const Names& currencies, const TimeZone& zone, Diagnostics& diagnostics) {
    Scope::Program program{zone};
    Scope scope(program);
    Rulebook book;
    define_variables(scope, currencies, book.records);
    if (data) {
        scope.define("data", *data);
    } else {
        scope.define_broken("data");
    }
    RuleReader reader(book, diagnostics);
    book.let_slots = reader.read_lets(policy.find("let"), scope);
    book.rules = reader.read_rules(policy.find("rules"), nullptr, scope);
    FieldSet accepts;
    add_guards(book.rules, false, {}, accepts);
    book.slot_count = program.slot_count;
    return book;
}

}  // namespace slurmgate
