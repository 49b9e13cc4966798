// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/runs/findings.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <map>
#include <set>
#include <vector>

#include "common/base/files.hpp"
#include "common/benchmark/run_variables.hpp"
#include "common/runs/metric_set.hpp"
#include "common/runs/output.hpp"
#include "common/runs/patterns.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::size_t max_summary_bytes = std::size_t{1} << 30U;
constexpr std::size_t most_failures_named = 10;

double to_milliseconds(double seconds) { return std::round(seconds * 1000) / 1000; }

/// From the start of an attempt or a step to the next. What is written meanwhile belongs to it.
struct Period {
    JournalEntry start;
    std::optional<JournalEntry> end;
    MetricSet metrics;
    bool shows_success = false;

    std::string field(const std::string& name) const {
        const auto found = start.find(name);
        return found == start.end() ? "" : found->second;
    }
    Count count(const std::string& name) const { return parse_count(field(name)).value_or(0); }
    double time() const { return std::strtod(field("time").c_str(), nullptr); }
    /// A hook's step is none.
    bool is_user_step() const { return field("kind") == "start" && count("attempt") > 0; }
};

std::vector<Period> read_periods(const RecordFiles& record) {
    std::vector<Period> periods(1);
    std::map<std::string, std::size_t> by_key;
    for (auto& entry : read_journal(record)) {
        if (entry["kind"] == "end" && by_key.contains(entry["key"])) {
            periods[by_key[entry["key"]]].end = std::move(entry);
        } else if (entry["kind"] == "start" || entry["kind"] == "attempt") {
            by_key[entry["key"]] = periods.size();
            periods.push_back({std::move(entry)});
        }
    }
    return periods;
}

// Where each period starts in one of the files. If the file was written anew in one, the earlier
// have nothing left in it.
std::vector<std::uint64_t> offsets_in(const std::vector<Period>& periods, std::size_t file) {
    std::vector<std::uint64_t> offsets;
    for (const auto& period : periods) {
        const Strings sizes = split(period.field("sizes"));
        offsets.push_back(file < sizes.size() ? parse_count(sizes[file]).value_or(0) : 0);
    }
    for (std::size_t at = offsets.size() - 1; at > 0; --at)
        offsets[at - 1] = std::min(offsets[at - 1], offsets[at]);
    return offsets;
}

class RecordReader {
  public:
    explicit RecordReader(const RecordFiles& record)
        : record_(record), periods_(read_periods(record)) {
        for (const auto& period : periods_) {
            if (period.field("kind") != "attempt") continue;
            last_attempt_ = period.count("attempt");
            findings_.started = period.time();
        }
    }

    Findings read() {
        read_nodes();
        read_output();
        read_metrics_file();
        MetricSet all;
        Json steps = Json::array();
        std::size_t count = 0;
        for (const auto& period : periods_) {
            if (counts(period)) all.add(period.metrics);
            if (!period.is_user_step()) continue;
            if (counts(period)) judge_step(period);
            if (++count <= max_user_steps) steps.push(describe_step(period));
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

    void read_nodes() {
        for (const auto& [node, summary] : read_summaries(record_).members()) {
            for (const auto& [step, seen] : summary["steps"].members()) seen_[step][node] = seen;
            for (const auto& problem : summary["problems"].items()) {
                if (findings_.problems.size() < max_metric_problems)
                    findings_.problems.push_back(node + ": " + problem.text().value_or(""));
            }
        }
        const auto add_ranks = [&](Period& period, const std::string& step) {
            ByNode metrics;
            for (const auto& [node, seen] : seen_[step]) metrics[node] = seen["metrics"];
            period.metrics.add_ranks(metrics);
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
            const auto offsets = offsets_in(periods_, ++file);
            const auto read =
                for_each_new_line(output, [&](std::uint64_t offset, std::string_view line) {
                    // A file that was written anew may start below the size that it had at first.
                    const auto after = std::ranges::upper_bound(
                        offsets,
                        std::max(offset, offsets[std::min<std::size_t>(1, offsets.size() - 1)]));
                    Period& period = periods_[after - offsets.begin() - 1];
                    period.shows_success = period.shows_success || patterns->shows_success(line);
                    patterns->find_metrics(
                        line, [&](const auto& pattern, const auto& name, Reading reading) {
                            if (counts(period)) matched.insert(&pattern);
                            period.metrics.add(name, std::move(reading), pattern.better);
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
        const bool has_matched = std::ranges::any_of(
            periods_, [&](const Period& period) { return period.shows_success && counts(period); });
        findings_.members.set("success_matched", has_matched);
        if (!has_matched)
            findings_.lack_of_success = fmt::format("no line of the output matches '{}'", success);
    }

    void read_metrics_file() {
        const auto text = read_file(record_.metrics(), max_metrics_bytes);
        if (!text) return findings_.problems.push_back("metrics: " + text.error());
        for (auto& problem : parse_metrics(*text).problems)
            findings_.problems.push_back(std::move(problem));
        auto offsets = offsets_in(periods_, 0);
        offsets.push_back(text->size());
        // A line counts where it ends: `printf x= >>FILE; srun program >>FILE` is one.
        for (auto& offset : offsets) {
            if (offset > 0 && offset < text->size()) offset = text->rfind('\n', offset - 1) + 1;
            offset = std::min<std::uint64_t>(offset, text->size());
        }
        for (std::size_t at = 0; at < periods_.size(); ++at) {
            const auto part =
                std::string_view(*text).substr(offsets[at], offsets[at + 1] - offsets[at]);
            for (auto& [name, reading] : parse_metrics(part).values)
                periods_[at].metrics.add(name, std::move(reading));
        }
    }

    static std::optional<Count> exit_code_of_step(const Period& period) {
        if (!period.end || !period.end->contains("exit_code")) return std::nullopt;
        return parse_count(period.end->at("exit_code")).value_or(1);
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
        const auto code = exit_code_of_step(period);
        if (code == 0U || period.count("may_fail") > 0 ||
            findings_.failed_steps.size() >= most_failures_named)
            return;
        findings_.failed_steps.push_back(fmt::format(
            "{} ({}) {}", period.field("step").empty() ? "an srun" : "step " + period.field("step"),
            period.field("command"),
            code ? fmt::format("exited with {}", *code) : "did not finish"));
    }

    Json describe_step(const Period& period) {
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
        const bool has_end = period.end && period.end->contains("time");
        // srun knows the size of only one component of a heterogeneous step.
        Json step = Json::object({
            {"step", id ? Json(*id) : Json()},
            {"attempt", period.count("attempt")},
            {"command", period.field("command")},
            {"nodes", std::max<Count>(period.count("nodes"), nodes.size())},
            {"tasks", std::max(period.count("tasks"), tasks)},
            {"start_time", to_milliseconds(period.time())},
            {"seconds",
             has_end ? Json(to_milliseconds(std::strtod(period.end->at("time").c_str(), nullptr) -
                                            period.time()))
                     : Json()},
            {"exit_code", exit_code_of_step(period)},
            {"may_fail", period.count("may_fail") > 0},
            {"launch_skew", tasks > 0 ? Json(to_milliseconds(last.first - first)) : Json()},
            {"slowest_node", nodes.size() > 1 ? Json(last.second) : Json()},
        });
        period.metrics.write_values_to(step);
        return step;
    }

    const RecordFiles& record_;
    std::vector<Period> periods_;
    Count last_attempt_ = 0;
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

Findings read_findings(const RecordFiles& record) { return RecordReader(record).read(); }

}  // namespace slurmgate::benchmark
