// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/invocation/command.hpp"

#include <cstdio>

#include "common/load/load.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {
namespace {

void write_to(std::FILE* stream, std::string_view text) {
    // Keeps the two streams in order when both go to one file. `finish` notices a failed write.
    std::fflush(stdout);
    std::fwrite(text.data(), 1, text.size(), stream);
    std::fflush(stream);
}

Json to_json(const Diagnostic& diagnostic) {
    const auto& place = diagnostic.place;
    return Json::object({{"file", place.file ? Json(place.file->path) : Json()},
                         {"line", place.file ? Json(place.line()) : Json()},
                         {"column", place.file ? Json(place.column()) : Json()},
                         {"severity", diagnostic.severity == Severity::error ? "error" : "warning"},
                         {"message", diagnostic.message},
                         {"help", diagnostic.help}});
}

}  // namespace

std::optional<std::string> Invocation::value(std::string_view name) const {
    const auto given = values(name);
    return given.empty() ? std::nullopt : std::optional(given.back());
}

Strings Invocation::values(std::string_view name) const {
    const auto found = arguments.find(name);
    return found == arguments.end() ? Names() : found->second;
}

void Invocation::print_text(std::string_view text) const {
    if (!json) write_to(stdout, text);
}

void Invocation::report(const Diagnostics& diagnostics) {
    if (document["diagnostics"].is_null()) document.set("diagnostics", Json::array());
    for (const auto& diagnostic : diagnostics.sorted()) {
        document["diagnostics"].push(to_json(diagnostic));
        if (!json) write_to(stderr, diagnostic.render());
    }
}

Exit Invocation::fail(Exit exit, std::string_view message) {
    document.set("error", message);
    if (!json) write_to(stderr, fmt::format("slurmgate: {}\n", message));
    return exit;
}

tl::expected<std::shared_ptr<const Policy>, Exit> Invocation::load_policy() {
    DiskSources sources;
    return load_policy(sources);
}

tl::expected<std::shared_ptr<const Policy>, Exit> Invocation::load_policy(Sources& sources) {
    if (const auto text = sources.read(policy_path); !text) {
        return tl::make_unexpected(fail(Exit::could_not_run, text.error()));
    }
    Diagnostics diagnostics;
    auto policy = slurmgate::load_policy(policy_path, sources, diagnostics);
    report(diagnostics);
    if (policy) return policy;
    return tl::make_unexpected(
        fail(Exit::finding,
             fmt::format("{} has {}", policy_path, counted(diagnostics.error_count(), "error"))));
}

int Invocation::finish(Exit exit) const {
    if (json) write_to(stdout, document.indented() + "\n");
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        write_to(stderr, "slurmgate: cannot write to standard output\n");
        exit = Exit::could_not_run;
    }
    return static_cast<int>(exit);
}

}  // namespace slurmgate
