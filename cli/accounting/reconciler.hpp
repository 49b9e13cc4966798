// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <optional>

#include "cli/accounting/overrides.hpp"
#include "cli/accounting/shared_records.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {

struct ReconcileTerms {
    Count cluster_cpus = 0;
    History history;
    /// Absent while slurmctld is down.
    std::optional<InUse> in_use;
    bool prunes = false;
    /// Also what looks like an accident is carried out.
    bool removes_many = false;
    /// For what `settle` has taken off the limits of banks.
    Openings openings;
};

/// A part of the policy that is not applied, while the rest is.
struct HeldBack {
    Place place;
    std::string what;
    std::string way_out;
};

/// Compares the database with a policy, and brings it in line.
class Reconciler {
  public:
    using Announce = std::function<void(std::string)>;

    /// Changes nothing. `policy` must outlive the result.
    static Result<Reconciler> compare(const Policy& policy, const SlurmConf& conf,
                                      ReconcileTerms terms, Diagnostics& diagnostics);

    const Changes& changes() const { return changes_; }
    const Records& records() const { return contents_.records; }
    /// The cluster's name if the database does not know it yet, else "".
    std::string new_cluster() const { return contents_.has_cluster ? "" : database_.cluster(); }
    const std::vector<SharedChange>& shared_changes() const { return shared_; }
    std::vector<HeldBack> held_back() const;
    /// Whether the policy gives a cap that only the history tells from one set with sacctmgr.
    bool gives_remembered_caps() const { return !caps_.empty(); }
    /// What to remember while the changes are made, and after it.
    void add_to_history(History& meanwhile, History& after) const;

    /// Commits all but the removals of QOS, and verifies by reading back.
    Result<> carry_out(const Announce& announce);
    /// These come last, once slurmgate.conf no longer names them.
    Result<> remove_qos(const Announce& announce);
    /// Commits values again, so that slurmdbd sends them to slurmctld.
    Result<> send_again(const Changes& changes);

  private:
    Reconciler(const Policy& policy, ReconcileTerms terms, Database database);
    Result<> read();
    void work_out_changes(Diagnostics& diagnostics);
    Changes choose_removals(const DatabaseContents& plain, Diagnostics& diagnostics);
    Result<> commit_all(bool removes_qos, const Announce& announce);

    const Policy* policy_;
    ReconcileTerms terms_;
    Database database_;
    Instant now_ = current_instant();
    Directory directory_;
    MembersByAccount membership_;
    MembersByAccount former_membership_;
    Names qos_to_grant_;
    std::vector<SharedChange> shared_;
    /// Why `--prune` removes nothing, or "".
    std::string held_removals_;
    DatabaseContents contents_;
    Records wanted_;
    Overrides overrides_;
    GivenCaps caps_;
    Messages lingering_grants_;
    Changes changes_;
};

}  // namespace slurmgate
