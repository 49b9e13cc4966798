// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.hpp"

namespace slurmgate {

/// `.NAME.SUFFIX`, which no pattern of `include` matches.
std::filesystem::path hidden_beside(const std::filesystem::path& file, std::string_view suffix);

/// Changes to several files that are kept or undone together. Undoing only renames and removes, so
/// it works on a full disk. Every user can read what is made.
class FileChanges {
  public:
    Result<> make_directory(const std::filesystem::path& path);
    /// Writes the new content beside the file.
    Result<> prepare(const std::filesystem::path& file, std::string_view content);
    /// In the order of `prepare`. Readers see each file old or new, and never missing.
    Result<> replace_all_prepared();
    Result<> move(const std::filesystem::path& from, const std::filesystem::path& to);

    void keep();
    /// Returns a message on the outcome.
    std::string undo();

  private:
    /// Renames `path` to `original`, or removes it if there is none.
    struct Reversal {
        std::filesystem::path path;
        std::filesystem::path original;
    };

    std::vector<Reversal> reversals_;
    std::vector<std::filesystem::path> prepared_;
};

}  // namespace slurmgate
