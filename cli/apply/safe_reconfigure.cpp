// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/apply/safe_reconfigure.hpp"

#include "bridge/api/hostlist.hpp"
#include "cli/slurm/partition_request.hpp"
#include "common/base/files.hpp"

namespace slurmgate {
namespace {

// A file that slurmctld refuses has stopped it, or would at its next start.
Result<> restore_old_conf(const Plan& plan, const std::string& reason) {
    GeneratedConf old{.text = plan.old_text};
    // A partition that was made in place may have jobs by now.
    const Names had = partitions_in(plan.old_text);
    for (const auto& [action, line, live_keys, reread_keys] : plan.partitions) {
        if (action != PartitionChange::Action::add || contains(had, line.name)) continue;
        PartitionLine live{line.name};
        for (const auto& key : live_keys) live.set(key, line.attribute(key));
        old.keep(std::move(live));
    }
    const auto restored = replace_file(plan.generated_path, old.text, generated_conf_mode);
    return failure("slurmctld did not take its new configuration: {}; {}; see its log{}", reason,
                   restored ? fmt::format("the previous {} is back in place", generated_conf_name)
                            : "the previous file could not be put back: " + restored.error(),
                   controller_is_up(plan.conf) ? "" : ", and start it again, since it has stopped");
}

// KeepPartInfo leaves out some settings, such as those of memory.
Result<> restore_partitions(const std::vector<PartitionLine>& before) {
    return running_partitions().and_then(
        [&](const std::vector<PartitionLine>& running) -> Result<> {
            for (const auto& line : before) {
                const PartitionLine* now = find_named(running, line.name);
                Names keys = now != nullptr ? drifting_keys(line, *now) : Names();
                std::erase_if(
                    keys, [&](const auto& key) { return !can_set_live(key, line.attribute(key)); });
                if (const auto done = keys.empty() ? Result<>() : update_partition(line, keys);
                    !done)
                    return failure("partition {} has lost its {} in the reconfigure: {}", line.name,
                                   join(keys), done.error());
            }
            return {};
        });
}

Result<> restore_nodes(const Plan& plan, const std::map<std::string, NodeSettings>& before) {
    for (const auto& made : plan.manual_changes) {
        if (made.kind != ManualChange::Kind::node_setting) continue;
        for (const auto& name : bridge::expand_hostlist(made.name).value_or(Names())) {
            if (const auto done = update_node(name, before.at(name)); !done)
                return failure("node {} has lost its features or weight in the reconfigure: {}",
                               name, done.error());
        }
    }
    return {};
}

/// The plan may be minutes old, in which an admin may have closed a partition.
Result<> renew_hand_made(Plan& plan, std::vector<PartitionLine> partitions,
                         const std::map<std::string, NodeSettings>& nodes) {
    for (const auto& change : plan.partitions) {
        PartitionLine* line = find_named(partitions, change.line.name);
        for (const auto& key : line != nullptr ? change.reread_keys : Names())
            line->set(key, change.line.attribute(key));
    }
    plan.manual_changes = find_manual_changes(plan.partition_files(), partitions, nodes);
    for (const auto& made : plan.manual_changes) {
        if (plan.undoes(made) && !plan.options.undoes_hand_changes)
            return failure("slurmctld is not reconfigured, since now {}; run apply again",
                           made.text);
    }
    return {};
}

}  // namespace

Result<> safe_reconfigure(Plan& plan) {
    const auto partitions = running_partitions();
    if (!partitions) return tl::make_unexpected(partitions.error());
    const auto nodes = running_nodes();
    if (!nodes) return tl::make_unexpected(nodes.error());
    if (auto renewed = renew_hand_made(plan, *partitions, *nodes); !renewed) return renewed;
    // The flag must not stay in the file, or an admin's reconfigure would ignore their own edits.
    const std::string flag =
        flag_that_keeps(plan.manual_changes, plan.activation.rereads_partitions);
    const auto write = [&](const std::string& text) {
        return flag.empty() ? Result<>()
                            : replace_file(plan.generated_path, text, generated_conf_mode);
    };
    const std::string flags = join(split(flag + "," + plan.conf.value("ReconfigFlags")), ",");
    auto done = write(fmt::format("{}ReconfigFlags={}\n", plan.generated.text, flags));
    if (!done) return done;
    if (done = reconfigure(); !done) return restore_old_conf(plan, done.error());
    done = write(plan.generated.text);
    if (done && flag == "KeepPartInfo") done = restore_partitions(*partitions);
    return done.and_then([&] { return restore_nodes(plan, *nodes); });
}

}  // namespace slurmgate
