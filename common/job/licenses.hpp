// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "common/base/text.hpp"
#include "common/base/units.hpp"

namespace slurmgate {

/// What `--licenses` asks for.
struct Licenses {
    /// Each as typed: `matlab:2`, `common`.
    Strings items;
    /// They were joined by `|`, so Slurm gives the job the first one that is free.
    bool is_choice = false;

    /// Slurm refuses a text that has both `|` and `,`, so that is no choice.
    static Licenses from_text(std::string_view text);
    std::string to_text() const;

    /// Makes sure that the job gets these, unless it asks for some of that name already. Slurm
    /// cannot join a choice with a further licence, so a choice ends: with those of `more` that it
    /// offered, or else with its first.
    void require(const Names& more);

    bool operator==(const Licenses&) const = default;
};

/// `matlab:2` of a list of TRES such as `cpu=4,license/matlab=2`.
Names licenses_in_tres(std::string_view text);

/// `matlab:6` for three times `matlab:2`.
std::string license_times(std::string_view item, Count factor);

}  // namespace slurmgate
