// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/import/import_policy.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "cli/commands/import/billing.hpp"
#include "cli/commands/import/yaml_map.hpp"
#include "common/job/resources.hpp"
#include "common/policy/cap_settings.hpp"
#include "common/policy/slurm_settings.hpp"

namespace slurmgate::importing {
namespace {

using Kind = RecordId::Kind;

std::string time_text(const std::string& slurm_time) {
    const auto time = parse_slurm_duration(slurm_time);
    return slurm_time.empty() || !time ? "" : to_text(*time);
}

Fields take_funds(Values& values, const Names& currencies = bank_currencies) {
    Fields funds;
    for (const auto& currency : currencies) {
        if (const auto minutes = parse_count(take(values, setting::minutes_of(currency))))
            funds.add(currency,
                      fmt::format("{}", static_cast<double>(*minutes) / minutes_per_hour));
    }
    return funds;
}

/// Moves the settings that the holder has keys for to those keys.
void take_caps(Values& values, SettingHolder holder, Fields& fields) {
    for (const auto& key : cap_keys(holder)) {
        if (key.is_for_members) continue;
        std::string amount = take(values, key.setting);
        if (const auto count = parse_count(amount);
            count && key.resource->form == CappedResource::Form::size)
            amount = to_text(Size{*count});
        Fields by_type;
        std::erase_if(values, [&](const auto& setting) {
            if (!is_setting_of(key, setting.first)) return false;
            const std::string type = setting.first.substr(key.setting.size() + 1);
            if (!is_plain(type) || type == "any") return false;
            by_type.add(type, setting.second);
            return true;
        });
        if (by_type.empty()) {
            fields.add(key.key, amount);
        } else {
            by_type.add("any", amount);
            fields.add_map(key.key, by_type);
        }
    }
}

/// The same for a partition's own settings, whose names are in lower case.
void take_sizes(Values& values, Fields& fields) {
    // The keys cannot set the same memory for both a core and a node.
    for (const std::string stem : {"defmemper", "maxmemper"}) {
        if (values.contains(stem + "cpu") && values.contains(stem + "node")) return;
    }
    for (const auto& row : size_keys) {
        const auto amount = parse_count(value_of(values, lower(row.setting)));
        if (!amount) continue;
        fields.add(row.key, row.is_memory ? to_text(Size{*amount}) : std::to_string(*amount));
        values.erase(lower(row.setting));
    }
}

class Importer {
  public:
    Importer(const DatabaseContents& contents, const SlurmConf& conf, const std::string& generated,
             const LeftOut& left_out)
        : contents_(contents),
          records_(contents.records),
          generated_(generated),
          left_out_(left_out),
          priority_flags_(split(lower(conf.value("PriorityFlags")))) {
        for (const auto& partition : site_partitions(conf)) note_partition(partition.line);
        for (const auto& line : partition_lines_in(generated)) note_partition(line);
        for (const auto& [id, values] : records_) {
            if (id.kind == Kind::account && id.name.starts_with("all_"))
                note_tree(id.name.substr(4));
            if (id.kind == Kind::user) members_[id.name][id.user].push_back(id);
            if (values.contains(setting::is_default)) default_accounts_[id.user] = id.name;
        }
    }

    ImportedPolicy run() {
        billing_ = billing_prices(records_, partitions_, priority_flags_, omissions_);
        // In this order, since each absorbs records that the next would otherwise declare.
        const Fields accounts = all_accounts();
        const Fields partitions = all_partitions();
        const Fields qos = all_qos();
        Fields policy;
        policy.add("default_qos", default_qos());
        const auto root = RecordId::of_user("root", "root");
        if (!qos.empty() &&
            (accounts.empty() || value_in(records_, root, setting::qos) != list_value(qos_names_) ||
             value_in(records_, root, setting::default_qos) != default_qos()))
            policy.add("root_qos", "keep");
        Fields currencies;
        if (billing_) currencies.add_items(billing_hours, *billing_);
        policy.add_block("currencies", currencies);
        policy.add_block("qos", qos);
        policy.add_block("partitions", partitions);
        policy.add_block("accounts", accounts);
        note_the_rest();
        return {policy.block() + "\n", omissions_};
    }

  private:
    void note_partition(const PartitionLine& line) {
        Values values;
        for (const auto& [key, value] : line.attributes) values[lower(key)] = value;
        partitions_.emplace_back(line.name, values);
    }

    void note_tree(const std::string& tree) {
        const auto top = RecordId::of_account(twin_name("all", tree));
        if (generated_.empty() || value_in(records_, top, setting::shares) != "0") return;
        for (const auto& [id, values] : records_) {
            if (id.kind != Kind::account || id.name == "root" || id.name.ends_with("_" + tree) ||
                twins_.contains(id.name))
                continue;
            // `separate_fairshare` would give this account a twin too. If it has none, the tree is
            // imported as plain accounts.
            const bool is_in_other_tree =
                std::any_of(records_.begin(), records_.end(), [&, &id = id](const auto& other) {
                    return other.first.name.starts_with("all_") &&
                           id.name.ends_with(other.first.name.substr(3));
                });
            if (!records_.contains(RecordId::of_account(twin_name(id.name, tree))) &&
                !is_in_other_tree)
                return;
        }
        for (const auto& qos : usable_qos(records_, top)) trees_[qos] = tree;
        twins_.insert(top.name);
        for (const auto& [id, values] : records_) {
            if (id.kind == Kind::account &&
                records_.contains(RecordId::of_account(twin_name(id.name, tree))))
                twins_.insert(twin_name(id.name, tree));
        }
    }

    /// Whether GrpTRESMins is imported as banks and budgets. Those refuse jobs at submission, which
    /// a site's own GrpTRESMins should not start to do.
    bool has_funds() const {
        const Names enforced = split(lower(generated_setting("AccountingStorageEnforce")));
        return contains(enforced, "safe") || contains(enforced, "all");
    }

    /// What slurmgate.conf sets, or notes as set already; else "".
    std::string generated_setting(const std::string& key) const {
        const auto at = generated_.find(key + "=");
        if (at == std::string::npos) return {};
        const auto value = at + key.size() + 1;
        return generated_.substr(value, generated_.find('\n', value) - value);
    }

    bool can_declare(const std::string& name, const std::string& what, std::string_view also = "") {
        const std::string reason =
            is_plain(name, also) ? value_of(left_out_, what) : "a policy cannot hold this name";
        if (!reason.empty()) omissions_.push_back(what + ": " + reason);
        return reason.empty();
    }

    void add_settings(const Values& values, SettingHolder holder, const std::string& what,
                      Fields& slurm) {
        std::map<std::string, Strings> items;
        for (const auto& [key, value] : values) {
            const auto name = key.substr(0, key.find('/'));
            const auto part = key.substr(std::min(name.size() + 1, key.size()));
            const auto item = part.empty() ? value : name == "Flags" ? part : part + "=" + value;
            const auto parsed = parse_slurm_setting(holder, name, item);
            if (!parsed) {
                omissions_.push_back(
                    fmt::format("{}: {}={}: {}", what, name, item, parsed.error()));
            } else if (!parsed->empty()) {
                items[part.empty() ? parsed->front().name : name].push_back(item);
            }
        }
        for (const auto& [name, list] : items) slurm.add(name, join(list, ","));
    }

    void add_rest(const Values& values, SettingHolder holder, const std::string& what,
                  Fields& fields) {
        Fields slurm;
        add_settings(values, holder, what, slurm);
        fields.add_map("slurm", slurm);
    }

    Fields all_qos() {
        Fields all;
        for (auto [id, values] : records_) {
            if (id.kind != Kind::qos || generated_qos_.contains(id.name) ||
                !can_declare(id.name, id.to_text()))
                continue;
            Fields fields;
            const auto priority = take(values, setting::priority);
            fields.add("priority", priority.empty() && id.name == "normal" &&
                                           !generated_setting("PriorityWeightQOS").empty()
                                       ? "0"
                                       : priority);
            if (parse_slurm_duration(value_of(values, setting::max_wall)) != Duration())
                fields.add("max_time", time_text(take(values, setting::max_wall)));
            fields.add_list("preempt", split(take(values, setting::preempt)));
            fields.add("usage_factor", take(values, setting::usage_factor));
            take_caps(values, SettingHolder::qos, fields);
            if (has_funds() && values.contains(setting::no_decay)) {
                const Fields bank = take_funds(values);
                fields.add_map("bank", bank);
                if (!bank.empty()) values.erase(setting::no_decay);
            }
            fields.add("separate_fairshare", value_of(trees_, id.name));
            add_rest(values, SettingHolder::qos, id.to_text(), fields);
            all.add_map(id.name, fields, true);
            qos_names_.push_back(id.name);
        }
        return all;
    }

    /// Root's default QOS if the default partition allows it, else the first that it allows.
    std::string default_qos() const {
        Names allowed = qos_names_;
        for (const auto& [name, values] : partitions_) {
            const auto list = lower(value_of(values, "allowqos"));
            if (is_default(values) && !list.empty() && list != "all" &&
                !left_out_.contains("partition " + name))
                std::erase_if(allowed,
                              [&](const auto& qos) { return !contains(split(list), qos); });
        }
        if (allowed.empty()) allowed = qos_names_;
        auto roots = implied_default_qos(records_, RecordId::of_user("root", "root"));
        return contains(allowed, roots) ? roots : allowed.empty() ? "" : allowed.front();
    }

    static bool is_default(const Values& values) { return is_yes(value_of(values, "default")); }

    Fields take_nodes_and_access(Values& values, const std::string& owner = "") const {
        Fields fields;
        fields.add("nodes", take(values, "nodes"));
        for (const auto& [key, name] :
             {std::pair("qos", "allowqos"), std::pair("accounts", "allowaccounts")}) {
            auto names = split(lower(take(values, name)));
            const bool are_accounts = std::string_view(key) == "accounts";
            std::erase_if(names, [&](const auto& one) {
                return one == "all" || (are_accounts && (one == owner || twins_.contains(one)));
            });
            fields.add_list(key, names);
        }
        fields.add("priority_tier", take(values, "prioritytier"));
        fields.add("default_time", time_text(take(values, "defaulttime")));
        fields.add("max_time", time_text(take(values, "maxtime")));
        take_sizes(values, fields);
        return fields;
    }

    Fields all_partitions() {
        Fields all;
        for (auto [name, values] : partitions_) {
            const auto what = "partition " + name;
            if (allocations_.contains(name) || !can_declare(name, what)) continue;
            if (value_of(values, "nodes").empty()) {
                omissions_.push_back(what + ": it has no nodes");
                continue;
            }
            Fields fields = take_nodes_and_access(values);
            fields.add("default", is_default(values) ? "true" : "");
            values.erase("default");
            const auto cap = RecordId::of_qos(Partition{.name = name}.cap_qos());
            if (!generated_.empty() && value_of(values, "qos") == cap.name &&
                records_.contains(cap)) {
                Values rest = records_.at(cap);
                Fields with_caps = fields;
                take_caps(rest, SettingHolder::partition, with_caps);
                if (rest.empty() && !records_.at(cap).empty()) {
                    fields = with_caps;
                    generated_qos_.insert(take(values, "qos"));
                }
            }
            add_rest(values, SettingHolder::partition, what, fields);
            all.add_map(name, fields);
        }
        return all;
    }

    Fields allocation_of(const std::string& account) {
        const auto found =
            std::find_if(partitions_.begin(), partitions_.end(),
                         [&](const auto& one) { return one.first == "own_" + account; });
        const auto bank_id = RecordId::of_qos("bank_" + account);
        if (found == partitions_.end() ||
            generated_.find("PartitionName=" + found->first + " ") == std::string::npos ||
            value_of(found->second, "qos") != bank_id.name ||
            value_in(records_, bank_id, setting::no_decay).empty())
            return {};
        Values values = found->second;
        Values bank = records_.at(bank_id);
        allocations_.insert(found->first);
        generated_qos_.insert(take(values, "qos"));
        values.erase("hidden");
        bank.erase(setting::no_decay);
        Fields fields = take_nodes_and_access(values, account);
        fields.add("max_cores", take(bank, setting::cores));
        fields.add_map("bank", take_funds(bank));
        Fields slurm;
        add_settings(values, SettingHolder::partition, "partition " + found->first, slurm);
        add_settings(bank, SettingHolder::qos, bank_id.to_text(), slurm);
        fields.add_map("slurm", slurm);
        return fields;
    }

    Fields association(const RecordId& id) {
        Values values = records_.at(id);
        values.erase(setting::is_default);
        Fields fields;
        if (value_of(values, setting::shares) != "parent")
            fields.add("shares", take(values, setting::shares));
        take_caps(values, SettingHolder::user, fields);
        add_rest(values, SettingHolder::user, id.to_text(), fields);
        return fields;
    }

    Fields member(const std::vector<RecordId>& associations) {
        const RecordId& first = associations.front();
        Fields fields = first.partition.empty() ? association(first) : Fields();
        const auto home = value_of(default_accounts_, first.user);
        const bool is_first = seen_.insert(first.user).second;
        if (home == first.name && !is_first) fields.add("default", "true");
        if (home.empty() || home == "root" || twins_.contains(home) || !is_plain(home))
            fields.add("default", "false");
        Fields partitions;
        for (const auto& id : associations) {
            if (!id.partition.empty()) partitions.add_map(id.partition, association(id), true);
        }
        fields.add_map("partitions", partitions);
        fields.add("partitions_only", first.partition.empty() ? "" : "true");
        return fields;
    }

    void add_members(const std::string& account, Fields& fields) {
        Fields users;
        Names names;
        bool has_settings = false;
        for (const auto& [name, associations] : members_[account]) {
            if (!can_declare(name, RecordId::of_user(account, name).to_text(), "@$")) continue;
            const Fields own = member(associations);
            has_settings |= !own.empty();
            users.add_map(name, own, true);
            names.push_back(name);
        }
        if (has_settings) {
            fields.add_block("users", users);
        } else {
            fields.add_list("users", names);
        }
    }

    Fields all_accounts() {
        Fields all;
        for (auto [id, values] : records_) {
            if (id.kind != Kind::account || id.name == "root" || twins_.contains(id.name) ||
                !can_declare(id.name, id.to_text()))
                continue;
            Fields fields;
            fields.add("parent", take(values, setting::parent));
            if (!generated_setting("PriorityWeightFairshare").empty())
                values.try_emplace(setting::shares, "1");
            if (value_of(values, setting::shares) != "parent")
                fields.add("shares", take(values, setting::shares));
            const Names usable = usable_qos(records_, id);
            const auto implied = implied_default_qos(records_, id);
            fields.add_list("qos", usable);
            fields.add("default_qos", contains(usable, implied) ? implied : "inherit");
            values.erase(setting::qos);
            values.erase(setting::default_qos);
            fields.add_map("allocation", allocation_of(id.name));
            Names currencies = has_funds() ? bank_currencies : Names();
            if (billing_) currencies.push_back(billing_hours);
            fields.add_map("budget", take_funds(values, currencies));
            take_caps(values, SettingHolder::account, fields);
            add_rest(values, SettingHolder::account, id.to_text(), fields);
            add_members(id.name, fields);
            all.add_block(id.name, fields);
        }
        return all;
    }

    void note_the_rest() {
        for (const auto& [name, associations] : members_["root"]) {
            if (name != "root")
                omissions_.push_back(associations.front().to_text() +
                                     ": a policy does not declare account root");
        }
        for (const auto& [key, value] : records_.contains(RecordId::of_account("root"))
                                            ? records_.at(RecordId::of_account("root"))
                                            : Values()) {
            if (key != setting::qos && key != setting::default_qos && key != setting::description)
                omissions_.push_back(fmt::format("account root: {}={}", key, value));
        }
        for (const auto& name : contents_.administrators) {
            if (name != "root") omissions_.push_back(fmt::format("user {}: AdminLevel", name));
        }
    }

    const DatabaseContents& contents_;
    const Records& records_;
    const std::string& generated_;
    const LeftOut& left_out_;
    Names priority_flags_;
    std::optional<std::vector<Fields>> billing_;
    /// With keys in lower case.
    std::vector<std::pair<std::string, Values>> partitions_;
    std::map<std::string, std::map<std::string, std::vector<RecordId>>> members_;
    /// The default account by user, and the fairshare tree by QOS.
    Values default_accounts_;
    Values trees_;
    std::set<std::string> twins_;
    std::set<std::string> allocations_;
    std::set<std::string> generated_qos_;
    std::set<std::string> seen_;
    Names qos_names_;
    Messages omissions_;
};

}  // namespace
}  // namespace slurmgate::importing

namespace slurmgate {

ImportedPolicy import_policy(const DatabaseContents& contents, const SlurmConf& conf,
                             const std::string& generated, const LeftOut& left_out) {
    return importing::Importer(contents, conf, generated, left_out).run();
}

}  // namespace slurmgate
