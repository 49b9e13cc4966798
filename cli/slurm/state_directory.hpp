// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>

#include "cli/slurm/slurm_conf.hpp"
#include "common/ledger/totals.hpp"

namespace slurmgate {

/// StateSaveLocation, which a backup controller shares.
class StateDirectory {
  public:
    /// Root uses the files as the directory's owner while this lives, since NFS may squash root and
    /// the plugin must be able to read them.
    class AsOwner {
      public:
        explicit AsOwner(const StateDirectory& directory);
        AsOwner(const AsOwner&) = delete;
        AsOwner& operator=(const AsOwner&) = delete;
        ~AsOwner();

      private:
        uid_t before_;
    };

    explicit StateDirectory(const SlurmConf& conf);

    const std::string& path() const { return path_; }
    std::string file(const char* name) const { return path_ + "/" + name; }
    /// False on a host that lacks the directory, and for a user who may not write there.
    bool is_reachable() const;
    bool has(const char* name) const;

    Result<std::string> read(const char* name, std::size_t max_bytes) const;
    /// In one step, for the owner alone.
    Result<> write(const char* name, std::string_view content) const;

    /// Nullopt if there are none, or if they are out of reach.
    Result<std::optional<Totals>> totals() const;

  private:
    std::string path_;
};

}  // namespace slurmgate
