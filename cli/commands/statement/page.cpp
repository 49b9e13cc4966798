// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/statement/view.hpp"
#include "cli/pages/chart.hpp"
#include "cli/pages/figures.hpp"
#include "cli/pages/html_file.hpp"
#include "common/ledger/totals.hpp"

namespace slurmgate {
namespace {

using reporting::Line;
using reporting::Markup;

Markup html_table(const std::vector<Table::Column>& columns, const std::vector<Strings>& rows) {
    const auto class_of = [&](std::size_t at) {
        return columns.at(at).align == Table::Align::right ? "n" : "";
    };
    Markup html(R"(<div class="sheet"><table><tr>)");
    for (std::size_t at = 0; at < columns.size(); ++at)
        html.add(R"(<th class="{}">{}</th>)", class_of(at), columns[at].heading);
    for (const auto& row : rows) {
        html.add("</tr>\n<tr>");
        for (std::size_t at = 0; at < row.size(); ++at)
            html.add(R"(<td class="{}">{}</td>)", class_of(at), row[at]);
    }
    return html.add("</tr></table></div>\n");
}

Markup usage_chart(const StatementView& view, const std::string& currency, const Json& budget) {
    const auto on_clock = [&](Instant instant) {
        return static_cast<double>(view.zone().wall_clock(instant).time_since_epoch().count());
    };
    const double granted = budget["granted"].number().value_or(0);
    const Instant now = instant_in(view.json()["made"]);
    Line used{.name = "used"};
    for (const auto& [at, amount] : spending_in(budget["course"]))
        used.points.push_back(
            {on_clock(at), amount,
             fmt::format("{}: {}", view.zone().to_text(at), number_text(amount))});
    const double so_far = used.points.empty() ? 0 : used.points.back().y;
    used.points.push_back({on_clock(now), so_far, "now: " + number_text(so_far)});
    const double first = used.points.front().x;
    const double last =
        on_clock(std::max({now, instant_in(budget["period_end"]), instant_in(budget["runs_out"])}));
    std::vector<Line> lines{used,
                            {.name = "granted",
                             .kind = Line::Kind::ideal,
                             .points = {{first, granted}, {last, granted}}}};
    if (!budget["runs_out"].is_null()) {
        const double end = on_clock(instant_in(budget["runs_out"]));
        lines.push_back({.name = "at the recent rate",
                         .kind = Line::Kind::second_ideal,
                         .points = {{on_clock(now), so_far},
                                    {end, granted, "", reporting::utc_text(end, "%d %b")}}});
    }
    return draw(
        reporting::LineChart{.title = "Usage",
                             .note = "of the whole account",
                             .x = reporting::time_axis("Date", first, last),
                             .y = reporting::linear_axis(unit_of(currency), {granted, so_far}),
                             .lines = lines});
}

Markup budget_section(const StatementView& view, const std::string& currency, const Json& budget) {
    const auto amount = [&](const char* key) {
        return number_text(budget[key].number().value_or(0));
    };
    Markup html;
    html.add(R"(<h2>{}</h2><div class="tiles"><div><b>{}</b>granted</div><div><b>{}</b>used</div>)"
             R"(<div><b class="{}">{}</b>left</div>)",
             unit_of(currency), amount("granted"), amount("used"),
             budget["left"].number() < 0 ? "bad" : "", amount("left"));
    if (!budget["runs_out"].is_null())
        html.add(R"(<div><b class="bad">{}</b>runs out</div>)",
                 split(view.date(budget["runs_out"]), " ").front());
    std::vector<Strings> grants;
    for (const auto& grant : budget["grants"].items())
        grants.push_back({grant["from"].is_null() ? "always" : view.date(grant["from"]),
                          grant["until"].is_null() ? "no end" : view.date(grant["until"]),
                          number_text(grant["amount"].number().value_or(0)),
                          grant["note"].text().value_or("")});
    return html.add(
        R"(</div><p>{}</p><div class="plots wide">{}<div>{}</div></div>)", view.outlook(currency),
        usage_chart(view, currency, budget),
        html_table({{"FROM"}, {"UNTIL"}, {"GRANT", Table::Align::right}, {"NOTE"}}, grants));
}

}  // namespace

std::string statement_page(const StatementView& view) {
    Markup body;
    body.add("<h1>{}</h1>\n", view.title());
    if (const std::string lag = view.lag(); !lag.empty())
        body.add(R"(<p class="bad">Note: {}.</p>)", lag);
    for (const auto& [currency, budget] : view.json()["budget"].members())
        body.add("{}\n", budget_section(view, currency, budget));
    body.add("<h2>Charges<small>{}</small></h2>{}", view.scope(),
             html_table(view.columns(false), view.rows(false)));
    return reporting::html_page(view.title(), body);
}

}  // namespace slurmgate
