// SPDX-License-Identifier: GPL-2.0-or-later
// Policies, and a cluster for them, against which to judge made-up requests.
#pragma once

#include <filesystem>
#include <set>

#include "common/base/files.hpp"
#include "common/client/submission.hpp"
#include "common/client/update.hpp"
#include "common/decide/decide.hpp"
#include "common/load/load.hpp"
#include "common/load/offline_facts.hpp"
#include "common/policy/policy.hpp"
#include "common/policy/tests.hpp"
#include "common/record/log_entry.hpp"
#include "common/script/words.hpp"

namespace slurmgate::fuzz {

/// 2025-08-18 21:00 UTC.
constexpr Instant fixed_now{std::chrono::seconds(1'755'550'800)};

inline std::string source_file(const std::string& path) {
    return DiskSources().read(normal_path(path, SLURMGATE_SOURCE_DIR)).value();
}

inline Names example_paths() {
    std::set<std::string> paths{SLURMGATE_SOURCE_DIR "/etc/slurmgate.yaml",
                                SLURMGATE_SOURCE_DIR "/tests/cluster/agreement/policy.yaml"};
    for (const char* directory : {"etc/examples", "tests/policies"}) {
        for (const auto& entry :
             std::filesystem::directory_iterator(normal_path(directory, SLURMGATE_SOURCE_DIR))) {
            if (entry.path().extension() == ".yaml") paths.insert(entry.path());
        }
    }
    return {paths.begin(), paths.end()};
}

inline std::shared_ptr<const Policy> load_example(const std::string& path) {
    DiskSources disk;
    Diagnostics diagnostics;
    auto policy = load_policy(path, disk, diagnostics);
    if (!policy) throw std::logic_error(path + " does not load");
    return policy;
}

/// The user, cluster and clock of one of a policy's own tests, or plain ones if it has none.
struct Stand {
    Stand(const Policy& policy, std::size_t choice)
        : test(policy.tests->all.empty() ? PolicyTest{.user = UserDescription{.name = "ana"}}
                                         : policy.tests->all[choice % policy.tests->all.size()]),
          cluster(policy.site, nothing, test.cluster, newest_release),
          facts(cluster, test.user, test.now.value_or(fixed_now)) {}

    const ClusterDescription nothing{};
    const PolicyTest test;
    const OfflineCluster cluster;
    OfflineFacts facts;
};

inline Result<Submission> submission_of(std::string_view line,
                                        const std::string& script = "#!/bin/sh",
                                        const std::map<std::string, std::string>& variables = {}) {
    return split_words(line).and_then([&](const Arguments& words) {
        return parse_submission(
            {.words = words,
             .directory = "/home/ana",
             .environment = variables,
             .read_script = [&](const std::string&) { return Result<std::string>(script); },
             .now = fixed_now,
             .release = line.size() % 2 == 0 ? oldest_release : newest_release,
             .pbs = PbsSettings()});
    });
}

inline Result<Update> update_of(std::string_view line, const Job& old) {
    return split_words(line).and_then(
        [&](const Arguments& words) { return parse_update(words, old, fixed_now, {}); });
}

/// All that a decision says.
inline std::string outcome_text(const Decision& decision, const Job& before) {
    return outcome_to_json(decision, before).set("faults", decision.faults).compact();
}

}  // namespace slurmgate::fuzz
