// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/runtime/directories.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "common/base/files.hpp"
#include "common/benchmark/run_variables.hpp"

namespace slurmgate::benchmark {

Result<> make_private_directory(const std::string& path) {
    if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
        return failure("cannot create {}: {}", path, error_text(errno));
    }
    if (!is_private_directory(path))
        return failure("{} exists and is not a private directory of yours", path);
    return {};
}

void remove_tree(const std::string& path) {
    namespace fs = std::filesystem;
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

}  // namespace slurmgate::benchmark
