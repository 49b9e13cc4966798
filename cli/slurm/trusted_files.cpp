// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/trusted_files.hpp"

#include <filesystem>
#include <system_error>

#include "cli/slurm/paths.hpp"
#include "cli/slurm/slurm_conf.hpp"
#include "common/base/directory.hpp"
#include "common/load/sources.hpp"

namespace slurmgate {

Result<> check_trusted_by_controller(const Names& paths) {
    const auto conf = read_slurm_conf(slurm_conf_path());
    const auto user = find_user(conf ? conf->value("slurmuser") : "");
    const uid_t slurm_user = user && *user ? (*user)->uid : 0;
    for (const auto& path : paths) {
        if (auto trusted = check_trusted(path, slurm_user); !trusted) return trusted;
    }
    return {};
}

Result<> check_trusted_if_installed(const std::string& path, const Names& files) {
    std::error_code missing;
    if (!std::filesystem::equivalent(path, installed_policy_path(), missing)) return {};
    return check_trusted_by_controller(files);
}

}  // namespace slurmgate
