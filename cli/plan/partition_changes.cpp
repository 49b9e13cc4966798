// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/plan/partition_changes.hpp"

#include "cli/slurm/partition_checks.hpp"
#include "cli/slurm/partition_request.hpp"

namespace slurmgate {
namespace {

using Lines = std::map<std::string, const PartitionLine*>;

Lines by_name(const std::vector<PartitionLine>& lines) {
    Lines named;
    for (const auto& line : lines) named[line.name] = &line;
    return named;
}

class PartitionComparer {
  public:
    PartitionComparer(const PartitionFiles& files, const RunningCluster& running)
        : files_(files),
          running_(running),
          site_defaults_(generated_defaults(files.conf)),
          defaults_(filled_from(slurms_defaults(files.conf), in_force(site_defaults_))) {
        for (const auto& node : std::span(running.nodes->node_array, running.nodes->record_count))
            running_nodes_.emplace(bridge::view_of(node.name));
    }

    PartitionChange addition(const PartitionLine& line) const {
        const PartitionLine own = in_force(filled_from(site_defaults_, line));
        PartitionChange change{PartitionChange::Action::add, filled_from(defaults_, own)};
        // A new partition would otherwise need one node at least.
        Names keys{"MinNodes"};
        for (const auto& [key, value] : own.attributes) add_once(keys, key);
        sort_keys(keys, change);
        return change;
    }

    PartitionChange difference(const PartitionLine& line, const PartitionLine* old_line,
                               const PartitionLine& running) const {
        PartitionLine wanted = in_force(line);
        const PartitionLine old = old_line != nullptr ? in_force(*old_line) : PartitionLine();
        for (const auto& [key, value] : old.attributes) {
            if (!wanted.has(key)) wanted.set(key, defaults_.attribute(key));
        }
        Names keys = drifting_keys(wanted, running);
        // slurmctld keeps Exclusive=NODE as a value of OverSubscribe.
        if (contains(keys, "Exclusive") && !wanted.has("OverSubscribe")) {
            wanted.set("OverSubscribe", "NO");
            keys.emplace_back("OverSubscribe");
        }
        // These two follow the policy only when the policy changes them.
        if (old_line != nullptr && state_of(wanted) != state_of(old) &&
            state_of(wanted) != state_of(running))
            keys.emplace_back("State");
        if (wanted.attribute("Nodes") != old.attribute("Nodes") &&
            nodes_of(wanted) != nodes_of(running))
            add_once(keys, "Nodes");
        PartitionChange change{PartitionChange::Action::change, running};
        for (const auto& key : keys) {
            change.line.set(key, wanted.attribute(key));
            // A figure for each CPU takes the place of one for each node.
            if (key.ends_with("MemPerCPU") && parse_count(wanted.attribute(key)))
                change.line.set(replace_all(key, "CPU", "Node"), "UNLIMITED");
        }
        sort_keys(keys, change);
        return change;
    }

  private:
    std::string state_of(const PartitionLine& line) const {
        return lower((line.has("State") ? line : defaults_).attribute("State"));
    }

    std::set<std::string> nodes_of(const PartitionLine& line) const {
        const Names nodes = nodes_in(line.attribute("Nodes"), files_.conf, files_.nodes);
        return {nodes.begin(), nodes.end()};
    }

    // slurmctld refuses a node or a TRES that it has not read from slurm.conf yet.
    bool is_known(const std::string& key, const PartitionLine& line) const {
        if (lower(key) == "nodes") return std::ranges::includes(running_nodes_, nodes_of(line));
        if (lower(key) != "tresbillingweights") return true;
        return std::ranges::all_of(billed_tres(line.attribute(key)), [&](const auto& tres) {
            return running_.accounting.tres.contains(tres);
        });
    }

    void sort_keys(const Names& keys, PartitionChange& change) const {
        for (const auto& key : keys) {
            // `in_force` has put it in terms of other keys.
            if (key == "Exclusive") continue;
            const bool is_live =
                can_set_live(key, change.line.attribute(key)) && is_known(key, change.line);
            (is_live ? change.live_keys : change.reread_keys).push_back(key);
        }
    }

    const PartitionFiles& files_;
    const RunningCluster& running_;
    PartitionLine site_defaults_;
    PartitionLine defaults_;
    std::set<std::string> running_nodes_;
};

}  // namespace

PartitionLine filled_from(const PartitionLine& defaults, PartitionLine line) {
    for (const auto& [key, value] : defaults.attributes) {
        if (!line.has(key)) line.attributes.emplace_back(key, value);
    }
    return line;
}

PartitionChanges compare_partitions(const PartitionFiles& files, const RunningCluster& running) {
    const PartitionComparer comparer(files, running);
    const Lines present = by_name(running.partitions);
    Lines gone = by_name(files.old_lines);
    PartitionChanges changes;
    for (const auto& line : files.new_lines) {
        const auto old = gone.extract(line.name);
        auto change =
            present.contains(line.name)
                ? comparer.difference(line, old ? old.mapped() : nullptr, *present.at(line.name))
                : comparer.addition(line);
        if (!change.live_keys.empty() || !change.reread_keys.empty())
            changes.push_back(std::move(change));
    }
    for (const auto* entry : files.conf.all("PartitionName")) gone.erase(entry->value);
    for (const auto& [name, line] : gone) {
        if (present.contains(name)) changes.push_back({PartitionChange::Action::remove, *line});
    }
    return changes;
}

std::vector<PartitionLine> changed_by(const PartitionChanges& changes,
                                      std::vector<PartitionLine> lines) {
    std::set<std::string> replaced;
    bool has_new_default = false;
    for (const auto& change : changes) {
        replaced.insert(change.line.name);
        has_new_default |= change.action != PartitionChange::Action::remove &&
                           is_yes(change.line.attribute("Default"));
    }
    std::erase_if(lines, [&](const auto& line) { return replaced.contains(line.name); });
    for (auto& line : lines) {
        if (has_new_default) line.set("Default", "NO");
    }
    for (const auto& change : changes) {
        if (change.action != PartitionChange::Action::remove) lines.push_back(change.line);
    }
    return lines;
}

}  // namespace slurmgate
