// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/resident/node_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <tuple>

#include "common/base/files.hpp"
#include "spank/resident/changed_files.hpp"
#include "spank/runtime/directories.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::size_t longest_list = std::size_t{1} << 30U;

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
    // A spare that was never used has nothing to show, and neither has a node that was replaced.
    if ((fs::is_empty(files_.tasks(), error) || fs::exists(files_.own() + "/kept", error)) &&
        fs::is_empty(files_.directory + "/out", error))
        return {};
    if (const std::string marker = files_.own() + "/moved-aside";
        restarts > 0 && !fs::exists(marker, error)) {
        if (auto moved = move_aside(destination, node_, fmt::format("before-restart-{}", restarts));
            !moved)
            return moved;
        if (!open_own(marker, 0)) return failure("cannot create {}: {}", marker, error_text(errno));
    }
    // The list is in a file, since a task may make a copy too.
    const Strings marks = split(read_file(gathered_list(), longest_list).value_or(""));
    std::set<std::string> copied(marks.begin(), marks.end());
    if (copied.empty()) fs::create_directories(target, error);
    if (copied.empty() && error) return failure("cannot create {}: {}", target, error.message());
    auto result = copy_changed_files(files_.directory, target, copied);
    // On a full disk this fails, and more is copied again.
    std::ignore = write_all(open_own(gathered_list(), O_TRUNC).get(),
                            join({copied.begin(), copied.end()}, ","));
    return result;
}

Result<> NodeDirectory::keep_attempt(const std::string& destination, Count restarts,
                                     const std::string& ending) const {
    if (auto gathered = gather(destination, restarts); !gathered) return gathered;
    unlink(gathered_list().c_str());
    if (auto moved = move_aside(destination, node_, ending); !moved) return moved;
    open_own(files_.own() + "/kept", 0);
    std::error_code error;
    for (std::filesystem::directory_iterator entry(files_.directory + "/out", error), end;
         entry != end; entry.increment(error)) {
        std::error_code ignored;
        std::filesystem::remove_all(entry->path(), ignored);
    }
    return {};
}

Result<> move_aside(const std::string& destination, const std::string& node,
                    const std::string& ending) {
    namespace fs = std::filesystem;
    const std::string target = fmt::format("{}/{}", destination, node);
    std::error_code error;
    if (!fs::exists(target, error)) return {};
    std::string aside = fmt::format("{}.{}", target, ending);
    // Another job may have used the same destination.
    while (fs::exists(aside, error)) aside += '+';
    fs::rename(target, aside, error);
    if (error) return failure("cannot rename {}: {}", target, error.message());
    return {};
}

bool NodeDirectory::is_last_of(std::size_t tasks) const {
    if (!files_.exist()) return false;
    const Descriptor tally = open_own(files_.own() + "/ended", O_APPEND);
    return write_all(tally.get(), ".") &&
           lseek(tally.get(), 0, SEEK_CUR) == static_cast<off_t>(tasks);
}

}  // namespace slurmgate::benchmark
