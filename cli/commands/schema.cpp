// SPDX-License-Identifier: GPL-2.0-or-later
// The policy's JSON Schema. Its keys are the loader's own; this file adds their shapes and hints.
#include <stdexcept>

#include "cli/commands/commands.hpp"
#include "cli/commands/pbs_schema.hpp"
#include "common/benchmark/plugin_config.hpp"
#include "common/job/fields.hpp"
#include "common/job/resources.hpp"
#include "common/load/schemas.hpp"
#include "common/policy/schedule.hpp"

namespace slurmgate {
namespace {

Json typed(const Names& types) { return Json::object({{"type", types}}); }
Json defined(const std::string& name) { return Json::object({{"$ref", "#/definitions/" + name}}); }
Json any_of(const std::vector<Json>& shapes) { return Json::object({{"anyOf", shapes}}); }
Json list_of(const Json& item) { return typed({"array", "null"}).set("items", item); }
Json map_of(const Json& value) {
    return typed({"object", "null"}).set("additionalProperties", value);
}
Json one_or_many(const Json& item) { return any_of({item, list_of(item)}); }
Json choice(const Arguments& words) { return Json::object({{"enum", words}}); }

Json scalar() { return defined("value"); }
Json names() { return defined("values"); }
Json anything() { return typed({"object", "null"}); }

struct Key {
    std::string name;
    std::string hint;
    Json shape = scalar();
};

using Keys = std::vector<Key>;

Json object_of(const Keys& keys, const Names& required = {}) {
    Json properties = Json::object();
    for (const auto& [name, hint, shape] : keys) {
        Json property = Json::object({{"description", hint}});
        for (const auto& [keyword, value] : shape.members()) property.set(keyword, value);
        properties.set(name, property);
    }
    Json object =
        typed({"object", "null"}).set("additionalProperties", false).set("properties", properties);
    return required.empty() ? object : object.set("required", required);
}

/// Takes from `known` just the keys that the loader has.
Json section(const yaml::Schema& schema, const Keys& known, const Names& required = {}) {
    Keys keys;
    for (const auto& name : schema.keys) {
        const Key* key = find_named(known, name);
        if (key == nullptr)
            throw std::logic_error(fmt::format("'{}' of {} has no hint", name, schema.noun));
        keys.push_back(*key);
    }
    return object_of(keys, required);
}

Keys site_keys() {
    Keys keys{
        {"priority", "Higher starts first"},
        {"max_time", "The longest job, such as 72h"},
        {"default_time", "The time limit of a job that gives none"},
        {"preempt", "QOS whose jobs make way", names()},
        {"usage_factor", "How much its jobs count towards fairshare and banks"},
        {"bank", "Hours that its jobs share", defined("bank")},
        {"budget", "What the account may spend", defined("budget")},
        {"formerly", "Its earlier names, whose usage is its own", names()},
        {"separate_fairshare", "Ranks its jobs in accounts named ACCOUNT_THIS"},
        {"slurm", "Any other setting, by Slurm's name", anything()},
        {"nodes", "A host list, or ALL"},
        {"default", "Whether this is the default"},
        {"qos", "The QOS that it allows", names()},
        {"default_qos", "The QOS of a job that names none"},
        {"accounts", "The accounts that may use it", names()},
        {"priority_tier", "A higher tier is scheduled first"},
        {"parent", "The account above it"},
        {"shares", "Its fairshare"},
        {"groups", "Unix groups whose members belong to it", names()},
        {"users", "Members, each with settings or without",
         one_or_many(any_of({scalar(), map_of(defined("member"))}))},
        {"members", "external leaves its members to a coordinator or a portal",
         choice({"policy", "external"})},
        {"coordinators", "Users who may manage its members", names()},
        {"allocation", "The account's own nodes", defined("allocation")},
        {"max_cores", "Cores that may run at once"},
        {"partitions", "Further associations, by partition", map_of(defined("member_partition"))},
        {"partitions_only", "Whether the user has only those associations"}};
    for (const auto& size : size_keys) keys.push_back({size.key, size.hint});
    for (const auto holder : {SettingHolder::qos, SettingHolder::user}) {
        for (const auto& cap : cap_keys(holder)) {
            const Strings words = split(cap.key, "_");
            const bool by_type = cap.resource->form == CappedResource::Form::count_by_type;
            keys.push_back(
                {cap.key,
                 fmt::format("The {} {} of one {}{}", words[0] == "min" ? "least" : "most",
                             cap.resource->plural(), words.size() > 2 ? words.back() : "user",
                             by_type ? "; may be a map of types and any" : ""),
                 by_type ? any_of({scalar(), map_of(scalar())}) : scalar()});
        }
    }
    return keys;
}

Keys fund_keys() {
    return {{core_hours, "Hours of one core"},
            {gpu_hours, "Hours of one GPU"},
            {node_hours, "Hours of one node"},
            {"deposits", "Dated amounts that never expire", list_of(defined("deposit"))},
            {"date", "It counts from then on"},
            {"note", "For the reader"},
            {"awards", "Amounts that lapse", list_of(defined("award"))},
            {"from", "Its start"},
            {"until", "The first instant after it"},
            {"every", "It comes in equal parts", choice({"month", "quarter", "year"})},
            {"carry_over", "How much of a part may pass to the next, such as 25%"},
            {"overdraft", "For jobs that the budget cannot cover", defined("overdraft")},
            {"up_to", "A share of the current part, an amount, or unlimited"},
            {"qos", "Where such jobs go"},
            {"users", "The most that each may spend, as a share or an amount",
             map_of(any_of({scalar(), map_of(scalar())}))},
            {"when", "An expression over run, or a list that must all hold", names()},
            {"cost", "An expression over run"}};
}

/// Any other key may be one of the policy's own currencies.
Json with_amounts(const yaml::Schema& schema, const Names& required = {}) {
    return section(schemas::with_currencies(schema, standard_currencies), fund_keys(), required)
        .set("additionalProperties", scalar());
}

Json edits(bool appending) {
    Keys keys;
    for (const auto& field : job_fields()) {
        if (appending ? !field.append : !field.assign) continue;
        for (const auto& spelling :
             {replace_all(field.key, "_", "-"), replace_all(field.key, "-", "_")})
            keys.push_back({spelling, std::string(field.meaning), names()});
    }
    return object_of(keys);
}

Keys rule_keys() {
    return {{"name", "Shown by explain and in logs"},
            {"for", "Runs the rule once for each item of a list", map_of(names())},
            {"let", "Named expressions", map_of(scalar())},
            {"when", "An expression, or a list that must all hold", names()},
            {"events", "submit, update, or both", names()},
            {"mode", "audit only logs what it would do", choice({"enforce", "audit"})},
            {"reject", "Refuses the job with this message"},
            {"default", "Fills fields that the job leaves out", defined("edits")},
            {"set", "Overwrites fields", defined("edits")},
            {"add", "Appends what is missing", edits(true)},
            {"unset", "Clears fields", names()},
            {"match", "Picks the best partition", defined("match")},
            {"warn", "Tells the user", names()},
            {"rules", "Runs all of these", list_of(defined("rule"))},
            {"first", "Runs the first of these whose condition holds", list_of(defined("rule"))},
            {"accept", "Skips the remaining rules, but not the limits"},
            {"require", "Conditions on the partition p",
             one_or_many(any_of({scalar(), defined("requirement")}))},
            {"rank", "The highest wins; later ones settle ties", names()},
            {"keep", "How many partitions the job gets, or all"},
            {"that", "The condition"},
            {"else", "Why a partition that fails it is no use"}};
}

Json reservation() {
    return section(schemas::reservation,
                   {{"name", "What users give to --reservation"},
                    {"accounts", "Who may use it", names()},
                    {"users", "Who may use it", names()},
                    {"start", "Such as 2025-08-18 21:00"},
                    {"duration", "Such as 2h"},
                    {"end", "Instead of a duration"},
                    {"nodes", "A host list, a number, or ALL"},
                    {"partition", "Where its nodes come from"},
                    {"flags", "Any of " + lower(join(reservation_flags)), names()},
                    {"benchmark", "Gives its batch jobs --benchmark"}},
                   {"name", "start"});
}

Json exception() {
    return section(schemas::exception,
                   {{"user", "Whom it is for", names()},
                    {"account", "It holds for the jobs of this account", names()},
                    {"group", "It is for the members of this Unix group", names()},
                    {"until", "When it is over, such as 2027-02-01"},
                    {"reason", "Shown by explain and in the log"},
                    {"skip", "The rules that it lifts", names()},
                    {"qos", "The QOS that it grants", names()}},
                   {"until", "reason"});
}

Json owns() {
    return section(schemas::owns, {{"qos", "By name", names()}, {"accounts", "By name", names()}});
}

Json test() {
    return section(
        schemas::test,
        {{"name", "By default the command line"},
         {"user", "A name, or a map with name and groups", any_of({scalar(), anything()})},
         {"submit", "An sbatch, salloc or srun command line"},
         {"script", "The batch script's text"},
         {"update", "A scontrol update of the queued job"},
         {"now", "The clock"},
         {"cluster", "Facts, as in a cluster file", anything()},
         {"expect", "accept, reject, or the final job's fields", any_of({scalar(), anything()})}},
        {"submit", "expect"});
}

Json settings() {
    return section(
        schemas::settings,
        {{"mode", "audit only logs what the policy would do", choice({"enforce", "audit"})},
         {"updates", "How scontrol update is treated",
          any_of({choice({"enforce", "audit", "off"}), Json::object({{"const", false}})})},
         {"on_error", "When an expression fails", choice({"reject", "accept"})},
         {"exempt", "Callers whom the policy does not judge", names()},
         {"timezone", "Such as Europe/Zurich"},
         {"log", "The decision log's path"},
         {"limits", "slurm leaves accounts, QOS, caps and partitions to Slurm alone",
          choice({"plugin", "slurm"})},
         {"keep", "Settings of slurm.conf that apply leaves alone", names()},
         {"pbs", "Whether #PBS lines are read, and how", pbs_schema()}});
}

Json benchmark_settings() {
    Keys keys;
    for (const auto& key : benchmark::config_keys())
        keys.push_back({std::string(key.name), "An argument of the plugstack.conf line",
                        key.is_repeatable ? names() : scalar()});
    return object_of(keys);
}

Json policy_schema() {
    const Keys site = site_keys();
    const Keys rule = rule_keys();
    Json policy = section(
        schemas::policy,
        {{"version", "The format's version, which is 1"},
         {"default_qos", "The QOS of a job that names none"},
         {"root_qos", "keep leaves the QOS of root's associations alone", choice({"all", "keep"})},
         {"qos", "By name", map_of(section(schemas::qos, site))},
         {"partitions", "By name", map_of(section(schemas::partition, site, {"nodes"}))},
         {"accounts", "By name", map_of(section(schemas::account, site))},
         {"reservations", "A schedule of slots", list_of(reservation())},
         {"exceptions", "Lift rules and grant QOS for a while", list_of(exception())},
         {"currencies", "By name; the first price whose when holds counts",
          map_of(one_or_many(any_of({scalar(), defined("price")})))},
         {"owns", "Records that it may change although other clusters use them", owns()},
         {"benchmark", "The site's staging defaults and limits", benchmark_settings()},
         {"data", "Values, lists and tables, read as data.NAME", anything()},
         {"let", "Named expressions", map_of(scalar())},
         {"settings", "How the policy is applied", settings()},
         {"rules", "Run from top to bottom on each job", list_of(defined("rule"))},
         {"tests", "Examples with their outcome", list_of(test())},
         {"include", "Further files, or patterns of them", names()}});
    return policy.set("$schema", "http://json-schema.org/draft-07/schema#")
        .set("title", "slurmgate policy")
        .set(
            "definitions",  // The loader types scalars itself, so YAML's own guess does not matter.
            Json::object({{"value", typed({"string", "number", "boolean"})},
                          {"values", one_or_many(scalar())},
                          {"rule", section(schemas::rule, rule)},
                          {"match", section(schemas::match, rule)},
                          {"requirement", section(schemas::requirement, rule, {"that"})},
                          {"edits", edits(false)},
                          {"allocation", section(schemas::allocation, site, {"nodes"})},
                          {"member", section(schemas::member, site)},
                          {"member_partition", section(schemas::member_partition, site)},
                          {"bank", section(schemas::with_currencies(schemas::bank, bank_currencies),
                                           fund_keys())},
                          {"budget", with_amounts(schemas::budget)},
                          {"deposit", with_amounts(schemas::deposit, {"date"})},
                          {"award", with_amounts(schemas::award, {"from", "until"})},
                          {"overdraft", section(schemas::overdraft, fund_keys(), {"up_to"})},
                          {"price", section(schemas::price, fund_keys(), {"cost"})}}));
}

}  // namespace

Command schema_command() {
    return {.name = "schema",
            .help = "Print the policy's JSON Schema, for editors",
            .run = [](Invocation& invocation) -> Result<Exit> {
                const Json schema = policy_schema();
                invocation.print("{}\n", schema.indented());
                invocation.document.set("schema", schema);
                return Exit::fine;
            }};
}

}  // namespace slurmgate
