// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/controller/admissions.hpp"

#include "common/decide/charges.hpp"
#include "common/ledger/totals.hpp"

namespace slurmgate {

void Admissions::add(const Charges& charges, Instant now) {
    constexpr std::size_t most_seconds = 120;
    if (seconds_.empty() || seconds_.back().at < now) seconds_.push_back({now});
    add_to(seconds_.back().charges, charges);
    has_unsaved_ = true;
    if (seconds_.size() <= most_seconds) return;
    add_to(seconds_[0].charges, seconds_[1].charges);
    seconds_[1].charges = std::move(seconds_[0].charges);
    seconds_.pop_front();
}

void Admissions::forget_before(Instant instant) {
    if (restored_.at < instant) restored_.charges.clear();
    while (!seconds_.empty() && seconds_.front().at < instant) seconds_.pop_front();
}

double Admissions::sum(const Fund& fund) const {
    const auto part = [&](const Second& second) {
        const auto found = second.charges.find(fund);
        return found != second.charges.end() ? found->second : 0;
    };
    double sum = part(restored_);
    for (const auto& second : seconds_) sum += part(second);
    return sum;
}

std::optional<Json> Admissions::take_unsaved() {
    if (!std::exchange(has_unsaved_, false)) return std::nullopt;
    Charges total = restored_.charges;
    for (const auto& second : seconds_) add_to(total, second.charges);
    Json funds = Json::array();
    for (const auto& [fund, amount] : total) funds.push(fund_to_json(fund).set("amount", amount));
    return Json::object({{"format", 1},
                         {"until", seconds_.empty() ? 0 : unix_seconds(seconds_.back().at)},
                         {"funds", funds}});
}

void Admissions::restore(const Json& json) {
    restored_ = {instant_in(json["until"])};
    for (const auto& item : json["funds"].items())
        restored_.charges[fund_in(item)] = item["amount"].number().value_or(0);
}

}  // namespace slurmgate
