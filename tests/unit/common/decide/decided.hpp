// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/client/submission.hpp"
#include "common/client/update.hpp"
#include "common/decide/decide.hpp"
#include "common/load/offline_facts.hpp"
#include "common/script/words.hpp"
#include "tests/unit/common/policy_text.hpp"

namespace slurmgate {

inline Result<Job> request_of(const std::string& line, SlurmRelease release) {
    return parse_submission({.words = *split_words(line), .directory = "/", .release = release})
        .map([](const Submission& submission) { return submission.components.front(); });
}

/// With an `update`, the decision on that, for a job that was queued just as `line` asks.
inline Decision decided(const std::string& policy, const std::string& line,
                        SlurmRelease release = newest_release, const std::string& update = "") {
    const PolicyText text("version: 1\n" + policy);
    if (!text.policy) throw std::logic_error(text.said());
    const ClusterDescription nothing;
    const OfflineCluster cluster(text.policy->site, nothing, nothing, release);
    OfflineFacts facts(cluster, {.name = "ana"}, Instant());
    const Job job = request_of(line, release).value();
    if (update.empty()) return decide(*text.policy, job, facts);
    const Arguments words = split_words("scontrol update " + update).value();
    return decide(*text.policy, parse_update(words, job, Instant(), {}, release).value(), facts);
}

inline std::string refusal_of(const Decision& decision) {
    return decision.refusal ? decision.refusal->message : "accepted";
}

}  // namespace slurmgate
