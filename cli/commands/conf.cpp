// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "cli/accounting/database.hpp"
#include "cli/commands/commands.hpp"
#include "cli/slurm/generated_conf.hpp"
#include "cli/slurm/paths.hpp"
#include "cli/slurm/plugstack.hpp"
#include "common/base/files.hpp"
#include "common/load/sources.hpp"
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

Result<> write_plugstack(const std::string& path, const Strings& ours) {
    std::error_code error;
    const std::string real = std::filesystem::weakly_canonical(path, error);
    for (const auto& line : stack_lines(path)) {
        if (line.file != path &&
            std::filesystem::path(line.plugin).filename() == Installation::spank_plugin)
            return failure("{} loads {} too; remove that line first", line.file,
                           Installation::spank_plugin);
    }
    struct stat status {};
    const bool exists = stat(real.c_str(), &status) == 0;
    constexpr mode_t readable_by_all = 0644;
    return (exists ? read_file(real, max_file_size) : std::string())
        .and_then([&](const std::string& text) {
            return replace_file(real, with_lines_first(text, ours),
                                exists ? status.st_mode & ALLPERMS : readable_by_all);
        });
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
    const auto conf = read_slurm_conf(slurm_conf_path());
    const bool writes = invocation.has("--write");
    if (writes && !conf) return tl::make_unexpected(conf.error());
    if (const auto pyxis = conf && !writes
                               ? pyxis_line_too_early(stack_lines(plugstack_path(*conf)))
                               : std::nullopt)
        diagnostics.warning(
            {}, fmt::format("these lines must come before that of pyxis in {}", pyxis->file),
            "--write puts them there");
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
    invocation.document.set("lines", lines);
    if (!writes) {
        invocation.print("{}\n", join(lines, "\n"));
        return Exit::fine;
    }
    return write_plugstack(plugstack_path(*conf), lines).map([&] {
        invocation.print("Wrote {}.\n", printable(plugstack_path(*conf)));
        return Exit::fine;
    });
}

}  // namespace

Command conf_command() {
    return {.name = "conf",
            .help = "Print the lines that Slurm's configuration needs",
            .subcommands = {
                {.name = "slurm",
                 .help = "For slurm.conf; apply writes them to slurmgate.conf",
                 .run = conf_slurm},
                {.name = "plugstack",
                 .help = "For plugstack.conf, to switch on --benchmark and PBS_*",
                 .parameters = {{Parameter::Kind::flag, "--write",
                                 "Put them first in plugstack.conf, in place of the old ones"}},
                 .run = conf_plugstack}}};
}

}  // namespace slurmgate
