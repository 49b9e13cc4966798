// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/ledger/totals.hpp"

#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

constexpr int totals_format = 1;

template <class Map>
const typename Map::mapped_type* find_under_any_name(const Policy& policy, const Map& map,
                                                     const Fund& fund) {
    if (const auto own = map.find(fund); own != map.end()) return &own->second;
    const Account* account = fund.is_budget() ? policy.index->account(fund.name) : nullptr;
    if (account == nullptr || !account->former_names) return nullptr;
    for (const auto& name : *account->former_names) {
        if (const auto former = map.find({fund.kind, name, fund.currency, fund.member});
            former != map.end())
            return &former->second;
    }
    return nullptr;
}

}  // namespace

Json fund_to_json(const Fund& fund) {
    Json object = Json::object(
        {{fund.is_budget() ? "budget" : "bank", fund.name}, {"currency", fund.currency}});
    return fund.member.empty() ? object : object.set("member", fund.member);
}

Fund fund_in(const Json& object) {
    const auto bank = object["bank"].text();
    return {bank ? Fund::Kind::bank : Fund::Kind::budget,
            bank ? *bank : object["budget"].text().value_or(""),
            object["currency"].text().value_or(""), object["member"].text().value_or("")};
}

Json seconds_or_null(const std::optional<Instant>& instant) {
    return instant ? Json(unix_seconds(*instant)) : Json();
}

Instant instant_in(const Json& seconds) {
    constexpr double latest = 1e12;
    return instant_of(
        static_cast<std::int64_t>(std::clamp(seconds.number().value_or(0), 0.0, latest)));
}

Json settlement_to_json(const Settlement& settlement, Instant now) {
    const bool has_run = settlement.until != Instant();
    return Json::object(
        {{"until", has_run ? Json(unix_seconds(settlement.until)) : Json()},
         {"behind_seconds", has_run ? Json((now - settlement.until).count()) : Json()},
         {"problem", settlement.problem.empty() ? Json() : settlement.problem}});
}

std::optional<Settlement> settlement_in(const Json& object) {
    if (object.is_null()) return std::nullopt;
    return Settlement{instant_in(object["until"]), object["problem"].text().value_or("")};
}

std::string describe_lag(const Settlement& settlement, Instant now) {
    constexpr std::chrono::minutes usual{2};
    if (settlement.until == Instant()) return "nothing is settled: " + settlement.problem;
    if (settlement.problem.empty() && now - settlement.until <= usual) return {};
    return fmt::format("settlement is {} behind{}{}",
                       to_text(Duration(std::max(now - settlement.until, std::chrono::seconds(1)))),
                       settlement.problem.empty() ? "" : ": ", settlement.problem);
}

Json spending_to_json(const std::vector<Spending>& spent) {
    Json list = Json::array();
    for (const auto& [at, amount] : spent)
        list.push(Json::array().push(unix_seconds(at)).push(amount));
    return list;
}

std::vector<Spending> spending_in(const Json& list) {
    std::vector<Spending> spent;
    for (const auto& item : list.items()) {
        if (const auto pair = item.items(); pair.size() == 2)
            spent.push_back({instant_in(pair[0]), pair[1].number().value_or(0)});
    }
    return spent;
}

const Opening* opening_of(const Policy& policy, const Openings& openings, const Fund& fund) {
    return find_under_any_name(policy, openings, {fund.kind, fund.name, fund.currency});
}

const FundTotal* Totals::find(const Policy& policy, const Fund& fund) const {
    return find_under_any_name(policy, funds, fund);
}

Usage Totals::usage(const Policy& policy, const Fund& budget) const {
    const FundTotal* total = find(policy, budget);
    return total != nullptr ? Usage{.spent = total->spent} : Usage();
}

double Totals::lost(const Fund& bank) const {
    const auto opening = openings.find(bank);
    return opening != openings.end() ? opening->second.lost : 0;
}

std::string Totals::to_text() const {
    Json all = Json::array();
    for (const auto& [fund, total] : funds)
        all.push(fund_to_json(fund)
                     .set("spent", spending_to_json(total.spent))
                     .set("counted_until", unix_seconds(total.counted_until))
                     .set("held", total.held));
    Json opened = Json::array();
    for (const auto& [fund, opening] : openings)
        opened.push(fund_to_json(fund)
                        .set("at", unix_seconds(opening.at))
                        .set("amount", opening.amount)
                        .set("lost", opening.lost));
    Json keys = Json::array();
    for (const auto& [job, submitted] : settled) keys.push(job).push(unix_seconds(submitted));
    return Json::object({{"format", totals_format},
                         {"serial", serial},
                         {"settled_until", unix_seconds(settlement.until)},
                         {"problem", settlement.problem},
                         {"listed", unix_seconds(listed)},
                         {"funds", all},
                         {"openings", opened},
                         {"settled", keys}})
               .compact() +
           "\n";
}

Result<Totals> Totals::parse(std::string_view text) {
    const auto parsed = Json::parse(text);
    if (!parsed) return failure("it is damaged ({})", parsed.error());
    const Json& json = *parsed;
    if (!json["format"].number() || json["funds"].is_null() || !json["listed"].number())
        return failure("it holds no totals");
    if (json["format"].number() != totals_format)
        return failure("it has format {}, and this release reads {}", json["format"].compact(),
                       totals_format);
    constexpr double largest_exact = 9e15;
    Totals totals{
        .serial = static_cast<std::int64_t>(
            std::clamp(json["serial"].number().value_or(0), 0.0, largest_exact)),
        .settlement = {instant_in(json["settled_until"]), json["problem"].text().value_or("")},
        .listed = instant_in(json["listed"])};
    for (const auto& item : json["funds"].items())
        totals.funds[fund_in(item)] = {spending_in(item["spent"]),
                                       instant_in(item["counted_until"]),
                                       item["held"].number().value_or(0)};
    for (const auto& item : json["openings"].items())
        totals.openings[fund_in(item)] = {instant_in(item["at"]),
                                          item["amount"].number().value_or(0),
                                          item["lost"].number().value_or(0)};
    const auto keys = json["settled"].items();
    for (std::size_t at = 0; at + 1 < keys.size(); at += 2)
        totals.settled.emplace(static_cast<std::uint32_t>(unix_seconds(instant_in(keys[at]))),
                               instant_in(keys[at + 1]));
    return totals;
}

}  // namespace slurmgate
