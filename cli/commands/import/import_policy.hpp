// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "cli/accounting/database.hpp"
#include "cli/slurm/partitions.hpp"

namespace slurmgate {

struct ImportedPolicy {
    std::string text;
    /// What a policy cannot say, a line each.
    Messages omissions;
};

/// `generated` is the text of slurmgate.conf. Records and lines that `apply` generated are imported
/// as the policy keys that produce them.
ImportedPolicy import_policy(const DatabaseContents& contents, const SlurmConf& conf,
                             const std::string& generated);

}  // namespace slurmgate
