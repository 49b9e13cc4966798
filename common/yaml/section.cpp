// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/yaml/section.hpp"

#include <charconv>
#include <cmath>

#include "common/yaml/syntax_hints.hpp"

namespace slurmgate::yaml {
namespace {

// Slurm's counts are 32 bits wide, and the top values are its sentinels.
constexpr Count largest_count = 2'000'000'000;

std::string_view kind_name(const Node& node) {
    if (node.is_map()) return "a map";
    if (node.is_list()) return "a list";
    return node.is_null() ? "nothing" : "a single value";
}

}  // namespace

Result<bool> parse_flag(std::string_view text) {
    const std::string word = lower(text);
    if (word == "true" || word == "yes" || word == "on") return true;
    if (word == "false" || word == "no" || word == "off") return false;
    return failure("'{}' is neither true nor false", text);
}

Result<double> parse_number(std::string_view text) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(number))
        return failure("'{}' is not a number", text);
    return number;
}

Result<double> parse_amount(std::string_view text) {
    if (auto amount = parse_number(text); amount && *amount >= 0) return amount;
    return failure("'{}' is not a number of 0 or more, such as 1000 or 0.5", text);
}

bool expect_scalar(const Node& node, Diagnostics& diagnostics) {
    if (node.is_scalar()) return true;
    const char opener = node.place.file->text[node.place.offset];
    diagnostics.error(
        node.place,
        node.is_null() ? "a value is missing here"
                       : fmt::format("expected a single value, found {}", kind_name(node)),
        diagnostics.lists_more() && !node.is_null() && (opener == '{' || opener == '[')
            ? quoting_help(node.place)
            : "");
    return false;
}

const std::vector<Entry>& entries_of(const Node* node, Diagnostics& diagnostics) {
    static const std::vector<Entry> none;
    if (node == nullptr) return none;
    if (!node->is_map() && !node->is_null()) {
        diagnostics.error(node->place,
                          fmt::format("expected 'key: value' entries, found {}", kind_name(*node)));
    }
    return node->entries;
}

const std::vector<Node>& items_of(const Node* node, Diagnostics& diagnostics) {
    static const std::vector<Node> none;
    if (node == nullptr) return none;
    if (!node->is_list() && !node->is_null()) {
        diagnostics.error(node->place, fmt::format("expected a list, found {}", kind_name(*node)),
                          "start each item with '- '");
    }
    return node->items;
}

std::vector<Node> scalars_of(const Node* node, Diagnostics& diagnostics) {
    std::vector<Node> scalars;
    if (node != nullptr && node->is_scalar()) {
        for (auto& piece : split(node->text)) {
            scalars.push_back(
                {.kind = Node::Kind::scalar, .place = node->place, .text = std::move(piece)});
        }
        return scalars;
    }
    for (const auto& item : items_of(node, diagnostics)) {
        if (expect_scalar(item, diagnostics)) scalars.push_back(item);
    }
    return scalars;
}

Section::Section(const Node& node, const Schema& schema, Diagnostics& diagnostics)
    : node_(node), schema_(schema), diagnostics_(diagnostics) {
    for (const auto& entry : entries_of(&node, diagnostics)) {
        std::string key = normal_key(entry.name);
        if (!contains(schema.keys, key)) {
            // For a key with "cpu", suggest the one with "core", although "gpu" is closer in
            // spelling.
            const auto in_our_words = replace_all(key, "cpu", "core");
            auto guess = schema.why_not != nullptr ? schema.why_not(key) : "";
            if (guess.empty())
                guess = did_you_mean(contains(schema.keys, in_our_words) ? in_our_words : key,
                                     schema.keys);
            diagnostics.error(entry.place,
                              fmt::format("{} has no key '{}'", schema.noun, entry.name),
                              guess.empty() ? "its keys are " + join(schema.keys) : guess);
        } else if (find(key) != nullptr) {
            diagnostics.error(entry.place, fmt::format("duplicate key '{}'", entry.name),
                              "in keys, letter case does not matter and '-' equals '_'");
        } else {
            values_.emplace_back(std::move(key), &entry.value);
        }
    }
}

const Node* Section::find(std::string_view key) const {
    for (const auto& [name, value] : values_) {
        if (name == key) return value;
    }
    return nullptr;
}

const Node* Section::require(std::string_view key) const {
    const Node* value = find(key);
    if (value == nullptr && (node_.is_map() || node_.is_null())) {
        diagnostics_.error(node_.place, fmt::format("{} needs the key '{}'", schema_.noun, key));
    }
    return value;
}

std::optional<std::string> Section::text(std::string_view key) const {
    return get(key, [](const std::string& text) { return Result<std::string>(text); });
}

std::optional<Count> Section::count(std::string_view key) const {
    return get(key, [](const std::string& text) -> Result<Count> {
        auto count = parse_count(text);
        if (count && *count > largest_count) return failure("'{}' is too large", text);
        return count;
    });
}

std::optional<std::string> Section::choice(std::string_view key, const Names& choices) const {
    return get(key, [&](const std::string& text) -> Result<std::string> {
        if (contains(choices, lower(text))) return lower(text);
        return failure("'{}' is not one of {}", text, join(choices));
    });
}

std::optional<Names> Section::names(std::string_view key) const {
    if (find(key) == nullptr) return std::nullopt;
    Names names;
    for (auto& scalar : scalars_of(find(key), diagnostics_))
        names.push_back(std::move(scalar.text));
    return names;
}

}  // namespace slurmgate::yaml
