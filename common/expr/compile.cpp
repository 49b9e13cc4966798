// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/expr/compile.hpp"

#include "common/expr/checker.hpp"
#include "common/yaml/section.hpp"
#include "common/yaml/syntax_hints.hpp"

namespace slurmgate::expr {
namespace {

template <class Build>
std::optional<Expression> reporting(const yaml::Node& node, Diagnostics& diagnostics, Build build) {
    if (!yaml::expect_scalar(node, diagnostics)) return std::nullopt;
    try {
        return build();
    } catch (const Mistake& mistake) {
        const auto errors_before = diagnostics.error_count();
        if (mistake.span.offset + mistake.span.length >= node.text.size()) {
            yaml::check_not_cut_by_comment(node, diagnostics);
        }
        // An empty message means that a broken name was used, whose error is already reported.
        if (!mistake.message.empty() && diagnostics.error_count() == errors_before) {
            diagnostics.error(node.place_of(mistake.span.offset, mistake.span.length),
                              mistake.message, mistake.help);
        }
        return std::nullopt;
    }
}

struct Piece {
    Expression value;
    Span span;
};

// The `job` of a `${job.time}` at that offset, which was surely meant as `$(job.time)`; else "".
std::string brace_reference(const std::string& text, std::size_t at, const Scope& scope) {
    if (text.compare(at, 2, "${") != 0) return {};
    constexpr std::size_t longest_name = 64;
    const std::string start = text.substr(at + 2, longest_name);
    const std::string name = start.substr(0, start.find_first_of(".}"));
    return scope.find(name) != nullptr ? name : "";
}

std::vector<Piece> template_pieces(const std::string& text, const Scope& scope) {
    std::vector<Piece> pieces;
    std::string literal;
    const auto end_literal = [&] {
        if (literal.empty()) return;
        pieces.push_back({Expression::constant(Kind::text, Value(std::exchange(literal, {})))});
    };
    for (std::size_t at = 0; at < text.size();) {
        if (text.compare(at, 2, "$(") == 0) {
            end_literal();
            at += 2;
            const Syntax syntax = parse_until_parenthesis(text, at);
            pieces.push_back({check(syntax, scope), syntax.span});
        } else if (const auto name = brace_reference(text, at, scope); !name.empty()) {
            throw Mistake{{at, 2},
                          "${...} is not replaced",
                          fmt::format("write $({}...), or $${{ for the text itself", name)};
        } else {
            literal += text[at];
            at += text.compare(at, 2, "$$") == 0 ? 2 : 1;
        }
    }
    end_literal();
    return pieces;
}

Expression check_template(const std::string& text, TemplateStyle style, const Scope& scope) {
    std::vector<Expression> parts;
    for (const auto& [value, span] : template_pieces(text, scope)) {
        if (!value.type().is_plain()) {
            throw Mistake{span, fmt::format("{} cannot be written as text", value.type().name()),
                          "pick one of its fields"};
        }
        parts.push_back(value);
    }
    if (parts.empty()) return Expression::constant(Kind::text, Value(""));
    if (parts.size() == 1 && (style.keep_type || parts[0].type().is(Kind::text))) return parts[0];
    return {Kind::text, parts, [parts, style](Frame& frame) {
                std::string result;
                for (const auto& part : parts) {
                    const Value value = part(frame);
                    frame.spend(weight(value));
                    result += to_text(value, frame.zone(), style.separator);
                }
                return Value(std::move(result));
            }};
}

}  // namespace

std::optional<Expression> compile(const yaml::Node& node, const Scope& scope,
                                  Diagnostics& diagnostics) {
    return reporting(node, diagnostics, [&] { return check(parse_expression(node.text), scope); });
}

std::optional<Expression> compile_as(Kind kind, const yaml::Node& node, const Scope& scope,
                                     Diagnostics& diagnostics) {
    return reporting(node, diagnostics,
                     [&] { return check_as(kind, parse_expression(node.text), scope); });
}

std::optional<Expression> compile_template(const yaml::Node& node, TemplateStyle style,
                                           const Scope& scope, Diagnostics& diagnostics) {
    return reporting(node, diagnostics, [&] { return check_template(node.text, style, scope); });
}

}  // namespace slurmgate::expr
