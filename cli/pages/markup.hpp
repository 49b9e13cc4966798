// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "common/base/result.hpp"
#include "common/base/text.hpp"

namespace slurmgate::reporting {

/// HTML or SVG. Only a literal becomes markup, so no user's text can go unescaped.
class Markup {
  public:
    Markup() = default;
    explicit Markup(const char* literal) : text_(literal) {}

    /// Appends `format`, with each text argument escaped.
    template <class... Args>
    Markup& add(const char* format, const Args&... args) {
        text_ += fmt::format(fmt::runtime(format), argument(args)...);
        return *this;
    }

    const std::string& text() const { return text_; }

  private:
    template <class Number>
    requires std::is_arithmetic_v<Number>
    static Number argument(Number number) { return number; }
    static std::string_view argument(const Markup& markup) { return markup.text_; }
    static std::string argument(std::string_view text) {
        auto escaped = printable(text);
        for (const auto& [from, to] : {std::pair{"&", "&amp;"},
                                       {"<", "&lt;"},
                                       {">", "&gt;"},
                                       {"\"", "&quot;"},
                                       {"'", "&#39;"}})
            escaped = replace_all(escaped, from, to);
        return escaped;
    }

    std::string text_;
};

}  // namespace slurmgate::reporting
