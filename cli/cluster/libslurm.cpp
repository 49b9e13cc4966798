// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/cluster/libslurm.hpp"

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>

#include "bridge/release.hpp"
#include "cli/command.hpp"
#include "common/base/files.hpp"

// Slurm's slurmdbd plugin calls these to word a failure, but libslurm does not export them, and
// the process would end with "undefined symbol" instead.
extern "C" const char* slurmdbd_msg_type_2_str(int /*type*/, int /*as_name*/) { return "request"; }
extern "C" const char* rpc_num2string(std::uint16_t /*type*/) { return "request"; }

namespace slurmgate {
namespace {

Result<> initialise() {
    // A login node of a "configless" cluster has only a cached copy.
    constexpr const char* cached_copy = "/run/slurm/conf/slurm.conf";
    auto path = slurm_conf_path();
    if (std::getenv("SLURM_CONF") == nullptr && access(path.c_str(), F_OK) != 0 &&
        access(cached_copy, F_OK) == 0) {
        path = cached_copy;
    }
    // libslurm would wait a minute for a missing file.
    if (access(path.c_str(), R_OK) != 0) {
        return failure("cannot read {}: {}; set SLURM_CONF to your cluster's slurm.conf", path,
                       error_text(errno));
    }
    slurm_init(path.c_str());
    return {};
}

}  // namespace

SlurmRelease built_for_release() { return {release::year, release::month}; }

std::string built_for_slurm() {
    return fmt::format("{}.{:02}.{}", release::year, release::month,
                       SLURM_VERSION_MICRO(SLURM_VERSION_NUMBER));
}

Result<> start_libslurm() {
    static const Result<> started = initialise();
    return started;
}

std::string last_slurm_error() { return slurm_strerror(errno); }

}  // namespace slurmgate
