// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/snapshot/snapshot.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>

#include "cli/commands/snapshot/take_snapshot.hpp"
#include "cli/output/output_file.hpp"
#include "common/base/files.hpp"
#include "common/load/sources.hpp"

namespace slurmgate {
namespace {

/// JSON's quoting is also YAML's.
std::string yaml_text(const std::string& text) {
    const bool is_plain = !text.empty() && text.front() != '-' && lower(text) != "null" &&
                          std::all_of(text.begin(), text.end(), [](unsigned char c) {
                              return std::isalnum(c) != 0 || c == '_' || c == '-';
                          });
    return is_plain ? text : Json(text).compact();
}

std::string yaml_line(const Json& value) {
    if (const auto text = value.text()) return yaml_text(*text);
    if (const auto number = value.number()) return fmt::format("{}", *number);
    if (value.boolean()) return value.compact();
    Strings parts;
    for (const auto& item : value.items()) parts.push_back(yaml_line(item));
    if (!parts.empty()) return "[" + join(parts) + "]";
    for (const auto& [key, member] : value.members())
        parts.push_back(fmt::format("{}: {}", yaml_text(key), yaml_line(member)));
    return "{" + join(parts) + "}";
}

/// A line for each node group, partition, user and so on, so that two snapshots compare well.
std::string to_yaml(const Json& document) {
    std::string text;
    for (const auto& [name, section] : document.members()) {
        const auto entries = section.members();
        text += entries.empty() ? fmt::format("{}: {}\n", name, yaml_line(section)) : name + ":\n";
        for (const auto& [key, entry] : entries)
            text += fmt::format("  {}: {}\n", yaml_text(key), yaml_line(entry));
    }
    return text;
}

// Only a snapshot may be overwritten, since the policy usually lies in the same directory.
bool may_replace(const std::string& path) {
    if (!is_free_or_regular(path)) return false;
    const auto old = read_file(path, max_file_size);
    if (!old) return access(path.c_str(), F_OK) != 0;
    const auto starts_snapshot = [](const std::string& line) {
        return line == "format: 1" || line == R"("format": 1,)";
    };
    const Strings lines = split(*old, "\n");
    return lines.empty() || std::any_of(lines.begin(), lines.end(), starts_snapshot);
}

Result<Exit> snapshot(Invocation& invocation) {
    const auto path = invocation.value("-o");
    if (path && !may_replace(*path))
        return failure("{} exists and is no snapshot; choose another name", *path);
    const auto taken = take_snapshot();
    if (!taken) return tl::make_unexpected(taken.error());
    // Printed to stderr, since the JSON document must remain a valid cluster file.
    if (!taken->gaps.empty()) {
        fmt::print(stderr,
                   "slurmgate: PrivateData={} leaves out what you may not see; root gets all\n",
                   join(taken->gaps, ","));
    }
    for (const auto& [key, section] : taken->sections.members())
        invocation.document.set(key, section);

    const auto text =
        invocation.json ? invocation.document.indented() + "\n" : to_yaml(invocation.document);
    if (!path) {
        invocation.print("{}", text);
        return Exit::fine;
    }
    return write_output_file(*path, text).map([&] {
        invocation.print("Wrote {}.\n", *path);
        return Exit::fine;
    });
}

}  // namespace

Command snapshot_command() {
    return {.name = "snapshot",
            .help = "Save the running cluster's facts, for --cluster FILE",
            .parameters = {{Parameter::Kind::option, "-o", "Write to this file", "FILE"}},
            .run = snapshot};
}

}  // namespace slurmgate
