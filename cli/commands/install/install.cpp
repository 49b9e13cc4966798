// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/install/install.hpp"

#include "cli/commands/install/installer.hpp"
#include "cli/invocation/cluster_file.hpp"
#include "cli/slurm/generated_conf.hpp"
#include "cli/slurm/paths.hpp"
#include "common/base/files.hpp"
#include "common/load/sources.hpp"

namespace slurmgate {
namespace {

void warn_of_unapplied_partitions(const Site& site, const SlurmConf& conf, Diagnostics& warnings) {
    const auto generated =
        read_file(beside_slurm_conf(generated_conf_name), max_file_size).value_or("");
    const Names applied = partitions_in(generated);
    const auto declared = site_partitions(conf);
    for (const auto* partition : site.all_partitions()) {
        if (contains(applied, partition->name) || find_named(declared, partition->name)) continue;
        warnings.warning(
            partition->place,
            fmt::format("Slurm has no partition {} yet, and no job can go there", partition->name),
            "run 'slurmgate apply'; next time, 'slurmgate deploy FILE' does both in their order");
    }
}

void warn_of_what_slurm_lacks(const Site& site, Invocation& invocation) {
    const auto conf = read_slurm_conf(slurm_conf_path());
    const auto nodes = conf.and_then(node_inventory);
    if (!nodes) return;
    Diagnostics warnings;
    warn_of_unapplied_partitions(site, *conf, warnings);
    Diagnostics found;
    generate_conf(site, *conf, *nodes, this_installation(), found);
    for (const auto& [severity, place, message, help] : found.sorted()) {
        if (severity == Severity::error)
            warnings.warning(place, "apply will refuse: " + message, help);
    }
    invocation.report(warnings);
    if (site.uses_database() && !conf->uses_slurmdbd())
        invocation.print("apply will refuse: {}.\n", needs_slurmdbd);
}

Result<Exit> install(Invocation& invocation) {
    invocation.document.set("changed", false);
    PolicyInstaller installer(invocation);
    if (auto exit = installer.prepare(); exit != Exit::fine) return exit;
    const auto changed = installer.install();
    if (!changed) return tl::make_unexpected(changed.error());
    invocation.document.set("changed", *changed);
    if (!*changed) return Exit::fine;
    invocation.print("A running controller follows its rules within 3 seconds.\n");
    const Policy& policy = installer.policy();
    if (policy.site.uses_database() || !policy.site.partitions.empty()) {
        warn_of_what_slurm_lacks(policy.site, invocation);
        invocation.print(
            "If its qos, accounts or partitions are not applied yet, now run: slurmgate apply\n");
    }
    return Exit::fine;
}

}  // namespace

Command install_command() {
    return {.name = "install",
            .help = "Check and test FILE, then make it the policy in one step",
            .parameters = {{Parameter::Kind::positional, "FILE", "The new policy", "", true},
                           cluster_parameter()},
            .run = install};
}

}  // namespace slurmgate
