// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/resident/stdio_buffers.hpp"

#include <sys/uio.h>

#include <array>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <set>
#include <utility>

#include "spank/runtime/processes.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::size_t most_streams = 256;
constexpr std::size_t most_library_words = 1 << 14;

bool read_memory(pid_t process, std::uintptr_t address, void* target, std::size_t bytes) {
    const iovec here{target, bytes};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address is in another process
    const iovec there{reinterpret_cast<void*>(address), bytes};
    return process_vm_readv(process, &here, 1, &there, 1, 0) == static_cast<ssize_t>(bytes);
}

/// The start of glibc's FILE, which is a fixed part of its ABI.
struct StreamHead {
    unsigned flags;
    std::array<std::uintptr_t, 3> read_area;
    std::uintptr_t write_base;
    std::uintptr_t write_position;
    std::array<std::uintptr_t, 7> other_areas;
    std::uintptr_t next;
};
static_assert(offsetof(StreamHead, next) == offsetof(FILE, _chain) &&
              offsetof(StreamHead, write_position) == offsetof(FILE, _IO_write_ptr));

std::optional<StreamHead> stream_at(pid_t process, std::uintptr_t address) {
    constexpr unsigned magic = 0xFBAD;
    StreamHead stream{};
    if (address == 0 || !read_memory(process, address, &stream, sizeof stream) ||
        stream.flags >> 16U != magic)
        return std::nullopt;
    return stream;
}

}  // namespace

// By their content and not by symbol, since a container has a glibc of its own.
void StdioBuffers::find_pointers() {
    pointers_.clear();
    for (const auto& line : split(process_file(process_, "maps"), "\n")) {
        if (line.find(" rw-p ") == line.npos ||
            (line.find("/libc.so") == line.npos && line.find("/libc-2") == line.npos))
            continue;
        char* rest = nullptr;
        const std::uintptr_t start = std::strtoull(line.c_str(), &rest, 16);
        std::vector<std::uintptr_t> words(std::min<std::size_t>(
            (std::strtoull(rest + 1, nullptr, 16) - start) / sizeof start, most_library_words));
        if (!read_memory(process_, start, words.data(), words.size() * sizeof start)) continue;
        for (std::size_t at = 0; at < words.size(); ++at) {
            if (stream_at(process_, words[at])) pointers_.push_back(start + at * sizeof start);
        }
    }
}

std::uint64_t StdioBuffers::waiting_bytes() {
    std::set<std::uintptr_t> seen;
    std::uint64_t bytes = 0;
    // The second pass is for the first call, and for a process that has since run another program.
    for (int pass = 0; pass < 2 && seen.empty(); ++pass) {
        if (pass > 0) find_pointers();
        for (const std::uintptr_t pointer : pointers_) {
            std::uintptr_t address = 0;
            read_memory(process_, pointer, &address, sizeof address);
            while (seen.size() < most_streams && !seen.contains(address)) {
                const auto stream = stream_at(process_, address);
                if (!stream) break;
                seen.insert(std::exchange(address, stream->next));
                bytes += static_cast<std::uint32_t>(stream->write_position - stream->write_base);
            }
        }
    }
    return bytes;
}

}  // namespace slurmgate::benchmark
