// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/settlement/policy_in_force.hpp"

#include <thread>

#include "cli/settlement/pass.hpp"
#include "cli/slurm/paths.hpp"
#include "cli/slurm/plugin_status.hpp"
#include "common/base/state_files.hpp"
#include "common/load/load.hpp"
#include "common/load/policy_archive.hpp"

namespace slurmgate {

Result<std::shared_ptr<const Policy>> policy_in_force(const StateDirectory& directory) {
    using namespace std::chrono_literals;
    DigestedSources disk;
    Diagnostics unreported;
    auto policy = load_policy(installed_policy_path(), disk, unreported);
    if (policy && !needs_settlement(*policy, directory)) return policy;
    const std::string digest = digest_of(disk.files);
    // The plugin takes a second to load what has just been installed.
    const auto deadline = std::chrono::steady_clock::now() + 3s;
    for (;; std::this_thread::sleep_for(100ms)) {
        const auto status = ask_for_status();
        if (policy && (!status || status->load.digest.empty() || status->load.digest == digest))
            return policy;
        if (!policy || !status->load.error.empty() || std::chrono::steady_clock::now() > deadline)
            break;
    }
    auto archive = directory.read(state_files::policy, PolicyArchive::max_bytes)
                       .and_then(PolicyArchive::parse);
    Diagnostics of_archive;
    if (auto last_good =
            archive ? load_policy(archive->policy_path(), *archive, of_archive) : nullptr)
        return last_good;
    return failure("{} is not in force, and there is no last good copy; see 'slurmgate doctor'",
                   installed_policy_path());
}

}  // namespace slurmgate
