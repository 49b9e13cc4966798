// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/runs/digest.hpp"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "common/base/files.hpp"

namespace slurmgate::benchmark {

std::string digest_of(std::string_view bytes) {
    const std::unique_ptr<char, decltype(&g_free)> text(
        g_compute_checksum_for_data(G_CHECKSUM_SHA256,
                                    reinterpret_cast<const guchar*>(bytes.data()), bytes.size()),
        g_free);
    return text.get();
}

std::string read_part(const std::string& path, std::uint64_t offset, std::size_t length) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    std::string bytes(length, '\0');
    bytes.resize(
        std::max<ssize_t>(pread(file.get(), bytes.data(), length, static_cast<off_t>(offset)), 0));
    return bytes;
}

}  // namespace slurmgate::benchmark
