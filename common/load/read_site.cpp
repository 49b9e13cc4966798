// SPDX-License-Identifier: GPL-2.0-or-later
#include <unordered_set>
#include <utility>

#include "common/load/names.hpp"
#include "common/load/read_caps.hpp"
#include "common/load/readers.hpp"
#include "common/load/schemas.hpp"
#include "common/policy/slurm_settings.hpp"

namespace slurmgate {
namespace {

using yaml::Entry;
using yaml::Node;
using yaml::Section;
using Holder = SettingHolder;

constexpr std::size_t max_associations = 1'000'000;
constexpr std::size_t max_qos_grants = 5'000'000;

Result<std::variant<Count, Percentage>> parse_core_share(const std::string& text) {
    if (!text.ends_with('%')) return parse_count(text);
    const auto percent =
        yaml::parse_amount(trim(std::string_view(text).substr(0, text.size() - 1)));
    if (!percent || *percent > 100) return failure("'{}' is not a share from 0% to 100%", text);
    return Percentage{*percent};
}

Result<Duration> parse_time_limit(const std::string& text) {
    const auto duration = parse_duration(text);
    if (duration == Duration())
        return failure("a time limit must be above 0; for none, write unlimited");
    return duration.map(&Duration::rounded_up_to_minutes);
}

Result<Count> parse_tier(const std::string& text) {
    constexpr Count highest_tier = 65'533;
    auto tier = parse_count(text);
    if (tier && *tier > highest_tier)
        return failure("Slurm's highest priority tier is {}", highest_tier);
    return tier;
}

// The policy key that governs a `slurm:` setting, or "". Some keys do so only if they are given.
std::string own_key(const SlurmSetting& setting, Holder holder, const Section& section) {
    constexpr std::pair<const char*, const char*> when_given[] = {
        {"GrpTRESMins/cpu", "bank"},        {"GrpTRESMins/gres/gpu", "bank"},
        {"Flags/NoDecay", "bank"},          {"GrpTRESMins/cpu", "budget"},
        {"GrpTRESMins/gres/gpu", "budget"}, {"Fairshare", "shares"}};
    for (const auto& [name, key] : when_given) {
        if (setting.name == name && section.find(key) != nullptr) return key;
    }
    if (holder == Holder::partition && setting.name == "QOS") {
        for (const auto& cap : cap_keys(holder)) {
            if (section.find(cap.key) != nullptr) return cap.key;
        }
    }
    // `max_time` takes no 0, which some sites use to close a QOS.
    if (setting.name == "MaxWall" && parse_slurm_duration(setting.value) == Duration() &&
        section.find("max_time") == nullptr)
        return {};
    // An allocation's QOS has none of the keys of a declared one.
    const bool is_generated = holder == Holder::qos && section.find("nodes") != nullptr;
    if (is_generated && setting.name != "Preempt" && setting.name != "UsageFactor") return {};
    return governing_key(holder, setting);
}

class SiteReader {
  public:
    SiteReader(const Section& policy, const TimeZone& zone, Diagnostics& diagnostics)
        : policy_(policy), zone_(zone), diagnostics_(diagnostics) {}

    Site read() {
        site_.own_currencies = read_currency_names(policy_.find("currencies"), diagnostics_);
        const auto& qos = named_entries("qos", "QOS");
        const auto& accounts = named_entries("accounts", "account");
        for (const auto& entry : qos) qos_names_.push_back(lower(entry.name));
        for (const auto& entry : qos) site_.qos.push_back(read_qos(entry));
        read_default_qos();
        site_.keeps_root_qos = policy_.choice("root_qos", {"all", "keep"}) == "keep";
        for (const auto& entry : named_entries("partitions", "partition"))
            site_.partitions.push_back(read_partition(entry));
        read_accounts(accounts);
        read_owns();
        return std::move(site_);
    }

  private:
    // An account is repeated in each fairshare tree, and one that names no QOS has them all.
    void read_accounts(const std::vector<Entry>& entries) {
        std::unordered_set<std::string> trees{""};
        for (const auto& qos : site_.qos) trees.insert(qos.separate_fairshare);
        std::size_t associations = 0;
        std::size_t grants = 0;
        for (const auto& entry : entries) {
            const Account& account = site_.accounts.emplace_back(read_account(entry));
            associations += trees.size() * (1 + account.groups.size());
            for (const auto& user : account.users)
                associations += trees.size() * (1 + user.partitions.size());
            grants += trees.size() * account.qos.size();
            if (associations <= max_associations && grants <= max_qos_grants) continue;
            return diagnostics_.error(
                entry.place,
                "with the accounts before it, this is over the " +
                    (grants > max_qos_grants
                         ? fmt::format("QOS grant limit of {} pairs of account and QOS",
                                       max_qos_grants)
                         : fmt::format("association limit of {} associations", max_associations)));
        }
    }

    void read_owns() {
        const Node* node = policy_.find("owns");
        if (node == nullptr) return;
        const Section section(*node, schemas::owns, diagnostics_);
        site_.owns = {split(lower(join(read_names(section.find("qos"), diagnostics_)))),
                      split(lower(join(read_names(section.find("accounts"), diagnostics_))))};
    }

    const std::vector<Entry>& named_entries(std::string_view key, std::string_view noun) {
        const auto& entries = entries_of(policy_.find(key), diagnostics_);
        std::unordered_set<std::string> seen;
        for (const auto& entry : entries) {
            check_name(entry.name, entry.place, diagnostics_);
            if (!seen.insert(lower(entry.name)).second) {
                diagnostics_.error(entry.place, fmt::format("duplicate {} '{}'", noun, entry.name),
                                   "letter case does not tell names apart");
            }
        }
        return entries;
    }

    // With no `qos` section, the QOS are whatever the database has.
    std::string qos_reference(const Node& name) {
        std::string qos = lower(name.text);
        check_name(name.text, name.place, diagnostics_);
        if (!qos_names_.empty() && !contains(qos_names_, qos)) {
            const auto guess = did_you_mean(qos, qos_names_);
            diagnostics_.error(name.place,
                               fmt::format("the policy declares no QOS '{}'", name.text),
                               guess.empty() ? "it declares " + join(qos_names_) : guess);
        }
        return qos;
    }

    Names qos_references(const Node* node) {
        Names names;
        for (const auto& name : scalars_of(node, diagnostics_))
            add_once(names, qos_reference(name));
        return names;
    }

    std::optional<std::string> one_qos(const Node* node) {
        if (node == nullptr || !expect_scalar(*node, diagnostics_)) return std::nullopt;
        return qos_reference(*node);
    }

    void read_default_qos() {
        site_.default_qos = one_qos(policy_.find("default_qos")).value_or("");
        if (!site_.qos.empty() && policy_.find("default_qos") == nullptr) {
            diagnostics_.error(
                site_.qos.front().place, "a policy with a 'qos' section needs 'default_qos'",
                fmt::format("add a line such as 'default_qos: {}'", site_.qos.front().name));
        }
    }

    // In lower case.
    std::optional<std::string> one_name(const Node* node) {
        if (node == nullptr || !expect_scalar(*node, diagnostics_)) return std::nullopt;
        check_name(node->text, node->place, diagnostics_);
        return lower(node->text);
    }

    void read_slurm_setting(const Entry& entry, Holder holder, const Section& section,
                            SlurmSettings& settings) {
        if (!has_slurm_setting(holder, entry.name)) {
            const Names known = slurm_setting_names(holder);
            const auto guess = did_you_mean(entry.name, known);
            diagnostics_.error(entry.place,
                               fmt::format("Slurm has no setting '{}' here", entry.name),
                               guess.empty() ? "it has " + join(known) : guess);
            return;
        }
        Strings items{entry.value.text};
        if (!entry.value.is_scalar()) items.clear();
        for (const auto& item : entry.value.items) {
            if (expect_scalar(item, diagnostics_)) items.push_back(item.text);
        }
        for (const auto& part : entry.value.entries)
            items.push_back(part.name + "=" + part.value.text);
        auto parts = parse_slurm_setting(holder, entry.name, join(items, ","));
        if (!parts) {
            diagnostics_.error(entry.value.is_null() ? entry.place : entry.value.place,
                               fmt::format("{}: {}", entry.name, parts.error()));
            return;
        }
        for (auto& part : *parts) {
            part.place = entry.place;
            if (const auto key = own_key(part, holder, section); !key.empty()) {
                diagnostics_.error(entry.place,
                                   fmt::format("{} is governed by the key '{}'", part.name, key),
                                   "take it out of 'slurm'");
            } else if (find_named(settings, part.name) != nullptr) {
                diagnostics_.error(entry.place, fmt::format("{} is set twice", part.name));
            } else {
                settings.push_back(std::move(part));
            }
        }
    }

    // With those that the section has keys for.
    SlurmSettings read_slurm_settings(const Section& section, Holder holder) {
        SlurmSettings settings;
        for (const auto& entry : entries_of(section.find("slurm"), diagnostics_))
            read_slurm_setting(entry, holder, section, settings);
        if (holder == Holder::partition) {
            read_size_keys(section, settings, diagnostics_);
        } else {
            read_caps(section, holder, false, settings, diagnostics_);
        }
        return settings;
    }

    // An allocation is a partition and a QOS. A setting that both have goes to the partition.
    void read_slurm_settings(const Section& section, Allocation& allocation) {
        for (const auto& entry : entries_of(section.find("slurm"), diagnostics_)) {
            if (has_slurm_setting(Holder::qos, entry.name) &&
                !has_slurm_setting(Holder::partition, entry.name)) {
                read_slurm_setting(entry, Holder::qos, section, allocation.slurm);
            } else {
                read_slurm_setting(entry, Holder::partition, section, allocation.partition.slurm);
            }
        }
        read_size_keys(section, allocation.partition.slurm, diagnostics_);
        for (const auto& cap : allocation.partition.caps) {
            if (const auto* twice = find_named(allocation.slurm, cap.name))
                diagnostics_.error(twice->place, fmt::format("{} is set twice", cap.name));
        }
        for (const auto* settings : {&allocation.slurm, &allocation.partition.slurm}) {
            for (const auto& [name, value, place] : *settings) {
                if (name == "QOS" || name == "Hidden" || name == "GrpTRES/cpu")
                    diagnostics_.error(place,
                                       fmt::format("{} is governed by the allocation itself", name),
                                       "take it out of 'slurm'");
            }
        }
    }

    Qos read_qos(const Entry& entry) {
        const Section section(entry.value, schemas::qos, diagnostics_);
        return {.name = lower(entry.name),
                .place = entry.place,
                .priority = section.count("priority"),
                .max_time = section.get("max_time", parse_time_limit),
                .preempt = qos_references(section.find("preempt")),
                .usage_factor = section.get("usage_factor", yaml::parse_amount),
                .bank = read_bank(section.find("bank"), zone_, diagnostics_),
                .separate_fairshare = one_name(section.find("separate_fairshare")).value_or(""),
                .slurm = read_slurm_settings(section, Holder::qos)};
    }

    // What a partition and an allocation have in common.
    Partition read_nodes_and_access(std::string name, const Place& place, const Section& section) {
        Partition partition{
            .name = std::move(name),
            .place = place,
            .nodes = parsed(section.require("nodes"), diagnostics_, parse_nodes).value_or(""),
            .qos = qos_references(section.find("qos")),
            .priority_tier = section.get("priority_tier", parse_tier),
            .default_time = section.get("default_time", parse_time_limit),
            .max_time = section.get("max_time", parse_time_limit)};
        for (const auto& account : scalars_of(section.find("accounts"), diagnostics_)) {
            check_name(account.text, account.place, diagnostics_);
            add_once(partition.accounts, lower(account.text));
        }
        read_caps(section, Holder::partition, false, partition.caps, diagnostics_);
        return partition;
    }

    Partition read_partition(const Entry& entry) {
        const Section section(entry.value, schemas::partition, diagnostics_);
        Partition partition = read_nodes_and_access(entry.name, entry.place, section);
        partition.slurm = read_slurm_settings(section, Holder::partition);
        partition.is_default = section.flag("default").value_or(false);
        return partition;
    }

    // One tier above the other partitions that accept the same jobs, so that Slurm tries `own`
    // first.
    Count tier_above_others(const Partition& own) const {
        Count tier = 1;
        for (const auto& other : site_.partitions) {
            const auto allows = [&](const std::string& qos) { return contains(other.qos, qos); };
            if (own.qos.empty() || other.qos.empty() ||
                std::any_of(own.qos.begin(), own.qos.end(), allows)) {
                tier = std::max(tier, other.priority_tier.value_or(1) + 1);
            }
        }
        return tier;
    }

    Allocation read_allocation(const Node& node, const Account& account) {
        const Section section(node, schemas::allocation, diagnostics_);
        Allocation allocation{
            .partition = read_nodes_and_access("own_" + account.name, node.place, section),
            .bank_qos = "bank_" + account.name,
            .max_cores = section.get("max_cores", parse_core_share)};
        Partition& partition = allocation.partition;
        std::erase(partition.accounts, account.name);
        partition.accounts.insert(partition.accounts.begin(), account.name);
        if (!partition.priority_tier) partition.priority_tier = tier_above_others(partition);
        allocation.bank = read_bank(section.find("bank"), zone_, diagnostics_);
        read_slurm_settings(section, allocation);
        return allocation;
    }

    Member read_association(const std::string& name, const Section& section) {
        return {.name = name,
                .shares = section.count("shares"),
                .slurm = read_slurm_settings(section, Holder::user)};
    }

    Member read_member(const Entry& entry) {
        const Section section(entry.value, schemas::member, diagnostics_);
        Member member = read_association(entry.name, section);
        member.is_default = section.flag("default");
        if (member.is_default == true && !have_default_.insert(member.name).second)
            diagnostics_.error(
                entry.place,
                fmt::format("user '{}' has 'default: true' in two accounts", member.name));
        for (const auto& partition : entries_of(section.find("partitions"), diagnostics_)) {
            check_name(partition.name, partition.place, diagnostics_);
            member.partitions.push_back(read_association(
                partition.name, Section(partition.value, schemas::member_partition, diagnostics_)));
        }
        member.partitions_only = section.flag("partitions_only").value_or(false);
        if (member.partitions_only && member.partitions.empty())
            diagnostics_.error(entry.place, "'partitions_only' needs 'partitions'");
        return member;
    }

    // Names, a map of names to settings, or a list that mixes the two.
    void read_members(const Node* node, std::vector<Member>& members,
                      std::unordered_set<std::string>& seen) {
        const auto add = [&](Member member, const Place& place) {
            check_name(member.name, place, diagnostics_, "@$");
            if (seen.insert(member.name).second) {
                members.push_back(std::move(member));
            } else {
                diagnostics_.error(place, fmt::format("user '{}' is listed twice", member.name));
            }
        };
        if (node == nullptr) return;
        for (const auto& item : node->items) read_members(&item, members, seen);
        for (const auto& entry : node->entries) {
            add(read_member(entry), entry.place);
        }
        for (auto& name : split(node->text)) add({std::move(name)}, node->place);
    }

    Account read_account(const Entry& entry) {
        const Section section(entry.value, schemas::account, diagnostics_);
        Account account{
            .name = lower(entry.name),
            .place = entry.place,
            .parent = one_name(section.find("parent")).value_or("root"),
            .shares = section.count("shares"),
            .groups = section.names("groups").value_or(Names()),
            .has_external_members = section.choice("members", {"policy", "external"}) == "external",
            .coordinators = read_names(section.find("coordinators"), diagnostics_, "@$"),
            .qos = qos_references(section.find("qos")),
            .budget =
                read_budget(section.find("budget"), site_.own_currencies, zone_, diagnostics_),
            .slurm = read_slurm_settings(section, Holder::account)};
        read_caps(section, Holder::account, true, account.member_caps, diagnostics_);
        if (const Node* former = section.find("formerly"))
            account.former_names = split(lower(join(read_names(former, diagnostics_))));
        std::unordered_set<std::string> seen;
        read_members(section.find("users"), account.users, seen);
        if (account.qos.empty()) account.qos = qos_names_;
        const bool inherits = account.qos.empty() || contains(account.qos, site_.default_qos);
        const Node* own = section.find("default_qos");
        account.inherits_default_qos =
            own != nullptr && lower(own->text) == "inherit" && !contains(qos_names_, "inherit");
        account.default_qos = one_qos(account.inherits_default_qos ? nullptr : own)
                                  .value_or(inherits ? site_.default_qos : account.qos.front());
        if (const Node* allocation = section.find("allocation"))
            account.allocation = read_allocation(*allocation, account);
        return account;
    }

    const Section& policy_;
    const TimeZone& zone_;
    Diagnostics& diagnostics_;
    Site site_;
    Names qos_names_;
    std::unordered_set<std::string> have_default_;
};

}  // namespace

Site read_site(const Section& policy, const TimeZone& zone, Diagnostics& diagnostics) {
    return SiteReader(policy, zone, diagnostics).read();
}

}  // namespace slurmgate
