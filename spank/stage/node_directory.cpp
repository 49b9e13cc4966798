// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/node_directory.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <iterator>

#include "common/base/files.hpp"
#include "common/benchmark/run_variables.hpp"

namespace slurmgate::benchmark {
namespace {

namespace fs = std::filesystem;

Result<> run_tool(Arguments arguments, const StageConfig& config, OnStop on_stop) {
    const auto result = run_command({.arguments = std::move(arguments),
                                     .timeout = config.run_options.stage_timeout,
                                     .own_process_group = false},
                                    config, on_stop);
    if (result.has_failed()) return tl::make_unexpected(result.message);
    return {};
}

// A link into the node's directory would dangle once that is removed, so its target takes its
// place.
Result<> replace_inner_links(const std::string& directory, const StageConfig& config) {
    std::error_code error;
    const std::string inside = fs::canonical(directory, error).string() + "/";
    std::vector<std::pair<fs::path, fs::path>> links;
    for (fs::recursive_directory_iterator entry(directory + "/out", error), end; entry != end;
         entry.increment(error)) {
        if (!entry->is_symlink(error)) continue;
        const std::string target = fs::canonical(*entry, error);
        const bool moves_along =
            target.starts_with(inside + "out/") && fs::read_symlink(*entry, error).is_relative();
        if (target.starts_with(inside) && !moves_along) links.emplace_back(*entry, target);
    }
    for (const auto& [link, target] : links) {
        fs::remove(link, error);
        auto linked = run_tool({"cp", "-RlT", "--", target, link}, config, OnStop::carry_on);
        if (!linked) return linked;
    }
    return {};
}

std::ptrdiff_t entries_in(const std::string& directory) {
    std::error_code error;
    return std::distance(fs::directory_iterator(directory, error), fs::directory_iterator());
}

}  // namespace

Result<> make_private_directory(const std::string& path) {
    if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
        return failure("cannot create {}: {}", path, error_text(errno));
    }
    if (!is_private_directory(path))
        return failure("{} exists and is not a private directory of yours", path);
    return {};
}

void remove_tree(const std::string& path) {
    std::error_code error;
    if (fs::remove_all(path, error); !error) return;
    for (fs::recursive_directory_iterator entry(path, error), end; entry != end;
         entry.increment(error)) {
        if (fs::is_directory(entry->symlink_status(error))) {
            fs::permissions(*entry, fs::perms::owner_all, error);
        }
    }
    fs::remove_all(path, error);
}

NodeDirectory::NodeDirectory(const std::string& pattern, std::string node)
    : node_(std::move(node)), path_(expand_pattern(pattern, {{'n', node_}})) {}

Result<> NodeDirectory::create(const std::string& inbox) const {
    Names directories{path_, path_ + "/out"};
    if (!inbox.empty()) {
        directories.insert(directories.end(), {inbox, inbox + "/nodes", inbox + "/nodes/" + node_});
    }
    for (const auto& directory : directories) {
        if (auto made = make_private_directory(directory); !made) return made;
    }
    return {};
}

Result<> NodeDirectory::unpack(const std::string& inbox, const Names& names,
                               const StageConfig& config) const {
    if (!is_private_directory(inbox) || !is_private_directory(path_)) {
        return failure("{} is gone or is not yours", path_);
    }
    Result<> result;
    for (std::size_t index = 0; index < names.size() && result; ++index) {
        const std::string file = fmt::format("{}/{}", inbox, index);
        const std::string target = fmt::format("{}/{}", path_, names[index]);
        const auto extract = [&](const char* ending, const std::string& directory) {
            return run_tool({"tar", "-xpf", file + ending, "--no-unquote", "-C", directory}, config,
                            OnStop::abandon);
        };
        if (names[index].empty()) continue;
        if (access((file + directory_archive).c_str(), F_OK) == 0) {
            result = make_private_directory(target).and_then(
                [&] { return extract(directory_archive, target); });
        } else if (access((file + file_archive).c_str(), F_OK) == 0) {
            result = extract(file_archive, path_);
        } else if (entries_in(inbox + "/nodes") != 1 || rename(file.c_str(), target.c_str()) != 0) {
            result = run_tool({"cp", "--preserve=mode,timestamps", "--", file, target}, config,
                              OnStop::abandon);
        }
    }
    rmdir(fmt::format("{}/nodes/{}", inbox, node_).c_str());
    if (rmdir((inbox + "/nodes").c_str()) == 0) remove_tree(inbox);
    return result;
}

Result<> NodeDirectory::clear(const std::string& destination, const StageConfig& config) const {
    if (!is_private_directory(path_)) return failure("{} is gone or is not yours", path_);
    if (destination != no_stage_out) {
        const Stopwatch watch;
        const std::string target = fmt::format("{}/{}", destination, node_);
        std::error_code error;
        fs::create_directories(target, error);
        Result<> copied = failure("cannot create {}: {}", target, error.message());
        if (!error) {
            // The target keeps the mode that the user's umask gave it.
            fs::permissions(path_ + "/out", fs::status(target, error).permissions(), error);
            copied = replace_inner_links(path_, config).and_then([&] {
                return run_tool(
                    {"cp", "-RPfT", "--preserve=mode,timestamps", "--", path_ + "/out", target},
                    config, OnStop::carry_on);
            });
        }
        copied = copied.and_then([&] {
            return replace_file(receipt(destination), std::to_string(watch.seconds()),
                                S_IRUSR | S_IWUSR);
        });
        if (!copied) return copied;
    }
    remove_tree(path_);
    return {};
}

bool NodeDirectory::is_last_of(std::size_t tasks) const {
    if (!is_private_directory(path_)) return false;
    const Descriptor tally(open((path_ + "/.ended").c_str(),
                                O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    return write_all(tally.get(), ".") &&
           lseek(tally.get(), 0, SEEK_CUR) == static_cast<off_t>(tasks);
}

std::string NodeDirectory::receipt(const std::string& destination) const {
    return fmt::format("{}/.{}.done", destination, fs::path(path_).filename().string());
}

}  // namespace slurmgate::benchmark
