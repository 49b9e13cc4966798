// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>
#include <map>
#include <stdexcept>

#include "common/expr/checker.hpp"
#include "common/load/cross_check.hpp"
#include "common/load/readers.hpp"

namespace slurmgate {
namespace {

using expr::Kind;
using expr::Syntax;
using Form = Syntax::Form;

bool is_path(const Syntax& syntax) {
    return syntax.form == Form::name ||
           (syntax.form == Form::member && is_path(syntax.operands[0]));
}

// Names do not count as literals, since switching a rule off through `data` is no mistake.
bool is_made_of_literals(const Syntax& syntax) {
    return (syntax.form == Form::literal || syntax.form == Form::list ||
            syntax.form == Form::operation) &&
           std::all_of(syntax.operands.begin(), syntax.operands.end(), is_made_of_literals);
}

class SummaryReader {
  public:
    SummaryReader(const yaml::Node& node, std::string_view subject, const expr::Scope& scope,
                  ConditionSummary& summary)
        : node_(node), subject_(subject), scope_(scope), summary_(summary) {}

    void add_terms(const Syntax& syntax) {
        if (syntax.form == Form::operation && syntax.name == "and") {
            for (const auto& operand : syntax.operands) add_terms(operand);
            return;
        }
        Term term{.fixed = fixed_value(syntax)};
        spell(syntax, term.spelling);
        if (auto found = ordering(syntax); found && found->constant) {
            const Kind kind = found->constant->kind();
            if (kind == Kind::number || kind == Kind::duration || kind == Kind::size)
                term.threshold = std::move(found);
        }
        summary_.terms.push_back(std::move(term));
    }

    void add_comparisons(const Syntax& syntax, Diagnostics& diagnostics) {
        if (syntax.form == Form::literal && syntax.literal.kind() == Kind::duration)
            check_time_spelling(
                syntax.name, [&] { return place_of(syntax); }, diagnostics);
        if (auto found = ordering(syntax)) summary_.comparisons.push_back(*std::move(found));
        if (syntax.operands.size() == 2) add_look_ups(syntax);
        for (const auto& operand : syntax.operands) add_comparisons(operand, diagnostics);
    }

  private:
    /// The FIELD of `SUBJECT.FIELD`, or "".
    std::string field_of(const Syntax& syntax) const {
        const bool is_field = syntax.form == Form::member &&
                              syntax.operands[0].form == Form::name &&
                              lower(syntax.operands[0].name) == subject_;
        return is_field ? lower(syntax.name) : "";
    }

    // `Node::place_of` scans the scalar, so a long scalar gets only its own place.
    Place place_of(const Syntax& syntax) const {
        constexpr std::size_t longest_searched = 1024;
        if (node_.text.size() > longest_searched) return node_.place;
        return node_.place_of(syntax.span.offset, syntax.span.length);
    }

    void spell(const Syntax& syntax, std::string& text) const {
        const Kind kind = syntax.literal.kind();
        if (syntax.form != Form::literal) {
            text += lower(syntax.name);
        } else if (kind == Kind::text) {
            text += fmt::format("{}'{}", syntax.literal.text().size(), syntax.literal.text());
        } else {
            text += fmt::format("{}#{}", static_cast<int>(kind), syntax.literal.amount());
        }
        text += syntax.form == Form::member ? ".(" : "(";
        for (const auto& operand : syntax.operands) spell(operand, text);
        text += ')';
    }

    std::optional<bool> fixed_value(const Syntax& syntax) const {
        if (!is_made_of_literals(syntax)) return std::nullopt;
        try {
            expr::Frame frame(0, scope_.zone());
            return expr::check(syntax, scope_)(frame).flag();
        } catch (const std::runtime_error&) {
            return std::nullopt;
        }
    }

    std::optional<expr::Value> constant(const Syntax& syntax) const {
        if (syntax.form == Form::literal) return syntax.literal;
        if (!is_path(syntax)) return std::nullopt;
        const Syntax* name = &syntax;
        while (name->form == Form::member) name = name->operands.data();
        const auto* defined = scope_.find(lower(name->name));
        if (defined == nullptr || !*defined || (*defined)->known() == nullptr) return std::nullopt;
        try {
            const auto value = expr::check(syntax, scope_);
            if (value.known() != nullptr && value.type().is_amount()) return *value.known();
            return std::nullopt;
        } catch (const expr::Mistake&) {
            return std::nullopt;
        }
    }

    std::optional<Comparison> ordering(const Syntax& syntax) const {
        static const std::map<std::string, std::string> mirrored{
            {"<", ">"}, {"<=", ">="}, {">", "<"}, {">=", "<="}};
        if (syntax.form != Form::operation || !mirrored.contains(syntax.name)) return std::nullopt;
        for (const std::size_t side : {0U, 1U}) {
            auto field = field_of(syntax.operands[side]);
            if (field.empty()) continue;
            return Comparison{std::move(field), side == 0 ? syntax.name : mirrored.at(syntax.name),
                              constant(syntax.operands[1 - side]), place_of(syntax)};
        }
        return std::nullopt;
    }

    void add_look_ups(const Syntax& syntax) {
        const bool is_operation = syntax.form == Form::operation;
        const bool equates = is_operation && (syntax.name == "==" || syntax.name == "!=");
        if (!equates && !(is_operation && syntax.name.ends_with("in")) &&
            !(syntax.form == Form::call && syntax.name == "contains"))
            return;
        for (const std::size_t side : {0U, 1U}) {
            const auto field = field_of(syntax.operands[side]);
            const Syntax& other = syntax.operands[1 - side];
            if (field.empty()) continue;
            if (other.form == Form::list) {
                for (const auto& item : other.operands) add_name(field, item);
            } else if (equates || field == "partitions") {
                // On a text field, `contains` searches for a substring, which need not be a name.
                add_name(field, other);
            }
        }
    }

    void add_name(const std::string& field, const Syntax& syntax) {
        if (syntax.form == Form::literal && syntax.literal.kind() == Kind::text)
            summary_.comparisons.push_back({field, "==", syntax.literal, place_of(syntax)});
    }

    const yaml::Node& node_;
    std::string_view subject_;
    const expr::Scope& scope_;
    ConditionSummary& summary_;
};

}  // namespace

void add_to_summary(const yaml::Node& condition, std::string_view subject, const expr::Scope& scope,
                    ConditionSummary& summary, Diagnostics& diagnostics) {
    const Syntax syntax = expr::parse_expression(condition.text);
    SummaryReader reader(condition, subject, scope, summary);
    reader.add_terms(syntax);
    reader.add_comparisons(syntax, diagnostics);
}

}  // namespace slurmgate
