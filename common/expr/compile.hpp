// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>

#include "common/expr/expression.hpp"
#include "common/yaml/node.hpp"

// From a policy's scalars to checked expressions. Nullopt means that an error was reported.
namespace slurmgate::expr {

std::optional<Expression> compile(const yaml::Node& node, const Scope& scope,
                                  Diagnostics& diagnostics);
std::optional<Expression> compile_as(Kind kind, const yaml::Node& node, const Scope& scope,
                                     Diagnostics& diagnostics);

/// Text with `$(expression)` in it. Lists are written with `separator` between their items. With
/// `keep_type`, text that is one `$(...)` and nothing else is that expression.
struct TemplateStyle {
    std::string_view separator;
    bool keep_type;
};
constexpr TemplateStyle message_style{", ", false};
constexpr TemplateStyle value_style{",", true};

std::optional<Expression> compile_template(const yaml::Node& node, TemplateStyle style,
                                           const Scope& scope, Diagnostics& diagnostics);

}  // namespace slurmgate::expr
