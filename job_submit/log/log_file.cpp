// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/log/log_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "common/base/files.hpp"
#include "common/base/trusted_links.hpp"

namespace slurmgate {
namespace {

Result<Descriptor> open_log(const std::string& path) {
    auto opened = open_through_trusted_links(
        path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR | S_IRGRP);
    if (!opened) return opened;
    Descriptor file = *std::move(opened);
    struct stat status {};
    if (fstat(file.get(), &status) != 0) return failure("{}", error_text(errno));
    if (!S_ISREG(status.st_mode)) return failure("it is not a regular file");
    // A user who can write in its directory may have put it there.
    if (status.st_uid != 0 && status.st_uid != geteuid())
        return failure("it belongs to uid {}; move it away", status.st_uid);
    if (status.st_nlink > 1) return failure("it has another name, by a hard link; move it away");
    if ((status.st_mode & S_IRWXO) != 0 &&
        fchmod(file.get(), status.st_mode & (S_IRWXU | S_IRWXG)) != 0)
        return failure("it is open to every user; give it to SlurmUser, with mode 640");
    // After a power cut the file may end within a line, which must not spoil the next.
    char last = '\n';
    if (status.st_size > 0 && pread(file.get(), &last, 1, status.st_size - 1) == 1 && last != '\n')
        return write_all(file.get(), "\n").map([&] { return std::move(file); });
    return file;
}

}  // namespace

Appended append_lines(const std::string& path, std::string_view lines) {
    const auto file = open_log(path);
    if (!file) return {0, file.error()};
    Appended result;
    std::size_t written = 0;
    while (written < lines.size() && result.error.empty()) {
        const auto count = write(file->get(), lines.data() + written, lines.size() - written);
        if (count > 0) {
            written += static_cast<std::size_t>(count);
        } else if (count == 0 || errno != EINTR) {
            result.error = error_text(count == 0 ? ENOSPC : errno);
        }
    }
    const auto arrived = lines.substr(0, written);
    result.lines = static_cast<std::size_t>(std::count(arrived.begin(), arrived.end(), '\n'));
    const auto torn = static_cast<off_t>(written - (arrived.rfind('\n') + 1));
    if (torn == 0) return result;
    const off_t end = lseek(file->get(), 0, SEEK_END);
    if (end >= torn && ftruncate(file->get(), end - torn) != 0)
        result.error += ", and a part of a line remains";
    return result;
}

}  // namespace slurmgate
