// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/install/install.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <system_error>
#include <vector>

#include "cli/commands/install/file_changes.hpp"
#include "cli/commands/test/runner.hpp"
#include "cli/invocation/cluster_file.hpp"
#include "cli/slurm/generated_conf.hpp"
#include "cli/slurm/paths.hpp"
#include "cli/slurm/trusted_files.hpp"
#include "common/base/files.hpp"
#include "common/base/trusted_links.hpp"
#include "common/load/sources.hpp"

namespace slurmgate {
namespace {

namespace fs = std::filesystem;

// Keeps what it reads, so that the bytes installed are the bytes that were tested.
class KeptSources : public DiskSources {
  public:
    Result<std::string> read(const std::string& path) override {
        if (const auto found = contents.find(path); found != contents.end()) return found->second;
        // The draft's author must not make root publish a file that only root can read.
        const auto file = open_through_trusted_links(path, O_RDONLY | O_NONBLOCK);
        if (!file) return failure("cannot read {}: {}", path, file.error());
        const auto opened = fmt::format("/proc/self/fd/{}", file->get());
        auto bytes = DiskSources::read(opened).map_error(
            [&](const std::string& error) { return replace_all(error, opened, path); });
        if (bytes) contents[path] = *bytes;
        return bytes;
    }

    std::map<std::string, std::string> contents;
};

struct Copy {
    std::string from;
    fs::path to;
};

// The loader puts the policy's directory before each relative path.
fs::path relative_to_policy(const Policy& policy, const std::string& path) {
    const std::string directory = fs::path(policy.files.front()).parent_path() / "";
    return fs::path(path.substr(directory.size())).lexically_normal();
}

// Files that the policy names by a relative path go with it, and the policy itself goes last.
Result<std::vector<Copy>> plan_copies(const Policy& policy, const fs::path& target,
                                      Names& left_in_place) {
    const std::string& main = policy.files.front();
    for (const auto& glob : policy.globs_named_relatively) {
        if (*relative_to_policy(policy, glob).begin() == "..")
            return failure("{} reaches outside the policy's directory; name it by an absolute path",
                           glob);
    }
    std::vector<Copy> copies;
    for (auto file = policy.files.rbegin(); *file != main; ++file) {
        if (!contains(policy.files_named_relatively, *file)) {
            left_in_place.push_back(*file);
            continue;
        }
        const fs::path relative = relative_to_policy(policy, *file);
        if (*relative.begin() == "..") {
            return failure(
                "{} lies outside the policy's directory; move it there, or name it by an absolute "
                "path",
                *file);
        }
        const fs::path to = target.parent_path() / relative;
        if (relative == target.filename())
            return failure("{} would take the place of the policy itself; rename it", *file);
        // One file may be named in two ways, as `a.txt` and from a subdirectory as `../a.txt`.
        if (std::ranges::find(copies, to, &Copy::to) == copies.end()) copies.push_back({*file, to});
    }
    copies.push_back({main, target});
    return copies;
}

Names installed_globs(const Policy& policy, const fs::path& target) {
    Names globs;
    for (const auto& glob : policy.globs_named_relatively)
        globs.push_back(target.parent_path() / relative_to_policy(policy, glob));
    return globs;
}

// The existing directories that will be written in.
Names destinations(const std::vector<Copy>& copies, Names paths) {
    for (const auto& copy : copies) paths.push_back(copy.to);
    Names directories;
    for (const fs::path path : paths) {
        fs::path directory = path.parent_path();
        for (std::error_code missing;
             fs::symlink_status(directory, missing).type() == fs::file_type::not_found;)
            directory = directory.parent_path();
        add_once(directories, directory.string());
    }
    return directories;
}

// The policy shares its directory with files that tell Slurm's daemons what to run.
Result<> check_not_slurms(const std::vector<Copy>& copies, Names paths) {
    for (const auto& copy : std::span(copies).first(copies.size() - 1)) paths.push_back(copy.to);
    Names read_by_slurm;
    const auto conf = read_slurm_conf(slurm_conf_path()).value_or(SlurmConf());
    for (const auto& entry : conf.entries) add_once(read_by_slurm, entry.place.file->path);
    for (const fs::path path : paths) {
        std::error_code missing;
        const auto status = fs::status(path, missing);
        const bool is_program = fs::is_regular_file(status) &&
                                (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
        const auto is_it = [&](const auto& file) { return fs::equivalent(path, file, missing); };
        if (is_program ||
            contains(Names{".conf", ".lua", ".key", ".jwks"}, path.extension().string()) ||
            path.parent_path().string().ends_with(".conf.d") ||
            std::ranges::any_of(read_by_slurm, is_it)) {
            return failure(
                "install leaves {} alone, since it may be a program or a file of Slurm's; give the "
                "policy's files other names",
                path.string());
        }
    }
    return {};
}

// Returns the files that it set aside: the installed policy must include none that the tested one
// did not.
Result<Names> put_in_place(const Policy& policy, const std::vector<Copy>& copies,
                           const Names& globs, const KeptSources& sources) {
    FileChanges changes;
    Names strays;
    DiskSources disk;
    Result<> done;
    for (const auto& glob : globs) {
        if (done) done = changes.make_directory(fs::path(glob).parent_path());
        for (const auto& file : expand_glob(glob, disk).value_or(Names())) {
            if (!contains(policy.files, file) &&
                std::ranges::none_of(copies, [&](const Copy& copy) { return copy.to == file; }))
                add_once(strays, file);
        }
    }
    if (done) done = check_not_slurms(copies, strays);
    for (const auto& [from, to] : copies) {
        if (done) done = changes.make_directory(to.parent_path());
        if (done) done = changes.prepare(to, sources.contents.at(from));
    }
    if (done) done = changes.replace_all_prepared();
    for (const auto& file : strays) {
        if (done) done = changes.move(file, hidden_beside(file, "old"));
    }
    if (!done) return failure("{}; {}", done.error(), changes.undo());
    changes.keep();
    return strays;
}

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
            "run 'slurmgate apply'; next time, 'apply -f FILE' before 'install FILE'");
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
    invocation.document.set("installed", false);
    const fs::path target = fs::absolute(invocation.policy_path);
    invocation.policy_path = invocation.value("FILE").value();
    KeptSources sources;
    const auto loaded = invocation.load_policy(sources);
    if (!loaded) return loaded.error();
    const Policy& policy = **loaded;
    const auto cluster = read_cluster_file(invocation, policy.settings.timezone);
    if (!cluster) return cluster.error();
    if (!run_policy_tests(policy, *cluster, invocation)) {
        return invocation.fail(Exit::finding, "a test failed, so nothing was installed");
    }
    Names must_be_trusted{target.parent_path()};
    const auto copies = plan_copies(policy, target, must_be_trusted);
    if (!copies) return tl::make_unexpected(copies.error());
    const Names globs = installed_globs(policy, target);
    for (const auto& directory : destinations(*copies, globs)) add_once(must_be_trusted, directory);
    const auto strays = check_trusted_by_controller(must_be_trusted).and_then([&] {
        return put_in_place(policy, *copies, globs, sources);
    });
    if (!strays) return tl::make_unexpected(strays.error());
    for (const auto& file : *strays) {
        invocation.print("The new policy lacks {}, which is now {}.\n", file,
                         hidden_beside(file, "old").filename().string());
    }
    invocation.document.set("installed", true).set("path", target.string());
    invocation.print("Installed {}. A running controller follows its rules within 3 seconds.\n",
                     target.string());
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
