// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/load/readers.hpp"
#include "common/load/schemas.hpp"

namespace slurmgate {
namespace {

Result<double> parse_signed_amount(const std::string& text) {
    return yaml::parse_number(text).map_error([&](const auto&) {
        return fmt::format("'{}' is not a number of hours such as 100000 or -50", text);
    });
}

Deposit read_deposit(const yaml::Node& node, const TimeZone& zone, Diagnostics& diagnostics) {
    const yaml::Section section(node, schemas::deposit, diagnostics);
    if (section.find("core_hours") == nullptr && section.find("gpu_hours") == nullptr) {
        diagnostics.error(node.place, "a deposit needs 'core_hours' or 'gpu_hours'");
    }
    const auto date = parsed(section.require("date"), diagnostics,
                             [&](const std::string& text) { return zone.parse(text); });
    return {date.value_or(Instant()),
            {section.get("core_hours", parse_signed_amount),
             section.get("gpu_hours", parse_signed_amount)}};
}

}  // namespace

std::optional<Funds> read_funds(const yaml::Node* node, const TimeZone& zone,
                                Diagnostics& diagnostics) {
    if (node == nullptr) return std::nullopt;
    const yaml::Section section(*node, schemas::funds, diagnostics);
    Funds funds;
    funds.deposits.push_back({Instant(),
                              {section.get("core_hours", yaml::parse_amount),
                               section.get("gpu_hours", yaml::parse_amount)}});
    for (const auto& item : items_of(section.find("deposits"), diagnostics))
        funds.deposits.push_back(read_deposit(item, zone, diagnostics));
    for (const auto resource : {&Hours::cores, &Hours::gpus}) {
        double sum = 0;
        for (const auto& deposit : funds.deposits) sum += (deposit.hours.*resource).value_or(0);
        if (sum < 0)
            diagnostics.warning(node->place, "more is withdrawn than deposited, so this holds 0");
    }
    return funds;
}

}  // namespace slurmgate
