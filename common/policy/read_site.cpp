// SPDX-License-Identifier: GPL-2.0-or-later
#include <unordered_set>

#include "common/base/hostlist.hpp"
#include "common/policy/loading.hpp"
#include "common/policy/schemas.hpp"

namespace slurmgate {
namespace {

using yaml::Entry;
using yaml::Node;
using yaml::Section;

// Names end up in slurm.conf and in Slurm's SQL, where anything else would be syntax.
bool is_plain_name(std::string_view name, std::string_view also = "") {
    return !name.empty() && name.front() != '-' &&
           std::all_of(name.begin(), name.end(), [&](char c) {
               return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
                      contains(std::string_view("_-."), c) || contains(also, c);
           });
}

Result<std::string> parse_nodes(const std::string& list) {
    if (lower(list) == "all") return "ALL";
    std::string compact = join(split(list), ",");
    if (!is_plain_name(compact, "[],"))
        return failure("'{}' is not a list of nodes such as n[1-4],gpu1", list);
    return expand_hostlist(compact).map([&](const Names&) { return compact; });
}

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

class SiteReader {
  public:
    SiteReader(const Section& policy, const TimeZone& zone, Diagnostics& diagnostics)
        : policy_(policy), zone_(zone), diagnostics_(diagnostics) {}

    Site read() {
        const auto& qos = named_entries("qos", "QOS");
        const auto& accounts = named_entries("accounts", "account");
        for (const auto& entry : qos) qos_names_.push_back(lower(entry.name));
        for (const auto& entry : qos) site_.qos.push_back(read_qos(entry));
        read_default_qos();
        for (const auto& entry : named_entries("partitions", "partition"))
            site_.partitions.push_back(read_partition(entry));
        for (const auto& entry : accounts) site_.accounts.push_back(read_account(entry));
        return std::move(site_);
    }

  private:
    const std::vector<Entry>& named_entries(std::string_view key, std::string_view noun) {
        const auto& entries = entries_of(policy_.find(key), diagnostics_);
        std::unordered_set<std::string> seen;
        for (const auto& entry : entries) {
            check_name(entry.name, entry.place);
            if (!seen.insert(lower(entry.name)).second) {
                diagnostics_.error(entry.place, fmt::format("duplicate {} '{}'", noun, entry.name),
                                   "letter case does not tell names apart");
            }
        }
        return entries;
    }

    void check_name(const std::string& name, const Place& place, std::string_view also = "") {
        if (is_plain_name(name, also)) return;
        diagnostics_.error(place, fmt::format("'{}' is not a name that Slurm can hold", name),
                           name.find(' ') != std::string::npos
                               ? "separate names with commas"
                               : "use letters, digits, '_', '-' and '.'");
    }

    // With no `qos` section, the QOS are whatever the database has.
    std::string qos_reference(const Node& name) {
        std::string qos = lower(name.text);
        check_name(name.text, name.place);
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
        check_name(node->text, node->place);
        return lower(node->text);
    }

    SlurmSettings read_slurm_settings(const Section& section) {
        SlurmSettings settings;
        for (const auto& entry : entries_of(section.find("slurm"), diagnostics_)) {
            Names items;
            for (const auto& item : scalars_of(&entry.value, diagnostics_))
                items.push_back(item.text);
            settings.push_back({entry.name, join(items, ","), entry.place});
        }
        return settings;
    }

    Qos read_qos(const Entry& entry) {
        const Section section(entry.value, schemas::qos, diagnostics_);
        const auto caps = [&](const std::string& per) {
            return Caps{section.count("max_cores_per_" + per), section.count("max_gpus_per_" + per),
                        section.count("max_jobs_per_" + per)};
        };
        return {.name = lower(entry.name),
                .place = entry.place,
                .priority = section.count("priority"),
                .max_time = section.get("max_time", parse_time_limit),
                .per_job = caps("job"),
                .per_user = caps("user"),
                .per_account = caps("account"),
                .preempt = qos_references(section.find("preempt")),
                .usage_factor = section.get("usage_factor", yaml::parse_amount),
                .bank = read_funds(section.find("bank"), zone_, diagnostics_),
                .separate_fairshare = one_name(section.find("separate_fairshare")).value_or(""),
                .slurm = read_slurm_settings(section)};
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
            .max_time = section.get("max_time", parse_time_limit),
            .slurm = read_slurm_settings(section)};
        for (const auto& account : scalars_of(section.find("accounts"), diagnostics_)) {
            check_name(account.text, account.place);
            add_once(partition.accounts, lower(account.text));
        }
        return partition;
    }

    Partition read_partition(const Entry& entry) {
        const Section section(entry.value, schemas::partition, diagnostics_);
        Partition partition = read_nodes_and_access(entry.name, entry.place, section);
        partition.is_default = section.flag("default").value_or(false);
        partition.max_cores_per_user = section.count("max_cores_per_user");
        return partition;
    }

    // One above the other partitions that take its jobs, so that they try it first.
    Count tier_above_rivals(const Partition& own) const {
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
        if (!partition.priority_tier) partition.priority_tier = tier_above_rivals(partition);
        allocation.bank = read_funds(section.find("bank"), zone_, diagnostics_);
        return allocation;
    }

    // Names, a map of names to settings, or a list that mixes the two.
    void read_members(const Node* node, std::vector<Member>& members,
                      std::unordered_set<std::string>& seen) {
        const auto add = [&](Member member, const Place& place) {
            check_name(member.name, place, "@$");
            if (seen.insert(member.name).second) {
                members.push_back(std::move(member));
            } else {
                diagnostics_.error(place, fmt::format("user '{}' is listed twice", member.name));
            }
        };
        if (node == nullptr) return;
        for (const auto& item : node->items) read_members(&item, members, seen);
        for (const auto& entry : node->entries) {
            const Section section(entry.value, schemas::member, diagnostics_);
            add({entry.name, section.count("shares"), section.count("max_cores")}, entry.place);
        }
        for (auto& name : split(node->text)) add({std::move(name)}, node->place);
    }

    Account read_account(const Entry& entry) {
        const Section section(entry.value, schemas::account, diagnostics_);
        Account account{.name = lower(entry.name),
                        .place = entry.place,
                        .parent = one_name(section.find("parent")).value_or("root"),
                        .shares = section.count("shares"),
                        .groups = section.names("groups").value_or(Names()),
                        .qos = qos_references(section.find("qos")),
                        .max_cores_per_user = section.count("max_cores_per_user"),
                        .budget = read_funds(section.find("budget"), zone_, diagnostics_),
                        .slurm = read_slurm_settings(section)};
        std::unordered_set<std::string> seen;
        read_members(section.find("users"), account.users, seen);
        if (account.qos.empty()) account.qos = qos_names_;
        const bool inherits = account.qos.empty() || contains(account.qos, site_.default_qos);
        account.default_qos = one_qos(section.find("default_qos"))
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
};

}  // namespace

Site read_site(const Section& policy, const TimeZone& zone, Diagnostics& diagnostics) {
    return SiteReader(policy, zone, diagnostics).read();
}

}  // namespace slurmgate
