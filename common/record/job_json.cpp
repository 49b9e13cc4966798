// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/record/job_json.hpp"

#include <functional>
#include <limits>
#include <optional>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#include "common/job/field_kinds.hpp"
#include "common/job/fields.hpp"

namespace slurmgate {
namespace {

using expr::Kind;
using expr::Value;

constexpr double most_arguments = 1e6;

struct Restorer {
    Kind kind = Kind::nothing;
    /// Empty for a field that only shows a part of another.
    std::function<void(Job&, const Field::MaybeValue&)> assign;
};

std::unordered_map<std::string, Restorer> make_restorers() {
    std::unordered_map<std::string, Restorer> all;
    for (const auto& field : job_fields()) {
        if (field.stored) all[field.name] = {field.type.kind(), field.restore};
    }
    all["arg_count"] = {Kind::number, [](Job& job, const auto& value) {
                            if (value->amount() > most_arguments)
                                throw expr::EvaluationError("no job has so many arguments");
                            job.args.resize(to_count(*value));
                        }};
    return all;
}

std::optional<Value> value_from(const Json& json, Kind kind) {
    if (kind == Kind::boolean) {
        const auto flag = json.boolean();
        return flag ? std::optional(Value(*flag)) : std::nullopt;
    }
    if (kind == Kind::text) {
        auto text = json.text();
        return text ? std::optional(Value(*std::move(text))) : std::nullopt;
    }
    if (kind == Kind::list) {
        std::vector<Value> items;
        for (const auto& item : json.items()) {
            auto text = item.text();
            if (!text) return std::nullopt;
            items.emplace_back(*std::move(text));
        }
        if (items.empty()) return std::nullopt;
        return Value(std::move(items));
    }
    if (const auto amount = json.number()) return Value(kind, *amount);
    if (json.text() == "unlimited") return Value(kind, std::numeric_limits<double>::infinity());
    return std::nullopt;
}

}  // namespace

Json job_to_json(const Job& job) {
    Json object = Json::object();
    for (const auto& field : job_fields()) {
        // The benchmark options come in part from the environment.
        if (!field.stored || field.name == "args" || field.name == "benchmark_options" ||
            field.name == "spank_options")
            continue;
        if (const auto value = field.stored(job)) object.set(field.name, to_json(*value));
    }
    if (!job.spank_options.empty()) {
        // Another plugin's option may carry a token.
        Names names;
        for (const auto& option : job.spank_options)
            names.push_back(option.substr(0, option.find('=')));
        object.set("spank_options", names);
    }
    if (!job.args.empty()) object.set("arg_count", job.args.size());
    return object;
}

Result<Job> job_from_json(const Json& object, Names& ignored) {
    static const auto restorers = make_restorers();
    Job job;
    const auto members = object.members();
    if (members.empty() && object.compact() != "{}") return failure("it holds no job");
    for (const auto& [name, json] : members) {
        const auto found = restorers.find(name);
        if (found == restorers.end()) {
            ignored.push_back(name);
        } else if (const auto& [kind, assign] = found->second; assign) {
            const auto value = value_from(json, kind);
            if (!value) return failure("the job's {} has the wrong type", name);
            try {
                assign(job, value);
            } catch (const std::runtime_error& error) {
                return failure("the job's {} is wrong: {}", name, error.what());
            }
        }
    }
    return job;
}

Json stored_json(const Field& field, const Job& job) {
    if (const auto value = field.stored(job)) return to_json(*value);
    return field.type.is(Kind::boolean) ? Json(false) : Json();
}

Json changes_to_json(const Job& before, const Job& after) {
    Json changes = Json::object();
    for (const Field* field : changes_between(before, after))
        changes.set(field->label(), stored_json(*field, after));
    return changes;
}

}  // namespace slurmgate
