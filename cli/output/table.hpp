// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "common/base/text.hpp"

namespace slurmgate {

/// Rows of text under headings, for a terminal.
class Table {
  public:
    enum class Align { left, right };
    struct Column {
        std::string heading;
        Align align = Align::left;
    };

    explicit Table(std::vector<Column> columns);

    /// One cell for each column. Control characters are escaped.
    void add(const Strings& cells);
    std::string to_text() const;

  private:
    std::vector<Column> columns_;
    std::vector<Strings> rows_;
};

}  // namespace slurmgate
