// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/controller/admissions.hpp"

namespace slurmgate {

void Admissions::add(const Charges& charges, Instant now) {
    constexpr std::size_t most_seconds = 120;
    for (const auto& [fund, amount] : charges) {
        auto& seconds = by_fund_[fund];
        if (seconds.empty() || seconds.back().at < now) seconds.push_back({now});
        seconds.back().amount += amount;
        if (seconds.size() <= most_seconds) continue;
        seconds[1].amount += seconds[0].amount;
        seconds.erase(seconds.begin());
    }
    has_unsaved_ = true;
}

void Admissions::forget_before(Instant instant) {
    if (restored_.until < instant) restored_.charges.clear();
    for (auto& [fund, seconds] : by_fund_)
        std::erase_if(seconds, [&](const Spending& second) { return second.at < instant; });
    std::erase_if(by_fund_, [](const auto& entry) { return entry.second.empty(); });
}

double Admissions::sum(const Fund& fund) const {
    const auto restored = restored_.charges.find(fund);
    double sum = restored != restored_.charges.end() ? restored->second : 0;
    if (const auto own = by_fund_.find(fund); own != by_fund_.end()) {
        for (const auto& second : own->second) sum += second.amount;
    }
    return sum;
}

std::optional<Admitted> Admissions::take_unsaved() {
    if (!std::exchange(has_unsaved_, false)) return std::nullopt;
    Admitted all = restored_;
    for (const auto& [fund, seconds] : by_fund_) {
        all.charges[fund] = sum(fund);
        all.until = std::max(all.until, seconds.back().at);
    }
    return all;
}

}  // namespace slurmgate
