// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/run_record.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "common/base/files.hpp"
#include "common/benchmark/run_variables.hpp"
#include "common/run_report/output.hpp"
#include "spank/runtime/directories.hpp"

namespace slurmgate::benchmark {

Result<RunRecord> RunRecord::create(const std::string& directory, const RunOptions& run_options,
                                    Names outputs) {
    RunRecord record;
    record.files_ = {directory};
    record.outputs_ = std::move(outputs);
    Json described = Json::array();
    for (const auto& path : record.outputs_) described.push(describe_output(path));
    const Json plan = Json::object({{"metrics", run_options.metric_patterns},
                                    {"success", run_options.success_pattern},
                                    {"outputs", described}});
    const auto add_file = [](const std::string& path, std::string_view content) -> Result<> {
        const Descriptor file(
            open(path.c_str(), O_CREAT | O_EXCL | O_CLOEXEC | O_WRONLY, S_IRUSR | S_IWUSR));
        if (!file) return failure("cannot create {}: {}", path, error_text(errno));
        return write_all(file.get(), content);
    };
    const RecordFiles& files = record.files_;
    return make_private_directory(directory)
        .and_then([&] { return make_private_directory(files.summaries()); })
        .and_then([&] { return add_file(files.metrics(), ""); })
        .and_then([&] { return add_file(files.journal(), ""); })
        .and_then([&] { return add_file(files.plan(), plan.compact()); })
        .map([&] { return record; });
}

Result<> RunRecord::begin_attempt(Count number) const {
    return add_to_journal(files_, JournalEntry{{"kind", "attempt"},
                                               {"attempt", std::to_string(number)},
                                               {"time", std::to_string(seconds_now())},
                                               {"marks", marks_now(files_, outputs_)}});
}

// The residents' own files come later by name, and are newer.
Result<> RunRecord::keep_summaries(const Json& summaries) const {
    return replace_file(files_.summaries() + "/all", summaries.compact(), S_IRUSR | S_IWUSR);
}

void RunRecord::remove() const { remove_tree(files_.directory); }

Result<> add_to_journal(const RecordFiles& record, const Striped& striped) {
    return add_to_journal(record, JournalEntry{{"kind", "stripe"},
                                               {"step", striped.step.to_json("stripe").compact()},
                                               {"images", striped.images.compact()}});
}

}  // namespace slurmgate::benchmark
