// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/ask_plugin.hpp"

#include <slurm/slurm_errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include <thread>

#include "bridge/api/slurm.hpp"
#include "cli/slurm/libslurm.hpp"
#include "common/base/files.hpp"
#include "common/explain/query.hpp"

namespace slurmgate {
namespace {

// libslurm hands on a refusal's text only by printing it.
template <class Call>
Result<std::string> printed_during(Call call) {
    const Descriptor file(memfd_create("reply", MFD_CLOEXEC));
    const Descriptor terminal(dup(STDERR_FILENO));
    if (file.get() < 0 || terminal.get() < 0 || dup2(file.get(), STDERR_FILENO) < 0)
        return failure("cannot take the controller's reply: {}", last_slurm_error());
    call();
    std::fflush(stderr);
    dup2(terminal.get(), STDERR_FILENO);
    std::string text(static_cast<std::size_t>(std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0)),
                     '\0');
    text.resize(static_cast<std::size_t>(
        std::max<ssize_t>(pread(file.get(), text.data(), text.size(), 0), 0)));
    return text;
}

Result<Json> ask_once(const Json& question, const UnixUser& user) {
    if (const auto started = start_libslurm(); !started)
        return tl::make_unexpected(started.error());
    std::string script = std::string(query::mark) + question.compact();
    // A controller without the plugin then refuses the request too.
    std::string no_partition = "slurmgate query";
    job_desc_msg_t request;
    slurm_init_job_desc_msg(&request);
    request.script = script.data();
    request.partition = no_partition.data();
    request.user_id = user.uid;
    request.group_id = user.primary_group;

    int code = SLURM_SUCCESS;
    const auto printed = printed_during([&] {
        will_run_response_msg_t* unused = nullptr;
        if (slurm_job_will_run2(&request, &unused) != SLURM_SUCCESS) code = errno;
    });
    if (!printed) return tl::make_unexpected(printed.error());
    for (const auto& line : split(*printed, "\n")) {
        if (const auto start = line.find(query::mark); start != line.npos)
            return Json::parse(std::string_view(line).substr(start + query::mark.size()));
    }
    if (code == ESLURM_INVALID_PARTITION_NAME)
        return failure("it does not run slurmgate, or an older one");
    return failure("{}", slurm_strerror(code));
}

}  // namespace

Result<Json> ask_plugin(const Json& question, const UnixUser& user) {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 2min;
    for (auto pause = 50ms;; pause = std::min(pause * 2, 1000ms)) {
        auto reply = ask_once(question, user);
        if (!reply || (*reply)["pending"].is_null() || std::chrono::steady_clock::now() > deadline)
            return reply;
        std::this_thread::sleep_for(pause);
    }
}

Result<Json> ask_plugin(const Json& question) {
    return ask_plugin(question, {.uid = getuid(), .primary_group = getgid()});
}

}  // namespace slurmgate
