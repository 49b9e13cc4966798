// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "cli/accounting/database.hpp"
#include "cli/slurm/partitions.hpp"

namespace slurmgate {

/// What the policy is not to declare, each with the reason. The keys are `partition NAME`, and
/// the texts of records.
using LeftOut = std::map<std::string, std::string>;

struct ImportedPolicy {
    std::string text;
    /// What a policy cannot say, a line each.
    Messages omissions;
};

/// `generated` is the text of slurmgate.conf. Records and lines that `apply` generated are imported
/// as the policy keys that produce them.
ImportedPolicy import_policy(const DatabaseContents& contents, const SlurmConf& conf,
                             const std::string& generated, const LeftOut& left_out);

}  // namespace slurmgate
