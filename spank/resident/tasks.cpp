// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/resident/tasks.hpp"

#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "common/run_report/metric_set.hpp"
#include "spank/runtime/processes.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::chrono::milliseconds first_look{20};
constexpr std::chrono::minutes last_look{2};
constexpr std::size_t most_problems_of_node = 5;

}  // namespace

NodeTasks::NodeTasks(NodeFiles files)
    : files_(std::move(files)),
      changes_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)),
      list_(open(files_.tasks().c_str(), O_RDONLY | O_CLOEXEC)) {
    inotify_add_watch(changes_.get(), files_.tasks().c_str(), IN_MODIFY);
}

void NodeTasks::update() {
    std::array<char, 4096> chunk{};
    while (read(changes_.get(), chunk.data(), chunk.size()) > 0) {
    }
    for (ssize_t count = 0; (count = read(list_.get(), chunk.data(), chunk.size())) > 0;)
        rest_.append(chunk.data(), count);
    const auto whole = rest_.rfind('\n') + 1;
    for (const auto& line : split(std::string_view(rest_).substr(0, whole), "\n")) add(line);
    rest_.erase(0, whole);
    std::vector<Watched> still;
    for (auto& watched : watched_) {
        if (look_at(watched)) still.push_back(watched);
    }
    watched_ = std::move(still);
}

void NodeTasks::add(const std::string& line) {
    const Strings words = split(line, " ");
    if (words.size() != 4) return;
    const Task task{words[0], parse_count(words[1]).value_or(0),
                    static_cast<pid_t>(parse_count(words[2]).value_or(0))};
    const double time = std::strtod(words[3].c_str(), nullptr);
    Json step = step_named(task.step);
    step.set("tasks", step["tasks"].number().value_or(0) + 1)
        .set("first", std::min(time, step["first"].number().value_or(time)))
        .set("last", std::max(time, step["last"].number().value_or(time)));
    alive_.push_back(task);
    if (task.rank == 0 && task.step != script_step)
        watched_.push_back({task, Clock::now(), Clock::now() + first_look});
}

// The looks grow rarer, since a program may load its library late or never.
bool NodeTasks::look_at(Watched& watched) {
    const auto now = Clock::now();
    if (!is_alive(watched.task.process) || now - watched.start > last_look) return false;
    if (now < watched.next_look) return true;
    watched.next_look = now + (now - watched.start) / 2;
    for (const pid_t process : ProcessTree().with_descendants(watched.task.process)) {
        if (const auto library = mpi_library_of(process); !library.empty()) {
            step_named(watched.task.step).set("mpi_library", library);
            return false;
        }
    }
    return true;
}

Json NodeTasks::step_named(const std::string& step) {
    if (steps_[step].is_null()) steps_.set(step, Json::object());
    return steps_[step];
}

const std::vector<NodeTasks::Task>& NodeTasks::alive() {
    update();
    std::erase_if(alive_, [](const Task& task) { return !is_alive(task.process); });
    return alive_;
}

Json NodeTasks::summary() {
    update();
    for (auto& [name, step] : steps_.members()) step.set("metrics", Json::object());
    Messages problems;
    std::error_code error;
    for (std::filesystem::directory_iterator file(files_.metrics(), error), end; file != end;
         file.increment(error)) {
        const auto text = read_file(file->path(), max_metrics_bytes);
        const MetricLines lines = parse_metrics(text.value_or(""));
        if (!text) problems.push_back("metrics: " + text.error());
        problems.insert(problems.end(), lines.problems.begin(), lines.problems.end());
        Json metrics = steps_[file->path().stem().string()]["metrics"];
        if (!metrics.is_null()) add_to_node_metrics(metrics, lines);
    }
    drop_repeated(problems);
    problems.resize(std::min(problems.size(), most_problems_of_node));
    return Json::object({{"steps", steps_}, {"problems", problems}});
}

}  // namespace slurmgate::benchmark
