// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/run_report/output.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "common/base/files.hpp"
#include "common/benchmark/file_parts.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::uint64_t block_bytes = 1 << 16;

std::string change_time(const struct stat& status) {
    return fmt::format("{}.{}", status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

// The run may have added to the file, written it anew, or left it alone.
std::uint64_t first_new_byte(const std::string& path, const struct stat& status,
                             const Json& before) {
    const std::uint64_t end = find_mark(path, before["end"].text().value_or("")).value_or(0);
    const bool is_rewritten = end == static_cast<std::uint64_t>(status.st_size) &&
                              before["modified"].text() != change_time(status);
    return is_rewritten ? 0 : end;
}

}  // namespace

Json describe_output(const std::string& path) {
    struct stat status {};
    stat(path.c_str(), &status);
    return Json::object(
        {{"path", path}, {"end", mark_end_of(path)}, {"modified", change_time(status)}});
}

Result<> for_each_new_line(const Json& described,
                           const std::function<void(std::uint64_t, std::string_view)>& visit) {
    const std::string path = described["path"].text().value_or("");
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0)
        return failure("cannot read {}: {}", path, error_text(errno));
    const auto end = static_cast<std::uint64_t>(status.st_size);
    const std::uint64_t first = first_new_byte(path, status, described);
    for (std::uint64_t offset = std::max(first, end - std::min(end, max_output_bytes));
         offset < end;) {
        const std::string block = read_part(path, offset, block_bytes);
        if (block.empty()) break;
        // A line that is longer than a block is read in pieces.
        const auto last = block.size() == block_bytes ? block.find_last_of("\r\n") : block.npos;
        std::string_view lines =
            std::string_view(block).substr(0, last == block.npos ? last : last + 1);
        while (!lines.empty()) {
            const auto length = std::min(lines.find_first_of("\r\n"), lines.size());
            if (length > 0) visit(offset, lines.substr(0, length));
            const auto taken = std::min(length + 1, lines.size());
            lines.remove_prefix(taken);
            offset += taken;
        }
    }
    if (end - first > max_output_bytes)
        return failure("{} is over the output size limit, so only its last {} MiB were read", path,
                       max_output_bytes >> 20U);
    return {};
}

}  // namespace slurmgate::benchmark
