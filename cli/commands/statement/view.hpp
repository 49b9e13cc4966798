// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/output/table.hpp"
#include "common/base/calendar.hpp"
#include "common/base/json.hpp"

namespace slurmgate {

/// The members of `statement --json`, in words and cells.
class StatementView {
  public:
    explicit StatementView(const Json& statement);

    const Json& json() const { return json_; }
    const TimeZone& zone() const { return zone_; }
    std::string title() const;
    /// Whose lines it has, and of which time.
    std::string scope() const;
    /// How far behind settlement is, or "".
    std::string lag() const;
    /// Where one currency of the budget stands, and when it will run out.
    std::string outlook(const std::string& currency) const;
    std::string date(const Json& seconds) const;

    /// For a spreadsheet, the headings are the members' names, amounts keep their digits, and there
    /// is no total.
    std::vector<Table::Column> columns(bool for_spreadsheet) const;
    std::vector<Strings> rows(bool for_spreadsheet) const;

  private:
    Names keys() const;

    Json json_;
    TimeZone zone_;
    Names currencies_;
};

std::string statement_page(const StatementView& view);

}  // namespace slurmgate
