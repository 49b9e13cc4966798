// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/replay/sacct.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <string>
#include <utility>
#include <vector>

#include "common/base/files.hpp"

namespace slurmgate {
namespace {

constexpr std::string_view wanted_columns =
    "JobID,User,Submit,Account,QOS,Partition,Timelimit,ReqTRES,Reservation,WCKey,Constraints,"
    "WorkDir,JobName";
constexpr const char* time_format = "%Y-%m-%dT%H:%M:%S";
/// Unlike `|`, it is in no constraint.
constexpr char unit_separator = '\x1f';
constexpr std::size_t max_sacct_line = 65'536;

Strings cells_of(std::string_view line, char delimiter) {
    Strings cells;
    for (auto end = line.find(delimiter); end != line.npos; end = line.find(delimiter)) {
        cells.emplace_back(line.substr(0, end));
        line.remove_prefix(end + 1);
    }
    cells.emplace_back(line);
    return cells;
}

// sacct reads and writes times in the zone of TZ.
std::string local_text(Instant instant) {
    const std::time_t seconds = instant.time_since_epoch().count();
    std::tm parts{};
    std::array<char, 64> text{};
    localtime_r(&seconds, &parts);
    return {text.data(), std::strftime(text.data(), text.size(), time_format, &parts)};
}

Result<Instant> parse_time(const std::string& text) {
    constexpr Count far_future = 100'000'000'000;
    if (const auto seconds = parse_count(text); seconds && *seconds <= far_future)
        return Instant(std::chrono::seconds(*seconds));
    std::tm parts{};
    const char* end = strptime(text.c_str(), time_format, &parts);
    if (end == nullptr || *end != '\0') return failure("'{}' is not a time", text);
    parts.tm_isdst = -1;
    return Instant(std::chrono::seconds(std::mktime(&parts)));
}

template <class Target, class T>
Result<> store(Target& target, const Result<T>& value) {
    return value.map([&](const T& parsed) { target = parsed; });
}

// `billing=4,cpu=4,gres/gpu:a100=2,gres/gpu=2,mem=8G,node=1`; `mem` is left as the job's total.
Result<> read_tres(const std::string& text, Job& job) {
    for (const auto& item : split(text)) {
        const auto name = item.substr(0, item.find('='));
        const auto amount = item.substr(item.find('=') + 1);
        Result<> read;
        if (name == "cpu") read = store(job.min_cores, parse_count(amount));
        if (name == "node") read = store(job.min_nodes, parse_count(amount));
        if (name == "mem") read = store(job.mem, parse_size(amount));
        if (name.starts_with("license/"))
            job.licenses.items.push_back(name.substr(name.find('/') + 1) + ":" + amount);
        if (name.starts_with("gres/")) {
            read = parse_gres(item).map([&](const GresList& list) {
                job.tres_per_job.insert(job.tres_per_job.end(), list.begin(), list.end());
            });
        }
        if (!read) return read;
    }
    // A typed resource is listed again without its type.
    const GresList all = job.tres_per_job;
    std::erase_if(job.tres_per_job, [&](const Gres& gres) {
        return gres.type.empty() && std::any_of(all.begin(), all.end(), [&](const Gres& other) {
                   return other.name == gres.name && !other.type.empty();
               });
    });
    return {};
}

Result<> read_cell(std::string_view column, const std::string& cell, PastRequest& past) {
    constexpr std::pair<std::string_view, std::string Job::*> texts[] = {
        {"account", &Job::account},         {"qos", &Job::qos},
        {"reservation", &Job::reservation}, {"constraints", &Job::constraint},
        {"workdir", &Job::chdir},           {"jobname", &Job::job_name}};
    Job& job = past.job;
    for (const auto& [name, member] : texts) {
        if (column == name) job.*member = cell;
    }
    if (column == "user") past.user.name = past.caller = cell;
    if (column == "partition") job.partitions = split(cell);
    // A star marks the default, which the user did not ask for.
    if (column == "wckey" && !cell.starts_with('*')) job.wckey = cell;
    if (column == "submit") return store(past.time, parse_time(cell));
    if (column == "timelimit" && cell != "Partition_Limit" && cell != "INVALID")
        return store(job.time, parse_slurm_duration(cell));
    if (column == "reqcpus" || (column == "ncpus" && !job.min_cores))
        return store(job.min_cores, parse_count(cell));
    if (column == "reqnodes" || (column == "nnodes" && !job.min_nodes))
        return store(job.min_nodes, parse_count(cell));
    if (column == "reqtres") return read_tres(cell, job);
    return {};
}

}  // namespace

Result<std::optional<SacctColumns>> SacctColumns::from_header(std::string_view line) {
    if (line.starts_with('{')) return std::nullopt;
    SacctColumns columns;
    if (contains(line, unit_separator)) columns.delimiter_ = unit_separator;
    columns.names_ = cells_of(lower(line), columns.delimiter_);
    std::replace(columns.names_.begin(), columns.names_.end(), std::string("jobidraw"),
                 std::string("jobid"));
    if (lower(line).find("jobid") == std::string::npos) return std::nullopt;
    for (const char* needed : {"JobID", "User", "Submit"}) {
        if (!contains(columns.names_, lower(needed))) {
            return failure(
                "this output of sacct has no column {}; save it with: sacct --allusers "
                "--allocations --parsable2 --format={}",
                needed, wanted_columns);
        }
    }
    return columns;
}

Result<LogEntry> SacctColumns::read(std::string_view line) const {
    if (line.size() > max_sacct_line)
        return failure("it is over the sacct line limit of {} bytes", max_sacct_line);
    Strings cells = cells_of(line, delimiter_);
    // sacct does not escape its delimiter, which is at home in a constraint such as `amd|intel`. A
    // working directory starts with a slash, and so tells where the constraint ends.
    for (std::size_t at = 0; at < names_.size() && cells.size() > names_.size(); ++at) {
        if (names_[at] != "constraints" && names_[at] != "jobname") continue;
        const bool precedes_path = at + 1 < names_.size() && names_[at + 1] == "workdir";
        while (cells.size() > names_.size() && !(precedes_path && cells[at + 1].starts_with('/'))) {
            cells[at] += delimiter_ + cells[at + 1];
            cells.erase(cells.begin() + static_cast<std::ptrdiff_t>(at) + 1);
        }
    }
    if (cells.size() != names_.size())
        return failure("it has {}, not {}", counted(cells.size(), "column"), names_.size());
    LogEntry entry;
    PastRequest& past = entry.request.emplace();
    past.job_id = cells[static_cast<std::size_t>(std::find(names_.begin(), names_.end(), "jobid") -
                                                 names_.begin())];
    const bool is_step = contains(past.job_id, '.');
    if (is_step || lower(past.job_id).starts_with("jobid")) return LogEntry();
    for (std::size_t at = 0; at < cells.size(); ++at) {
        if (cells[at].empty()) continue;
        if (const auto read = read_cell(names_[at], cells[at], past); !read)
            return failure("{}: {}", names_[at], read.error());
    }
    if (past.user.name.empty()) return failure("it names no user");
    Job& job = past.job;
    if (const auto plus = past.job_id.find('+'); plus != std::string::npos)
        job.het_index = parse_count(past.job_id.substr(plus + 1)).value_or(0);
    if (job.mem)
        job.mem = Size{
            divide_rounding_up(job.mem->mebibytes, std::max<Count>(job.min_nodes.value_or(1), 1))};
    return entry;
}

Result<> with_sacct_output(Instant since, Instant until,
                           const std::function<Result<>(std::FILE*)>& read) {
    Arguments words{"sacct",
                    "--allusers",
                    "--allocations",
                    "--parsable2",
                    "--noconvert",
                    fmt::format("--delimiter={}", unit_separator),
                    fmt::format("--format={}", wanted_columns),
                    "--starttime=" + local_text(since),
                    "--endtime=" + local_text(until)};
    std::vector<char*> arguments;
    for (auto& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    setenv("SLURM_TIME_FORMAT", "%s", 1);

    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return failure("no pipe: {}", error_text(errno));
    std::FILE* output = fdopen(ends[0], "r");
    if (output == nullptr) return failure("no pipe: {}", error_text(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child = 0;
    const int error = posix_spawnp(&child, "sacct", &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    auto result = error == 0 ? read(output) : failure("cannot run sacct: {}", error_text(error));
    std::fclose(output);
    int status = 0;
    if (error == 0 && (waitpid(child, &status, 0) != child || status != 0) && result)
        return failure("sacct failed, for the reason that it printed on stderr");
    return result;
}

}  // namespace slurmgate
