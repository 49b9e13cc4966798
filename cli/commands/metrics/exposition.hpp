// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <fmt/format.h>

#include "common/base/text.hpp"

namespace slurmgate {

/// Metrics in Prometheus's text format. Each name gets the prefix `slurmgate_`.
class Exposition {
  public:
    using Labels = std::vector<std::pair<std::string_view, std::string>>;

    /// The samples that are added after it belong to it.
    void family(std::string_view name, std::string_view type, std::string_view help) {
        family_ = fmt::format("slurmgate_{}", name);
        text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", family_, help, type);
    }

    /// `suffix` is for the parts of a histogram.
    template <class Number>
    void add(Number value, const Labels& labels = {}, std::string_view suffix = "") {
        Strings pairs;
        for (const auto& [name, text] : labels) {
            const auto escaped = replace_all(
                replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n");
            pairs.push_back(fmt::format("{}=\"{}\"", name, escaped));
        }
        text_ += fmt::format("{}{}{} {}\n", family_, suffix,
                             pairs.empty() ? "" : "{" + join(pairs, ",") + "}",
                             static_cast<double>(value));
    }

    template <class Number>
    void gauge(std::string_view name, std::string_view help, Number value,
               const Labels& labels = {}) {
        family(name, "gauge", help);
        add(value, labels);
    }

    const std::string& text() const { return text_; }

  private:
    std::string family_;
    std::string text_;
};

}  // namespace slurmgate
