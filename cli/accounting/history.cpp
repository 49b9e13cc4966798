// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/history.hpp"

#include "common/base/state_files.hpp"
#include "common/policy/exception_qos.hpp"

namespace slurmgate {
namespace {

constexpr const char* history_name = "slurmgate_apply.json";
constexpr int history_format = 1;
constexpr std::size_t max_history_size = std::size_t{512} * 1024 * 1024;

template <class Texts>
Texts texts_in(const Json& list) {
    Texts texts;
    for (const auto& item : list.items()) texts.insert(texts.end(), item.text().value_or(""));
    return texts;
}

SettingId setting_in(const Json& item) {
    const auto text = [&](const char* key) { return item[key].text().value_or(""); };
    if (!text("qos").empty()) return {RecordId::of_qos(text("qos")), text("setting")};
    return {{text("user").empty() ? RecordId::Kind::account : RecordId::Kind::user, text("account"),
             text("user"), text("partition")},
            text("setting")};
}

Json setting_to_json(const SettingId& where) {
    const auto& [id, name] = where;
    if (id.kind == RecordId::Kind::qos) return Json::object({{"qos", id.name}, {"setting", name}});
    return Json::object(
        {{"account", id.name}, {"user", id.user}, {"partition", id.partition}, {"setting", name}});
}

History history_in(const Json& json) {
    History history{.budgets = texts_in<Names>(json["budgets"]),
                    .qos_to_grant = texts_in<Names>(json["qos_to_grant"]),
                    .reservations = texts_in<Names>(json["reservations"]),
                    .owes_routes = json["owes_routes"].compact() == "true",
                    .conf_in_force = json["conf_in_force"].text().value_or("")};
    for (const auto& [name, account] : json["accounts"].members()) {
        MemberHistory& members = history.accounts[name];
        members.from_groups = texts_in<std::set<std::string>>(account["from_groups"]);
        members.listed = texts_in<std::set<std::string>>(account["listed"]);
        for (const auto& [group, size] : account["group_sizes"].members())
            members.group_sizes[group] = static_cast<Count>(size.number().value_or(0));
    }
    for (const auto& item : json["overrides"].items()) {
        history.overrides[setting_in(item)] = {
            item["before"].text().value_or(""), item["after"].text().value_or(""),
            texts_in<Names>(item["added"]), texts_in<Strings>(item["superseded"])};
    }
    for (const auto& item : json["caps"].items())
        history.caps.emplace(setting_in(item), item["value"].text().value_or(""));
    return history;
}

Json history_to_json(const History& history) {
    Json json = Json::object({{"format", history_format},
                              {"accounts", Json::object()},
                              {"overrides", Json::array()},
                              {"caps", Json::array()},
                              {"budgets", history.budgets},
                              {"qos_to_grant", history.qos_to_grant},
                              {"reservations", history.reservations},
                              {"owes_routes", history.owes_routes},
                              {"conf_in_force", history.conf_in_force}});
    for (const auto& [name, members] : history.accounts) {
        Json sizes = Json::object();
        for (const auto& [group, size] : members.group_sizes) sizes.set(group, size);
        json["accounts"].set(
            name, Json::object({{"from_groups",
                                 Names(members.from_groups.begin(), members.from_groups.end())},
                                {"listed", Names(members.listed.begin(), members.listed.end())},
                                {"group_sizes", sizes}}));
    }
    for (const auto& [where, values] : history.overrides) {
        json["overrides"].push(setting_to_json(where)
                                   .set("before", values.before)
                                   .set("after", values.after)
                                   .set("added", values.added)
                                   .set("superseded", values.superseded));
    }
    for (const auto& [where, value] : history.caps)
        json["caps"].push(setting_to_json(where).set("value", value));
    return json;
}

}  // namespace

std::string HistoryFile::path() const { return directory_.file(history_name); }

Result<History> HistoryFile::read() const {
    if (!directory_.has(history_name)) return History();
    const auto json = directory_.read(history_name, max_history_size).and_then(Json::parse);
    if (!json)
        return failure("{} cannot be read: {}; restore it from a backup, or remove it", path(),
                       json.error());
    if ((*json)["format"].number() != history_format)
        return failure("{} has format {}, and this release reads {}", path(),
                       (*json)["format"].compact(), history_format);
    return history_in(*json);
}

Result<> HistoryFile::write(const History& history) const {
    if (!is_reachable()) return {};
    ExceptionQos granted;
    for (const auto& [where, values] : history.overrides) {
        const auto& [id, key] = where;
        for (const auto& qos : key == setting::qos ? values.added : Names())
            granted.all.emplace(id.user, id.name, qos);
    }
    auto done = directory_.write(history_name, history_to_json(history).indented() + "\n");
    if (!done || (granted.all.empty() && !directory_.has(state_files::grants))) return done;
    return directory_.write(state_files::grants, granted.to_json().compact() + "\n");
}

}  // namespace slurmgate
