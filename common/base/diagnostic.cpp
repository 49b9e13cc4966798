// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/diagnostic.hpp"

#include <fmt/format.h>

#include "common/base/text.hpp"

namespace slurmgate {
namespace {

std::size_t character_count(std::string_view text) {
    return static_cast<std::size_t>(
        std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; }));
}

std::string_view text_before(const Place& place) {
    return std::string_view(place.file->text).substr(0, place.offset);
}

std::size_t line_start(const Place& place) { return text_before(place).rfind('\n') + 1; }

std::string headline(const Diagnostic& diagnostic) {
    return fmt::format("{}{}: {}", diagnostic.place.file ? diagnostic.place.to_text() + ": " : "",
                       diagnostic.severity == Severity::error ? "error" : "warning",
                       printable(diagnostic.message));
}

std::string excerpt(const Place& place) {
    constexpr std::size_t widest = 200;
    const std::string line = replace_all(place.line_text(), "\t", " ");
    if (line.size() > widest || find_invalid_utf8(line) != std::string::npos) return {};
    const auto start = std::min(text_before(place).size() - line_start(place), line.size());
    const auto width = character_count(std::string_view(line).substr(start, place.length));
    return fmt::format("{:5} | {}\n      | {}^{}\n", place.line(), printable(line),
                       std::string(place.column() - 1, ' '),
                       std::string(std::max<std::size_t>(width, 1) - 1, '~'));
}

}  // namespace

std::size_t Place::line() const {
    const auto before = text_before(*this);
    return static_cast<std::size_t>(std::count(before.begin(), before.end(), '\n')) + 1;
}

std::size_t Place::column() const {
    return character_count(text_before(*this).substr(line_start(*this))) + 1;
}

std::string Place::line_text() const {
    const auto start = line_start(*this);
    return file->text.substr(start, file->text.find_first_of("\r\n", start) - start);
}

std::string Place::to_text() const {
    return file ? fmt::format("{}:{}:{}", file->path, line(), column()) : std::string();
}

std::string Diagnostic::summary() const {
    return help.empty() ? headline(*this)
                        : fmt::format("{} ({})", headline(*this), printable(help));
}

std::string Diagnostic::render() const {
    std::string text = headline(*this) + "\n";
    if (place.file) text += excerpt(place);
    if (!help.empty()) text += "help: " + printable(help) + "\n";
    return text;
}

void Diagnostics::error(Place place, std::string message, std::string help) {
    if (error_count_++ >= max_listed) return;
    listed_.push_back({Severity::error, std::move(place), std::move(message), std::move(help)});
}

void Diagnostics::warning(Place place, std::string message, std::string help) {
    if (warning_count_++ >= max_listed) return;
    listed_.push_back({Severity::warning, std::move(place), std::move(message), std::move(help)});
}

std::vector<Diagnostic> Diagnostics::sorted() const {
    const auto key = [](const Diagnostic& diagnostic) {
        const auto& file = diagnostic.place.file;
        return std::pair(file ? std::string_view(file->path) : "", diagnostic.place.offset);
    };
    auto all = listed_;
    std::stable_sort(all.begin(), all.end(),
                     [&](const auto& left, const auto& right) { return key(left) < key(right); });
    return all;
}

std::string did_you_mean(std::string_view word, const Names& candidates) {
    const auto best = closest(word, candidates);
    return best.empty() ? best : fmt::format("did you mean '{}'?", best);
}

}  // namespace slurmgate
