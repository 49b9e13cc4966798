// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/load/sources.hpp"

#include <fnmatch.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "common/base/trusted_links.hpp"

namespace slurmgate {
namespace {

namespace fs = std::filesystem;

Result<> check_entry(const std::string& entry, const struct stat& status, uid_t slurm_user) {
    if (status.st_uid != 0 && status.st_uid != slurm_user) {
        return failure("{0} belongs to uid {1}, not to root or SlurmUser; run: chown -h root {0}",
                       entry, status.st_uid);
    }
    const bool is_sticky = S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX) != 0;
    if (S_ISLNK(status.st_mode) || is_sticky) return {};
    // With an ACL, the group bits are its mask, so this covers all its entries.
    if ((status.st_mode & (S_IWGRP | S_IWOTH)) == 0) return {};
    return failure("{0} is writable by {1}; run: chmod go-w {0}", entry,
                   (status.st_mode & S_IWOTH) != 0 ? "everyone" : "its group");
}

}  // namespace

Result<Names> Sources::list(const std::string& directory) {
    std::error_code error;
    Names names;
    for (fs::directory_iterator entry(directory + ".", error), end; !error && entry != end;
         entry.increment(error))
        names.push_back(entry->path().filename());
    if (error) return failure("cannot list {}: {}", directory, error.message());
    return names;
}

Result<Names> expand_glob(const std::string& pattern, Sources& sources) {
    const std::string directory = pattern.substr(0, pattern.rfind('/') + 1);
    const std::string wanted = pattern.substr(directory.size());
    return sources.list(directory).map([&](Names names) {
        std::erase_if(names, [&](const auto& name) {
            return fnmatch(wanted.c_str(), name.c_str(), FNM_PERIOD) != 0;
        });
        std::sort(names.begin(), names.end());
        for (auto& name : names) name.insert(0, directory);
        return names;
    });
}

Result<std::string> DiskSources::read(const std::string& path) {
    return read_file(path, max_file_size);
}

Result<> check_trusted(const std::string& path, uid_t slurm_user) {
    std::error_code error;
    Strings steps;
    push_steps(steps, fs::absolute(path, error));
    // Never holds a link, so `..` can be resolved by name.
    fs::path reached;
    for (int links = 0; !error && !steps.empty();) {
        const std::string entry = normal_path(steps.back(), reached.string());
        steps.pop_back();
        struct stat status {};
        if (lstat(entry.c_str(), &status) != 0) {
            return failure("cannot read {}: {}", path, error_text(errno));
        }
        if (const auto checked = check_entry(entry, status, slurm_user); !checked) {
            return failure("{} is not trusted: {}", path, checked.error());
        }
        if (!S_ISLNK(status.st_mode)) {
            reached = entry;
            continue;
        }
        if (++links > max_links) return failure("cannot read {}: {}", path, error_text(ELOOP));
        push_steps(steps, fs::read_symlink(entry, error));
    }
    if (error) return failure("cannot read {}: {}", path, error.message());
    return {};
}

}  // namespace slurmgate
