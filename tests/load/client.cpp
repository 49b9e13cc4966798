// SPDX-License-Identifier: GPL-2.0-or-later
// Sends slurmctld one request for each line of its input, much faster than sbatch could:
//     submit time=30 tasks=4      update id=7 time=600      cancel id=7      show id=7
// Each answer is a line "CODE START END", with the times in microseconds, and then the new job's id
// or what `show` found.
#include <fmt/format.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "bridge/api/slurm.hpp"

namespace {

class Request {
  public:
    explicit Request(const std::string& line) {
        std::istringstream words(line);
        words >> verb;
        for (std::string word; words >> word;) {
            const auto equals = word.find('=');
            values_[word.substr(0, equals)] = word.substr(equals + 1);
        }
    }

    char* text(const std::string& key) {
        return values_.contains(key) ? values_[key].data() : nullptr;
    }
    std::uint32_t number(const std::string& key, std::uint32_t otherwise = NO_VAL) {
        return values_.contains(key) ? static_cast<std::uint32_t>(std::stoul(values_[key]))
                                     : otherwise;
    }

    std::string verb;

  private:
    std::map<std::string, std::string> values_;
};

job_desc_msg_t describe(Request& request) {
    job_desc_msg_t job;
    slurm_init_job_desc_msg(&job);
    job.time_limit = request.number("time");
    job.partition = request.text("partition");
    job.qos = request.text("qos");
    job.account = request.text("account");
    job.comment = request.text("comment");
    return job;
}

/// About as large as a login shell's with a few modules loaded.
std::vector<char*>& environment() {
    static std::vector<std::string> variables;
    static std::vector<char*> pointers;
    if (pointers.empty()) {
        for (int n = 0; n < 60; ++n)
            variables.push_back(fmt::format("MODULE_{0}_ROOT=/apps/software/package-{0}/1.0", n));
        for (auto& variable : variables) pointers.push_back(variable.data());
    }
    return pointers;
}

/// The job is held, so that the controller's time goes on submissions alone.
int submit(Request& request, std::string& result) {
    std::string script = "#!/bin/sh\nsrun ./simulate --input case.dat\n";
    std::string name = "job.sh";
    std::string directory = "/tmp";
    std::string input = "/dev/null";
    std::string command = "sbatch job.sh";
    char* argument = name.data();

    job_desc_msg_t job = describe(request);
    job.user_id = request.number("user", getuid());
    job.group_id = request.number("user", getgid());
    job.priority = 0;
    job.num_tasks = job.min_cpus = request.number("tasks", 1);
    job.bitflags |= JOB_NTASKS_SET;
    job.pn_min_cpus = 1;
    job.task_dist = SLURM_DIST_UNKNOWN;
    job.tres_per_node = request.text("gres");
    job.script = script.data();
    job.name = name.data();
    job.work_dir = directory.data();
    job.std_in = input.data();
    job.submit_line = command.data();
    job.argc = 1;
    job.argv = &argument;
    job.environment = environment().data();
    job.env_size = static_cast<std::uint32_t>(environment().size());

    submit_response_msg_t* response = nullptr;
    if (slurm_submit_batch_job(&job, &response) != SLURM_SUCCESS) return errno;
    result = std::to_string(slurmgate::bridge::id_of(*response));
    slurm_free_submit_response_response_msg(response);
    return 0;
}

int update(Request& request) {
    job_desc_msg_t job = describe(request);
    job.job_id_str = request.text("id");
    job_array_resp_msg_t* response = nullptr;
    const int code = slurm_update_job2(&job, &response) == SLURM_SUCCESS ? 0 : errno;
    slurm_free_job_array_resp(response);
    return code;
}

int show(Request& request, std::string& result) {
    job_info_msg_t* found = nullptr;
    if (slurm_load_job(&found, request.number("id"), SHOW_ALL) != SLURM_SUCCESS) return errno;
    const auto& job = *found->job_array;
    result =
        fmt::format("partition={} qos={} account={} time={} comment={}", job.partition,
                    job.qos != nullptr ? job.qos : "", job.account != nullptr ? job.account : "",
                    job.time_limit, job.comment != nullptr ? job.comment : "");
    slurm_free_job_info_msg(found);
    return 0;
}

int send(Request& request, std::string& result) {
    if (request.verb == "submit") return submit(request, result);
    if (request.verb == "update") return update(request);
    if (request.verb == "show") return show(request, result);
    if (request.verb != "cancel") return EINVAL;
    return slurm_kill_job2(request.text("id"), SIGKILL, 0, nullptr) == SLURM_SUCCESS ? 0 : errno;
}

std::chrono::microseconds now() {
    return std::chrono::duration_cast<std::chrono::microseconds>(
        std::chrono::steady_clock::now().time_since_epoch());
}

}  // namespace

int main() try {
    slurm_init(nullptr);
    for (std::string line; std::getline(std::cin, line);) {
        Request request(line);
        std::string result;
        const auto start = now();
        const int code = send(request, result);
        std::cout << fmt::format("{} {} {} {}\n", code, start.count(), now().count(), result)
                  << std::flush;
    }
} catch (const std::exception& error) {
    std::cerr << "client: " << error.what() << '\n';
    return 2;
}
