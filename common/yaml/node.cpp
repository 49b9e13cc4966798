// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/yaml/node.hpp"

#include "common/base/result.hpp"
#include "common/base/text.hpp"

namespace slurmgate::yaml {

std::optional<std::string> Usage::add(std::size_t more_nodes, std::size_t more_text) {
    nodes += more_nodes;
    text += more_text;
    if (nodes <= max_nodes && text <= max_text_size) return std::nullopt;
    return "with all files and aliases counted, this is over the " +
           (nodes > max_nodes ? fmt::format("value limit of {} values", max_nodes)
                              : fmt::format("text limit of {} bytes", max_text_size));
}

Place Node::place_of(std::size_t offset, std::size_t length) const {
    if (!quoted && place.file->text.compare(place.offset, text.size(), text) == 0) {
        return {place.file, place.offset + std::min(offset, text.size()), length};
    }
    const std::string& source = place.file->text;
    const char opener = quoted ? source[place.offset] : ' ';
    std::size_t at = place.offset + (quoted ? 1 : 0);
    if (opener == '|' || opener == '>') at = source.find('\n', at);
    const auto is_blank = [](char c) { return c == ' ' || c == '\n' || c == '\t'; };
    for (std::size_t index = 0; index <= offset && index < text.size(); ++index) {
        if (is_blank(text[index]) && index < offset) continue;
        while (at < source.size() && is_blank(source[at]) && !is_blank(text[index])) ++at;
        if (at >= source.size()) return place;
        if (index == offset) break;
        const bool escaped =
            (opener == '"' && source[at] == '\\') || (opener == '\'' && source[at] == '\'');
        at += escaped ? 2 : 1;
    }
    return {place.file, std::min(at, source.size()), length};
}

std::shared_ptr<const SourceFile> decode(std::string path, std::string_view bytes,
                                         Diagnostics& diagnostics) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (bytes.starts_with(byte_order_mark)) bytes.remove_prefix(byte_order_mark.size());
    auto file = std::make_shared<const SourceFile>(
        SourceFile{std::move(path), replace_all(replace_all(bytes, "\r\n", "\n"), "\r", "\n")});
    if (const auto zero = file->text.find('\0'); zero != std::string::npos) {
        diagnostics.error({file, zero, 1}, "the file holds zero bytes, as UTF-16 or binary does",
                          "save it as UTF-8");
        return nullptr;
    }
    if (const auto bad = find_invalid_utf8(file->text); bad != std::string::npos) {
        diagnostics.error({file, bad, 1}, "this character is not UTF-8", "save the file as UTF-8");
        return nullptr;
    }
    return file;
}

std::string normal_key(std::string_view key) {
    std::string normal = lower(key);
    std::replace(normal.begin(), normal.end(), '-', '_');
    return normal;
}

}  // namespace slurmgate::yaml
