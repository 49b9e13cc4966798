// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <fmt/format.h>

#include <string>
#include <tl/expected.hpp>
#include <utility>

namespace slurmgate {

/// A value, or the reason why there is none, worded for the person who has to act on it.
template <class T = void>
using Result = tl::expected<T, std::string>;

template <class... Args>
tl::unexpected<std::string> failure(fmt::format_string<Args...> format, Args&&... args) {
    return tl::make_unexpected(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace slurmgate
