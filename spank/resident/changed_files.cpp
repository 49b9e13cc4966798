// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/resident/changed_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <ctime>
#include <filesystem>
#include <utility>

namespace slurmgate::benchmark {
namespace {

namespace fs = std::filesystem;

class Copier {
  public:
    Copier(const std::string& directory, std::set<std::string>& copied)
        : earlier_(std::exchange(copied, {})), copied_(copied) {
        std::error_code error;
        inside_ = fs::canonical(directory, error) / "";
    }

    void copy_contents(const fs::path& source, const fs::path& target, bool follows_links) {
        std::error_code error;
        for (fs::directory_iterator entry(source, error), end; entry != end; entry.increment(error))
            copy(*entry, target / entry->path().filename(), follows_links);
        note(source, error);
    }

    const Result<>& result() const { return result_; }

  private:
    void copy(const fs::path& source, const fs::path& target, bool follows_links) {
        struct stat status {};
        if (lstat(source.c_str(), &status) != 0) return;
        std::error_code error;
        if (S_ISLNK(status.st_mode) && follows_links) {
            if (const auto inner = target_that_goes(source); !inner.empty())
                return copy(inner, target, false);
        }
        const std::string mark = mark_of(target, status);
        const bool is_new = !earlier_.contains(mark);
        if (S_ISDIR(status.st_mode)) {
            if (is_new && fs::create_directory(target, error))
                fs::permissions(target, fs::perms(status.st_mode) | fs::perms::owner_all, error);
            if (error) return note(target, error);
            copied_.insert(mark);
            return copy_contents(source, target, follows_links);
        }
        if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) return;
        // A file's time is coarse, so one that has only just changed could change again unseen.
        const bool is_settled = status.st_ctime + 1 < std::time(nullptr);
        if ((!is_new || replace(source, target, status)) && is_settled) copied_.insert(mark);
    }

    static std::string mark_of(const fs::path& target, const struct stat& status) {
        return fmt::format("{:x}-{}-{}-{}.{}", std::hash<std::string>()(target), status.st_ino,
                           status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    }

    // A link into the node's directory would dangle once that is removed, so its target takes its
    // place.
    fs::path target_that_goes(const fs::path& link) const {
        std::error_code error;
        const std::string target = fs::canonical(link, error);
        const bool moves_along =
            target.starts_with(inside_ + "out/") && fs::read_symlink(link, error).is_relative();
        return target.starts_with(inside_) && !moves_along ? target : "";
    }

    bool replace(const fs::path& source, const fs::path& target, const struct stat& status) {
        const fs::path part = target.parent_path() / ".slurmgate-part";
        std::error_code error;
        fs::remove(part, error);
        fs::copy(source, part, fs::copy_options::copy_symlinks, error);
        const std::array times{status.st_atim, status.st_mtim};
        utimensat(AT_FDCWD, part.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
        if (!error) fs::rename(part, target, error);
        if (!error) return true;
        std::error_code ignored;
        fs::remove(part, ignored);
        // The job may still be running, and have removed it.
        if (fs::exists(fs::symlink_status(source, ignored))) note(target, error);
        return false;
    }

    void note(const fs::path& path, const std::error_code& error) {
        if (error && result_)
            result_ = failure("cannot copy {}: {}", path.string(), error.message());
    }

    std::string inside_;
    const std::set<std::string> earlier_;
    std::set<std::string>& copied_;
    Result<> result_;
};

}  // namespace

Result<> copy_changed_files(const std::string& directory, const std::string& target,
                            std::set<std::string>& copied) {
    Copier copier(directory, copied);
    copier.copy_contents(directory + "/out", target, true);
    return copier.result();
}

}  // namespace slurmgate::benchmark
