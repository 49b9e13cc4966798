// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/controller/admissions.hpp"

#include "common/decide/charges.hpp"
#include "common/ledger/totals.hpp"

namespace slurmgate {

void Admissions::add(const Charges& charges, Instant now) {
    constexpr std::size_t most_seconds = 120;
    if (seconds_.empty() || seconds_.back().at < now) seconds_.push_back({now});
    add_to(seconds_.back().charges, charges);
    has_news_ = true;
    if (seconds_.size() <= most_seconds) return;
    add_to(seconds_[0].charges, seconds_[1].charges);
    seconds_[1].charges = std::move(seconds_[0].charges);
    seconds_.pop_front();
}

void Admissions::forget_before(Instant instant) {
    for (; !seconds_.empty() && seconds_.front().at < instant; has_news_ = true)
        seconds_.pop_front();
}

double Admissions::sum(const Fund& fund) const {
    double sum = 0;
    for (const auto& [at, charges] : seconds_) {
        if (const auto found = charges.find(fund); found != charges.end()) sum += found->second;
    }
    return sum;
}

std::optional<Json> Admissions::take_news() {
    if (!std::exchange(has_news_, false)) return std::nullopt;
    Charges total;
    for (const auto& second : seconds_) add_to(total, second.charges);
    Json funds = Json::array();
    for (const auto& [fund, amount] : total) funds.push(fund_to_json(fund).set("amount", amount));
    return Json::object({{"format", 1},
                         {"until", seconds_.empty() ? 0 : unix_seconds(seconds_.back().at)},
                         {"funds", funds}});
}

void Admissions::restore(const Json& json) {
    Second& all = seconds_.emplace_front(Second{instant_in(json["until"])});
    for (const auto& item : json["funds"].items())
        all.charges[fund_in(item)] = item["amount"].number().value_or(0);
}

}  // namespace slurmgate
