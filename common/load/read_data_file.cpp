// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/load/read_data_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>

#include "common/base/calendar.hpp"
#include "common/base/text.hpp"

namespace slurmgate {
namespace {

constexpr std::string_view one_item_a_line =
    "write one bare item on each line, or a YAML list whose items are in quotes";

bool is_yaml_path(const std::string& path) {
    const std::string name = lower(path);
    return name.ends_with(".yaml") || name.ends_with(".yml") || name.ends_with(".json");
}

// Takes a line off `text`, and gives it without a comment, which starts a word with '#'.
std::string take_line(std::string_view& text) {
    const auto raw = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(raw.size() + 1, text.size()));
    const std::string line = " " + replace_all(replace_all(raw, "\u00A0", " "), "\t", " ");
    return std::string(trim(std::string_view(line).substr(0, line.find(" #"))));
}

bool starts_like_yaml_list(std::string_view text) {
    std::string first;
    while (!text.empty() && (first.empty() || first == "---")) first = take_line(text);
    return first.starts_with("- ") || first.starts_with('[');
}

bool holds_any(std::string_view item, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](auto part) { return item.find(part) != item.npos; });
}

// Why an item without quotes may not be the one item that it is read as, or "".
std::string_view doubt_about(std::string_view item, bool is_yaml) {
    if (holds_any(item, {"\u200B", "\u200E", "\u200F", "\u2060", "\uFEFF"}) ||
        (!is_yaml && printable(item) != item))
        return "holds an invisible character";
    if (holds_any(item, {"\u2018", "\u2019", "\u201C", "\u201D"}) ||
        (!is_yaml && holds_any(item, {"\"", "'", "`"})))
        return "holds a quote, which would be part of the item";
    // The commas in a host list such as n[1,3] separate no items.
    const auto bracket = std::min(item.find('['), item.size());
    const auto after = item.substr(std::min(item.rfind(']'), item.size()));
    if (holds_any(item.substr(0, bracket), {","}) || holds_any(after, {","}) ||
        holds_any(item, {";", " - "}))
        return "could be one item or several";
    if (is_yaml) return "";
    if (item.starts_with('-') || item.starts_with("* ") || item.starts_with("\u2022"))
        return "starts with a list mark, which would be part of the item";
    if (holds_any(item, {" ", "\u2009", "\u202F", "\u3000"})) return "could be one item or several";
    if (item.ends_with(':')) return "could be an item or a heading";
    return contains(item, '#') ? "could be an item, or an item with a comment" : "";
}

void check_item(const yaml::Node& item, bool is_yaml, Diagnostics& diagnostics) {
    const auto doubt = doubt_about(item.text, is_yaml);
    if (doubt.empty()) return;
    constexpr std::size_t most_shown = 80;
    const auto shown =
        item.text.size() > most_shown ? "this line" : "'" + printable(item.text) + "'";
    diagnostics.error(item.place, fmt::format("{} {}", shown, doubt),
                      std::string(is_yaml ? "give each item a line that starts with '- ', or put "
                                            "this one in quotes"
                                          : one_item_a_line));
}

std::optional<yaml::Node> read_lines(const std::shared_ptr<const SourceFile>& file,
                                     yaml::Usage& usage, Diagnostics& diagnostics) {
    yaml::Node list{.kind = yaml::Node::Kind::list, .place = Place{file, 0, 1}};
    for (std::string_view rest = file->text; !rest.empty();) {
        const Place place{file, file->text.size() - rest.size(),
                          std::min(rest.find('\n'), rest.size())};
        std::string item = take_line(rest);
        if (item.empty() || item == "---") continue;
        if (const auto reason = usage.add(1, item.size())) {
            diagnostics.error(place, *reason);
            return std::nullopt;
        }
        list.items.push_back({.kind = yaml::Node::Kind::scalar,
                              .quoted = true,
                              .place = place,
                              .text = std::move(item)});
        check_item(list.items.back(), false, diagnostics);
    }
    return list;
}

}  // namespace

std::optional<yaml::Node> read_data_file(const std::shared_ptr<const SourceFile>& file,
                                         yaml::Usage& usage, Diagnostics& diagnostics) {
    if (!is_yaml_path(file->path) && !starts_like_yaml_list(file->text))
        return read_lines(file, usage, diagnostics);
    auto node = yaml::read(file, usage, diagnostics);
    if (!node) return node;
    if (node->is_null()) node->kind = yaml::Node::Kind::list;
    // YAML joins bare lines into one text.
    if (node->is_scalar() && !node->quoted && holds_any(node->text, {" ", ",", "\n"}) &&
        !TimeZone().parse(node->text)) {
        diagnostics.error(node->place, "YAML reads this file as one text, and not as a list",
                          "start each item's line with '- ', or put the text in quotes");
    }
    for (const auto& item : node->items) {
        if (item.is_scalar() && !item.quoted) check_item(item, true, diagnostics);
    }
    return node;
}

}  // namespace slurmgate
