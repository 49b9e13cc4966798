// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/transfers.hpp"

#include <algorithm>
#include <filesystem>

#include "common/base/hostlist.hpp"
#include "common/benchmark/run_variables.hpp"
#include "spank/resident/node_directory.hpp"
#include "spank/runtime/directories.hpp"
#include "spank/stage/libraries.hpp"

namespace slurmgate::benchmark {
namespace {

StepResult result_of(const Replies& replies) {
    const NodeFaults faults = faults_in(replies);
    if (faults.empty()) return {};
    const bool is_late = std::ranges::any_of(
        replies, [](const auto& reply) { return !reply.second["is_late"].is_null(); });
    return {is_late ? StepResult::Outcome::timeout : StepResult::Outcome::failed,
            describe_faults(faults)};
}

}  // namespace

StepResult Transfers::deliver(const std::vector<Delivery>& deliveries) {
    const Stopwatch watch;
    StepResult result;
    Json files = Json::object();
    for (const auto& delivery : deliveries) {
        std::string sent;
        const StepResult one = broadcast(delivery, sent, watch);
        if (!one.has_failed()) files.set(sent, bytes_json(delivery.name));
        result.add(one);
    }
    result.add(result_of(residents_.ask(Json::object({{"do", "unpack"}, {"files", files}}),
                                        config_.run_options.stage_timeout)));
    return result;
}

StepResult Transfers::stage_in() {
    const Names& sources = config_.run_options.stage_in;
    std::vector<Delivery> deliveries;
    const std::string links = residents_.plan().directory + ".libraries";
    for (const auto& source : sources) {
        deliveries.push_back({source, staged_name(source)});
        const std::string name = staged_name(source) + std::string(libraries_suffix);
        if (!link_libraries(source, links, name, config_)) continue;
        deliveries.push_back({fmt::format("{}/{}", links, name), name, true});
        has_libraries_ = true;
    }
    const std::size_t nodes = residents_.nodes().size();
    StepResult result = nodes > 0 && !sources.empty() ? deliver(deliveries) : StepResult();
    if (is_private_directory(links)) remove_tree(links);
    if (!residents_.lost().empty())
        result.add(StepResult::failed(describe_faults(residents_.lost())));
    if (!result.has_failed() && !sources.empty())
        result.message =
            fmt::format("{} to {}", counted(sources.size(), "path"), counted(nodes, "node"));
    return result;
}

StepResult Transfers::stage_out(bool is_last, std::chrono::milliseconds timeout) {
    Names nodes = residents_.nodes();
    for (const auto& [node, greeting] : residents_.greetings()) {
        if (residents_.lost().contains(node)) nodes.push_back(node);
    }
    const Replies replies =
        residents_.ask(Json::object({{"do", is_last ? "finish" : "gather"}}), timeout, nodes);
    StepResult result = result_of(replies);
    const ResidentPlan& plan = residents_.plan();
    if (!result.has_failed())
        return {.message = fmt::format("{} to {}", counted(nodes.size(), "node"), plan.stage_out)};
    Names failed;
    for (const auto& [node, reason] : faults_in(replies)) failed.push_back(node);
    result.message += fmt::format("; the files of {} stay there, in {}{}", fold_hosts(failed),
                                  plan.directory, plan.stage_out.empty() ? "" : "/out");
    return result;
}

StepResult Transfers::broadcast(const Delivery& delivery, std::string& sent,
                                const Stopwatch& watch) {
    namespace fs = std::filesystem;
    const std::string& source = delivery.source;
    std::error_code error;
    const auto status = fs::status(source, error);
    if (error)
        return StepResult::failed(fmt::format("cannot read {}: {}", source, error.message()));
    std::string file = fs::absolute(source);
    sent = std::to_string(files_sent_++);
    const NodeFiles files{residents_.plan().directory};
    const std::string pack_directory = files.directory + ".pack";
    StepResult result;
    const auto timeout = config_.run_options.stage_timeout;
    const bool is_directory = fs::is_directory(status);
    if (!is_directory && !fs::is_regular_file(status))
        return StepResult::failed(fmt::format("{} is neither a file nor a directory", source));
    if (is_directory) {
        config_.tell(StageConfig::decisions,
                     fmt::format("{} is a directory, and travels as one archive", source));
    }
    // The sbcast of Slurm 26.05 fails on an empty file.
    if (is_directory || fs::is_empty(file, error)) {
        if (const auto made = make_private_directory(pack_directory); !made)
            return StepResult::failed(made.error());
        Arguments command{"tar", "-cf", pack_directory + "/archive", "--no-unquote", "-C"};
        if (is_directory) {
            command.insert(command.end(), {file, "."});
            if (delivery.follows_links) command.insert(command.end() - 1, "--dereference");
        } else {
            command.insert(command.end(), {fs::path(file).parent_path(), "--dereference",
                                           "./" + staged_name(source)});
        }
        result = run_tool(std::move(command), watch.left_of(timeout), config_);
        file = pack_directory + "/archive";
        sent += is_directory ? directory_archive : file_archive;
    }
    for (const auto& target : result.has_failed() ? Names() : residents_.broadcast_targets()) {
        result.add(run_tool({"sbcast", "--force", "--preserve", "--send-libs=no",
                             "--jobid=" + target, file, fmt::format("{}/{}", files.inbox(), sent)},
                            watch.left_of(timeout), config_));
    }
    if (is_private_directory(pack_directory)) remove_tree(pack_directory);
    return result;
}

}  // namespace slurmgate::benchmark
