// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace slurmgate::benchmark {

/// SHA-256, in hexadecimal.
std::string digest_of(std::string_view bytes);

/// As many of those bytes as the file has, or none if it cannot be read.
std::string read_part(const std::string& path, std::uint64_t offset, std::size_t length);

}  // namespace slurmgate::benchmark
