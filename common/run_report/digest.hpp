// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

namespace slurmgate::benchmark {

/// SHA-256, in hexadecimal.
std::string digest_of(std::string_view bytes);

}  // namespace slurmgate::benchmark
