// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/trusted_links.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <utility>

namespace slurmgate {

void push_steps(Strings& steps, const std::string& path) {
    for (std::size_t end = path.size(); end > 0;) {
        const std::size_t start = path.rfind('/', end - 1) + 1;
        if (start < end) steps.push_back(path.substr(start, end - start));
        end = start == 0 ? 0 : start - 1;
    }
    if (path.starts_with('/')) steps.emplace_back("/");
}

// Each component is checked through its descriptor, so nothing can be swapped after its check.
Result<Descriptor> open_through_trusted_links(const std::string& path, int flags, mode_t mode) {
    constexpr int not_following = O_NOFOLLOW | O_CLOEXEC;
    Strings steps;
    push_steps(steps, path);
    Descriptor reached;
    for (int links = 0; !steps.empty() && links <= max_links;) {
        const std::string name = std::move(steps.back());
        steps.pop_back();
        const int directory = reached ? reached.get() : AT_FDCWD;
        if (steps.empty()) {
            Descriptor file(openat(directory, name.c_str(), flags | not_following, mode));
            if (file) return file;
            if (errno != ELOOP || (flags & O_NOFOLLOW) != 0) {
                if (errno == ELOOP) return failure("it is a symbolic link; name the file itself");
                return failure("{}", error_text(errno));
            }
        }
        Descriptor entry(openat(directory, name.c_str(), O_PATH | not_following));
        struct stat status {};
        if (!entry || fstat(entry.get(), &status) != 0) return failure("{}", error_text(errno));
        if (!S_ISLNK(status.st_mode)) {
            reached = std::move(entry);
            continue;
        }
        if (status.st_uid != 0 && status.st_uid != geteuid()) {
            return failure("{} is a symbolic link of uid {}; put what it leads to in its place",
                           printable(name), status.st_uid);
        }
        std::string target(PATH_MAX, '\0');
        const auto length = readlinkat(entry.get(), "", target.data(), target.size());
        if (length < 0) return failure("{}", error_text(errno));
        push_steps(steps, target.substr(0, static_cast<std::size_t>(length)));
        ++links;
    }
    return failure("{}", error_text(steps.empty() ? ENOENT : ELOOP));
}

}  // namespace slurmgate
