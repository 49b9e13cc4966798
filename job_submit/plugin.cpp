// SPDX-License-Identifier: GPL-2.0-or-later
// The symbols that slurmctld looks for in job_submit_slurmgate.so.
#include <slurm/slurm_errno.h>

#include <cerrno>
#include <span>

#include "bridge/api/memory.hpp"
#include "job_submit/controller/release.hpp"
#include "job_submit/daemon/log.hpp"
#include "job_submit/submit_plugin.hpp"

namespace slurmgate {
namespace {

// Slurm runs no hook beside init() or fini(). A plain pointer, since slurmctld exits without
// calling fini(), and a destructor would then run under its remaining threads.
SubmitPlugin* plugin = nullptr;

// A message may quote the user's own text, of any length.
constexpr std::size_t max_message_lines = 100;
constexpr std::size_t max_line_length = 4096;

void replace_message(const std::string& text, char** target) {
    slurm_xfree(reinterpret_cast<void**>(target));
    *target = slurm_xstrdup(text.c_str());
}

/// Adds to what other plugins have said. An array's records share one message, so a line that is
/// there already is not repeated.
void tell(const Messages& messages, char** target) {
    if (messages.empty() || target == nullptr) return;
    Strings lines = split(bridge::view_of(*target), "\n");
    // From the end, since a refusal comes after the warnings.
    const Names own = split(join(messages, "\n"), "\n");
    for (const auto& line : std::span(own).last(std::min(own.size(), max_message_lines))) {
        add_once(lines, printable(std::string_view(line).substr(0, max_line_length)));
    }
    replace_message(join(lines, "\n"), target);
}

template <class Judge>
int run_hook(const char* name, uid_t caller, char** message, const Judge& judge) noexcept {
    int code = ESLURM_INTERNAL;
    guarded(name, [&] {
        Answer answer;
        if (plugin != nullptr) {
            answer = judge();
        } else if (caller != 0) {
            answer = {ESLURM_INTERNAL, {"slurmgate could not start; see the controller's log"}};
        }
        tell(answer.messages, message);
        if (!answer.reply.empty() && message != nullptr) replace_message(answer.reply, message);
        code = answer.code;
    });
    return code;
}

int modify(job_desc_msg_t* request, void* record, uid_t caller, char** message) noexcept {
    const int code = run_hook("job_modify", caller, message,
                              [&] { return plugin->update(*request, record, caller); });
    // Where a job has no association, Slurm takes whatever errno holds as the result of a change
    // of partition.
    errno = 0;
    return code;
}

}  // namespace
}  // namespace slurmgate

extern "C" {

extern const char plugin_name[] = "slurmgate " SLURMGATE_VERSION;
extern const char plugin_type[] = "job_submit/slurmgate";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

/// Never fails, which would stop the controller.
int init() {
    slurmgate::guarded("init", [] {
        if (slurmgate::plugin == nullptr) slurmgate::plugin = new slurmgate::SubmitPlugin();
    });
    return SLURM_SUCCESS;
}

int fini() {
    delete std::exchange(slurmgate::plugin, nullptr);
    return SLURM_SUCCESS;
}

int job_submit(job_desc_msg_t* request, std::uint32_t caller, char** message) {
    return slurmgate::run_hook("job_submit", caller, message,
                               [&] { return slurmgate::plugin->submit(*request, caller); });
}

#if SLURM_VERSION_NUMBER >= SINCE_UPDATE_MESSAGES
int job_modify(job_desc_msg_t* request, void* record, std::uint32_t caller, char** message) {
    return slurmgate::modify(request, record, caller, message);
}
#else
int job_modify(job_desc_msg_t* request, void* record, std::uint32_t caller) {
    return slurmgate::modify(request, record, caller, nullptr);
}
#endif
}
