// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/provenance.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "common/base/files.hpp"
#include "common/benchmark/file_parts.hpp"
#include "common/benchmark/images.hpp"
#include "common/run_report/digest.hpp"

namespace slurmgate::benchmark {
namespace {

// The job's nodes wait meanwhile.
constexpr std::chrono::seconds question_timeout{5};

std::optional<std::string> answer_of(Arguments command) {
    const auto end = run_process({.arguments = std::move(command), .timeout = question_timeout});
    return end && end->succeeded() ? std::optional(end->output) : std::nullopt;
}

void add_commit(Json& facts) {
    const auto commit = answer_of({"git", "rev-parse", "--verify", "--quiet", "HEAD"});
    const auto changes = commit ? answer_of({"git", "--no-optional-locks", "status", "--porcelain",
                                             "--untracked-files=no"})
                                : std::nullopt;
    facts.set("git_commit", commit ? Json(trim(*commit)) : Json())
        .set("git_changed", changes ? Json(!changes->empty()) : Json());
}

// A digest of the whole would read gigabytes. An image's header and its table of files lie at its
// ends.
Json describe_image(const std::string& path) {
    constexpr std::uint64_t end_bytes = 1 << 18;
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
    const auto size = static_cast<std::uint64_t>(status.st_size);
    return Json::object(
        {{"path", path},
         {"bytes", size},
         {"modified", status.st_mtime},
         {"digest", digest_of(read_part(path, 0, end_bytes) +
                              read_part(path, size - std::min(size, end_bytes), end_bytes))}});
}

Json joined_or_null(const std::set<std::string>& names) {
    return names.empty() ? Json() : Json(join({names.begin(), names.end()}));
}

}  // namespace

Provenance::Provenance(const JobRecord& job, const std::string& script) {
    constexpr std::size_t longest_script = 512 << 20;
    const auto text =
        script.empty() ? std::nullopt : std::optional(read_file(script, longest_script));
    // Slurm gives the script with its arguments, which may hold secrets.
    const std::string name = job.script.substr(0, job.script.find(' '));
    fixed_ = Json::object({{"directory", job.working_directory},
                           {"script", name.starts_with('/') ? Json(name) : Json()},
                           {"script_sha256", text && *text ? Json(digest_of(**text)) : Json()}});
    add_commit(fixed_);
    const ProcessEnvironment environment;
    modules_ = split(environment.get("LOADEDMODULES").value_or(""), ":");
    for (const auto& source : images_in_use(environment, Moment::launch)) {
        if (source.kind == ImageSource::Kind::file)
            images_.set(source.name, describe_image(source.name));
    }
}

Json Provenance::to_json(const Findings& findings) {
    for (const auto& path : findings.images) {
        if (images_[path].is_null()) images_.set(path, describe_image(path));
    }
    Json images = Json::array();
    for (const auto& [path, image] : images_.members()) {
        if (!image.is_null()) images.push(image);
    }
    return fixed_.set("modules", findings.modules.empty() ? modules_ : findings.modules)
        .set("mpi_libraries", findings.mpi_libraries)
        .set("images", images);
}

Json describe_hardware(const Replies& greetings, const JobRecord& job) {
    std::set<std::string> cpus;
    std::set<std::string> gpus;
    for (const auto& [node, greeting] : greetings) {
        cpus.insert(greeting["cpu"].text().value_or(""));
        for (const auto& model : greeting["gpus"].items()) gpus.insert(model.text().value_or(""));
    }
    cpus.erase("");
    if (gpus.empty()) gpus.insert(job.gpu_types.begin(), job.gpu_types.end());
    if (job.description["gpus"].number() == 0) gpus.clear();
    return Json::object({{"cpu_model", joined_or_null(cpus)}, {"gpu_model", joined_or_null(gpus)}});
}

std::optional<double> joules_of(const Names& steps) {
    const auto answer = answer_of({"sstat", "--noheader", "--parsable2",
                                   "--format=ConsumedEnergyRaw", "--jobs=" + join(steps, ",")});
    double joules = 0;
    for (const auto& line : split(answer.value_or(""), "\n"))
        joules += static_cast<double>(parse_count(line).value_or(0));
    // Slurm shows a count that it lacks as 0, or as the largest number there is.
    constexpr double too_many = 1e18;
    return joules > 0 && joules < too_many ? std::optional(joules) : std::nullopt;
}

}  // namespace slurmgate::benchmark
