// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/expr/expression.hpp"

namespace slurmgate::expr {

std::unique_ptr<Expression::Description> Expression::describe(Type type,
                                                              const std::vector<Expression>& parts,
                                                              Inputs inputs) {
    auto description = std::make_unique<Description>(Description{std::move(type), inputs});
    for (const auto& part : parts) {
        description->inputs |= part.inputs();
        description->depth = std::max(description->depth, part.depth() + 1);
    }
    return description;
}

Expression Expression::constant(Type type, Value value) {
    Expression expression(std::move(type), {}, [value](Frame&) { return value; });
    expression.node_->description->known = std::move(value);
    return expression;
}

Value Expression::operator()(Frame& frame) const {
    Value value = node_->evaluate(frame);
    // Text is copied, while lists are shared and charged where they are walked.
    frame.spend(value.kind() == Kind::text ? weight(value) : 1);
    return value;
}

Scope Scope::inner() const {
    Scope scope(program_);
    scope.outer_ = this;
    return scope;
}

void Scope::define(const std::string& name, Expression expression) {
    names_.insert_or_assign(name, std::move(expression));
}

void Scope::define_broken(const std::string& name) { names_.insert_or_assign(name, std::nullopt); }

std::size_t Scope::define_variable(const std::string& name, const Type& type) {
    const std::size_t slot = program_.slot_count++;
    define(name, Expression(type, {}, [slot](Frame& frame) { return frame.slot(slot).value(); }));
    return slot;
}

std::size_t Scope::define_lazy(const std::string& name, const Expression& expression) {
    const std::size_t slot = program_.slot_count++;
    const auto once = [slot, expression](Frame& frame) {
        if (!frame.slot(slot)) frame.slot(slot) = expression(frame);
        return *frame.slot(slot);
    };
    define(name, expression.known() != nullptr ? expression
                                               : Expression(expression.type(), {expression}, once));
    return slot;
}

const std::optional<Expression>* Scope::find(const std::string& name) const {
    const auto found = names_.find(name);
    if (found != names_.end()) return &found->second;
    return outer_ != nullptr ? outer_->find(name) : nullptr;
}

Names Scope::names() const {
    Names names = outer_ != nullptr ? outer_->names() : Names();
    for (const auto& [name, expression] : names_) names.push_back(name);
    return names;
}

}  // namespace slurmgate::expr
