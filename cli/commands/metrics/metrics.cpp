// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/metrics/metrics.hpp"

#include "cli/commands/metrics/exposition.hpp"
#include "cli/output/output_file.hpp"
#include "cli/plan/plan.hpp"
#include "cli/slurm/live_facts.hpp"
#include "cli/slurm/plugin_status.hpp"
#include "common/decide/charges.hpp"
#include "common/load/load.hpp"
#include "common/policy/declared_funds.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

void add_counts(const PluginCounts& counts, Exposition& metrics) {
    metrics.family("decisions_total", "counter",
                   "Requests that the plugin has judged, with the rule that refused them.");
    for (const auto& [outcome, count] : counts.decisions)
        metrics.add(count, {{"event", outcome.event},
                            {"mode", outcome.mode},
                            {"verdict", outcome.verdict},
                            {"rule", outcome.rule}});
    metrics.family("rule_effects_total", "counter",
                   "Accepted requests that a rule has edited or warned.");
    for (const auto& [rule, count] : counts.effects) metrics.add(count, {{"rule", rule}});
    metrics.family("hook_duration_seconds", "histogram",
                   "The time that a request spent in the plugin.");
    Count calls = 0;
    for (std::size_t at = 0; at < counts.hook_calls.size(); ++at) {
        calls += counts.hook_calls.at(at);
        const auto& bounds = PluginCounts::hook_time_bounds;
        metrics.add(
            calls,
            {{"le", at < bounds.size() ? fmt::format("{}", static_cast<double>(bounds.at(at)) / 1e6)
                                       : "+Inf"}},
            "_bucket");
    }
    metrics.add(counts.hook_seconds, {}, "_sum");
    metrics.add(calls, {}, "_count");
}

void add_settlement(const Settlement& settlement, Exposition& metrics) {
    metrics.gauge("settlement_failed",
                  "Whether something keeps the ledger from being brought up to date.",
                  !settlement.problem.empty());
    if (settlement.until != Instant())
        metrics.gauge("settlement_behind_seconds",
                      "The time for which runs may be missing from the ledger.",
                      (current_instant() - settlement.until).count());
}

Result<> add_plugin(const std::string& digest_on_disk, bool has_funds, Exposition& metrics) {
    return ask_for_status().map([&](const PluginStatus& status) {
        const LoadStatus& load = status.load;
        metrics.gauge("policy_reload_failed", "Whether the plugin has refused the policy on disk.",
                      !load.error.empty());
        metrics.gauge("policy_matches_disk", "Whether the policy in force is the one on disk.",
                      !load.digest.empty() && load.digest == digest_on_disk);
        if (!load.digest.empty()) {
            metrics.gauge("policy_info", "The policy in force, and the plugin's version.", 1,
                          {{"digest", load.digest}, {"version", load.version}});
            metrics.gauge("policy_age_seconds",
                          "The time since the plugin loaded the policy in force.",
                          (current_instant() - load.loaded).count());
        }
        add_counts(status.counts, metrics);
        if (has_funds) add_settlement(status.settlement, metrics);
    });
}

Result<> add_drift(const Policy& policy, Exposition& metrics) {
    Diagnostics diagnostics;
    return make_plan(policy, {}, diagnostics).map([&](const Plan& plan) {
        if (!diagnostics.has_errors()) check_harm(plan, diagnostics);
        metrics.gauge("apply_refused", "Whether apply would refuse the policy on disk.",
                      diagnostics.has_errors());
        metrics.gauge("held_back", "The parts of the policy that apply holds back.",
                      plan.held_back().size());
        metrics.family("drift", "gauge", "The changes that apply would make.");
        if (plan.database) metrics.add(plan.database->changes().size(), {{"part", "database"}});
        metrics.add(plan.added_lines().size() + plan.removed_lines().size(), {{"part", "conf"}});
        // What could not be compared is left out, since 0 would say that it agrees.
        if (!plan.running) return;
        if (plan.database) metrics.add(plan.controller_lag.size(), {{"part", "controller"}});
        metrics.add(plan.partitions.size(), {{"part", "partitions"}});
        metrics.add(plan.reservations.size(), {{"part", "reservations"}});
        metrics.gauge("stranded_jobs", "Queued jobs that can no longer start.",
                      stranded_jobs(*plan.running).size());
    });
}

struct FundRow {
    const char* kind;
    std::string name;
    std::string currency;
    Standing standing;
    Held held;
};

std::vector<FundRow> fund_rows(const Policy& policy, Facts& facts) {
    std::vector<FundRow> rows;
    for (const auto& declared : declared_funds(policy.site)) {
        for (const Fund& fund : declared.parts()) {
            if (auto standing =
                    fund.member.empty() ? standing_of(policy, fund, facts) : std::nullopt)
                rows.push_back({declared.kind(), declared.name(), fund.currency,
                                *std::move(standing), facts.held(policy, fund, Precision::exact)});
        }
    }
    return rows;
}

Result<> add_funds(const Policy& policy, Exposition& metrics) {
    if (declared_funds(policy.site).empty()) return {};
    const auto facts = live_facts(root_name, Names());
    if (!facts) return tl::make_unexpected(facts.error());
    std::vector<FundRow> rows;
    try {
        rows = fund_rows(policy, **facts);
    } catch (const FactUnavailable& error) {
        return tl::make_unexpected(error.what());
    }
    const auto add = [&](const std::string& name, std::string_view help, auto amount) {
        metrics.family(name, "gauge", help);
        for (const auto& row : rows)
            metrics.add(amount(row),
                        {{"kind", row.kind}, {"name", row.name}, {"currency", row.currency}});
        metrics.family(name + "_seconds", "gauge", help);
        for (const auto& row : rows) {
            if (contains(standard_currencies, row.currency))
                metrics.add(std::round(amount(row) / hours_in(1)),
                            {{"kind", row.kind},
                             {"name", row.name},
                             {"resource", split(row.currency, "_").front()}});
        }
    };
    add("fund_deposited", "What a bank or budget was given for its current period.",
        [](const FundRow& row) { return row.standing.granted; });
    add("fund_used", "What jobs have used of it.",
        [](const FundRow& row) { return row.standing.used; });
    add("fund_free", "What is left after running and queued jobs.",
        [](const FundRow& row) { return std::max(row.standing.left() - row.held.total(), 0.0); });
    return {};
}

Result<Exit> print_metrics(Invocation& invocation) {
    const auto path = invocation.value("-o");
    if (path && !is_free_or_regular(*path)) return failure("{} is no regular file", *path);
    DigestedSources sources;
    Diagnostics unreported;
    const auto policy = load_policy(invocation.policy_path, sources, unreported);
    const Result<> has_policy =
        policy ? Result<>() : failure("{} is no valid policy", invocation.policy_path);

    Exposition metrics;
    const std::pair<const char*, Result<>> parts[] = {
        {"plugin", add_plugin(policy ? digest_of(sources.files) : "",
                              policy && policy->index->has_funds(), metrics)},
        {"drift", has_policy.and_then([&] { return add_drift(*policy, metrics); })},
        {"funds", has_policy.and_then([&] { return add_funds(*policy, metrics); })}};
    // What cannot be read is itself something to alert on, so the rest is still written.
    Diagnostics warnings;
    metrics.family("up", "gauge", "Whether that part of these metrics could be read.");
    for (const auto& [name, done] : parts) {
        metrics.add(done.has_value(), {{"part", name}});
        if (!done)
            warnings.warning(
                {}, fmt::format("the metrics of part '{}' are missing: {}", name, done.error()));
    }
    metrics.gauge("collected_timestamp_seconds", "When these metrics were read.",
                  current_instant().time_since_epoch().count());
    invocation.report(warnings);
    invocation.document.set("metrics", metrics.text());
    // node_exporter runs as a user of its own.
    constexpr mode_t readable_by_all = 0644;
    if (path)
        return replace_file(*path, metrics.text(), readable_by_all).map([] { return Exit::fine; });
    invocation.print("{}", metrics.text());
    return Exit::fine;
}

}  // namespace

Command metrics_command() {
    return {.name = "metrics",
            .help = "Print decisions, the policy's state, drift and funds for Prometheus",
            .parameters = {{.kind = Parameter::Kind::option,
                            .name = "-o",
                            .help = "Replace this file in one step, for node_exporter",
                            .value_name = "FILE"}},
            .run = print_metrics};
}

}  // namespace slurmgate
