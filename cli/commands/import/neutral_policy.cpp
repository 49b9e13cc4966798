// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/import/neutral_policy.hpp"

#include <utility>

#include "cli/plan/plan.hpp"
#include "cli/slurm/libslurm.hpp"
#include "common/base/files.hpp"
#include "common/load/load.hpp"
#include "common/load/sources.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

class ImportedText : public Sources {
  public:
    explicit ImportedText(std::string text) : text_(std::move(text)) {}
    Result<std::string> read(const std::string& /*path*/) override { return text_; }

  private:
    std::string text_;
};

/// The QOS, partition or account under which a place in an imported policy stands; or "".
std::string entry_at(const Place& place) {
    std::string section;
    std::string entry;
    const std::string& text = place.file->text;
    for (std::size_t start = 0; start <= place.offset && start < text.size();
         start = text.find('\n', start) + 1) {
        const auto indent = text.find_first_not_of(' ', start) - start;
        const auto key = [&] {
            return text.substr(start + indent, text.find(':', start) - start - indent);
        };
        if (indent == 0) section = key();
        if (indent <= 2) entry = indent == 2 ? replace_all(key(), "'", "") : "";
    }
    static const Values nouns{
        {"qos", "qos "}, {"partitions", "partition "}, {"accounts", "account "}};
    return entry.empty() || !nouns.contains(section) ? "" : nouns.at(section) + entry;
}

std::shared_ptr<const Policy> installed_policy() {
    DiskSources disk;
    Diagnostics unreported;
    return load_policy(installed_policy_path(), disk, unreported);
}

// `settle` has taken them off the limits, and `apply` would do so once more.
void add_losses_of_banks(const SlurmConf& conf, Records& records) {
    const auto totals = StateDirectory(conf).totals().value_or(std::nullopt);
    for (const auto& [fund, opening] : totals ? totals->openings : Openings()) {
        const auto id = RecordId::of_qos(fund.name);
        const std::string key = setting::minutes_of(fund.currency);
        if (const auto minutes = parse_count(value_in(records, id, key));
            minutes && !fund.is_budget())
            records[id][key] =
                std::to_string(*minutes + static_cast<Count>(whole_minutes(opening.lost)));
    }
}

class NeutralImport {
  public:
    NeutralImport(SlurmConf conf, DatabaseContents contents, std::string name)
        : conf_(std::move(conf)),
          contents_(std::move(contents)),
          name_(std::move(name)),
          generated_(
              read_file(beside_slurm_conf(generated_conf_name), max_file_size).value_or("")) {
        if (!generated_.starts_with(generated_conf_heading)) generated_.clear();
    }

    Result<ImportedPolicy> run(Diagnostics& diagnostics) {
        // Each round leaves out more or keeps more settings, so they come to an end.
        for (;;) {
            const auto progress = [&] { return left_out_.size() + kept_.size(); };
            const auto before = progress();
            ImportedPolicy imported = write();
            diagnostics = {};
            if (const auto done = try_out(imported.text, diagnostics); !done)
                return tl::make_unexpected(done.error());
            if (progress() == before) return imported;
        }
    }

  private:
    ImportedPolicy write() const {
        ImportedPolicy imported = import_policy(contents_, conf_, generated_, left_out_);
        for (const auto& [what, reason] : left_out_)
            add_once(imported.omissions, what + ": " + reason);
        if (installed_ && installed_->index->has_budgets())
            imported.omissions.push_back("the budgets and currencies, which only " +
                                         installed_policy_path() + " has");
        std::string head =
            "# Imported by slurmgate. Coordinators, WCKeys and reservations stay as they are.\n";
        for (const auto& omission : imported.omissions)
            head += fmt::format("# Not expressed: {}\n", printable(omission));
        head += "version: 1\n";
        if (!has_limits_ || !kept_.empty()) head += "settings:\n";
        if (!has_limits_) {
            head +=
                "  # Without this line, a job that could never start is refused at once, with the "
                "reason.\n"
                "  limits: slurm\n";
        }
        if (!kept_.empty()) {
            head += fmt::format(
                "  # Without this line, apply switches these on, so that all of the records below "
                "count.\n"
                "  keep: [{}]\n",
                join(kept_));
        }
        imported.text.insert(0, head);
        return imported;
    }

    /// Loads and plans the text as the admin is about to.
    Result<> try_out(const std::string& text, Diagnostics& diagnostics) {
        ImportedText source(text);
        const auto policy = load_policy(name_, source, diagnostics);
        const auto plan = policy ? make_plan(*policy, {}, diagnostics) : Plan();
        if (!plan) return tl::make_unexpected(plan.error());
        for (const auto& diagnostic : diagnostics.sorted()) {
            if (diagnostic.severity == Severity::error && diagnostic.place.file)
                leave_out_cause_of(diagnostic);
        }
        if (diagnostics.has_errors()) return {};
        keep_settings(*plan, diagnostics);
        leave_out_changes(*plan, diagnostics);
        return {};
    }

    void leave_out_cause_of(const Diagnostic& error) {
        if (error.place.file->path == name_) {
            if (const auto entry = entry_at(error.place); !entry.empty())
                left_out_.try_emplace(entry, error.message);
            return;
        }
        for (const auto& partition : site_partitions(conf_)) {
            if (partition.entry->place.to_text() == error.place.to_text())
                left_out_.try_emplace("partition " + partition.name,
                                      "a policy cannot say all that its line does");
        }
    }

    void keep_settings(const Plan& plan, Diagnostics& diagnostics) {
        for (const auto& line : plan.added_lines()) {
            const std::string key =
                replace_all(line.substr(0, line.find('=')), "PreemptMode", "PreemptType");
            if (!contains(scheduler_settings, key)) continue;
            // To keep it would take away what slurmgate.conf has now.
            if (generated_.find("\n" + key + "=") != std::string::npos) {
                diagnostics.warning({}, "to enforce what the cluster has, apply would set " + line);
            } else {
                add_once(kept_, key);
            }
        }
    }

    void leave_out_changes(const Plan& plan, Diagnostics& diagnostics) {
        for (const auto& change : plan.database ? plan.database->changes() : Changes()) {
            RecordId id = change.record;
            id.partition.clear();
            if (id.name != root_name)
                left_out_.try_emplace(id.to_text(),
                                      "apply would make this change: " + change.to_text());
            diagnostics.warning({}, "apply would still make this change: " + change.to_text());
        }
        const Names own = partitions_in(generated_);
        const auto of_site = site_partitions(conf_);
        for (const auto& change : plan.partitions) {
            if (!contains(own, change.line.name))
                left_out_.try_emplace("partition " + change.line.name,
                                      "slurmctld runs it with other settings than slurm.conf has");
        }
        for (const auto& line :
             plan.running ? plan.running->partitions : std::vector<PartitionLine>()) {
            if (!contains(own, line.name) && find_named(of_site, line.name) == nullptr)
                left_out_.try_emplace("partition " + line.name, "it was made with scontrol");
        }
    }

    SlurmConf conf_;
    DatabaseContents contents_;
    std::string name_;
    std::string generated_;
    std::shared_ptr<const Policy> installed_ = installed_policy();
    bool has_limits_ = installed_ && installed_->site.has_limits();
    LeftOut left_out_;
    Names kept_;
};

}  // namespace

Result<ImportedPolicy> neutral_policy(const std::string& name, Diagnostics& diagnostics) {
    auto conf = read_slurm_conf(slurm_conf_path());
    if (!conf) return tl::make_unexpected(conf.error());
    Result<DatabaseContents> contents;
    if (conf->uses_slurmdbd()) {
        contents = start_libslurm_with(*conf)
                       .and_then([&] { return Database::connect(*conf); })
                       .and_then([](Database&& database) { return database.read(); });
    }
    if (!contents) return tl::make_unexpected(contents.error());
    add_losses_of_banks(*conf, contents->records);
    return NeutralImport(std::move(*conf), std::move(*contents), name).run(diagnostics);
}

}  // namespace slurmgate
