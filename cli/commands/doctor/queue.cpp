// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/doctor/checks.hpp"
#include "cli/plan/consequences.hpp"

namespace slurmgate::doctor {

void check_queue(Report& report) {
    constexpr std::string_view topic = "queue";
    const auto running = read_running_cluster();
    if (!running) return report.problem(topic, running.error(), "see slurmctld's log");
    const AffectedJobs stranded = stranded_jobs(*running);
    Json all = Json::array();
    for (const auto& [queued, reason, route] : stranded)
        all.push(Json::object({{"job", queued.label}, {"user", queued.user}, {"reason", reason}}));
    report.set("stranded", all);
    if (stranded.empty()) report.ok(topic, "each queued job can start");
    for (const auto& [reason, labels] : labels_by_reason(stranded)) {
        report.problem(topic,
                       fmt::format("{} {} can no longer start: {}",
                                   labels.size() == 1 ? "job" : "jobs", join(labels), reason),
                       "change that, move the job with 'scontrol update', or cancel it");
    }
}

}  // namespace slurmgate::doctor
