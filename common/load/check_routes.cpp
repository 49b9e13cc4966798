// SPDX-License-Identifier: GPL-2.0-or-later
#include <algorithm>

#include "common/load/cross_check.hpp"
#include "common/policy/policy.hpp"
#include "common/policy/prices.hpp"
#include "common/policy/rule.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

/// The limit on the names that all "did you mean" searches compare together.
constexpr std::size_t max_names_searched = 200'000;

/// The rule's last edit of a field, or null unless that edit assigns a constant.
const RuleEdit* constant_edit(const Rule& rule, std::string_view field) {
    const auto last = std::find_if(rule.edits.rbegin(), rule.edits.rend(),
                                   [&](const auto& edit) { return edit.field->name == field; });
    const bool is_constant = last != rule.edits.rend() && last->action != Action::add &&
                             last->value && last->value->known() != nullptr;
    return is_constant ? &*last : nullptr;
}

Names names_in(const RuleEdit* edit) {
    if (edit == nullptr || !edit->value || edit->value->known() == nullptr) return {};
    const auto& value = *edit->value->known();
    return value.kind() == expr::Kind::list ? value.names() : split(value.text());
}

/// Why a partition could never run a job with this QOS and time, or "".
std::string obstacle(const Partition& partition, const Qos* qos, std::optional<Duration> time) {
    if (qos != nullptr && !partition.qos.empty() && !contains(partition.qos, qos->name)) {
        return fmt::format("partition {} takes QOS {}, not {}", partition.name,
                           join(partition.qos, " or "), qos->name);
    }
    if (time && partition.max_time && *time > partition.max_time->rounded_up_to_minutes()) {
        return fmt::format("partition {} allows {}, not {}", partition.name,
                           to_text(*partition.max_time), to_text(*time));
    }
    return {};
}

class RouteChecker {
  public:
    RouteChecker(const Policy& policy, Diagnostics& diagnostics)
        : site_(policy.site),
          index_(*policy.index),
          reads_(policy.rulebook->reads),
          diagnostics_(diagnostics),
          qos_(names_of(site_.qos)),
          accounts_(names_of(site_.accounts)) {
        for (const auto* partition : site_.all_partitions()) partitions_.push_back(partition->name);
    }

    void check(const std::vector<Rule>& rules) {
        for (const auto& rule : rules) {
            for (const auto& edit : rule.edits) check_names(edit);
            check_route(rule);
            for (const auto& comparison : rule.summary.comparisons) {
                if (comparison.is_ordering()) {
                    check_memory(rule, comparison);
                } else if (comparison.constant) {
                    check_literal("job", comparison);
                }
            }
            check(rule.rules);
            check(rule.first);
        }
    }

    void check(const PriceList& list) {
        for (const auto& currency : list.currencies) {
            for (const auto& price : currency.prices) {
                for (const auto& comparison : price.comparisons) {
                    if (!comparison.is_ordering()) check_literal("run", comparison);
                }
            }
        }
    }

  private:
    std::string guess(const std::string& name, const Names& declared) {
        searched_ += declared.size();
        return searched_ <= max_names_searched ? did_you_mean(name, declared) : "";
    }

    void check_names(const RuleEdit& edit) {
        if (edit.field->name == "qos" && !qos_.empty()) {
            for (const auto& name : names_in(&edit)) {
                if (index_.qos(lower(name)) != nullptr) continue;
                const auto help = guess(name, qos_);
                diagnostics_.error(edit.place, fmt::format("the policy declares no QOS '{}'", name),
                                   help.empty() ? "add it to the 'qos' section" : help);
            }
        } else if (edit.field->name == "partitions" && !site_.partitions.empty()) {
            for (const auto& name : names_in(&edit)) {
                if (index_.partition(name) != nullptr) continue;
                const auto help = guess(name, partitions_);
                diagnostics_.warning(
                    edit.place, fmt::format("the policy declares no partition '{}'", name),
                    help.empty() ? "unless slurm.conf has it, these jobs are refused" : help);
            }
        }
    }

    void check_route(const Rule& rule) {
        const auto report = [&](const RuleEdit& edit, const std::string& cause) {
            diagnostics_.error(
                edit.place,
                fmt::format("a job that rule '{}' routes could never run: {}", rule.label, cause),
                "change the rule, or what the QOS or the partition allows");
        };
        const auto named_qos = names_in(constant_edit(rule, "qos"));
        const Qos* qos = named_qos.size() == 1 ? index_.qos(lower(named_qos[0])) : nullptr;
        const RuleEdit* timing = constant_edit(rule, "time");
        std::optional<Duration> time;
        if (timing != nullptr) time = timing->value.value().known()->duration();
        if (qos != nullptr && time && qos->max_time &&
            *time > qos->max_time->rounded_up_to_minutes()) {
            report(*timing, fmt::format("QOS {} allows {}, not {}", qos->name,
                                        to_text(*qos->max_time), to_text(*time)));
        }

        // Of a list, one partition that could run the job is enough.
        const RuleEdit* placing = constant_edit(rule, "partitions");
        Messages obstacles;
        for (const auto& name : names_in(placing)) {
            const Partition* partition = index_.partition(name);
            obstacles.push_back(partition != nullptr ? obstacle(*partition, qos, time) : "");
            if (obstacles.back().empty()) return;
        }
        if (!obstacles.empty()) report(*placing, join(obstacles, "; "));
    }

    void check_literal(std::string_view subject, const Comparison& comparison) {
        const std::string name(comparison.constant.value().text());
        const auto& field = comparison.field;
        std::string help;
        if ((field == "qos" || field == "account") && name != lower(name)) {
            diagnostics_.warning(
                comparison.place,
                fmt::format("{}.{} is in lower case, so it is never '{}'", subject, field, name),
                fmt::format("write \"{}\"", lower(name)));
        } else if (field == "qos" && name != "normal" && index_.qos(name) == nullptr) {
            help = guess(name, qos_);
        } else if (field == "account" && name != "root" && index_.account(name) == nullptr) {
            help = guess(name, accounts_);
        } else if (field == "state" && !contains(run_states, name)) {
            diagnostics_.warning(comparison.place, fmt::format("run.state is never '{}'", name),
                                 "it is one of " + join(run_states));
        } else if ((field == "partitions" || field == "partition") &&
                   index_.partition(name) == nullptr) {
            help = guess(name, partitions_);
        }
        if (help.empty()) return;
        diagnostics_.warning(
            comparison.place,
            fmt::format("{}.{} is compared with '{}', which the policy does not declare", subject,
                        field, name),
            help);
    }

    // No warning if the policy reads `mem_per_cpu` or the rule reads `mem_per_node`, since the
    // author then knows of the other memory options.
    void check_memory(const Rule& rule, const Comparison& comparison) {
        if (comparison.field != "mem" || !rule.reject ||
            reads_.test(field_named("mem_per_cpu").index) ||
            rule.reads.test(field_named("mem_per_node").index))
            return;
        diagnostics_.warning(comparison.place,
                             "job.mem is --mem alone, so --mem-per-cpu, --mem-per-gpu and --mem=0 "
                             "get past this rule",
                             "compare job.mem_per_node, which counts every spelling");
    }

    const Site& site_;
    const SiteIndex& index_;
    const FieldSet& reads_;
    Diagnostics& diagnostics_;
    Names qos_;
    Names accounts_;
    Names partitions_;
    std::size_t searched_ = 0;
};

}  // namespace

void check_routes(const Policy& policy, Diagnostics& diagnostics) {
    RouteChecker checker(policy, diagnostics);
    checker.check(policy.rulebook->rules);
    if (policy.prices) checker.check(*policy.prices);
}

}  // namespace slurmgate
