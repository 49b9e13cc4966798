// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/table.hpp"

#include <fmt/format.h>

namespace slurmgate {

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {
    Strings headings;
    for (const auto& column : columns_) headings.push_back(column.heading);
    add(headings);
}

void Table::add(const Strings& cells) {
    auto& row = rows_.emplace_back();
    for (const auto& cell : cells) row.push_back(printable(cell));
}

std::string Table::to_text() const {
    std::vector<std::size_t> widths(columns_.size());
    for (const auto& row : rows_) {
        for (std::size_t at = 0; at < widths.size(); ++at)
            widths[at] = std::max(widths[at], row.at(at).size());
    }
    std::string text;
    for (const auto& row : rows_) {
        std::string line;
        for (std::size_t at = 0; at < widths.size(); ++at) {
            line += columns_[at].align == Align::left
                        ? fmt::format("{:<{}}  ", row[at], widths[at])
                        : fmt::format("{:>{}}  ", row[at], widths[at]);
        }
        text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    }
    return text;
}

}  // namespace slurmgate
