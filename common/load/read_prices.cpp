// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/expr/compile.hpp"
#include "common/load/readers.hpp"
#include "common/load/schemas.hpp"
#include "common/policy/prices.hpp"

namespace slurmgate {
namespace {

// A currency is a key beside others, and a member in expressions.
std::string why_no_currency(const std::string& name) {
    if (contains(standard_currencies, name))
        return "it is a standard currency, whose price is fixed";
    if (name.empty() || !is_alphanumeric(name, "_") || name.front() < 'a')
        return "a name is a letter, followed by letters, digits and '_'";
    const bool is_taken =
        contains(schemas::budget.keys, name) || contains(schemas::deposit.keys, name) ||
        contains(schemas::award.keys, name) || contains(Names{"left", "gpu_hours_left"}, name);
    return is_taken ? "a budget has a key of that name" : "";
}

std::optional<Price> read_price(const yaml::Node& node, const expr::Scope& scope,
                                Diagnostics& diagnostics) {
    static const yaml::Node no_keys;
    const yaml::Section section(node.is_scalar() ? no_keys : node, schemas::price, diagnostics);
    std::vector<expr::Expression> conditions;
    ConditionSummary summary;
    for (const auto* when : one_or_many(section.find("when"))) {
        auto holds = expr::compile_as(expr::Kind::boolean, *when, scope, diagnostics);
        if (!holds) continue;
        conditions.push_back(*std::move(holds));
        add_to_summary(*when, "run", scope, summary, diagnostics);
    }
    const yaml::Node* given = node.is_scalar() ? &node : section.require("cost");
    auto cost = given != nullptr ? expr::compile_as(expr::Kind::number, *given, scope, diagnostics)
                                 : std::nullopt;
    if (!cost) return std::nullopt;
    add_to_summary(*given, "run", scope, summary, diagnostics);
    if (yaml::parse_number(given->text).value_or(0) < 0)
        diagnostics.error(given->place, "a price cannot be less than 0", "a refund is a deposit");
    return Price{std::move(conditions), *std::move(cost), given->place,
                 std::move(summary.comparisons)};
}

}  // namespace

Names read_currency_names(const yaml::Node* node, Diagnostics& diagnostics) {
    Names names;
    for (const auto& entry : entries_of(node, diagnostics)) {
        std::string name = yaml::normal_key(entry.name);
        const std::string reason =
            contains(names, name) ? "it is there twice" : why_no_currency(name);
        if (reason.empty()) {
            names.push_back(std::move(name));
        } else {
            diagnostics.error(entry.place, fmt::format("a currency cannot be called '{}': {}",
                                                       entry.name, reason));
        }
    }
    return names;
}

std::shared_ptr<const PriceList> read_prices(const yaml::Node* node,
                                             const std::optional<expr::Expression>& data,
                                             const TimeZone& zone, Diagnostics& diagnostics) {
    if (node == nullptr || node->entries.empty()) return nullptr;
    expr::Scope::Program program{zone};
    expr::Scope scope(program);
    define_run(scope);
    if (data) {
        scope.define("data", *data);
    } else {
        scope.define_broken("data");
    }
    auto list = std::make_shared<PriceList>();
    for (const auto& entry : node->entries) {
        Currency& currency = list->currencies.emplace_back(Currency{yaml::normal_key(entry.name)});
        if (entry.value.is_null() || (entry.value.is_list() && entry.value.items.empty())) {
            diagnostics.error(entry.place, fmt::format("currency '{}' has no price", entry.name),
                              "give it one, such as 'cost: run.cores * run.hours'");
            continue;
        }
        const auto errors_before = diagnostics.error_count();
        for (const auto* item : one_or_many(&entry.value)) {
            if (diagnostics.error_count() == errors_before && !currency.prices.empty() &&
                currency.prices.back().when.empty())
                diagnostics.warning(item->place,
                                    "this price is never used, since the one before has no 'when'");
            auto price = read_price(*item, scope, diagnostics);
            if (!price) continue;
            for (const auto& condition : price->when) list->inputs |= condition.inputs();
            list->inputs |= price->cost.inputs();
            currency.prices.push_back(*std::move(price));
        }
    }
    list->slot_count = program.slot_count;
    return list;
}

}  // namespace slurmgate
