// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/import/import.hpp"

#include <unistd.h>

#include "cli/commands/import/neutral_policy.hpp"
#include "common/base/files.hpp"

namespace slurmgate {
namespace {

Result<Exit> import_cluster(Invocation& invocation) {
    const auto path = invocation.value("-o");
    if (path && access(path->c_str(), F_OK) == 0)
        return failure("{} exists; choose another name, or remove it first", *path);
    Diagnostics diagnostics;
    const auto imported = neutral_policy(path.value_or("imported.yaml"), diagnostics);
    if (!imported) return tl::make_unexpected(imported.error());
    const std::string& text = imported->text;
    invocation.document.set("policy", text).set("omissions", imported->omissions).set("path", path);
    if (path) {
        constexpr mode_t readable_by_all = 0644;
        if (auto done = replace_file(*path, text, readable_by_all); !done)
            return tl::make_unexpected(done.error());
        invocation.print("Wrote {}.\n", *path);
    } else {
        invocation.print("{}", text);
    }
    invocation.report(diagnostics);
    return diagnostics.has_errors()
               ? invocation.fail(Exit::finding, "the imported policy needs the corrections above")
               : Exit::fine;
}

}  // namespace

Command import_command() {
    return {.name = "import",
            .help = "Write a policy from the cluster's QOS, accounts, users and partitions",
            .parameters = {{.kind = Parameter::Kind::option,
                            .name = "-o",
                            .help = "A new file to write, instead of standard output",
                            .value_name = "FILE"}},
            .run = import_cluster};
}

}  // namespace slurmgate
