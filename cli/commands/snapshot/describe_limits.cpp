// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/snapshot/describe_limits.hpp"

#include "bridge/facts/caps.hpp"
#include "common/policy/cap_settings.hpp"

namespace slurmgate {
namespace {

Json describe_caps(const CapSet& set, SettingHolder holder) {
    std::map<std::string, Strings> items;
    for (const auto& [key, value, place] : to_settings(set, holder)) {
        const auto slash = key.find('/');
        const auto name = key.substr(0, slash);
        const auto part = slash == key.npos ? "" : key.substr(slash + 1);
        const auto item = part.empty() ? value : name == "Flags" ? part : part + "=" + value;
        // A site may track a resource whose name no file can hold.
        if (parse_slurm_setting(holder, name, item)) items[name].push_back(item);
    }
    auto json = Json::object();
    for (const auto& [name, list] : items) json.set(name, join(list, ","));
    return json;
}

}  // namespace

void describe_limits(const assoc_mgr_info_msg_t& message, const slurm_conf_t& configuration,
                     Json& sections) {
    const bridge::CountedResources resources({message.tres_names, message.tres_cnt}, configuration);
    const bool enforced = bridge::enforces_limits(configuration);
    std::map<std::string, std::map<std::string, Json>> limits;
    for (const auto& [name, set] : bridge::read_qos_caps(message.qos_list, resources, enforced).qos)
        limits["qos"][name] = describe_caps(set, SettingHolder::qos);
    bridge::for_each_record<slurmdb_assoc_rec_t>(message.assoc_list, [&](const auto& record) {
        const CapSet set = bridge::read_association_caps(record, resources);
        const auto partition = bridge::view_of(record.partition);
        if (!enforced || (set.empty() && partition.empty())) return;
        const auto account = lower(bridge::view_of(record.acct));
        if (!set.is_member) {
            limits["accounts"][account] = describe_caps(set, SettingHolder::account);
            return;
        }
        limits["users"][fmt::format("{}/{}{}{}", account, record.user, partition.empty() ? "" : "/",
                                    partition)] = describe_caps(set, SettingHolder::user);
    });
    if (limits.empty()) return;
    auto json = Json::object();
    for (const auto& [kind, records] : limits) {
        auto of_kind = Json::object();
        for (const auto& [name, caps] : records) of_kind.set(name, caps);
        json.set(kind, of_kind);
    }
    sections.set("limits", json);
}

}  // namespace slurmgate
