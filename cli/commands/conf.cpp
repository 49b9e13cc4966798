// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "cli/accounting/database.hpp"
#include "cli/commands/commands.hpp"
#include "cli/slurm/generated_conf.hpp"
#include "cli/slurm/paths.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {
namespace {

void warn_if_unusable(const Installation& installation, const char* plugin,
                      Diagnostics& diagnostics) {
    if (const auto usable = installation.check_plugin(plugin); !usable) {
        diagnostics.warning(
            {}, usable.error(),
            fmt::format(
                "install slurmgate-{}, or all of slurmgate under a prefix such as /usr/local",
                std::string_view(plugin).starts_with("spank") ? "node" : "controller"));
    }
}

Result<Names> missing_qos(Names named, const SlurmConf& conf) {
    if (named.empty()) return named;
    auto database = Database::connect(conf);
    if (!database) return tl::make_unexpected(database.error());
    return database->qos_names().map([&](const Names& present) {
        std::erase_if(named, [&](const auto& name) { return contains(present, name); });
        return named;
    });
}

Result<Exit> conf_slurm(Invocation& invocation) {
    const auto policy = invocation.load_policy();
    if (!policy) return policy.error();
    const Site& site = (*policy)->site;

    Diagnostics diagnostics;
    Result<SlurmConf> conf;
    if (site.all_partitions().empty() && access(slurm_conf_path().c_str(), F_OK) != 0) {
        diagnostics.warning({}, fmt::format("there is no {}, so these lines do not take in your "
                                            "site's own settings",
                                            slurm_conf_path()));
    } else {
        conf = read_slurm_conf(slurm_conf_path());
    }
    const auto nodes = conf.and_then(node_inventory);
    if (!nodes) return tl::make_unexpected(nodes.error());

    const auto installation = this_installation();
    const auto generated = generate_conf(site, *conf, *nodes, installation, diagnostics);
    if (generated.sets("PluginDir")) {
        warn_if_unusable(installation, Installation::job_submit_plugin, diagnostics);
    }
    invocation.report(diagnostics);
    if (diagnostics.has_errors()) {
        return invocation.fail(Exit::finding, "slurmctld would not start with this policy's lines");
    }
    // Before printing: slurm.conf may include the very file that the output goes to.
    const auto missing = missing_qos(generated.qos, *conf);
    invocation.print("{}", generated.text);
    invocation.document.set("lines", split(generated.text, "\n"));
    if (!missing) return tl::make_unexpected(missing.error());
    invocation.document.set("missing_qos", *missing);
    if (missing->empty()) return Exit::fine;
    return invocation.fail(
        Exit::finding, fmt::format("the database lacks QOS {}, so slurmctld would not start with "
                                   "these lines; run 'slurmgate apply' first",
                                   join(*missing)));
}

Result<Exit> conf_plugstack(Invocation& invocation) {
    Arguments arguments;
    bool pbs = false;
    // The benchmark plugin also works without a policy.
    if (invocation.policy_path != installed_policy_path() ||
        access(invocation.policy_path.c_str(), F_OK) == 0) {
        const auto policy = invocation.load_policy();
        if (!policy) return policy.error();
        arguments = (*policy)->benchmark.value_or(Names());
        // An audit translates nothing, so sbatch must keep reading every script itself.
        pbs = (*policy)->settings.pbs && (*policy)->settings.mode == Mode::enforce;
    }
    const auto installation = this_installation();
    Diagnostics diagnostics;
    warn_if_unusable(installation, Installation::spank_plugin, diagnostics);
    if (pbs) warn_if_unusable(installation, Installation::pbs_plugin, diagnostics);
    invocation.report(diagnostics);
    auto line = fmt::format("optional {}/{}", installation.plugin_dir, Installation::spank_plugin);
    for (const auto& argument : arguments) line += " " + argument;
    Strings lines;
    if (pbs) {
        lines = {fmt::format("optional {}/spank_pbs.so", installation.slurm_plugin_dir),
                 fmt::format("optional {}/{}", installation.plugin_dir, Installation::pbs_plugin)};
    }
    // Last, so that arguments can be appended to the output.
    lines.push_back(line);
    invocation.print("{}\n", join(lines, "\n"));
    invocation.document.set("lines", lines);
    return Exit::fine;
}

}  // namespace

Command conf_command() {
    return {.name = "conf",
            .help = "Print the lines that Slurm's configuration needs",
            .subcommands = {{.name = "slurm",
                             .help = "For slurm.conf; apply writes them to slurmgate.conf",
                             .run = conf_slurm},
                            {.name = "plugstack",
                             .help = "For plugstack.conf, to switch on --benchmark and PBS_*",
                             .run = conf_plugstack}}};
}

}  // namespace slurmgate
