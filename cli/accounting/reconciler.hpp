// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <optional>

#include "cli/accounting/database.hpp"
#include "cli/accounting/members.hpp"
#include "cli/accounting/prune.hpp"

namespace slurmgate {

/// Compares the database with a policy, and brings it in line.
class Reconciler {
  public:
    /// Changes nothing. `site` must outlive the result. Given what is `in_use`, it also prunes.
    static Result<Reconciler> compare(const Site& site, const SlurmConf& conf, Count cluster_cpus,
                                      Diagnostics& diagnostics, std::optional<InUse> in_use = {});

    const Changes& changes() const { return changes_; }
    /// The cluster's name if the database does not know it yet, else "".
    std::string new_cluster() const { return contents_.has_cluster ? "" : database_.cluster(); }

    /// Fails if somebody else has made `changes` out of date.
    Result<> confirm_unchanged(std::optional<InUse> in_use);
    /// Commits, and verifies by reading back.
    Result<> carry_out(const std::function<void(std::string)>& announce);

  private:
    Reconciler(const Site& site, Count cluster_cpus, Database database,
               MembersByAccount membership);
    void adopt(DatabaseContents contents, Diagnostics& diagnostics);
    Result<> refresh();

    const Site* site_;
    Count cluster_cpus_;
    Database database_;
    MembersByAccount membership_;
    std::optional<InUse> in_use_;
    DatabaseContents contents_;
    Records wanted_;
    Changes changes_;
};

}  // namespace slurmgate
