// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>

#include <optional>

#include "job_submit/audited_decision.hpp"
#include "job_submit/controller/facts.hpp"
#include "job_submit/counters.hpp"
#include "job_submit/daemon/background.hpp"
#include "job_submit/het_components.hpp"
#include "job_submit/query_throttle.hpp"
#include "job_submit/reload/watcher.hpp"
#include "job_submit/slow_replies.hpp"

namespace slurmgate {

struct Answer {
    /// An ESLURM_* code or an errno.
    int code = SLURM_SUCCESS;
    /// For the user.
    Messages messages;
    /// In their place, for a query of `slurmgate`.
    std::string reply;
};

/// The plugin from init() to fini(). Any number of hooks may run at once.
class SubmitPlugin {
  public:
    SubmitPlugin();

    Answer submit(job_desc_msg_t& request, uid_t caller);
    Answer update(job_desc_msg_t& request, void* record, uid_t caller);

  private:
    Answer reply_to(std::string_view text, uid_t owner, uid_t caller);
    Json status_reply(uid_t caller) const;
    Answer judge_submission(const Policy& policy, job_desc_msg_t& request);
    Answer judge_update(const Policy& policy, job_desc_msg_t& request, void* record, uid_t caller,
                        std::string& subject);
    bool is_exempt(const Policy& policy, uid_t caller);

    std::shared_ptr<Watcher> watcher_;
    controller::Caches caches_;
    HetComponents components_;
    DecisionLog log_;
    Counters counters_;
    QueryThrottle throttle_;
    std::shared_ptr<SlowReplies> slow_replies_ = std::make_shared<SlowReplies>();
    std::optional<PeriodicThread> reloading_;
    std::optional<PeriodicThread> watching_state_;
    std::optional<PeriodicThread> replying_;
    std::optional<PeriodicThread> upkeep_;
};

}  // namespace slurmgate
