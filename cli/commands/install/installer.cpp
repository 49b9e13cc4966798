// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/install/installer.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <span>
#include <system_error>

#include "cli/commands/install/file_changes.hpp"
#include "cli/commands/test/runner.hpp"
#include "cli/invocation/cluster_file.hpp"
#include "cli/slurm/paths.hpp"
#include "cli/slurm/slurm_conf.hpp"
#include "cli/slurm/trusted_files.hpp"
#include "common/base/files.hpp"
#include "common/base/trusted_links.hpp"

namespace slurmgate {
namespace {

namespace fs = std::filesystem;
using Copy = PolicyInstaller::Copy;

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

}  // namespace

Result<std::string> PolicyInstaller::KeptSources::read(const std::string& path) {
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

Result<Exit> PolicyInstaller::prepare() {
    invocation_.document.set("installed", false);
    invocation_.policy_path = invocation_.value("FILE").value();
    const auto loaded = invocation_.load_policy(sources_);
    if (!loaded) return loaded.error();
    policy_ = *loaded;
    const auto cluster = read_cluster_file(invocation_, policy_->settings.timezone);
    if (!cluster) return cluster.error();
    if (!run_policy_tests(*policy_, *cluster, invocation_))
        return invocation_.fail(Exit::finding, "a test failed, so nothing was installed");
    return plan_changes().map([] { return Exit::fine; });
}

Result<> PolicyInstaller::plan_changes() {
    Names must_be_trusted{target_.parent_path()};
    auto copies = plan_copies(*policy_, target_, must_be_trusted);
    if (!copies) return tl::make_unexpected(copies.error());
    copies_ = std::move(*copies);
    globs_ = installed_globs(*policy_, target_);
    for (const auto& directory : destinations(copies_, globs_))
        add_once(must_be_trusted, directory);
    DiskSources disk;
    for (const auto& glob : globs_) {
        for (const auto& file : expand_glob(glob, disk).value_or(Names())) {
            if (!contains(policy_->files, file) &&
                std::ranges::count(copies_, fs::path(file), &Copy::to) == 0)
                add_once(strays_, file);
        }
    }
    return check_trusted_by_controller(must_be_trusted).and_then([&] {
        return check_not_slurms(copies_, strays_);
    });
}

bool PolicyInstaller::is_in_place(const Copy& copy) const {
    constexpr mode_t as_installed = S_IFREG | 0644;
    struct stat status {};
    return lstat(copy.to.c_str(), &status) == 0 && status.st_mode == as_installed &&
           status.st_uid == geteuid() &&
           DiskSources().read(copy.to) == sources_.contents.at(copy.from);
}

Result<bool> PolicyInstaller::install() {
    std::erase_if(copies_, [&](const Copy& copy) { return is_in_place(copy); });
    FileChanges changes;
    Result<> done;
    for (const auto& glob : globs_) {
        if (done) done = changes.make_directory(fs::path(glob).parent_path());
    }
    for (const auto& [from, to] : copies_) {
        if (done) done = changes.make_directory(to.parent_path());
        if (done) done = changes.prepare(to, sources_.contents.at(from));
    }
    if (done) done = changes.replace_all_prepared();
    for (const auto& file : strays_) {
        if (done) done = changes.move(file, hidden_beside(file, "old"));
    }
    if (!done) return failure("{}; {}", done.error(), changes.undo());
    changes.keep();
    for (const auto& file : strays_)
        invocation_.print("The new policy lacks {}, which is now {}.\n", file,
                          hidden_beside(file, "old").filename().string());
    invocation_.document.set("installed", true).set("path", target());
    const bool has_changed = !copies_.empty() || !strays_.empty();
    invocation_.print("{}\n", has_changed ? fmt::format("Installed {}.", target())
                                          : fmt::format("{} is this policy already.", target()));
    return has_changed;
}

}  // namespace slurmgate
