// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/funds.hpp"

namespace slurmgate {

double Grants::deposited(Instant now) const {
    double sum = 0;
    for (const auto& deposit : deposits) sum += deposit.date <= now ? deposit.amount : 0;
    return std::max(sum, 0.0);
}

std::vector<Instant> Grants::boundaries() const {
    std::vector<Instant> all;
    all.reserve(deposits.size() + 2 * parts.size());
    for (const auto& deposit : deposits) all.push_back(deposit.date);
    for (const auto& part : parts) all.insert(all.end(), {part.from, part.until});
    if (!std::ranges::is_sorted(all)) std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
}

const MemberShare* Funds::share_of(std::string_view member, std::string_view currency) const {
    const auto found = std::ranges::find_if(members, [&](const auto& share) {
        return share.name == member && share.currency == currency;
    });
    return found != members.end() ? &*found : nullptr;
}

}  // namespace slurmgate
