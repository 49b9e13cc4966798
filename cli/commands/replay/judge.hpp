// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "common/load/offline_facts.hpp"
#include "common/record/log_entry.hpp"

namespace slurmgate {

/// How a past request would fare otherwise.
struct Divergence {
    enum class Kind { refused, accepted, changed };

    Kind kind = Kind::changed;
    /// Those that cause it.
    Names rules;
    std::string detail;
};

/// A user's facts, which are costly to work out, moved to the time of each of their requests.
class PastFacts final : public OfflineFacts {
  public:
    PastFacts(const OfflineCluster& cluster, UserDescription user)
        : OfflineFacts(cluster, std::move(user), Instant()), whole_cluster_(cluster) {}

    /// `past` must outlive its decision.
    void move_to(const PastRequest& past) {
        past_ = &past;
        then_.reset();
    }

    Instant now() override { return past_->time; }
    const std::string& caller_name() override { return past_->caller; }
    std::optional<Usage> usage(const Fund& fund) override { return then().usage(fund); }
    const std::vector<ReservationFacts>* reservations() override { return then().reservations(); }

  private:
    OfflineFacts& then() {
        return then_ ? *then_ : then_.emplace(whole_cluster_, UserDescription(), now());
    }

    const OfflineCluster& whole_cluster_;
    const PastRequest* past_ = nullptr;
    std::optional<OfflineFacts> then_;
};

/// Judges past requests as if the whole policy were enforced. For one thread.
class ReplayJudge {
  public:
    /// The arguments must outlive this object.
    ReplayJudge(const Policy& policy, const ClusterDescription& described,
                const OfflineCluster& cluster)
        : policy_(policy), described_(described), cluster_(cluster) {}

    std::optional<Divergence> judge(const PastRequest& past);

  private:
    struct KnownUser {
        UserDescription recorded;
        PastFacts facts;
    };

    PastFacts& facts_of(const UserDescription& recorded);

    const Policy& policy_;
    const ClusterDescription& described_;
    const OfflineCluster& cluster_;
    std::unordered_map<std::string, KnownUser> users_;
};

}  // namespace slurmgate
