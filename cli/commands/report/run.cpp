// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/run.hpp"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <set>
#include <system_error>
#include <tuple>
#include <utility>

#include "common/base/files.hpp"
#include "common/benchmark/metrics.hpp"
#include "common/run_report/recovery.hpp"

namespace slurmgate::reporting {
namespace {

namespace fs = std::filesystem;

constexpr double known_format = 1;
constexpr double end_of_year_9999 = 253'402'300'799;
constexpr double max_nodes = 1e9;

/// Checks the members that sums and plots rely on.
Result<> check_members(const Json& document) {
    for (const auto& [name, limit] : {std::pair{"nodes", max_nodes},
                                      {"run_seconds", end_of_year_9999},
                                      {"submit_time", end_of_year_9999},
                                      {"start_time", end_of_year_9999},
                                      {"end_time", end_of_year_9999}}) {
        const auto number = document[name].number();
        if (!document[name].is_null() && (!number || *number < 0 || *number > limit))
            return failure("'{}' is not a number from 0 to {}", name, limit);
    }
    for (const auto* name : {"tags", "metrics"}) {
        const auto member = document[name];
        if (!member.is_null() && member.members().empty() && member.compact() != "{}")
            return failure("'{}' is not an object", name);
    }
    return {};
}

class Collector {
  public:
    void read(const fs::path& path) {
        std::error_code error;
        const auto real = fs::canonical(path, error);
        if (!error && !seen_.insert(real.string()).second) return;
        const auto text = read_file(path.string(), benchmark::max_report_bytes);
        if (!text) return skip(path, text.error());
        auto run = parse_run(*text);
        if (!run) return skip(path, fmt::format("{}: {}", path.string(), run.error()));
        if (const auto record = benchmark::record_of(run->document, path);
            record && run->state == "running") {
            benchmark::recover_report(run->document, *record);
            run = run_from(run->document).value_or(*run);
        }
        run->path = path.string();
        found_.runs.push_back(std::move(*run));
    }

    /// Follows no link to a directory, so it cannot loop.
    void search(const fs::path& directory) {
        std::error_code error;
        std::set<fs::directory_entry> entries;
        for (fs::directory_iterator at(directory, error), end; !error && at != end;
             at.increment(error))
            entries.insert(*at);
        if (error)
            skip(directory, fmt::format("cannot read {}: {}", directory.string(), error.message()));
        for (const auto& entry : entries) {
            if (fs::is_directory(entry.symlink_status(error))) {
                if (entry.path().filename() != ".git") search(entry.path());
            } else if (entry.path().extension() == ".json") {
                read(entry.path());
            }
        }
    }

    Collection finish() {
        std::sort(found_.runs.begin(), found_.runs.end(), [](const Run& left, const Run& right) {
            return std::tie(left.time, left.path) < std::tie(right.time, right.path);
        });
        return std::move(found_);
    }

  private:
    void skip(const fs::path& path, std::string message) {
        found_.skipped.push_back({path.string(), std::move(message)});
    }

    Collection found_;
    std::set<std::string> seen_;
};

}  // namespace

std::string plain_text(const Json& value) {
    if (auto text = value.text()) return *text;
    return value.is_null() ? "" : value.compact();
}

std::string Run::job() const {
    const auto task = document["array_task_id"];
    return task.is_null() ? plain_text(document["job_id"])
                          : plain_text(document["array_job_id"]) + "_" + plain_text(task);
}

std::optional<double> Run::step_seconds(std::string_view name) const {
    std::optional<double> sum;
    for (const auto& step : document["steps"].items()) {
        if (const auto length = step["seconds"].number(); length && step["name"].text() == name)
            sum = sum.value_or(0) + std::clamp(*length, 0.0, end_of_year_9999);
    }
    return sum;
}

Messages Run::problems() const {
    Strings lines;
    for (const auto& step : document["steps"].items()) {
        const auto outcome = plain_text(step["outcome"]);
        if (outcome != "failed" && outcome != "timeout") continue;
        const auto message = plain_text(step["message"]);
        lines.push_back(fmt::format("{} {}{}{}", plain_text(step["name"]), outcome,
                                    message.empty() ? "" : ": ", message));
    }
    for (const auto& problem : document["problems"].items()) lines.push_back(plain_text(problem));
    return lines;
}

Result<Run> parse_run(std::string_view text) {
    const auto parsed = Json::parse(text);
    if (!parsed) return failure("not JSON: {}", parsed.error());
    return run_from(*parsed);
}

Result<Run> run_from(const Json& document) {
    const auto format = document["format"].number();
    if (format > known_format)
        return failure("format {} is later than this slurmgate reads; upgrade it", *format);
    const auto state = document["state"].text();
    if (format != known_format || !state)
        return failure(R"(not a run report, which has "format": 1 and a "state")");
    if (const auto checked = check_members(document); !checked)
        return tl::make_unexpected(checked.error());

    Run run;
    run.document = document;
    run.fingerprint = std::hash<std::string>()(document.compact());
    run.state = *state;
    run.nodes = static_cast<unsigned>(document["nodes"].number().value_or(0));
    run.seconds = document["run_seconds"].number();
    for (const auto* name : {"start_time", "submit_time", "end_time"}) {
        if (!run.time) run.time = document[name].number();
    }
    for (const auto& [name, value] : document["tags"].members()) run.tags[name] = plain_text(value);
    for (const auto& [name, value] : document["metrics"].members()) {
        // Earlier releases kept a number with a unit as text.
        const auto reading = benchmark::parse_reading(value.text().value_or(""));
        const auto* in_text = std::get_if<double>(&reading.value);
        if (in_text == nullptr && !value.number()) continue;
        run.metrics[name] = in_text != nullptr ? *in_text : value.number().value_or(0);
        if (auto unit = document["metric_units"][name].text().value_or(reading.unit); !unit.empty())
            run.units[name] = std::move(unit);
    }
    return run;
}

Result<Collection> collect_runs(const Names& paths) {
    Collector collector;
    for (const auto& path : paths) {
        std::error_code error;
        const auto status = fs::status(path, error);
        if (error) return failure("cannot read {}: {}", printable(path), error.message());
        if (fs::is_directory(status)) {
            collector.search(path);
        } else {
            collector.read(path);
        }
    }
    return collector.finish();
}

}  // namespace slurmgate::reporting
