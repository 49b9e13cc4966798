// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/resident/node_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "common/base/files.hpp"
#include "spank/resident/changed_files.hpp"
#include "spank/runtime/directories.hpp"

namespace slurmgate::benchmark {
namespace {

Descriptor open_own(const std::string& path, int flags) {
    return Descriptor(
        open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, S_IRUSR | S_IWUSR));
}

}  // namespace

Result<> NodeDirectory::create() const {
    for (const auto& directory : {files_.directory, files_.directory + "/out", files_.own(),
                                  files_.metrics(), files_.inbox()}) {
        // `out` is the user's to change.
        if (directory == files_.directory + "/out" && access(directory.c_str(), F_OK) == 0)
            continue;
        if (auto made = make_private_directory(directory); !made) return made;
    }
    for (const auto& name : {files_.tasks(), files_.own() + "/lock"}) {
        if (!open_own(name, 0)) return failure("cannot create {}: {}", name, error_text(errno));
    }
    return replace_file(files_.resident(), std::to_string(getpid()), S_IRUSR | S_IWUSR);
}

Result<> NodeDirectory::unpack(const std::string& sent, const std::string& name,
                               const StageConfig& config) const {
    namespace fs = std::filesystem;
    const std::string file = fmt::format("{}/{}", files_.inbox(), sent);
    const fs::path target = fs::path(files_.directory) / name;
    const bool is_directory = sent.ends_with(directory_archive) && !sent.ends_with(file_archive);
    std::error_code error;
    fs::create_directories(is_directory ? target : target.parent_path(), error);
    if (!error && !sent.ends_with(directory_archive)) fs::rename(file, target, error);
    if (error) return failure("cannot create {}: {}", target.string(), error.message());
    if (!sent.ends_with(directory_archive)) return {};
    const auto result = run_command({.arguments = {"tar", "-xpf", file, "--no-unquote", "-C",
                                                   is_directory ? target : target.parent_path()},
                                     .timeout = config.run_options.stage_timeout},
                                    config, OnStop::carry_on);
    fs::remove(file, error);
    if (result.has_failed()) return tl::make_unexpected(result.message);
    return {};
}

Result<> NodeDirectory::gather(const std::string& destination, Count restarts) const {
    namespace fs = std::filesystem;
    if (!files_.exist()) return failure("{} is gone or is not yours", files_.directory);
    const Descriptor lock = open_own(files_.own() + "/lock", 0);
    flock(lock.get(), LOCK_EX);
    const std::string target = fmt::format("{}/{}", destination, node_);
    std::error_code error;
    if (restarts > 0 && open_own(files_.own() + "/moved-aside", O_EXCL) &&
        fs::exists(target, error))
        fs::rename(target, fmt::format("{}.before-restart-{}", target, restarts), error);
    if (!error) fs::create_directories(target, error);
    if (error) return failure("cannot create {}: {}", target, error.message());

    // The time of a file on this disk tells what has changed, whatever the destination's clock
    // says.
    const std::string done = files_.own() + "/gathered";
    const std::string begun = files_.own() + "/gathering";
    struct stat last {};
    stat(done.c_str(), &last);
    // On a full disk this fails, and the next copy is complete again.
    open_own(begun, O_TRUNC);
    auto copied = copy_changed_files(files_.directory, target, last.st_mtim);
    if (copied) fs::rename(begun, done, error);
    return copied;
}

bool NodeDirectory::is_last_of(std::size_t tasks) const {
    if (!files_.exist()) return false;
    const Descriptor tally = open_own(files_.own() + "/ended", O_APPEND);
    return write_all(tally.get(), ".") &&
           lseek(tally.get(), 0, SEEK_CUR) == static_cast<off_t>(tasks);
}

}  // namespace slurmgate::benchmark
