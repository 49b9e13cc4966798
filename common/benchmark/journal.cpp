// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/journal.hpp"

#include <fcntl.h>

#include <cerrno>

#include "common/base/files.hpp"
#include "common/benchmark/file_parts.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::size_t max_journal_bytes = 256 << 20;

std::string escaped_field(std::string_view text) {
    return replace_all(replace_all(replace_all(text, "%", "%25"), "\t", "%09"), "\n", "%0A");
}

std::string unescaped_field(std::string_view text) {
    return replace_all(replace_all(replace_all(text, "%0A", "\n"), "%09", "\t"), "%25", "%");
}

}  // namespace

Result<> add_to_journal(const RecordFiles& record, const JournalEntry& entry) {
    const Descriptor file(open(record.journal().c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!file) return failure("cannot add to {}: {}", record.journal(), error_text(errno));
    Strings fields;
    for (const auto& [name, value] : entry) fields.push_back(name + "=" + escaped_field(value));
    return write_all(file.get(), join(fields, "\t") + "\n");
}

std::vector<JournalEntry> read_journal(const RecordFiles& record) {
    std::vector<JournalEntry> entries;
    for (const auto& line :
         split(read_file(record.journal(), max_journal_bytes).value_or(""), "\n")) {
        JournalEntry& entry = entries.emplace_back();
        for (const auto& field : split(line, "\t")) {
            const auto equals = field.find('=');
            entry[field.substr(0, equals)] = unescaped_field(field.substr(equals + 1));
        }
    }
    return entries;
}

std::string marks_now(const RecordFiles& record, const Names& outputs) {
    Strings marks{mark_end_of(record.metrics())};
    for (const auto& path : outputs) marks.push_back(mark_end_of(path));
    return join(marks, ",");
}

}  // namespace slurmgate::benchmark
