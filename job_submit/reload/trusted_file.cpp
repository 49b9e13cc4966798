// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/reload/trusted_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "common/base/files.hpp"
#include "common/load/sources.hpp"

namespace slurmgate {
namespace {

std::chrono::nanoseconds length_of(const timespec& time) {
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

std::string fingerprint_of(const std::string& path, uid_t slurm_user) {
    if (const auto trusted = check_trusted(path, slurm_user); !trusted) return trusted.error();
    // Opening makes NFS revalidate the file, and makes the end of a transient error count as a
    // change.
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) return error_text(errno);
    return fmt::format("{} {} {} {} {}", status.st_dev, status.st_ino, status.st_size,
                       length_of(status.st_mtim).count(), length_of(status.st_ctim).count());
}

bool changed_within(const std::string& path, std::chrono::milliseconds span) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 &&
           std::chrono::system_clock::now().time_since_epoch() - length_of(status.st_ctim) < span;
}

Result<std::string> read_trusted(const std::string& path, uid_t slurm_user, std::size_t limit) {
    return check_trusted(path, slurm_user).and_then([&] { return read_file(path, limit); });
}

}  // namespace slurmgate
