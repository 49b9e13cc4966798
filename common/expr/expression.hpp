// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "common/expr/type.hpp"

namespace slurmgate::expr {

/// The work that one decision may take: about a step per operation and list item.
constexpr std::size_t max_steps = 2'000'000;

struct StepsExhausted : std::runtime_error {
    StepsExhausted()
        : std::runtime_error(fmt::format("it is over the step limit of {}", max_steps)) {}
};

/// The caller derives from it, to supply the data that its records read.
class Frame {
  public:
    Frame(std::size_t slot_count, const TimeZone& zone) : slots_(slot_count), zone_(zone) {}

    void spend(std::size_t steps) {
        if (steps > steps_left_) {
            steps_left_ = 0;
            throw StepsExhausted();
        }
        steps_left_ -= steps;
    }
    std::size_t steps_left() const { return steps_left_; }
    bool is_exhausted() const { return steps_left_ == 0; }
    /// Lets several frames share the step limit of one decision.
    void take_steps_left(const Frame& other) { steps_left_ = other.steps_left_; }
    /// A loop variable's value, or a `let`'s once it has been worked out.
    std::optional<Value>& slot(std::size_t index) { return slots_[index]; }
    const TimeZone& zone() const { return zone_; }

  private:
    std::vector<std::optional<Value>> slots_;
    const TimeZone& zone_;
    std::size_t steps_left_ = max_steps;
};

/// A checked expression. It is immutable, and cheap to copy.
class Expression {
  public:
    /// `run` makes a value from a frame. `parts` are the expressions that it evaluates.
    template <class Run>
    Expression(Type type, const std::vector<Expression>& parts, Run run, Inputs inputs = {})
        : node_(std::make_shared<const NodeThatRuns<Run>>(describe(std::move(type), parts, inputs),
                                                          std::move(run))) {}
    static Expression constant(Type type, Value value);

    Value operator()(Frame& frame) const;

    const Type& type() const { return node_->description->type; }
    const Inputs& inputs() const { return node_->description->inputs; }
    std::size_t depth() const { return node_->description->depth; }
    /// The value, if it is known at load.
    const Value* known() const {
        const auto& value = node_->description->known;
        return value ? &*value : nullptr;
    }

  private:
    /// Only the checker reads this. It is kept apart, so that a run touches less memory.
    struct Description {
        Type type;
        Inputs inputs;
        std::size_t depth = 1;
        std::optional<Value> known;
    };
    struct Node {
        explicit Node(std::unique_ptr<Description> own) : description(std::move(own)) {}
        virtual ~Node() = default;
        virtual Value evaluate(Frame& frame) const = 0;

        std::unique_ptr<Description> description;
    };
    template <class Run>
    struct NodeThatRuns final : Node {
        NodeThatRuns(std::unique_ptr<Description> own, Run body)
            : Node(std::move(own)), run(std::move(body)) {}
        Value evaluate(Frame& frame) const override { return run(frame); }

        Run run;
    };

    static std::unique_ptr<Description> describe(Type type, const std::vector<Expression>& parts,
                                                 Inputs inputs);

    std::shared_ptr<const Node> node_;
};

/// The names that an expression may use.
class Scope {
  public:
    /// What all scopes of one policy share.
    struct Program {
        TimeZone zone;
        std::size_t slot_count = 0;
        /// Of all patterns, in RE2's instructions.
        std::size_t pattern_size = 0;
    };

    explicit Scope(Program& program) : program_(program) {}
    /// A scope inside this one, which must outlive it.
    Scope inner() const;

    void define(const std::string& name, Expression expression);
    /// A name whose definition had errors. Using it fails without a further message.
    void define_broken(const std::string& name);
    /// A name that reads the slot returned, which the caller fills.
    std::size_t define_variable(const std::string& name, const Type& type);
    /// A name that is worked out on first use and kept in the slot returned.
    std::size_t define_lazy(const std::string& name, const Expression& expression);

    /// Null if the name is unknown, and nullopt if it is broken.
    const std::optional<Expression>* find(const std::string& name) const;
    Names names() const;
    const TimeZone& zone() const { return program_.zone; }
    Program& program() const { return program_; }

  private:
    Program& program_;
    const Scope* outer_ = nullptr;
    std::map<std::string, std::optional<Expression>> names_;
};

}  // namespace slurmgate::expr
