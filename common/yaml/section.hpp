// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/base/text.hpp"
#include "common/base/units.hpp"
#include "common/yaml/node.hpp"

// Typed reading of a tree. Every fault is reported and reads as absent, so that reading goes on.
namespace slurmgate::yaml {

/// The keys that one kind of map takes.
struct Schema {
    /// "a QOS", for messages.
    std::string_view noun;
    Names keys;
    /// For a key that it lacks for a reason, that reason; else "".
    std::string (*why_not)(const std::string& key) = nullptr;
};

Result<bool> parse_flag(std::string_view text);
/// Finite, and may have a sign and a fraction.
Result<double> parse_number(std::string_view text);
/// A number of 0 or more.
Result<double> parse_amount(std::string_view text);

/// False, with an error, for anything but a scalar.
bool expect_scalar(const Node& node, Diagnostics& diagnostics);
/// A map's entries. Null reads as an empty map.
const std::vector<Entry>& entries_of(const Node* node, Diagnostics& diagnostics);
/// A list's items. Null reads as an empty list.
const std::vector<Node>& items_of(const Node* node, Diagnostics& diagnostics);
/// The scalars of a list, or of one scalar split at commas.
std::vector<Node> scalars_of(const Node* node, Diagnostics& diagnostics);

/// Reads a scalar with `parse`, which returns a Result.
template <class Parse>
auto parsed(const Node* node, Diagnostics& diagnostics, Parse parse)
    -> std::optional<typename std::invoke_result_t<Parse, const std::string&>::value_type> {
    if (node == nullptr || !expect_scalar(*node, diagnostics)) return std::nullopt;
    auto value = parse(node->text);
    if (value) return *std::move(value);
    diagnostics.error(node->place, value.error());
    return std::nullopt;
}

/// A map with a fixed set of keys. Unknown and duplicate ones are reported on construction.
class Section {
  public:
    Section(const Node& node, const Schema& schema, Diagnostics& diagnostics);

    /// Null if the key is not there.
    const Node* find(std::string_view key) const;
    /// Like `find`, but reports an error if the key is missing.
    const Node* require(std::string_view key) const;

    template <class Parse>
    auto get(std::string_view key, Parse parse) const {
        return parsed(find(key), diagnostics_, parse);
    }
    std::optional<std::string> text(std::string_view key) const;
    std::optional<bool> flag(std::string_view key) const { return get(key, parse_flag); }
    std::optional<Count> count(std::string_view key) const;
    std::optional<Duration> duration(std::string_view key) const {
        return get(key, parse_duration);
    }
    /// One of `choices`, in any letter case.
    std::optional<std::string> choice(std::string_view key, const Names& choices) const;
    std::optional<Names> names(std::string_view key) const;

  private:
    const Node& node_;
    const Schema& schema_;
    Diagnostics& diagnostics_;
    std::vector<std::pair<std::string, const Node*>> values_;
};

}  // namespace slurmgate::yaml
