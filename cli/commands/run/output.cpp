// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/run/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <string_view>

#include "common/base/files.hpp"

namespace slurmgate::running {
namespace {

using Clock = std::chrono::steady_clock;

constexpr off_t chunk_bytes = 1 << 20;
constexpr std::size_t tail_bytes = 256;
/// A network file system may show an ended task's last lines late.
constexpr std::chrono::seconds linger{10};

std::string read_at(const Descriptor& file, off_t offset, std::size_t count) {
    std::string bytes(count, '\0');
    bytes.resize(std::max<ssize_t>(pread(file.get(), bytes.data(), count, offset), 0));
    return bytes;
}

}  // namespace

void OutputStreams::find_files(const WatchedJob& job) {
    const auto now = Clock::now();
    for (const auto& entry : job.parts()) {
        const Part& part = entry.second;
        const auto watch = [&](const std::string& path, int destination) {
            if (path.empty()) return;
            const File fresh{
                .destination = destination, .job_start = part.start, .last_active = now};
            auto& file = files_.try_emplace(path, fresh).first->second;
            if (part.phase == Part::Phase::active) file.last_active = now;
        };
        watch(part.output_path, output_descriptor_);
        watch(part.error_path, STDERR_FILENO);
    }
}

std::string OutputStreams::read_more(const std::string& path, File& file, bool job_has_ended) {
    // Reopened each time, so that NFS revalidates the file and a large array holds no descriptors.
    const Descriptor source(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    file.open_error = source ? 0 : errno;
    file.was_opened = file.was_opened || source;
    struct stat status {};
    if (!source || fstat(source.get(), &status) != 0 || !S_ISREG(status.st_mode)) return "";
    // An earlier job's file, which the node has yet to empty.
    if (!job_has_ended && Instant(std::chrono::seconds(status.st_mtime)) < file.job_start)
        return "";

    const auto tail_start = file.offset - static_cast<off_t>(file.tail.size());
    if (read_at(source, tail_start, file.tail.size()) != file.tail) {
        file.offset = 0;
        file.tail.clear();
    }
    auto bytes = read_at(source, file.offset,
                         std::clamp<off_t>(status.st_size - file.offset, 0, chunk_bytes));
    file.offset += static_cast<off_t>(bytes.size());
    file.tail += bytes;
    file.tail = file.tail.substr(file.tail.size() - std::min(file.tail.size(), tail_bytes));
    return bytes;
}

Result<bool> OutputStreams::copy(const std::string& path, File& file, bool job_has_ended) {
    const auto bytes = read_more(path, file, job_has_ended);
    auto& text = file.unfinished_line;
    text += bytes;
    // Half a line waits one round for its end, so that the lines of an array's tasks do not mix.
    const auto newline = bytes.empty() ? text.npos : text.rfind('\n');
    const auto count = newline == text.npos ? text.size() : newline + 1;
    const auto written = write_all(file.destination, std::string_view(text).substr(0, count));
    text = text.substr(count);
    return written.map([&] { return !bytes.empty(); });
}

Result<bool> OutputStreams::copy_new(const WatchedJob& job) {
    find_files(job);
    bool any = false;
    for (auto& [path, file] : files_) {
        if (Clock::now() - file.last_active > linger) continue;
        auto copied = copy(path, file, false);
        if (!copied) return copied;
        any = any || *copied;
    }
    return any;
}

Result<std::map<std::string, std::string>> OutputStreams::copy_rest(const WatchedJob& job) {
    find_files(job);
    std::map<std::string, std::string> unread;
    for (auto& [path, file] : files_) {
        Result<bool> copied = true;
        while (copied && *copied) copied = copy(path, file, true);
        if (!copied) return tl::make_unexpected(copied.error());
        if (!file.was_opened) unread[path] = error_text(file.open_error);
    }
    return unread;
}

}  // namespace slurmgate::running
