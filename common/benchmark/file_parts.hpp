// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace slurmgate::benchmark {

/// As many of those bytes as the file has, or none if it cannot be read.
std::string read_part(const std::string& path, std::uint64_t offset, std::size_t length);

/// Names the place at which the file ends now, by its offset and by what comes before it.
std::string mark_end_of(const std::string& path);
/// The mark's offset, unless the file has been written anew since.
std::optional<std::uint64_t> find_mark(const std::string& path, const std::string& mark);

}  // namespace slurmgate::benchmark
