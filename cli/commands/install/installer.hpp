// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <filesystem>

#include "cli/invocation/command.hpp"
#include "common/load/sources.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {

/// Makes the invocation's FILE the policy, with the files that it names.
class PolicyInstaller {
  public:
    struct Copy {
        std::string from;
        std::filesystem::path to;
    };

    explicit PolicyInstaller(Invocation& invocation)
        : invocation_(invocation), target_(std::filesystem::absolute(invocation.policy_path)) {}

    /// Loads and tests it, and checks where it is to go. Changes nothing.
    Result<Exit> prepare();
    /// Returns whether any file changed.
    Result<bool> install();

    const Policy& policy() const { return *policy_; }
    std::string target() const { return target_; }

  private:
    /// Keeps what it reads, so that the bytes installed are the bytes that were tested.
    class KeptSources : public DiskSources {
      public:
        Result<std::string> read(const std::string& path) override;

        std::map<std::string, std::string> contents;
    };

    Result<> plan_changes();
    bool is_in_place(const Copy& copy) const;

    Invocation& invocation_;
    std::filesystem::path target_;
    KeptSources sources_;
    std::shared_ptr<const Policy> policy_;
    std::vector<Copy> copies_;
    Names globs_;
    /// The installed policy must include no file that the tested one did not, so these go aside.
    Names strays_;
};

}  // namespace slurmgate
