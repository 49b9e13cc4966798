// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "common/base/result.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

constexpr std::size_t max_file_size = std::size_t{16} * 1024 * 1024;

/// Where the loader gets a policy's files: the disk, or a saved copy of them.
class Sources {
  public:
    virtual ~Sources() = default;
    virtual Result<std::string> read(const std::string& path) = 0;
    /// The names in a directory, which is given with its final slash, or as "".
    virtual Result<Names> list(const std::string& directory);
};

class DiskSources : public Sources {
  public:
    Result<std::string> read(const std::string& path) override;
};

/// The files that a pattern such as `rules.d/*.yaml` names, sorted. Hidden ones are left out, since
/// editors keep their temporary files under such names.
Result<Names> expand_glob(const std::string& pattern, Sources& sources);

/// Fails, with the cause and the fix, if anyone but root or `slurm_user` could replace the file or
/// any directory or link on the way to it. A sticky directory is fine.
Result<> check_trusted(const std::string& path, uid_t slurm_user);

}  // namespace slurmgate
