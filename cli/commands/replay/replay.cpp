// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/replay/replay.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <future>
#include <memory>
#include <thread>

#include "bridge/api/slurm.hpp"
#include "cli/commands/replay/sacct.hpp"
#include "cli/commands/replay/tally.hpp"
#include "cli/invocation/cluster_file.hpp"
#include "common/base/files.hpp"

namespace slurmgate {
namespace {

constexpr std::size_t batch_bytes = std::size_t{1} << 20;
constexpr std::size_t batch_lines = 4096;
constexpr std::size_t longest_line = std::size_t{4} << 20;
constexpr unsigned most_threads = 4;
constexpr std::chrono::days default_history{30};

struct Period {
    Instant since = Instant::min();
    Instant until = Instant::max();
};

/// Holds one line at a time, and of an endless one only the start.
class LineReader {
  public:
    explicit LineReader(std::FILE* file) : file_(file) {}

    std::optional<std::string> next() {
        if (rest_.empty() && !fill()) return std::nullopt;
        std::string line;
        do {
            const auto end = rest_.find('\n');
            if (line.size() <= longest_line) line += rest_.substr(0, end);
            rest_.remove_prefix(end == rest_.npos ? rest_.size() : end + 1);
            if (end != rest_.npos) break;
        } while (fill());
        constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
        if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
        line.erase(line.find_last_not_of(" \t\r") + 1);
        return line;
    }

  private:
    bool fill() {
        rest_ = {buffer_.data(), std::fread(buffer_.data(), 1, buffer_.size(), file_)};
        return !rest_.empty();
    }

    std::FILE* file_;
    std::string buffer_ = std::string(batch_bytes, '\0');
    std::string_view rest_;
};

Result<LogEntry> read_entry(const std::string& line, const std::optional<SacctColumns>& columns) {
    if (line.size() > longest_line)
        return failure("it is over the log line limit of {} bytes", longest_line);
    if (line.empty()) return LogEntry();
    return columns ? columns->read(line) : read_log_entry(line);
}

bool is_later_component(const std::string& line, const std::optional<SacctColumns>& columns) {
    const auto entry = read_entry(line, columns);
    return entry && entry->request && entry->request->job.het_index > 0U;
}

/// Judges batches of lines side by side, and sums them up in their order.
class Replay {
  public:
    Replay(const Policy& policy, const ClusterDescription& described, Period period)
        : cluster_(policy.site, described, nothing_assumed_, SLURM_VERSION_NUMBER),
          period_(period),
          tally_(policy) {
        const unsigned threads = std::clamp(std::thread::hardware_concurrency(), 1U, most_threads);
        for (unsigned count = 0; count < threads; ++count)
            judges_.emplace_back(policy, described, cluster_);
    }

    Result<> read(std::FILE* file, const std::string& source) {
        LineReader reader(file);
        Count done = 0;
        auto line = reader.next();
        for (; line && line->empty(); line = reader.next()) ++done;
        if (line && line->starts_with("\x1f\x8b"))
            return failure("{0} is compressed; try: zcat {0} | slurmgate replay -", source);
        const auto columns = SacctColumns::from_header(line.value_or(""));
        if (!columns) return failure("{}: {}", source, columns.error());

        std::deque<std::future<std::vector<Replayed>>> running;
        for (std::size_t turn = 0; line || !running.empty();) {
            // The oldest batch has the judge whose turn comes next.
            if (!line || running.size() == judges_.size()) {
                for (const auto& replayed : running.front().get())
                    tally_.add(source, ++done, replayed);
                running.pop_front();
                continue;
            }
            Names batch;
            std::size_t bytes = 0;
            const auto is_within = [&](std::size_t batches) {
                return bytes < batches * batch_bytes && batch.size() < batches * batch_lines;
            };
            // One judge must see all components of a heterogeneous job.
            for (; line && (is_within(1) || (is_within(2) && is_later_component(*line, *columns)));
                 line = reader.next())
                bytes += batch.emplace_back(*std::move(line)).size();
            running.push_back(std::async(std::launch::async, &Replay::judge_all, this,
                                         std::move(batch), *columns,
                                         &judges_[turn++ % judges_.size()]));
        }
        if (std::ferror(file) != 0) return failure("cannot read {}: {}", source, error_text(errno));
        return {};
    }

    const ReplayTally& tally() const { return tally_; }

  private:
    Replayed judge_entry(Result<LogEntry> entry, ReplayJudge& judge) const {
        if (!entry) return {.fault = entry.error()};
        auto& past = entry->request;
        if (!past || past->time < period_.since || past->time >= period_.until)
            return {.lost = entry->lost};
        return {.user = past->user.name,
                .time = past->time,
                .job_id = past->job_id,
                .has_arguments = !past->job.args.empty(),
                .ignored_fields = past->ignored_fields,
                .divergence = judge.judge(*past)};
    }

    std::vector<Replayed> judge_all(const Strings& lines,
                                    const std::optional<SacctColumns>& columns,
                                    ReplayJudge* judge) const {
        std::vector<Replayed> results;
        results.reserve(lines.size());
        for (const auto& line : lines)
            results.push_back(judge_entry(read_entry(line, columns), *judge));
        return results;
    }

    const ClusterDescription nothing_assumed_{};
    const OfflineCluster cluster_;
    const Period period_;
    std::vector<ReplayJudge> judges_;
    ReplayTally tally_;
};

Result<Period> read_period(const Invocation& invocation, const TimeZone& zone) {
    Period period;
    for (const auto& [option, bound] :
         {std::pair("--since", &period.since), std::pair("--until", &period.until)}) {
        const auto text = invocation.value(option);
        if (!text) continue;
        if (const auto instant = zone.parse(*text)) {
            *bound = *instant;
        } else if (const auto age = parse_duration(*text); age && !age->is_unlimited()) {
            *bound = current_instant() - age->seconds();
        } else {
            return failure("{}: {}; or give an age, such as 7d", option, instant.error());
        }
    }
    if (period.since >= period.until) return failure("--since must be before --until");
    return period;
}

Result<> read_path(const std::string& path, Replay& replay) {
    if (path == "-") return replay.read(stdin, "stdin");
    const auto close = [](std::FILE* file) { std::fclose(file); };
    const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "re"), close);
    if (!file) return failure("cannot read {}: {}", path, error_text(errno));
    return replay.read(file.get(), path);
}

Result<Exit> run_replay(Invocation& invocation) {
    const Names paths = invocation.values("LOG");
    if (paths.empty() && !invocation.has("--sacct"))
        return failure("name a decision log, or - for standard input, or give --sacct");
    const auto loaded = invocation.load_policy();
    // Here a finding means that jobs would change.
    if (!loaded) return Exit::could_not_run;
    const Policy& policy = **loaded;
    const auto described = read_cluster_file(invocation, policy.settings.timezone);
    if (!described) return described.error();
    auto period = read_period(invocation, policy.settings.timezone);
    if (!period) return tl::make_unexpected(period.error());
    const Instant end = std::min(period->until, current_instant() + std::chrono::seconds(1));
    if (paths.empty() && !invocation.has("--since")) period->since = end - default_history;

    Replay replay(policy, *described, *period);
    Result<> read;
    if (paths.empty()) {
        read = with_sacct_output(period->since, end,
                                 [&](std::FILE* output) { return replay.read(output, "sacct"); });
    }
    for (const auto& path : paths) {
        if (read) read = read_path(path, replay);
    }
    return read.and_then([&] { return replay.tally().report(invocation); });
}

}  // namespace

Command replay_command() {
    using Kind = Parameter::Kind;
    return {
        .name = "replay",
        .help = "Show which past jobs a policy would change",
        .parameters = {{Kind::positionals, "LOG",
                        "Decision logs or saved output of sacct; - is standard input"},
                       {Kind::flag, "--sacct",
                        "With no LOG, ask sacct (default: the last 30 days)"},
                       {Kind::option, "--since", "Only requests from this time or age on", "TIME"},
                       {Kind::option, "--until", "Only requests before this time or age", "TIME"},
                       cluster_parameter()},
        .run = run_replay};
}

}  // namespace slurmgate
