// SPDX-License-Identifier: GPL-2.0-or-later
// A policy's further files: `include`, and those of `data`.
#include <filesystem>
#include <iterator>
#include <map>
#include <set>

#include "common/base/files.hpp"
#include "common/load/readers.hpp"

namespace slurmgate {
namespace {

using yaml::Entry;
using yaml::Node;

constexpr std::size_t max_policy_files = 1000;
constexpr std::size_t max_policy_size = 2 * max_file_size;
constexpr int max_include_depth = 8;
constexpr std::string_view wildcards = "*?[";

std::string beside(const Place& place, const std::string& path) {
    return place.file ? (std::filesystem::path(place.file->path).parent_path() / path).string()
                      : path;
}

void warn_of_other_ending(const std::string& pattern, const Place& place, Sources& sources,
                          Diagnostics& diagnostics) {
    for (const auto& [ending, other] : {std::pair{".yaml", ".yml"}, {".yml", ".yaml"}}) {
        if (!pattern.ends_with(ending)) continue;
        for (const auto& file :
             expand_glob(pattern.substr(0, pattern.rfind('.')) + other, sources).value_or(Names()))
            diagnostics.warning(place, fmt::format("this pattern does not match {}", file),
                                fmt::format("rename it to end in {}, or write *.y*ml", ending));
    }
}

bool says_nothing(const Entry& entry) {
    const Node& value = entry.value;
    return yaml::normal_key(entry.name) == "version" ||
           (!value.is_scalar() && value.entries.empty() && value.items.empty());
}

class Merger {
  public:
    Merger(PolicyFiles& files, Diagnostics& diagnostics)
        : files_(files), diagnostics_(diagnostics) {
        seen_.push_back(normal_path(files.paths().front(), "/"));
    }

    void take(std::vector<Entry> entries, int depth) {
        std::set<std::string> own_keys;
        for (auto& entry : entries) {
            const std::string key = yaml::normal_key(entry.name);
            if (key == "include") {
                for (const auto& pattern : scalars_of(&entry.value, diagnostics_))
                    include(pattern, depth + 1);
            } else if (depth > 0 && key == "version") {
                if (entry.value.text != "1")
                    diagnostics_.error(entry.place, "an included file must be of version 1 too");
            } else if (own_keys.contains(key) || !join_earlier(key, entry.value)) {
                positions_.try_emplace(key, merged.size());
                merged.push_back(std::move(entry));
            }
            own_keys.insert(key);
        }
    }

    std::vector<Entry> merged;
    Names empty;

  private:
    // What cannot be joined stays a duplicate key, and is reported as one.
    bool join_earlier(const std::string& key, Node& more) {
        const auto earlier = positions_.find(key);
        if (earlier == positions_.end() || more.is_scalar()) return false;
        Node& section = merged[earlier->second].value;
        if (section.is_null()) std::swap(section, more);
        if (!more.is_null() && section.kind != more.kind) return false;
        std::move(more.items.begin(), more.items.end(), std::back_inserter(section.items));
        std::move(more.entries.begin(), more.entries.end(), std::back_inserter(section.entries));
        return true;
    }

    void include(const Node& pattern, int depth) {
        const Names names = files_.matching(pattern.text, pattern.place);
        if (names.empty()) empty.push_back(beside(pattern.place, pattern.text));
        for (const auto& name : names) {
            const auto file = files_.open(name, pattern.place);
            if (!file) continue;
            const std::string path = normal_path(file->path, "/");
            if (contains(seen_, path)) {
                diagnostics_.error(pattern.place,
                                   fmt::format("{} is part of the policy already", file->path));
                continue;
            }
            if (depth > max_include_depth) {
                diagnostics_.error(pattern.place,
                                   fmt::format("this is over the include depth limit of {} levels",
                                               max_include_depth));
                return;
            }
            seen_.push_back(path);
            auto root = yaml::read(file, files_.usage(), diagnostics_);
            if (!root) continue;
            if (std::ranges::all_of(entries_of(&*root, diagnostics_), says_nothing))
                empty.push_back(file->path);
            take(std::move(root->entries), depth);
        }
    }

    PolicyFiles& files_;
    Diagnostics& diagnostics_;
    Names seen_;
    std::map<std::string, std::size_t> positions_;
};

}  // namespace

std::shared_ptr<const SourceFile> PolicyFiles::open(const std::string& path, const Place& place) {
    if (!has_room(1, 0, place)) return nullptr;
    const auto full = beside(place, path);
    const auto bytes = sources_.read(full);
    if (!bytes) {
        diagnostics_.error(place, bytes.error());
        return nullptr;
    }
    if (!has_room(0, bytes->size(), place)) return nullptr;
    add_once(paths_, full);
    if (moves_with_policy(path, place)) add_once(relative_, full);
    return yaml::decode(full, *bytes, diagnostics_);
}

bool PolicyFiles::has_room(std::size_t files, std::size_t bytes, const Place& place) {
    // A limit was exceeded earlier, and that error is already reported.
    if (files_named_ > max_policy_files || bytes_read_ > max_policy_size || usage_.add(0, 0))
        return false;
    files_named_ += files;
    bytes_read_ += bytes;
    if (files_named_ > max_policy_files) {
        diagnostics_.error(place, fmt::format("the policy is over the file count limit of {} files",
                                              max_policy_files));
    } else if (bytes_read_ > max_policy_size) {
        diagnostics_.error(
            place,
            fmt::format("the policy is over the policy size limit of {} bytes", max_policy_size));
    } else {
        return true;
    }
    return false;
}

bool PolicyFiles::moves_with_policy(const std::string& path, const Place& place) const {
    return place.file && !path.starts_with('/') &&
           (place.file->path == paths_.front() || contains(relative_, place.file->path));
}

Names PolicyFiles::matching(const std::string& pattern, const Place& place) {
    const std::string directory = pattern.substr(0, pattern.rfind('/') + 1);
    Result<Names> paths = Names{pattern};
    if (directory.find_first_of(wildcards) != std::string::npos) {
        paths = failure("only a file's name may hold a wildcard, not its directory");
    } else if (pattern.find_first_of(wildcards) != std::string::npos) {
        if (!has_room(1, 0, place)) return {};
        paths = expand_glob(beside(place, pattern), sources_);
        warn_of_other_ending(beside(place, pattern), place, sources_, diagnostics_);
        if (moves_with_policy(pattern, place)) add_once(globs_, beside(place, pattern));
    }
    if (!paths) diagnostics_.error(place, paths.error());
    Names names;
    for (const auto& path : paths.value_or(Names()))
        names.push_back(directory + path.substr(path.rfind('/') + 1));
    return names;
}

Names merge_includes(Node& root, PolicyFiles& files, Diagnostics& diagnostics) {
    Merger merger(files, diagnostics);
    merger.take(std::move(root.entries), 0);
    root.entries = std::move(merger.merged);
    return merger.empty;
}

}  // namespace slurmgate
