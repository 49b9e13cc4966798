// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/diagnostic.hpp"

namespace slurmgate::yaml {

constexpr std::size_t max_depth = 64;
/// This and `max_text_size` are counted after aliases are expanded.
constexpr std::size_t max_nodes = 1'000'000;
constexpr std::size_t max_text_size = std::size_t{32} * 1024 * 1024;

/// How much of `max_nodes` and `max_text_size` the files of one policy have used.
struct Usage {
    std::size_t nodes = 0;
    std::size_t text = 0;

    /// Returns an error message once either limit is exceeded.
    std::optional<std::string> add(std::size_t more_nodes, std::size_t more_text);
};

struct Entry;

/// A YAML value with its place. Scalars stay text; aliases and `<<` are already resolved.
struct Node {
    enum class Kind : char { null, scalar, list, map };

    Kind kind = Kind::null;
    /// A scalar in quotes or a block, which is text whatever it looks like.
    bool quoted = false;
    Place place;
    std::string text;
    std::vector<Node> items;
    std::vector<Entry> entries;

    bool is_null() const { return kind == Kind::null; }
    bool is_scalar() const { return kind == Kind::scalar; }
    bool is_list() const { return kind == Kind::list; }
    bool is_map() const { return kind == Kind::map; }

    /// Where a stretch of `text` stands in the file, allowing for quotes, escapes and folding.
    Place place_of(std::size_t offset, std::size_t length) const;
};

struct Entry {
    std::string name;
    Place place;
    Node value;
};

/// Checks that `bytes` are UTF-8 text, and drops a byte-order mark and carriage returns.
std::shared_ptr<const SourceFile> decode(std::string path, std::string_view bytes,
                                         Diagnostics& diagnostics);

/// Reads one document. What YAML would silently misread is an error: duplicate keys, tags, odd
/// spaces, unclosed quotes, a second document.
std::optional<Node> read(const std::shared_ptr<const SourceFile>& file, Usage& usage,
                         Diagnostics& diagnostics);
std::optional<Node> read(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics);

/// Lower case, with `_` for `-`: the form in which keys are compared.
std::string normal_key(std::string_view key);

}  // namespace slurmgate::yaml
