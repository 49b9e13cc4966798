// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/generated_conf.hpp"

#include <algorithm>

#include "cli/slurm/partition_checks.hpp"

namespace slurmgate {
namespace {

using Kind = Requirement::Kind;

constexpr std::string_view partition_key = "PartitionName=";

/// What the policy asks of Slurm's scheduler.
struct Features {
    bool limits = false;
    bool gpu_limits = false;
    bool banks = false;
    bool priorities = false;
    bool shares = false;
    bool preemption = false;
    /// Where the policy first caps memory.
    std::optional<Place> memory_cap;
    /// The TRES that the policy limits or bills, and Slurm does not track by itself.
    Names tres;
};

Features features_of(const Site& site, const NodeInventory& nodes = {}) {
    Features uses;
    const auto note_settings = [&](const SlurmSettings& settings) {
        for (const auto& [key, value, place] : settings) {
            uses.limits |=
                key.starts_with("Grp") || key.starts_with("Max") || key.starts_with("MinTRES");
            const auto tres = key.substr(key.find('/') + 1);
            if (tres == "mem" && !value.empty() && !uses.memory_cap) uses.memory_cap = place;
            if (tres.starts_with("gres/") || tres.starts_with("license/"))
                add_once(uses.tres, tres);
            // Slurm counts a type only as part of its resource.
            if (tres.starts_with("gres/")) add_once(uses.tres, tres.substr(0, tres.find(':')));
        }
    };
    const auto note_bank = [&](const std::optional<Funds>& funds) {
        if (!funds) return;
        uses.banks = uses.limits = true;
        uses.gpu_limits |= funds->in(gpu_hours) != nullptr;
    };
    for (const auto& qos : site.qos) {
        uses.limits |= qos.max_time.has_value();
        note_bank(qos.bank);
        note_settings(qos.slurm);
        uses.priorities |= qos.priority.has_value();
        uses.preemption |= !qos.preempt.empty();
    }
    for (const auto* partition : site.all_partitions()) {
        note_settings(partition->caps);
        const auto* weights = find_named(partition->slurm, "TRESBillingWeights");
        for (const auto& tres : weights != nullptr ? billed_tres(weights->value) : Names())
            add_once(uses.tres, tres);
    }
    for (const auto& account : site.accounts) {
        uses.shares |= account.shares.has_value();
        note_settings(account.member_caps);
        for (const auto& user : account.users) {
            uses.shares |= user.shares.has_value();
            note_settings(user.slurm);
            for (const auto& partition : user.partitions) note_settings(partition.slurm);
        }
        uses.gpu_limits |= account.budget && account.budget->in(gpu_hours) != nullptr;
        note_settings(account.slurm);
        if (!account.allocation) continue;
        note_bank(account.allocation->bank);
        note_settings(account.allocation->slurm);
        uses.limits |= account.allocation->max_cores.has_value();
    }
    // A job's record has only the resources that Slurm counts.
    for (const auto& tres : nodes.gres) {
        if (site.prices_gres || (site.prices_gpus && tres == "gres/gpu")) add_once(uses.tres, tres);
    }
    if (uses.gpu_limits) add_once(uses.tres, "gres/gpu");
    std::sort(uses.tres.begin(), uses.tres.end());
    return uses;
}

std::vector<Requirement> requirements_of(const Site& site, const NodeInventory& nodes,
                                         const Installation& installation) {
    const auto uses = features_of(site, nodes);
    Names enforced;
    if (site.uses_database() || uses.limits) enforced.emplace_back("associations");
    if (uses.limits) enforced.emplace_back("limits");
    if (!site.qos.empty()) enforced.emplace_back("qos");
    if (uses.banks) enforced.emplace_back("safe");

    std::vector<Requirement> all;
    const auto when = [&](bool needed, Requirement requirement) {
        // Slurm does not start with only one of the two.
        const std::string key = requirement.key == "PreemptMode" ? "PreemptType" : requirement.key;
        if (needed && !contains(site.kept_settings, key)) all.push_back(std::move(requirement));
    };
    when(true, {"PluginDir", Kind::listed, installation.plugin_dir, true});
    when(true, {"JobSubmitPlugins", Kind::listed, "slurmgate"});
    when(!enforced.empty(), {"AccountingStorageEnforce", Kind::listed, join(enforced, ","), true});
    when(!uses.tres.empty(), {"AccountingStorageTRES", Kind::listed, join(uses.tres, ","), true});
    // This plugin is also the one that charges running jobs to a bank.
    when(uses.priorities || uses.shares || uses.banks,
         {"PriorityType", Kind::exactly, "priority/multifactor", true});
    when(uses.priorities, {"PriorityWeightQOS", Kind::switched_on, "100000"});
    when(uses.shares, {"PriorityWeightFairshare", Kind::switched_on, "10000"});
    when(uses.preemption, {"PreemptType", Kind::exactly, "preempt/qos"});
    when(uses.preemption, {"PreemptMode", Kind::switched_on, "REQUEUE"});
    return all;
}

/// The items of a list, with those that Slurm takes them to imply.
Names implied_by(std::string_view key, Strings items) {
    if (key == "JobSubmitPlugins") {
        for (auto& item : items) item = replace_all(item, "job_submit/", "");
    }
    if (key == "AccountingStorageTRES") return split(lower(join(items)));
    if (key != "AccountingStorageEnforce") return items;
    items = split(lower(join(items)));
    if (contains(items, "all")) items.insert(items.end(), {"qos", "safe"});
    if (contains(items, "safe") || contains(items, "2")) items.emplace_back("limits");
    for (const char* word : {"1", "limits", "qos", "wckeys"}) {
        if (contains(items, word)) add_once(items, "associations");
    }
    return items;
}

void report_clash(const ConfEntry& theirs, const Requirement& requirement, const std::string& value,
                  Diagnostics& diagnostics) {
    const auto ours = fmt::format("{}={}", requirement.key, value);
    if (!theirs.follows_generated) {
        diagnostics.warning(theirs.place,
                            fmt::format("{} replaces this with {}, and Slurm will log the repeated "
                                        "key as an error",
                                        generated_conf_name, ours),
                            "to avoid that, change this line to " + ours);
        return;
    }
    const auto message =
        fmt::format("this line undoes {} in {}, which the policy needs", ours, generated_conf_name);
    const auto help = fmt::format("change it to {}, or move 'Include {}' to the end of slurm.conf",
                                  ours, generated_conf_name);
    // No Slurm program starts if only one of PreemptType and PreemptMode is on.
    if (requirement.key.starts_with("Preempt")) {
        diagnostics.error(theirs.place, message, help);
    } else {
        diagnostics.warning(theirs.place, message, help);
    }
}

void add_setting(const Requirement& requirement, const std::string& fallback, const SlurmConf& conf,
                 GeneratedConf& generated, Diagnostics& diagnostics) {
    const auto* theirs = conf.find(requirement.key);
    const auto& current = theirs != nullptr ? theirs->value : fallback;
    const auto value = requirement.merged_with(current);
    const bool met = value == current;
    // Slurm logs an error for a repeated key, even with the same value.
    generated.text += met ? fmt::format("# Set already: {}={}\n", requirement.key, value)
                          : fmt::format("{}={}\n", requirement.key, value);
    if (theirs != nullptr && !met) report_clash(*theirs, requirement, value, diagnostics);
    if (met || theirs == nullptr || !theirs->follows_generated) {
        generated.requirements.push_back(requirement);
    }
}

/// Whether slurm.conf declares the partition too, which is an error unless both say the same.
bool stands_in_slurm_conf(const Partition& partition, const PartitionLine& ours,
                          const std::vector<SitePartition>& declared, Diagnostics& diagnostics) {
    if (const auto* theirs = find_named(declared, partition.name)) {
        auto line = ours;
        line.attributes.insert(line.attributes.end(), theirs->defaults.attributes.begin(),
                               theirs->defaults.attributes.end());
        if (const auto keys = differing_keys(line, theirs->line); !keys.empty()) {
            diagnostics.error(
                theirs->entry->place,
                fmt::format("partition {} is also in the policy, at {}, and differs in {}",
                            partition.name, partition.place.to_text(), join(keys)),
                "remove this line, and apply will write the partition to slurmgate.conf");
        }
        return true;
    }
    for (const auto& theirs : declared) {
        if (!partition.is_default || !is_yes(theirs.line.attribute("default"))) continue;
        diagnostics.warning(
            theirs.entry->place,
            fmt::format("the policy's default partition is {}; of the two, Slurm takes {}",
                        partition.name,
                        theirs.entry->follows_generated ? theirs.name : partition.name),
            "remove Default=YES from this line");
    }
    return false;
}

void check_memory_caps(const Site& site, const SlurmConf& conf, Diagnostics& diagnostics) {
    const auto parameters = conf.value("SelectTypeParameters");
    if (parameters.empty() || lower(parameters).find("memory") != std::string::npos) return;
    if (const auto place = features_of(site).memory_cap) {
        diagnostics.warning(*place,
                            fmt::format("with SelectTypeParameters={}, Slurm does not count "
                                        "memory, so running jobs may exceed this cap",
                                        parameters),
                            "use a value with Memory in slurm.conf, such as CR_Core_Memory");
    }
}

void add_partition(const Partition& partition, const std::string& own_qos, bool hidden,
                   const std::vector<SitePartition>& of_site, GeneratedConf& generated,
                   Diagnostics& diagnostics) {
    const auto time = [](const std::optional<Duration>& duration) {
        return duration ? to_slurm_text(duration->rounded_up_to_minutes()) : std::string();
    };
    const std::pair<const char*, std::string> attributes[] = {
        {"Nodes", replace_all(partition.nodes, " ", "")},
        {"Default", partition.is_default ? "YES" : ""},
        {"Hidden", hidden ? "YES" : ""},
        {"PriorityTier", partition.priority_tier ? std::to_string(*partition.priority_tier) : ""},
        {"DefaultTime", time(partition.default_time)},
        {"MaxTime", time(partition.max_time)},
        {"AllowAccounts", join(partition.accounts, ",")},
        {"AllowQos", join(partition.qos, ",")},
        {"QOS", own_qos},
    };
    auto& line = generated.partitions.emplace_back(PartitionLine{partition.name});
    for (const auto& [key, value] : attributes) {
        if (!value.empty()) line.attributes.emplace_back(key, value);
    }
    for (const auto& [key, value, place] : partition.slurm)
        line.attributes.emplace_back(key, value);
    if (!stands_in_slurm_conf(partition, line, of_site, diagnostics))
        generated.text += line.to_text() + "\n";
}

}  // namespace

std::string Requirement::merged_with(const std::string& current) const {
    if (kind == Kind::exactly) return value;
    if (kind == Kind::switched_on) {
        // GANG and WITHIN qualify a PreemptMode without being one.
        auto items = split(current);
        std::erase_if(items, [](const auto& item) { return item == "0" || lower(item) == "off"; });
        const bool on = std::any_of(items.begin(), items.end(), [](const auto& item) {
            return lower(item) != "gang" && lower(item) != "within";
        });
        if (on) return current;
        items.insert(items.begin(), value);
        return join(items, ",");
    }
    const auto* separator = key == "PluginDir" ? ":" : ",";
    auto items = split(current, separator);
    std::erase_if(items, [](const auto& item) { return item == "0" || lower(item) == "none"; });
    const auto present = implied_by(key, items);
    const auto count = items.size();
    for (const auto& item : split(value, separator)) {
        if (!contains(present, item) && !contains(present, item + "/")) items.push_back(item);
    }
    return items.size() == count ? current : join(items, separator);
}

bool GeneratedConf::sets(std::string_view key) const {
    return text.find(fmt::format("\n{}=", key)) != std::string::npos;
}

void GeneratedConf::keep(PartitionLine line) {
    std::erase_if(line.attributes,
                  [](const auto& attribute) { return attribute.first == "Default"; });
    text += line.to_text() + "\n";
    partitions.push_back(std::move(line));
}

GeneratedConf generate_conf(const Site& site, const SlurmConf& conf, const NodeInventory& nodes,
                            const Installation& installation, Diagnostics& diagnostics) {
    GeneratedConf generated{.text = generated_conf_heading};
    for (const auto& requirement : requirements_of(site, nodes, installation)) {
        add_setting(requirement,
                    requirement.key == "PluginDir" ? installation.slurm_plugin_dir : "", conf,
                    generated, diagnostics);
    }
    const auto of_site = site_partitions(conf);
    for (const auto& partition : site.partitions) {
        add_partition(partition, partition.caps.empty() ? "" : partition.cap_qos(), false, of_site,
                      generated, diagnostics);
    }
    for (const auto& account : site.accounts) {
        if (!account.allocation) continue;
        add_partition(account.allocation->partition, account.allocation->bank_qos, true, of_site,
                      generated, diagnostics);
    }
    generated.qos = qos_named_by(generated.partitions);
    for (const auto* partition : site.all_partitions())
        check_partition(*partition, nodes, diagnostics);
    check_memory_caps(site, conf, diagnostics);
    if (conf.generated_includes.size() > 1) {
        diagnostics.error(conf.generated_includes.back(),
                          fmt::format("{} is included twice", generated_conf_name),
                          "remove the line at " + conf.generated_includes.front().to_text());
    }
    return generated;
}

Names partitions_in(std::string_view text) {
    Names names;
    for (const auto& word : split(text, " \n")) {
        if (word.starts_with(partition_key)) names.push_back(word.substr(partition_key.size()));
    }
    return names;
}

}  // namespace slurmgate
