// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/run_report/recovery.hpp"

#include <filesystem>

#include "common/base/files.hpp"
#include "common/base/hostlist.hpp"
#include "common/benchmark/run_variables.hpp"
#include "common/run_report/findings.hpp"

namespace slurmgate::benchmark {

std::optional<RecordFiles> record_of(const Json& report, const std::string& path) {
    const std::string name = report["record"].text().value_or("");
    const RecordFiles record{std::filesystem::path(path).replace_filename(name)};
    if (!name.starts_with(".slurmgate-") || name.find('/') != name.npos ||
        !is_private_directory(record.directory))
        return std::nullopt;
    return record;
}

void recover_report(Json& report, const RecordFiles& record) {
    const Json summaries = read_summaries(record);
    const Findings findings = read_findings(record, summaries);
    for (const auto& [name, value] : findings.members.members()) report.set(name, value);
    if (report["state"].text() != "running") return;

    Messages problems;
    for (const auto& problem : report["problems"].items())
        problems.push_back(problem.text().value_or(""));
    std::map<std::string, Names> nodes_by_error;
    for (const auto& [node, summary] : summaries.members()) {
        const auto ended = summary["end_time"].number();
        if (!ended) continue;
        report.set("state", summary["state"]).set("end_time", static_cast<long>(*ended));
        if (findings.started)
            report.set("run_seconds", static_cast<long>(std::max(*ended - *findings.started, 0.0)));
        if (const auto error = summary["stage_out_error"].text())
            nodes_by_error[*error].push_back(node);
    }
    if (report["state"].text() == "running") return;
    problems.emplace_back("the job was killed outright, and this report was recovered");
    problems.insert(problems.end(), findings.problems.begin(), findings.problems.end());
    for (const auto& [error, nodes] : nodes_by_error)
        problems.push_back(fmt::format("stage-out: {}: {}", fold_hosts(nodes), error));
    report.set("problems", problems);
}

Result<> write_report(const std::string& path, const Json& report) {
    if (report.indented().size() >= max_report_bytes) {
        for (Json& step : report["user_steps"].items())
            step.set("metrics", {}).set("metric_spread", {});
    }
    return replace_file(path, report.indented() + "\n", usual_file_mode());
}

}  // namespace slurmgate::benchmark
