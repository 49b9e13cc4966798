// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/ledger/admitted.hpp"

#include "common/ledger/totals.hpp"

namespace slurmgate {

Json Admitted::to_json() const {
    Json funds = Json::array();
    for (const auto& [fund, amount] : charges) funds.push(fund_to_json(fund).set("amount", amount));
    return Json::object({{"format", 1}, {"until", unix_seconds(until)}, {"funds", funds}});
}

Admitted Admitted::from_json(const Json& json) {
    Admitted admitted{instant_in(json["until"])};
    for (const auto& item : json["funds"].items())
        admitted.charges[fund_in(item)] = item["amount"].number().value_or(0);
    return admitted;
}

}  // namespace slurmgate
