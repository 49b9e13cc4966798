// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/install/file_changes.hpp"

#include <system_error>

#include "common/base/files.hpp"

namespace slurmgate {

namespace fs = std::filesystem;

fs::path hidden_beside(const fs::path& file, std::string_view suffix) {
    return file.parent_path() / fmt::format(".{}.{}", file.filename().string(), suffix);
}

Result<> FileChanges::make_directory(const fs::path& path) {
    std::error_code error;
    if (fs::is_directory(path, error)) return {};
    if (auto made = make_directory(path.parent_path()); !made) return made;
    if (fs::create_directory(path, error)) {
        reversals_.push_back({path, {}});
        fs::permissions(path, fs::perms(0755), error);
    }
    if (error) return failure("cannot make {}: {}", path.string(), error.message());
    return {};
}

Result<> FileChanges::prepare(const fs::path& file, std::string_view content) {
    const fs::path draft = hidden_beside(file, "new");
    return replace_file(draft, content, 0644).map([&] {
        reversals_.push_back({draft, {}});
        prepared_.push_back(file);
    });
}

Result<> FileChanges::replace_all_prepared() {
    for (const auto& file : prepared_) {
        std::error_code error;
        const fs::path backup = hidden_beside(file, "undo");
        const bool existed = fs::exists(fs::symlink_status(file, error));
        fs::remove(backup, error);
        if (existed) {
            reversals_.push_back({backup, {}});
            fs::create_hard_link(file, backup, error);
            // Only a file's owner may link to it.
            if (error) fs::copy_file(file, backup, error);
        }
        if (!error) fs::rename(hidden_beside(file, "new"), file, error);
        if (error) return failure("cannot replace {}: {}", file.string(), error.message());
        reversals_.push_back(existed ? Reversal{backup, file} : Reversal{file, {}});
    }
    return {};
}

Result<> FileChanges::move(const fs::path& from, const fs::path& to) {
    std::error_code error;
    fs::rename(from, to, error);
    if (error) return failure("cannot move {} aside: {}", from.string(), error.message());
    reversals_.push_back({to, from});
    return {};
}

void FileChanges::keep() {
    std::error_code harmless;
    for (const auto& file : prepared_) fs::remove(hidden_beside(file, "undo"), harmless);
}

std::string FileChanges::undo() {
    for (; !reversals_.empty(); reversals_.pop_back()) {
        const auto& [path, original] = reversals_.back();
        std::error_code error;
        if (original.empty()) {
            fs::remove(path, error);
        } else {
            fs::rename(path, original, error);
        }
        // Stop here, since the remaining reversals would delete the backup.
        if (error) {
            return fmt::format("the old policy could not be restored from {}: {}", path.string(),
                               error.message());
        }
    }
    return "nothing was changed";
}

}  // namespace slurmgate
