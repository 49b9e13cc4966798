// SPDX-License-Identifier: GPL-2.0-or-later
#include <set>

#include "common/load/names.hpp"
#include "common/load/readers.hpp"
#include "common/load/schemas.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

// Limited, because each job is compared with all of them.
constexpr std::size_t max_exceptions = 2000;

void add_rule_names(const std::vector<Rule>& rules, std::set<std::string>& names) {
    for (const auto& rule : rules) {
        names.insert(rule.name);
        add_rule_names(rule.rules, names);
        add_rule_names(rule.first, names);
    }
}

class ExceptionReader {
  public:
    ExceptionReader(const Policy& policy, Diagnostics& diagnostics)
        : policy_(policy), diagnostics_(diagnostics) {
        add_rule_names(policy.rulebook->rules, rule_names_);
    }

    PolicyException read(const yaml::Node& node) {
        const yaml::Section section(node, schemas::exception, diagnostics_);
        const TimeZone& zone = policy_.settings.timezone;
        const auto until = parsed(section.require("until"), diagnostics_,
                                  [&](const std::string& text) { return zone.parse(text); });
        section.require("reason");
        PolicyException exception{.place = node.place,
                                  .users = read_names(section.find("user"), diagnostics_, "@$"),
                                  .accounts = read_accounts(section.find("account")),
                                  .groups = section.names("group").value_or(Names()),
                                  .until = until.value_or(Instant()),
                                  .reason = section.text("reason").value_or(""),
                                  .skip = read_rules(section.find("skip")),
                                  .qos = read_qos(section.find("qos"))};
        // It would otherwise be for everybody whom the other keys name.
        for (const auto& [key, names] : {std::pair("user", &exception.users),
                                         {"account", &exception.accounts},
                                         {"group", &exception.groups}}) {
            if (names->empty() && find_named(node.entries, key) != nullptr)
                diagnostics_.error(node.place,
                                   fmt::format("'{}' of this exception names nobody", key),
                                   "give it a name, or leave it out");
        }
        if (exception.users.empty() && exception.accounts.empty() && exception.groups.empty())
            diagnostics_.error(node.place, "an exception needs 'user', 'account' or 'group'");
        if (exception.skip.empty() && exception.qos.empty())
            diagnostics_.error(node.place, "an exception needs 'skip' or 'qos'");
        if (until && exception.is_over(current_instant())) {
            diagnostics_.warning(section.find("until")->place,
                                 "this exception has been over since " + zone.to_text(*until),
                                 "remove it once its jobs have ended, or give it a later 'until'");
        }
        return exception;
    }

  private:
    Names read_accounts(const yaml::Node* node) {
        const auto& declared = policy_.site.accounts;
        Names accounts = split(lower(join(read_names(node, diagnostics_))));
        for (const auto& name : accounts) {
            if (declared.empty() || policy_.index->account(name) != nullptr) continue;
            diagnostics_.warning(node->place,
                                 fmt::format("the policy declares no account '{}'", name),
                                 did_you_mean(name, names_of(declared)));
        }
        return accounts;
    }

    Names read_rules(const yaml::Node* node) {
        Names names;
        for (const auto& name : scalars_of(node, diagnostics_)) {
            names.push_back(name.text);
            if (rule_names_.contains(name.text) || !diagnostics_.lists_more()) continue;
            const auto guess = did_you_mean(name.text, {rule_names_.begin(), rule_names_.end()});
            diagnostics_.error(
                name.place, fmt::format("the policy has no rule '{}'", name.text),
                guess.empty() ? "'skip' lifts rules; to raise a limit, grant a QOS" : guess);
        }
        return names;
    }

    Names read_qos(const yaml::Node* node) {
        Names names;
        for (const auto& name : scalars_of(node, diagnostics_)) {
            add_once(names, lower(name.text));
            if (policy_.index->qos(lower(name.text)) != nullptr) continue;
            diagnostics_.error(name.place,
                               fmt::format("the policy declares no QOS '{}'", name.text),
                               did_you_mean(lower(name.text), names_of(policy_.site.qos)));
        }
        return names;
    }

    const Policy& policy_;
    Diagnostics& diagnostics_;
    std::set<std::string> rule_names_;
};

}  // namespace

std::vector<PolicyException> read_exceptions(const yaml::Node* node, const Policy& policy,
                                             Diagnostics& diagnostics) {
    const auto& items = items_of(node, diagnostics);
    if (items.size() > max_exceptions) {
        diagnostics.error(
            items[max_exceptions].place,
            fmt::format("this is over the exception limit of {} entries", max_exceptions));
        return {};
    }
    ExceptionReader reader(policy, diagnostics);
    std::vector<PolicyException> exceptions;
    exceptions.reserve(items.size());
    for (const auto& item : items) exceptions.push_back(reader.read(item));
    return exceptions;
}

}  // namespace slurmgate
