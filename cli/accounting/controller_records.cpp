// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/controller_records.hpp"

#include <cmath>

#include "bridge/facts/accounting.hpp"
#include "cli/accounting/codec.hpp"
#include "cli/slurm/messages.hpp"

namespace slurmgate {
namespace {

template <class Usage>
std::map<std::string, Counter> usage_in(const Usage* usage, const Names& tres) {
    std::map<std::string, Counter> counters;
    for (std::size_t at = 0;
         usage != nullptr && at < std::min<std::size_t>(usage->tres_cnt, tres.size()); ++at) {
        const auto minutes = [](auto seconds) {
            return std::floor(static_cast<double>(seconds) / 60);
        };
        const Counter counter{.used = minutes(usage->usage_tres_raw[at]),
                              .running = minutes(usage->grp_used_tres_run_secs[at])};
        if (counter.used + counter.running > 0) counters[tres[at]] = counter;
    }
    if (usage != nullptr && usage->grp_used_wall > 0)
        counters[wall_counter].used = std::floor(usage->grp_used_wall / 60);
    return counters;
}

bool is_compared(const RecordId& id, const std::string& key, const Values& stored,
                 const ControllerRecords& controller) {
    if (const auto tres = tres_of(key);
        !tres.empty() && (!controller.tres.contains(tres) || stored.contains("Flags/Relative")))
        return false;
    const bool is_limit =
        key.starts_with("Grp") || key.starts_with("Max") || key.starts_with("MinTRES");
    if (id.kind == RecordId::Kind::qos) return is_limit || key == setting::priority;
    // The other limits may be inherited.
    return key.starts_with("Grp") ||
           ((is_limit || key == setting::is_default) && stored.contains(key));
}

}  // namespace

Result<ControllerRecords> read_controller_records() {
    const auto loaded = load_accounting();
    if (!loaded) return failure("cannot read slurmctld's copy of the database: {}", loaded.error());
    const assoc_mgr_info_msg_t& message = **loaded;
    ControllerRecords controller;
    Numbering numbering{.is_controllers = true};
    Names tres;
    for (const char* name : std::span(message.tres_names, message.tres_cnt)) {
        numbering.tres[lower(bridge::view_of(name))] = std::to_string(tres.size());
        controller.tres.insert(tres.emplace_back(lower(bridge::view_of(name))));
    }
    const auto all_qos = bridge::read_qos(message.qos_list);
    for (const auto& [id, name] : all_qos) numbering.qos[name] = std::to_string(id);
    for (const auto* qos : items_of<slurmdb_qos_rec_t>(message.qos_list)) {
        const auto id = RecordId::of_qos(lower(bridge::view_of(qos->name)));
        controller.records[id] = decode(*qos, numbering);
        // The controller has turned the shares into amounts.
        controller.records[id].erase("Flags/Relative");
        controller.usage[id] = usage_in(qos->usage, tres);
    }
    std::map<std::string, std::string> default_accounts;
    for (const auto* user : items_of<slurmdb_user_rec_t>(message.user_list)) {
        if (user->uid != NO_VAL)
            default_accounts[lower(bridge::view_of(user->name))] =
                lower(bridge::view_of(user->default_acct));
    }
    for (const auto* association : items_of<slurmdb_assoc_rec_t>(message.assoc_list)) {
        const std::string user(bridge::view_of(association->user));
        const RecordId id{user.empty() ? RecordId::Kind::account : RecordId::Kind::user,
                          lower(bridge::view_of(association->acct)), user,
                          std::string(bridge::view_of(association->partition))};
        Values& values = controller.records[id] = decode(*association, numbering);
        // It works out the QOS that are really allowed only for users.
        if (!user.empty())
            values[setting::qos] =
                list_value(bridge::read_associations({association}, nullptr, all_qos).front().qos);
        // Jobs get the default account of the user's record, whatever the associations say.
        if (const auto own = default_accounts.find(lower(user)); own != default_accounts.end()) {
            values.erase(setting::is_default);
            if (own->second == id.name) values[setting::is_default] = "yes";
        }
        controller.usage[id] = usage_in(association->usage, tres);
    }
    return controller;
}

Changes controller_lag(const ControllerRecords& controller, const Records& database) {
    Records expected;
    for (const auto& [id, stored] : database) {
        Values& values = expected[id];
        const auto copy = controller.records.find(id);
        if (copy == controller.records.end()) continue;
        for (const Values* source : {&stored, &copy->second}) {
            for (const auto& [key, value] : *source) {
                if (is_compared(id, key, stored, controller)) values[key] = value_of(stored, key);
            }
        }
        if (id.kind == RecordId::Kind::user)
            values[setting::qos] = list_value(usable_qos(database, id));
    }
    return difference(expected, controller.records);
}

}  // namespace slurmgate
