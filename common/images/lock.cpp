// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/images/lock.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <filesystem>

#include "common/base/files.hpp"

namespace slurmgate::benchmark {

DirectoryLock::~DirectoryLock() {
    std::error_code expires_anyway;
    if (held_) std::filesystem::remove_all(path_, expires_anyway);
}

Result<bool> DirectoryLock::try_acquire() {
    renewed_ = std::chrono::steady_clock::now();
    held_ = mkdir(path_.c_str(), S_IRWXU) == 0;
    if (held_) return true;
    if (errno != EEXIST) return failure("cannot create the lock {}: {}", path_, error_text(errno));

    struct stat status {};
    if (lstat(path_.c_str(), &status) != 0) return false;
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid()) {
        return failure("{} is in the way of the lock", path_);
    }
    if (std::abs(std::time(nullptr) - status.st_mtime) <= lifetime.count()) return false;
    // Removing an expired lock could remove one that another waiter has just made. Instead, all
    // waiters that saw this mtime race to create one entry inside it, which also renews the lock.
    const auto claim = fmt::format("{}/{}.{}", path_, status.st_mtime, status.st_mtim.tv_nsec);
    held_ = mkdir(claim.c_str(), S_IRWXU) == 0;
    return held_;
}

void DirectoryLock::renew() {
    const auto now = std::chrono::steady_clock::now();
    if (!held_ || now - renewed_ < lifetime / 10) return;
    renewed_ = now;
    utimensat(AT_FDCWD, path_.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
}

}  // namespace slurmgate::benchmark
