// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "common/base/result.hpp"
#include "common/policy/site.hpp"

// What `slurm: {Key: value}` takes.
namespace slurmgate {

enum class SettingHolder { qos, account, user, partition };

bool has_slurm_setting(SettingHolder holder, std::string_view key);
Names slurm_setting_names(SettingHolder holder);

/// Gives each value one spelling, and a list of TRES or flags one setting for each part, such as
/// `GrpTRES/mem`. In the database, "" is Slurm's default.
Result<SlurmSettings> parse_slurm_setting(SettingHolder holder, std::string_view key,
                                          const std::string& value);

/// The policy's own key for a setting, or "". Those of funds and caps are left to the caller.
std::string governing_key(SettingHolder holder, const SlurmSetting& setting);

}  // namespace slurmgate
