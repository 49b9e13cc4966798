// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/log_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "common/base/files.hpp"

namespace slurmgate {
namespace {

Result<Descriptor> open_log(const std::string& path) {
    Descriptor file(open(path.c_str(),
                         O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
                         S_IRUSR | S_IWUSR | S_IRGRP));
    if (!file && errno == ELOOP) return failure("it is a symbolic link; name the file itself");
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) return failure("{}", error_text(errno));
    if (!S_ISREG(status.st_mode)) return failure("it is not a regular file");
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
