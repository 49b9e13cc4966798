// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/schedule.hpp"

namespace slurmgate {

std::string_view slot_family(std::string_view slurm_name) {
    constexpr std::size_t stamp_length = std::string_view("_202508181900").size();
    if (slurm_name.size() <= stamp_length) return slurm_name;
    const auto stem = slurm_name.size() - stamp_length;
    const bool is_stamped = slurm_name[stem] == '_' &&
                            slurm_name.find_first_not_of("0123456789", stem + 1) == slurm_name.npos;
    return is_stamped ? slurm_name.substr(0, stem) : slurm_name;
}

}  // namespace slurmgate
