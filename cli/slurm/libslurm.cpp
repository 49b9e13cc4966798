// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/libslurm.hpp"

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>

#include "bridge/api/slurm.hpp"
#include "cli/slurm/paths.hpp"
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

std::string built_for_slurm() {
    return fmt::format("{}.{}", SlurmRelease(SLURM_VERSION_NUMBER).to_text(),
                       SLURM_VERSION_MICRO(SLURM_VERSION_NUMBER));
}

Result<> start_libslurm() {
    static const Result<> started = initialise();
    return started;
}

Result<> start_libslurm_with(const SlurmConf& conf) {
    if (conf.generated_includes.empty() ||
        access(beside_slurm_conf(generated_conf_name).c_str(), F_OK) == 0)
        return start_libslurm();
    std::string settings;
    for (const auto& entry : conf.entries) {
        if (entry.attributes.empty() && entry.key != "nodename" && entry.key != "partitionname")
            settings += fmt::format("{}=\"{}\"\n", entry.key, replace_all(entry.value, "#", "\\#"));
    }
    static const Descriptor copy(memfd_create("slurm.conf", MFD_CLOEXEC));
    if (!copy) return failure("cannot copy slurm.conf: {}", error_text(errno));
    static const auto real_path = slurm_conf_path();
    const auto restore = [] { setenv("SLURM_CONF", real_path.c_str(), 1); };
    // If libslurm ends the process, our error message must name the real file.
    std::atexit(restore);
    setenv("SLURM_CONF", fmt::format("/proc/self/fd/{}", copy.get()).c_str(), 1);
    static const auto started = write_all(copy.get(), settings).and_then(start_libslurm);
    restore();
    return started;
}

std::string last_slurm_error() { return slurm_strerror(errno); }

}  // namespace slurmgate
