// SPDX-License-Identifier: GPL-2.0-or-later
// Copies docs/reference/job-fields.md from standard input, with the rows of today's field table.
#include <iostream>
#include <string>
#include <utility>

#include "common/job/fields.hpp"

int main() {
    bool has_printed_rows = false;
    for (std::string line; std::getline(std::cin, line);) {
        if (!line.starts_with("| `")) {
            fmt::print("{}\n", line);
        } else if (!std::exchange(has_printed_rows, true)) {
            for (const auto& field : slurmgate::job_fields()) {
                fmt::print("| `{}` | {} | {} | {}{}{} |\n", field.name, field.type.name(),
                           field.key.empty() ? "" : "`" + field.key + "`", field.meaning,
                           field.when_absent.empty() ? "" : ". Absent: ", field.when_absent);
            }
        }
    }
    return has_printed_rows ? 0 : 1;
}
