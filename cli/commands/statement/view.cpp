// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/statement/view.hpp"

#include "common/ledger/totals.hpp"

namespace slurmgate {
namespace {

bool is_figure(const std::string& key) {
    return contains(Names{"runs", "seconds", "nodes", "cores", "gpus"}, key);
}

std::string in_capitals(std::string text) {
    for (char& letter : text)
        letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    return text;
}

}  // namespace

StatementView::StatementView(const Json& statement)
    : json_(statement),
      zone_(TimeZone::named(json_["timezone"].text().value_or("")).value_or(TimeZone())) {
    for (const auto& name : json_["currencies"].items())
        currencies_.push_back(name.text().value_or(""));
}

std::string StatementView::date(const Json& seconds) const {
    return zone_.to_text(instant_in(seconds));
}

std::string StatementView::title() const {
    return "Statement of account " + json_["account"].text().value_or("");
}

std::string StatementView::scope() const {
    const auto user = json_["user"].text();
    if (instant_in(json_["from"]) > instant_in(json_["made"])) return "Its time has not begun yet.";
    return fmt::format("{} {}until {}.", user ? "The runs of " + *user : "All runs",
                       json_["from"].is_null() ? "" : "from " + date(json_["from"]) + " ",
                       date(json_["until"].is_null() ? json_["made"] : json_["until"]));
}

std::string StatementView::lag() const {
    return describe_lag(settlement_in(json_["settlement"]).value_or(Settlement()),
                        instant_in(json_["made"]));
}

std::string StatementView::outlook(const std::string& currency) const {
    const Json budget = json_["budget"][currency];
    const auto amount = [&](const char* key) { return budget[key].number().value_or(0); };
    if (!budget["ended"].is_null() && amount("granted") == 0)
        return fmt::format("The account's last award of {} ended at {}.", unit_of(currency),
                           date(budget["ended"]));
    const bool has_period = !budget["period_end"].is_null();
    std::string text =
        fmt::format("The account has used {} of {} {}{}.", number_text(amount("used")),
                    number_text(amount("granted")), unit_of(currency),
                    has_period ? " for the period that ends at " + date(budget["period_end"]) : "");
    if (amount("left") <= 0) return text + " Nothing is left.";
    if (!budget["runs_out"].is_null())
        return fmt::format("{} At the recent rate, the rest runs out at {}.", text,
                           zone_.to_text(std::chrono::floor<std::chrono::minutes>(
                               instant_in(budget["runs_out"]))));
    return has_period ? text + " At the recent rate, the rest lasts until then." : text;
}

Names StatementView::keys() const {
    const std::string by = json_["by"].text().value_or("");
    if (by != "job") return {by, "runs"};
    return {"job",   "name",  "user",    "account", "partition", "qos",
            "state", "start", "seconds", "nodes",   "cores",     "gpus"};
}

std::vector<Table::Column> StatementView::columns(bool for_spreadsheet) const {
    std::vector<Table::Column> all;
    for (const auto& key : keys())
        all.push_back({for_spreadsheet ? key : in_capitals(key),
                       is_figure(key) ? Table::Align::right : Table::Align::left});
    for (const auto& currency : currencies_)
        all.push_back(
            {for_spreadsheet ? currency : in_capitals(unit_of(currency)), Table::Align::right});
    return all;
}

std::vector<Strings> StatementView::rows(bool for_spreadsheet) const {
    const Names names = keys();
    std::vector<Strings> all;
    const auto add = [&](Strings cells, const Json& cost) {
        cells.resize(names.size());
        for (const auto& currency : currencies_) {
            const double amount = cost[currency].number().value_or(0);
            cells.push_back(for_spreadsheet ? fmt::format("{:.6f}", amount) : number_text(amount));
        }
        all.push_back(std::move(cells));
    };
    if (!json_["opening"].is_null()) add({"opening balance"}, json_["opening"]);
    for (const auto& line : json_["lines"].items()) {
        Strings cells;
        for (const auto& key : names)
            cells.push_back(key == "start" ? date(line[key])
                                           : line[key].text().value_or(line[key].compact()));
        add(std::move(cells), line["cost"]);
    }
    if (!for_spreadsheet) add({"total"}, json_["total"]);
    return all;
}

}  // namespace slurmgate
