// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace slurmgate {

std::string error_text(int error_number) { return std::generic_category().message(error_number); }

Descriptor::~Descriptor() {
    if (number_ >= 0) close(number_);
}

Result<std::string> read_file(const std::string& path, std::size_t max_bytes) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) {
        return failure("cannot read {}: {}", path, error_text(errno));
    }
    if (!S_ISREG(status.st_mode)) return failure("cannot read {}: not a regular file", path);
    constexpr std::size_t chunk = 65'536;
    std::string content;
    while (content.size() <= max_bytes) {
        const auto before = content.size();
        content.resize(before + chunk);
        const auto count = read(file.get(), &content[before], chunk);
        if (count < 0 && errno != EINTR) {
            return failure("cannot read {}: {}", path, error_text(errno));
        }
        content.resize(before + static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
        if (count == 0) return content;
    }
    return failure("{} is over the file size limit of {} bytes", path, max_bytes);
}

Result<> write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const auto count = write(descriptor, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) return tl::make_unexpected(error_text(errno));
        if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    }
    return {};
}

Result<> replace_file(const std::string& path, std::string_view content, mode_t mode) {
    std::string draft = path + ".XXXXXX";
    const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
    if (!file) return failure("cannot write {}: {}", path, error_text(errno));
    auto written = write_all(file.get(), content);
    if (written && (fchmod(file.get(), mode) != 0 || fsync(file.get()) != 0 ||
                    rename(draft.c_str(), path.c_str()) != 0)) {
        written = tl::make_unexpected(error_text(errno));
    }
    if (written) return {};
    unlink(draft.c_str());
    return failure("cannot write {}: {}", path, written.error());
}

mode_t usual_file_mode() {
    const mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

std::string normal_path(std::string_view path, std::string_view base) {
    // Nearly every job's paths are normal already, and std::filesystem is slow to find that out.
    if (path.starts_with('/') && !path.ends_with('/') && path.find("//") == path.npos &&
        path.find("/.") == path.npos)
        return std::string(path);
    std::string normal = (std::filesystem::path(base) / path).lexically_normal().string();
    while (normal.starts_with("//")) normal.erase(0, 1);
    if (normal.size() > 1 && normal.back() == '/') normal.pop_back();
    return normal;
}

}  // namespace slurmgate
