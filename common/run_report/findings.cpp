// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/run_report/findings.hpp"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <limits>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "common/base/files.hpp"
#include "common/base/process.hpp"
#include "common/benchmark/commands.hpp"
#include "common/benchmark/run_variables.hpp"
#include "common/run_report/metric_set.hpp"
#include "common/run_report/output.hpp"
#include "common/run_report/patterns.hpp"
#include "common/run_report/periods.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::size_t max_summary_bytes = std::size_t{1} << 30U;
constexpr std::size_t most_failures_named = 10;

double to_milliseconds(double seconds) { return std::round(seconds * 1000) / 1000; }

class RecordReader {
  public:
    explicit RecordReader(const RecordFiles& record)
        : record_(record), periods_(read_periods(record)) {
        for (const auto& period : periods_) {
            if (period.field("kind") != "attempt") continue;
            last_attempt_ = period.count("attempt");
            work_ = std::span(periods_).subspan(&period - periods_.data());
            findings_.started = period.start_time();
        }
    }

    Findings read(const Json& summaries) {
        read_nodes(summaries);
        read_output();
        read_metrics_file();
        MetricSet all;
        Json steps = Json::array();
        std::size_t count = 0;
        const auto overlaps = find_overlaps(periods_);
        for (std::size_t at = 0; at < periods_.size(); ++at) {
            const Period& period = periods_[at];
            if (counts(period)) all.add(period.of_ranks).add(period.written);
            if (!period.is_user_step()) continue;
            if (counts(period)) judge_step(period);
            if (++count <= max_user_steps) steps.push(describe_step(period, overlaps[at]));
        }
        if (count > max_user_steps)
            findings_.problems.push_back(
                fmt::format("only the first {} of {} steps are listed", max_user_steps, count));
        findings_.members.set("user_steps", steps);
        all.write_to(findings_.members);
        return std::move(findings_);
    }

  private:
    using ByNode = std::map<std::string, Json>;

    // An attempt that was given up leaves no results.
    bool counts(const Period& period) const {
        return period.count("attempt") == 0 || period.count("attempt") == last_attempt_;
    }

    void read_nodes(const Json& summaries) {
        for (const auto& [node, summary] : summaries.members()) {
            for (const auto& [step, seen] : summary["steps"].members()) seen_[step][node] = seen;
            for (const auto& problem : summary["problems"].items()) {
                if (findings_.problems.size() < max_metric_problems)
                    findings_.problems.push_back(node + ": " + problem.text().value_or(""));
            }
        }
        const auto add_ranks = [&](Period& period, const std::string& step) {
            ByNode metrics;
            for (const auto& [node, seen] : seen_[step]) metrics[node] = seen["metrics"];
            for (const auto& problem : period.of_ranks.add_ranks(metrics))
                add_once(findings_.problems, problem);
        };
        for (auto& period : periods_) add_ranks(period, period.field("step"));
        add_ranks(periods_.back(), script_step);
    }

    void read_output() {
        const Json plan =
            read_file(record_.plan(), max_metrics_bytes).and_then(Json::parse).value_or(Json());
        const std::string success = plan["success"].text().value_or("");
        const auto patterns = OutputPatterns::compile(plan["metrics"].text().value_or(""), success);
        if (!patterns) return findings_.problems.push_back(patterns.error());
        std::set<const MetricPattern*> matched;
        std::size_t file = 0;
        for (const auto& output : plan["outputs"].items()) {
            const std::string path = output["path"].text().value_or("");
            const auto starts = offsets_of(periods_, ++file, path);
            std::vector<std::optional<std::uint64_t>> ends;
            for (const auto& period : periods_) ends.push_back(offset_of(period.end, file, path));
            for (std::size_t at = 0; at + 1 < periods_.size(); ++at) {
                Period& period = periods_[at];
                period.is_overwritten |= !period.end.empty() &&
                                         period.end_time() <= periods_[at + 1].start_time() &&
                                         (!ends[at] || ends[at] > starts[at + 1]);
            }
            const auto read =
                for_each_new_line(output, [&](std::uint64_t offset, std::string_view line) {
                    // The plugin's own messages quote the patterns.
                    if (line.starts_with("benchmark: ")) return;
                    const auto at = std::ranges::upper_bound(starts, offset) - starts.begin() - 1;
                    Period& period = periods_[at];
                    if (patterns->shows_success(line))
                        (offset < ends[at].value_or(0) ? period.shows_success
                                                       : period.success_follows) = true;
                    patterns->find_metrics(
                        line, [&](const auto& pattern, const auto& name, Reading reading) {
                            if (counts(period)) matched.insert(&pattern);
                            period.written.add(name, std::move(reading), pattern.better);
                        });
                });
            if (!read) findings_.problems.push_back(read.error());
        }
        if (last_attempt_ == 0) return;
        for (const auto& pattern : patterns->metrics()) {
            if (!matched.contains(&pattern))
                findings_.problems.push_back(
                    fmt::format("metric {}: no line of the output matches '{}'", pattern.name,
                                pattern.pattern));
        }
        if (success.empty()) return;
        const bool has_matched = std::ranges::any_of(work_, [](const Period& period) {
            return period.shows_success || period.success_follows;
        });
        findings_.members.set("success_matched", has_matched);
        if (std::ranges::any_of(work_, &Period::is_overwritten))
            findings_.problems.emplace_back(
                "later steps have overwritten the output of earlier ones, which "
                "--benchmark-success "
                "so could not judge");
        if (!has_matched)
            findings_.lack_of_success = fmt::format("no line of the output matches '{}'", success);
    }

    void read_metrics_file() {
        const auto text = read_file(record_.metrics(), max_metrics_bytes);
        if (!text) return findings_.problems.push_back("metrics: " + text.error());
        for (auto& problem : parse_metrics(*text).problems)
            findings_.problems.push_back(std::move(problem));
        auto offsets = offsets_of(periods_, 0, record_.metrics());
        offsets.push_back(text->size());
        // A line counts where it ends: `printf x= >>FILE; srun program >>FILE` is one.
        for (auto& offset : offsets) {
            if (offset > 0 && offset < text->size()) offset = text->rfind('\n', offset - 1) + 1;
            offset = std::min<std::uint64_t>(offset, text->size());
        }
        std::vector<MetricLines> parts;
        for (std::size_t at = 0; at < periods_.size(); ++at)
            parts.push_back(parse_metrics(
                std::string_view(*text).substr(offsets[at], offsets[at + 1] - offsets[at])));
        // A name that comes before the first step, and not after the last, is written ahead of
        // each.
        const auto first_step =
            std::ranges::find_if(periods_, &Period::is_user_step) - periods_.begin();
        for (std::size_t at = 0; at < periods_.size(); ++at) {
            for (const auto& [name, reading] : parts[at].values) {
                const bool is_ahead = parts[first_step - 1].values.contains(name) &&
                                      !parts.back().values.contains(name) &&
                                      periods_[at + 1].is_user_step() &&
                                      periods_[at].count("attempt") > 0 && last_attempt_ == 1;
                // What the step itself writes under that name comes later.
                if (is_ahead && (periods_[at + 1].of_ranks.contains(name) ||
                                 periods_[at + 1].written.contains(name)))
                    continue;
                periods_[at + (is_ahead ? 1 : 0)].written.add(name, reading);
            }
        }
    }

    void judge_step(const Period& period) {
        for (const auto& name : split(period.field("modules"), ":"))
            add_once(findings_.modules, name);
        for (const auto& path : split(period.field("images"), "\n"))
            add_once(findings_.images, path);
        for (const auto& [node, seen] : seen_[period.field("step")]) {
            if (const auto library = seen["mpi_library"].text())
                add_once(findings_.mpi_libraries, *library);
        }
        const auto code = period.exit_code();
        // mpirun may kill its daemons' srun after a success.
        const bool was_killed = !code || code == Count{exit_code_for_signal(SIGKILL)} ||
                                code == Count{exit_code_for_signal(SIGTERM)};
        if (was_killed && is_mpi_daemon(period.field("command"))) return;
        if (code == 0U || period.count("may_fail") > 0 ||
            findings_.failed_steps.size() >= most_failures_named)
            return;
        findings_.failed_steps.push_back(fmt::format(
            "{} ({}) {}", period.field("step").empty() ? "an srun" : "step " + period.field("step"),
            period.field("command"),
            code ? fmt::format("exited with {}", *code) : "did not finish"));
    }

    // Nothing tells which of two overlapping steps has printed a line.
    Json describe_step(const Period& period, bool overlaps) {
        const ByNode& nodes = seen_[period.field("step")];
        Count tasks = 0;
        double first = std::numeric_limits<double>::max();
        std::pair<double, std::string> last;
        for (const auto& [node, seen] : nodes) {
            tasks += static_cast<Count>(seen["tasks"].number().value_or(0));
            first = std::min(first, seen["first"].number().value_or(first));
            last = std::max(last, {seen["last"].number().value_or(0), node});
        }
        const auto id = parse_count(period.field("step"));
        const auto end = period.end_time();
        // srun knows the size of only one component of a heterogeneous step.
        Json step = Json::object({
            {"step", id ? Json(*id) : Json()},
            {"attempt", period.count("attempt")},
            {"command", period.field("command")},
            {"nodes", std::max<Count>(period.count("nodes"), nodes.size())},
            {"tasks", std::max(period.count("tasks"), tasks)},
            {"start_time", to_milliseconds(period.start_time())},
            {"seconds", end ? Json(to_milliseconds(*end - period.start_time())) : Json()},
            {"exit_code", period.exit_code()},
            {"shows_success",
             overlaps || period.is_overwritten ? Json() : Json(period.shows_success)},
            {"success_follows", period.success_follows && !overlaps},
            {"may_fail", period.count("may_fail") > 0},
            {"launch_skew", tasks > 0 ? Json(to_milliseconds(last.first - first)) : Json()},
            {"slowest_node", nodes.size() > 1 ? Json(last.second) : Json()},
        });
        MetricSet()
            .add(period.of_ranks)
            .add(overlaps ? MetricSet() : period.written)
            .write_values_to(step);
        return step;
    }

    const RecordFiles& record_;
    std::vector<Period> periods_;
    Count last_attempt_ = 0;
    /// From the start of the last attempt, and so without the pre hook.
    std::span<const Period> work_;
    /// By step, and then by node.
    std::map<std::string, ByNode> seen_;
    Findings findings_;
};

}  // namespace

Json read_summaries(const RecordFiles& record) {
    std::error_code error;
    std::set<std::filesystem::path> files;
    for (const auto& entry : std::filesystem::directory_iterator(record.summaries(), error))
        files.insert(entry);
    Json summaries = Json::object();
    for (const auto& file : files) {
        const Json some = read_file(file, max_summary_bytes).and_then(Json::parse).value_or(Json());
        for (const auto& [node, summary] : some.members()) summaries.set(node, summary);
    }
    return summaries;
}

Findings read_findings(const RecordFiles& record, const Json& summaries) {
    return RecordReader(record).read(summaries);
}

}  // namespace slurmgate::benchmark
