// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/state.hpp"

#include <fmt/format.h>

#include <cmath>

#include "common/policy/site.hpp"

namespace slurmgate {

std::string RecordId::to_text() const {
    if (kind == Kind::qos) return "qos " + name;
    if (kind == Kind::account) return "account " + name;
    return fmt::format("user {} in {}{}", user, name,
                       partition.empty() ? "" : " on partition " + partition);
}

std::string value_of(const Values& values, const std::string& key) {
    const auto found = values.find(key);
    return found == values.end() ? std::string() : found->second;
}

std::string value_in(const Records& records, const RecordId& id, const std::string& key) {
    const auto found = records.find(id);
    return found == records.end() ? std::string() : value_of(found->second, key);
}

std::vector<RecordId> lineage(const Records& records, const RecordId& id) {
    std::vector<RecordId> line{id};
    if (id.kind == RecordId::Kind::user) line.push_back(RecordId::of_account(id.name));
    while (line.back().name != "root" && std::ssize(line) <= max_account_depth) {
        const auto parent = value_in(records, line.back(), setting::parent);
        line.push_back(RecordId::of_account(parent.empty() ? "root" : parent));
    }
    return line;
}

Names usable_qos(const Records& records, const RecordId& id) {
    Names names;
    for (auto line = lineage(records, id); !line.empty(); line.pop_back()) {
        const auto list = value_in(records, line.back(), setting::qos);
        if (is_own_list(list)) names.clear();
        for (const auto& item : split(list)) {
            if (item.starts_with('-')) {
                std::erase(names, item.substr(1));
            } else {
                add_once(names, item.substr(item.starts_with('+') ? 1 : 0));
            }
        }
    }
    return split(list_value(names));
}

std::string implied_default_qos(const Records& records, const RecordId& id) {
    for (const auto& above : lineage(records, id)) {
        auto name = value_in(records, above, setting::default_qos);
        if (!name.empty()) return name;
    }
    const Names usable = usable_qos(records, id);
    if (usable.size() == 1) return usable.front();
    return contains(usable, "normal") ? "normal" : "";
}

Names qos_named_in(const Values& values) {
    Names names;
    for (const char* key : {setting::qos, setting::default_qos, setting::preempt}) {
        for (const auto& item : split(value_of(values, key)))
            add_once(names, item.substr(item.find_first_of("+-") == 0 ? 1 : 0));
    }
    return names;
}

std::string list_value(Names names) {
    std::sort(names.begin(), names.end());
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return join(names, ",");
}

std::string factor_value(double factor) {
    // The database keeps six decimals.
    const double kept = std::round(factor * 1e6) / 1e6;
    return kept == 1 ? "" : fmt::format("{}", kept);
}

std::string Edit::to_text(bool is_new) const {
    const auto shown = [](const std::string& value) { return value.empty() ? "(unset)" : value; };
    return is_new ? fmt::format("{}={}", key, after)
                  : fmt::format("{} {} -> {}", key, shown(before), shown(after));
}

Json edits_to_json(const std::vector<Edit>& edits) {
    const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
    auto json = Json::object();
    for (const auto& [key, before, after] : edits)
        json.set(key, Json::object({{"from", or_null(before)}, {"to", or_null(after)}}));
    return json;
}

std::string Change::to_text() const {
    if (is_removal) return printable("- " + record.to_text());
    Strings parts;
    for (const auto& edit : edits) parts.push_back(edit.to_text(is_new));
    return printable(fmt::format("{} {}{}{}", is_new ? '+' : '~', record.to_text(),
                                 parts.empty() ? "" : ": ", join(parts, is_new ? " " : "; ")));
}

Changes difference(const Records& wanted, const Records& actual) {
    Changes changes;
    for (const auto& [id, values] : wanted) {
        const auto found = actual.find(id);
        Change change{.record = id, .is_new = found == actual.end()};
        for (const auto& [key, value] : values) {
            const auto before = change.is_new ? std::string() : value_of(found->second, key);
            if (before != value) change.edits.push_back({key, before, value});
        }
        if (change.is_new || !change.edits.empty()) changes.push_back(std::move(change));
    }
    return changes;
}

Records changed_by(const Changes& changes, Records records) {
    std::map<std::string, std::string> new_defaults;
    for (const auto& change : changes) {
        for (const auto& [key, before, after] : change.edits) {
            if (key == setting::is_default) new_defaults[change.record.user] = change.record.name;
        }
    }
    for (auto& [id, values] : records) {
        if (new_defaults.contains(id.user) && new_defaults.at(id.user) != id.name)
            values.erase(setting::is_default);
    }
    for (const auto& change : changes) {
        Values& values = records[change.record];
        for (const auto& [key, before, after] : change.edits) {
            values[key] = after;
            if (after.empty()) values.erase(key);
        }
        if (change.is_removal) records.erase(change.record);
    }
    return records;
}

int depth_of(std::string account, const std::vector<const Records*>& states) {
    int depth = 0;
    for (; !account.empty() && depth <= max_account_depth; ++depth) {
        const auto id = RecordId::of_account(account);
        account.clear();
        for (const auto* records : states) {
            const auto found = records->find(id);
            if (found != records->end() && found->second.contains(setting::parent))
                account = found->second.at(setting::parent);
        }
    }
    return depth;
}

std::string preemption_loop(const std::vector<const Records*>& states) {
    std::map<std::string, Names> preempted;
    for (const auto* records : states) {
        for (const auto& [id, values] : *records) {
            for (const auto& name : split(value_of(values, setting::preempt))) {
                preempted[id.name].push_back(name);
            }
        }
    }
    for (auto [start, reached] : preempted) {
        for (std::size_t next = 0; next < reached.size(); ++next) {
            if (reached[next] == start) return start;
            const auto further = preempted.find(reached[next]);
            if (further == preempted.end()) continue;
            for (const auto& name : further->second) add_once(reached, name);
        }
    }
    return {};
}

}  // namespace slurmgate
