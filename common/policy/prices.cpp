// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/prices.hpp"

#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

struct PriceFrame : expr::Frame {
    PriceFrame(const Policy& policy, const Run& priced)
        : Frame(policy.prices->slot_count, policy.settings.timezone), run(priced) {}

    const Run& run;
};

expr::Value gres_of_run(const Run& run) {
    Names items;
    for (const auto& gres : run.total.gres) items.push_back(to_text(gres));
    return expr::Value(items);
}

expr::Record run_record() {
    using expr::Kind;
    using expr::Value;
    const auto member = [](const char* name, expr::Type type, Value (*read)(const Run&),
                           std::optional<RunInput> input = {}) {
        return expr::Member{
            name, std::move(type),
            [read](expr::Frame&, const Value& run) { return read(*run.object<Run>()); },
            input ? expr::Inputs().set(static_cast<std::size_t>(*input)) : expr::Inputs()};
    };
    return {
        "run",
        {member("partition", Kind::text, [](const Run& run) { return Value(run.partition); }),
         member("qos", Kind::text, [](const Run& run) { return Value(run.qos); }),
         member("account", Kind::text, [](const Run& run) { return Value(run.account); }),
         member(
             "user", Kind::text, [](const Run& run) { return Value(run.user); }, RunInput::user),
         member("reservation", Kind::text,
                [](const Run& run) {
                    return run.reservation.empty() ? Value::absent(Kind::text)
                                                   : Value(run.reservation);
                }),
         member("nodes", Kind::number, [](const Run& run) { return Value(run.nodes); }),
         member("cores", Kind::number, [](const Run& run) { return Value(run.total.cores); }),
         member(
             "gpus", Kind::number, [](const Run& run) { return Value(gpu_count(run.total.gres)); },
             RunInput::gpus),
         member("memory", Kind::size, [](const Run& run) { return Value(run.total.memory); }),
         member("gres", expr::Type::list_of(Kind::text), gres_of_run, RunInput::gres),
         member(
             "node_share", Kind::number, [](const Run& run) { return Value(run.node_share); },
             RunInput::node_share),
         member("hours", Kind::number, [](const Run& run) { return Value(run.hours); }),
         member("start", Kind::instant, [](const Run& run) { return Value(run.start); }),
         member(
             "state", Kind::text, [](const Run& run) { return Value(run.state); },
             RunInput::state)},
        {{"time", "did you mean 'hours'?"},
         {"mem", "did you mean 'memory'?"},
         {"cpus", "did you mean 'cores'?"}}};
}

double own_price(const Policy& policy, const Currency& currency, const Run& run) {
    PriceFrame frame(policy, run);
    for (const auto& [when, cost, place, comparisons] : currency.prices) {
        try {
            if (!std::ranges::all_of(when, [&](const auto& holds) { return holds(frame).flag(); }))
                continue;
            const double amount = cost(frame).amount();
            if (amount >= 0) return amount;
            throw expr::EvaluationError(fmt::format("it comes to {}", number_text(amount)));
        } catch (const std::runtime_error& error) {
            throw expr::EvaluationError(fmt::format("the price of {} at {}: {}", currency.name,
                                                    place.to_text(), error.what()));
        }
    }
    return 0;
}

}  // namespace

void define_run(expr::Scope& scope) {
    static const expr::Record record = run_record();
    scope.define("run", {expr::Type::of(record), {}, [](expr::Frame& frame) {
                             return expr::Value::record(&static_cast<PriceFrame&>(frame).run);
                         }});
}

Names currencies_of(const Policy& policy) {
    Names names = standard_currencies;
    names.insert(names.end(), policy.site.own_currencies.begin(), policy.site.own_currencies.end());
    return names;
}

double price_of(const Policy& policy, const std::string& currency, const Run& run) {
    if (const Currency* own =
            policy.prices ? find_named(policy.prices->currencies, currency) : nullptr)
        return own_price(policy, *own, run);
    const Count count = currency == core_hours  ? run.total.cores
                        : currency == gpu_hours ? gpu_count(run.total.gres)
                                                : run.nodes;
    const Qos* qos = policy.index->qos(run.qos);
    const double rate =
        static_cast<double>(count) * (qos != nullptr ? qos->usage_factor.value_or(1) : 1);
    return rate == 0 ? 0 : rate * run.hours;
}

}  // namespace slurmgate
