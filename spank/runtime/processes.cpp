// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/runtime/processes.hpp"

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "common/base/files.hpp"
#include "common/base/units.hpp"

namespace slurmgate::benchmark {

std::string process_file(pid_t process, const std::string& name) {
    constexpr std::size_t longest = 64 << 20;
    return read_file(fmt::format("/proc/{}/{}", process, name), longest).value_or("");
}

std::string field_of(const std::string& text, const std::string& key) {
    for (const std::string_view line : split(text, "\n")) {
        const auto colon = line.find(':');
        if (colon != line.npos && trim(line.substr(0, colon)) == key)
            return std::string(trim(line.substr(colon + 1)));
    }
    return {};
}

bool is_alive(pid_t process) { return process > 0 && kill(process, 0) == 0; }

std::string mpi_library_of(pid_t process) {
    std::filesystem::path found;
    for (const auto& line : split(process_file(process, "maps"), "\n")) {
        const std::filesystem::path path = line.substr(std::min(line.find('/'), line.size()));
        const std::string name = path.filename();
        // The libraries of the language bindings have longer names.
        if (name.starts_with("libmpi") &&
            (found.empty() || name.find('.') < found.filename().string().find('.')))
            found = path;
    }
    return found;
}

ProcessTree::ProcessTree() {
    std::error_code error;
    for (std::filesystem::directory_iterator entry("/proc", error), end; entry != end;
         entry.increment(error)) {
        const auto process =
            static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
        if (!is_alive(process)) continue;
        // PID (NAME) STATE PARENT, where the name may hold anything.
        const std::string status = process_file(process, "stat");
        const auto state = status.rfind(") ");
        if (state != status.npos && status.size() > state + 4 && status[state + 2] != 'Z')
            children_.emplace(std::strtol(&status[state + 4], nullptr, 10), process);
    }
}

std::vector<pid_t> ProcessTree::all() const {
    std::vector<pid_t> processes;
    for (const auto& [parent, child] : children_) processes.push_back(child);
    return processes;
}

std::vector<pid_t> ProcessTree::children_of(pid_t process) const {
    std::vector<pid_t> children;
    for (auto [at, end] = children_.equal_range(process); at != end; ++at)
        children.push_back(at->second);
    return children;
}

std::vector<pid_t> ProcessTree::with_descendants(pid_t process) const {
    std::vector<pid_t> all{process};
    for (std::size_t at = 0; at < all.size() && all.size() <= children_.size(); ++at) {
        for (const pid_t child : children_of(all[at])) all.push_back(child);
    }
    return all;
}

}  // namespace slurmgate::benchmark
