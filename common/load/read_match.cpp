// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits>

#include "common/decide/fit.hpp"
#include "common/expr/compile.hpp"
#include "common/load/readers.hpp"
#include "common/load/schemas.hpp"

namespace slurmgate {
namespace {

using expr::Expression;
using expr::Kind;
using yaml::Node;

std::optional<Match::Requirement> read_requirement(const Node& node, const expr::Scope& scope,
                                                   Diagnostics& diagnostics) {
    const Node* condition = &node;
    const Node* reason = nullptr;
    if (node.is_map()) {
        const yaml::Section section(node, schemas::requirement, diagnostics);
        condition = section.require("that");
        reason = section.find("else");
    }
    const auto holds = condition != nullptr
                           ? compile_as(Kind::boolean, *condition, scope, diagnostics)
                           : std::nullopt;
    if (!holds) return std::nullopt;
    const auto said =
        reason != nullptr
            ? compile_template(*reason, expr::message_style, scope, diagnostics)
            : Expression::constant(Kind::text, expr::Value(fmt::format("it does not meet: {}",
                                                                       trim(condition->text))));
    if (!said) return std::nullopt;
    return Match::Requirement{*holds, *said};
}

Result<std::size_t> parse_keep(const std::string& text) {
    if (lower(text) == "all") return std::numeric_limits<std::size_t>::max();
    const Count count = parse_count(text).value_or(0);
    if (count == 0) return failure("'{}' is neither a number of partitions nor all", text);
    return count;
}

}  // namespace

std::optional<Match> read_match(const Node* node, const expr::Scope& outer, FieldSet& reads,
                                Diagnostics& diagnostics) {
    if (node == nullptr) return std::nullopt;
    const yaml::Section section(*node, schemas::match, diagnostics);
    const Node partitions{
        .kind = Node::Kind::scalar, .place = node->place, .text = "cluster.partitions"};
    const auto list = compile(partitions, outer, diagnostics);
    if (!list) return std::nullopt;
    expr::Scope scope = outer.inner();
    Match match{.candidates = Loop{scope.define_variable("p", *list->type().item()), *list},
                .keep = section.get("keep", parse_keep).value_or(1)};
    reads |= fields_that_decide_fit();
    for (const Node* item : one_or_many(section.find("require"))) {
        auto requirement = read_requirement(*item, scope, diagnostics);
        if (!requirement) continue;
        reads |= requirement->holds.inputs();
        match.requirements.push_back(*std::move(requirement));
    }
    for (const Node* item : one_or_many(section.find("rank"))) {
        auto key = compile(*item, scope, diagnostics);
        if (key && !key->type().is_plain()) {
            diagnostics.error(item->place, fmt::format("cannot rank by {}", key->type().name()));
        } else if (key) {
            reads |= key->inputs();
            match.rank.push_back(*std::move(key));
        }
    }
    return match;
}

}  // namespace slurmgate
