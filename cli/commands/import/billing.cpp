// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/import/billing.hpp"

#include "common/yaml/section.hpp"

namespace slurmgate::importing {
namespace {

/// `mem=0.25g` as `0.25 * (run.memory / 1G)`; "" if a price cannot read that resource.
std::string weighted_term(const std::string& item) {
    const auto equals = std::min(item.rfind('='), item.size() - 1);
    const std::string tres = item.substr(0, equals);
    std::string weight = item.substr(equals + 1);
    // Its unit is what the weight is for.
    const auto unit =
        weight.empty() ? std::string_view::npos : std::string_view("kmgt").find(weight.back());
    if (unit != std::string_view::npos) weight.pop_back();
    const auto figure = yaml::parse_amount(weight);
    if (!figure || (unit != std::string_view::npos && tres != "mem")) return {};
    const Values amounts{{"cpu", "run.cores"}, {"node", "run.nodes"}, {"gres/gpu", "run.gpus"}};
    const Strings memory{"(run.memory / 1M * 1024)", "(run.memory / 1M)", "(run.memory / 1G)",
                         "(run.memory / 1T)"};
    std::string amount = value_of(amounts, tres);
    if (tres == "mem") amount = memory.at(unit != std::string_view::npos ? unit : 1);
    if (amount.empty() && tres.starts_with("gres/") && is_plain(tres, "/:"))
        amount = fmt::format("run.gres.count_of(\"{}\")", tres.substr(tres.find('/') + 1));
    if (amount.empty()) return {};
    std::string digits = fmt::format("{:.12f}", *figure);
    digits.erase(digits.find_last_not_of('0') + 1);
    if (digits.ends_with('.')) digits.pop_back();
    return digits + " * " + amount;
}

// Slurm drops the fraction.
std::optional<std::string> billing_of(const std::string& weights, const Names& flags) {
    const bool adds_gres = contains(flags, "max_tres_gres");
    const bool takes_largest = adds_gres || contains(flags, "max_tres");
    Strings compared;
    Strings added;
    for (const auto& item : split(weights, ",\"")) {
        const std::string term = weighted_term(item);
        if (term.empty()) return std::nullopt;
        (takes_largest && !(adds_gres && item.starts_with("gres/")) ? compared : added)
            .push_back(term);
    }
    if (!compared.empty())
        added.push_back(compared.size() > 1 ? "max(" + join(compared) + ")" : compared.front());
    return "floor(" + join(added, " + ") + ")";
}

}  // namespace

std::optional<std::vector<Fields>> billing_prices(
    const Records& records, const std::vector<std::pair<std::string, Values>>& partitions,
    const Names& priority_flags, Messages& omissions) {
    if (std::ranges::none_of(records, [](const auto& record) {
            return record.first.kind == RecordId::Kind::account && record.first.name != root_name &&
                   record.second.contains(setting::minutes_of(billing_hours));
        }))
        return std::nullopt;
    std::string hours = "run.hours";
    for (const auto& [id, values] : records) {
        if (const auto factor = value_of(values, setting::usage_factor);
            !factor.empty() && is_plain(id.name))
            hours += fmt::format(" * if(run.qos == \"{}\", {}, 1)", id.name, factor);
    }
    std::vector<Fields> prices;
    for (const auto& [name, values] : partitions) {
        const std::string weights = lower(value_of(values, "tresbillingweights"));
        if (split(weights, ",\"").empty()) continue;
        const auto billing = is_plain(name) ? billing_of(weights, priority_flags) : std::nullopt;
        if (!billing) {
            omissions.push_back(
                fmt::format("a budget for the limits on billing, which stay Slurm's: no price can "
                            "say partition {}'s TRESBillingWeights={}",
                            name, weights));
            return std::nullopt;
        }
        prices.emplace_back().add("when", fmt::format("run.partition == \"{}\"", name));
        prices.back().add("cost", *billing + " * " + hours);
    }
    prices.emplace_back().add("cost", "run.cores * " + hours);
    return prices;
}

}  // namespace slurmgate::importing
