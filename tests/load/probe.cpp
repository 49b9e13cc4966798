// SPDX-License-Identifier: GPL-2.0-or-later
// A job_submit plugin that measures from inside slurmctld. A job's comment says what:
//     lua, slurmgate   hand the job to that plugin, and note the nanoseconds in its hook
//     heap             note the bytes that the controller has allocated
// The notes are lines of $SANDBOX_LOG_DIR/probe.
#include <dlfcn.h>
#include <malloc.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>

extern "C" slurm_conf_t slurm_conf;

namespace {

using Hook = int(job_desc_msg_t*, std::uint32_t, char**);

Hook* load(const std::string& name) {
    std::istringstream directories(slurm_conf.plugindir);
    for (std::string path; std::getline(directories, path, ':');) {
        path += "/job_submit_" + name + ".so";
        void* plugin = dlopen(path.c_str(), RTLD_LAZY);
        if (plugin != nullptr && reinterpret_cast<int (*)()>(dlsym(plugin, "init"))() == 0)
            return reinterpret_cast<Hook*>(dlsym(plugin, "job_submit"));
    }
    std::abort();
}

Hook* hook_of(const std::string& name) {
    if (name == "lua") {
        static Hook* const lua = load(name);
        return lua;
    }
    static Hook* const slurmgate = load(name);
    return slurmgate;
}

void note(const std::string& name, std::size_t figure) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): slurmctld does not change its environment
    std::ofstream(std::string(std::getenv("SANDBOX_LOG_DIR")) + "/probe", std::ios::app)
        << name + " " + std::to_string(figure) + "\n";
}

}  // namespace

extern "C" {

extern const char plugin_name[] = "probe";
extern const char plugin_type[] = "job_submit/probe";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init() { return SLURM_SUCCESS; }
int fini() { return SLURM_SUCCESS; }
int job_modify() { return SLURM_SUCCESS; }

int job_submit(job_desc_msg_t* job, std::uint32_t caller, char** message) {
    const std::string name = job->comment != nullptr ? job->comment : "";
    if (name == "heap") {
        const auto heap = mallinfo2();
        note(name, heap.uordblks + heap.hblkhd);
        return ESLURM_NOT_SUPPORTED;
    }
    if (name != "lua" && name != "slurmgate") return SLURM_SUCCESS;

    Hook* const hook = hook_of(name);
    const auto start = std::chrono::steady_clock::now();
    const int code = hook(job, caller, message);
    const std::chrono::nanoseconds spent = std::chrono::steady_clock::now() - start;
    note(name, static_cast<std::size_t>(spent.count()));
    return code;
}
}
