// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/load/read_cluster.hpp"
#include "common/load/readers.hpp"
#include "common/load/schemas.hpp"

namespace slurmgate {
namespace {

using yaml::Node;

ExpectedMessages read_messages(const Node& node, Diagnostics& diagnostics) {
    const std::string word = node.quoted ? "" : lower(node.text);
    if (word == "true" || word == "false") return {.any = word == "true"};
    if (!node.is_list()) return {expect_scalar(node, diagnostics), {node.text}};
    ExpectedMessages messages{.any = !node.items.empty()};
    for (const auto& item : scalars_of(&node, diagnostics)) messages.parts.push_back(item.text);
    return messages;
}

// A field's name in expressions takes precedence over the keys of `set`; the two differ for `gpus`.
const Field* expected_field(const yaml::Entry& entry, Diagnostics& diagnostics) {
    if (const Field* field = find_named(job_fields(), yaml::normal_key(entry.name))) return field;
    if (const Field* field = find_settable(entry.name)) return field;
    Names known = names_of(job_fields());
    known.insert(known.end(), {"partition", "cost", "reject", "warn"});
    diagnostics.error(entry.place, fmt::format("a job has no field '{}'", entry.name),
                      did_you_mean(entry.name, known));
    return nullptr;
}

std::optional<expr::Value> expected_value(const Field& field, const Node& node,
                                          const TimeZone& zone, Diagnostics& diagnostics) {
    if (node.is_null()) return std::nullopt;
    if (!field.type.is(expr::Kind::list)) {
        return parsed(&node, diagnostics, [&](const std::string& text) {
            return expr::parse_value(field.type.kind(), text, zone);
        });
    }
    Strings items;
    for (const auto& item : scalars_of(&node, diagnostics)) items.push_back(item.text);
    return expr::Value(items);
}

void read_expected_cost(PolicyTest& test, const Node& node, const Names& currencies,
                        Diagnostics& diagnostics) {
    const yaml::Schema schema{"a cost", currencies};
    const yaml::Section section(node, schema, diagnostics);
    for (const auto& currency : currencies) {
        if (const auto amount = section.get(currency, yaml::parse_amount))
            test.cost[currency] = *amount;
    }
}

void read_expectations(PolicyTest& test, const Node* expect, const Names& currencies,
                       const TimeZone& zone, Diagnostics& diagnostics) {
    if (expect != nullptr && expect->is_scalar() &&
        (lower(expect->text) == "accept" || lower(expect->text) == "reject")) {
        test.refusal.any = lower(expect->text) == "reject";
        return;
    }
    for (const auto& entry : entries_of(expect, diagnostics)) {
        if (lower(entry.name) == "reject") {
            test.refusal = read_messages(entry.value, diagnostics);
        } else if (lower(entry.name) == "warn") {
            test.warnings = read_messages(entry.value, diagnostics);
        } else if (lower(entry.name) == "cost") {
            read_expected_cost(test, entry.value, currencies, diagnostics);
        } else if (const Field* field = expected_field(entry, diagnostics)) {
            const auto choice = Licenses::from_text(entry.value.text);
            if (field->name == "licenses" && choice.is_choice) {
                test.fields.push_back({field, expr::Value(choice.items)});
                test.fields.push_back({&field_named("any_license"), expr::Value(true)});
                continue;
            }
            test.fields.push_back({field, expected_value(*field, entry.value, zone, diagnostics)});
        }
    }
    if (expect != nullptr && test.refusal.any && (!test.fields.empty() || !test.cost.empty())) {
        diagnostics.error(expect->place, "a refused job has no final fields to expect");
    }
}

PolicyTest read_test(const Node& node, const Names& currencies, const TimeZone& zone,
                     std::size_t& nodes_so_far, Diagnostics& diagnostics) {
    const yaml::Section section(node, schemas::test, diagnostics);
    section.require("submit");
    PolicyTest test{
        .place = node.place,
        .user = {.name = "someone"},
        .submit = section.text("submit").value_or(""),
        .script = section.text("script").value_or(""),
        .update = section.text("update").value_or(""),
        .now = section.get("now", [&](const std::string& text) { return zone.parse(text); })};
    test.name = section.text("name").value_or(test.submit);
    if (const Node* user = section.find("user"))
        test.user = read_user(*user, test.user.name, diagnostics);
    if (const Node* cluster = section.find("cluster"))
        test.cluster = read_cluster(*cluster, zone, nodes_so_far, diagnostics);
    for (const auto& [fund, described] : test.cluster.funds) {
        if (!contains(currencies, fund.currency))
            diagnostics.error(section.find("cluster")->place,
                              fmt::format("there is no currency '{}'", fund.currency),
                              did_you_mean(fund.currency, currencies));
    }
    read_expectations(test, section.require("expect"), currencies, zone, diagnostics);
    return test;
}

}  // namespace

PolicyTests read_tests(const Node* tests, const Names& currencies, const TimeZone& zone,
                       Diagnostics& diagnostics) {
    PolicyTests result;
    std::size_t nodes_so_far = 0;
    for (const auto& node : items_of(tests, diagnostics))
        result.all.push_back(read_test(node, currencies, zone, nodes_so_far, diagnostics));
    return result;
}

}  // namespace slurmgate
