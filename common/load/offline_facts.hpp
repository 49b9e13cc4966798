// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/facts.hpp"
#include "common/policy/cluster_description.hpp"
#include "common/policy/site.hpp"

namespace slurmgate {

/// A cluster as it would be once the policy is applied. `actual` is what exists now. The policy's
/// sections override it, and `assumed`, a test's own facts, overrides both.
class OfflineCluster {
  public:
    /// The arguments must outlive this object.
    OfflineCluster(const Site& site, const ClusterDescription& actual,
                   const ClusterDescription& assumed, SlurmRelease release);

  private:
    friend class OfflineFacts;

    const std::vector<NodeGroup>& nodes() const;
    void add_partition(const PartitionDescription& description);
    void place_nodes(PartitionFacts& partition, const std::string& list) const;

    const Site& site_;
    SlurmRelease release_;
    /// Later layers override earlier ones.
    std::vector<const ClusterDescription*> layers_;
    Layout layout_;
    std::map<std::string, Count> idle_cores_;
    std::map<std::string, Count> waiting_jobs_;
    Names qos_;
    std::map<Fund, FundDescription> funds_;
};

/// One user's view of an OfflineCluster.
class OfflineFacts : public Facts {
  public:
    OfflineFacts(const OfflineCluster& cluster, UserDescription user, Instant now);

    Instant now() override { return now_; }
    SlurmRelease release() override { return cluster_.release_; }
    const std::string& user_name() override { return user_.name; }
    const std::string& caller_name() override { return user_.name; }
    const Names& groups() override { return groups_; }
    const Membership* membership() override { return membership_ ? &*membership_ : nullptr; }
    std::string default_qos() override;
    std::optional<Count> running_cores() override { return user_.running_cores; }
    std::optional<Count> running_gpus() override { return user_.running_gpus; }
    std::optional<AccountFacts> account(const std::string& name) override;
    const Names* qos_names() override;
    const CapTables* caps() override;
    const CapTables* declared_caps() override { return &cluster_.site_.caps; }
    std::optional<Usage> usage(const Fund& fund) override;
    Held held(const Policy& policy, const Fund& fund, Precision precision) override;
    const Layout* layout() override;
    std::optional<Count> idle_cores(const std::string& partition) override;
    std::optional<Count> waiting_jobs(const std::string& partition) override;
    const std::vector<ReservationFacts>* reservations() override;

  private:
    std::optional<Membership> work_out_membership();

    const OfflineCluster& cluster_;
    UserDescription user_;
    Instant now_;
    Names groups_;
    std::optional<Membership> membership_;
    std::optional<std::vector<ReservationFacts>> reservations_;
};

}  // namespace slurmgate
