// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/import/import.hpp"

#include <unistd.h>

#include <utility>

#include "cli/commands/import/import_policy.hpp"
#include "cli/plan/plan.hpp"
#include "cli/slurm/libslurm.hpp"
#include "cli/slurm/paths.hpp"
#include "common/base/files.hpp"
#include "common/load/load.hpp"
#include "common/load/sources.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {
namespace {

class ImportedText : public Sources {
  public:
    explicit ImportedText(std::string text) : text_(std::move(text)) {}
    Result<std::string> read(const std::string& /*path*/) override { return text_; }

  private:
    std::string text_;
};

Result<ImportedPolicy> read_cluster() {
    const auto conf = read_slurm_conf(slurm_conf_path());
    if (!conf) return tl::make_unexpected(conf.error());
    Result<DatabaseContents> contents;
    if (conf->uses_slurmdbd()) {
        contents = start_libslurm_with(*conf)
                       .and_then([&] { return Database::connect(*conf); })
                       .and_then([](Database&& database) { return database.read(); });
    }
    auto generated = read_file(beside_slurm_conf(generated_conf_name), max_file_size).value_or("");
    if (!generated.starts_with(generated_conf_heading)) generated.clear();
    return contents.map(
        [&](const DatabaseContents& records) { return import_policy(records, *conf, generated); });
}

/// Loads and plans the text as the admin is about to, and reports what would not come out empty.
Result<> verify(const std::string& text, const std::string& name, Diagnostics& diagnostics) {
    ImportedText source(text);
    const auto policy = load_policy(name, source, diagnostics);
    if (!policy) return {};
    return make_plan(*policy, false, diagnostics).map([&](const Plan& plan) {
        if (plan.was_applied() && !plan.added_lines().empty())
            diagnostics.warning({}, "to enforce what the cluster has, apply would set " +
                                        join(plan.added_lines(), " "));
        if (!plan.database) return;
        for (const auto& change : plan.database->changes())
            diagnostics.warning({}, "apply would still make this change: " + change.to_text());
    });
}

Result<Exit> import_cluster(Invocation& invocation) {
    const auto path = invocation.value("-o");
    if (path && access(path->c_str(), F_OK) == 0)
        return failure("{} exists; choose another name, or remove it first", *path);
    const auto imported = read_cluster();
    if (!imported) return tl::make_unexpected(imported.error());
    std::string text =
        "# Imported by slurmgate. Coordinators, WCKeys and reservations stay as they are.\n";
    for (const auto& omission : imported->omissions)
        text += fmt::format("# Not expressed: {}\n", printable(omission));
    text += imported->text;

    invocation.document.set("policy", text).set("omissions", imported->omissions).set("path", path);
    if (path) {
        constexpr mode_t readable_by_all = 0644;
        if (auto done = replace_file(*path, text, readable_by_all); !done)
            return tl::make_unexpected(done.error());
        invocation.print("Wrote {}.\n", *path);
    } else {
        invocation.print("{}", text);
    }
    Diagnostics diagnostics;
    const auto verified = verify(text, path.value_or("imported.yaml"), diagnostics);
    invocation.report(diagnostics);
    if (!verified) return tl::make_unexpected(verified.error());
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
