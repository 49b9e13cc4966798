// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "cli/commands/report/comparison.hpp"
#include "cli/output/table.hpp"

// The tables that the terminal and the page share.
namespace slurmgate::reporting {

struct Sheet {
    enum class Tone { plain, bad, good, faint };
    struct Row {
        Strings cells;
        Tone tone = Tone::plain;
    };

    std::vector<Table::Column> columns;
    std::vector<Row> rows;

    std::string to_text() const;
};

/// A row for each series and node count. `shared` tags are left out.
Sheet summary_sheet(const std::vector<Series>& series, const Tags& shared);
Sheet comparison_sheet(const Comparison& comparison, const Tags& shared);
/// A row for each run, newest first.
Sheet run_sheet(const Repeats& runs, const Tags& shared);
/// How the ranks' values differ, in the newest completed run on each node count.
Sheet spread_sheet(const Series& series);

/// What `summary_sheet` shows, with every metric.
Json summary_json(const std::vector<Series>& series);

}  // namespace slurmgate::reporting
