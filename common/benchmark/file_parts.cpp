// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/file_parts.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "common/base/files.hpp"
#include "common/base/units.hpp"

namespace slurmgate::benchmark {
namespace {

std::string mark_at(const std::string& path, std::uint64_t offset) {
    const auto length = std::min<std::uint64_t>(offset, 4096);
    return fmt::format("{}:{:x}", offset,
                       std::hash<std::string>()(read_part(path, offset - length, length)));
}

}  // namespace

std::string read_part(const std::string& path, std::uint64_t offset, std::size_t length) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    std::string bytes(length, '\0');
    bytes.resize(
        std::max<ssize_t>(pread(file.get(), bytes.data(), length, static_cast<off_t>(offset)), 0));
    return bytes;
}

std::string mark_end_of(const std::string& path) {
    struct stat status {};
    return mark_at(path, stat(path.c_str(), &status) == 0 ? status.st_size : 0);
}

std::optional<std::uint64_t> find_mark(const std::string& path, const std::string& mark) {
    const Count offset = parse_count(mark.substr(0, mark.find(':'))).value_or(0);
    return mark_at(path, offset) == mark ? std::optional(offset) : std::nullopt;
}

}  // namespace slurmgate::benchmark
