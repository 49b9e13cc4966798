// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "cli/accounting/reconciler.hpp"
#include "cli/accounting/wanted.hpp"
#include "cli/cluster/controller.hpp"
#include "cli/cluster/libslurm.hpp"
#include "cli/commands.hpp"
#include "common/base/files.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {
namespace {

constexpr mode_t readable_by_all = 0644;

/// Everything that `apply` would do.
struct Plan {
    SlurmConf conf;
    Fragment fragment;
    std::string fragment_path = beside_slurm_conf(fragment_name);
    std::string old_text;
    /// Absent if the policy needs no database.
    std::optional<Reconciler> database;

    bool is_included() const { return !conf.fragment_includes.empty(); }
    bool changes_file() const { return fragment.text != old_text; }
    bool changes_database() const {
        return database && (!database->changes().empty() || !database->new_cluster().empty());
    }
};

Result<> read_old_fragment(Plan& plan) {
    if (access(plan.fragment_path.c_str(), F_OK) == 0) {
        return read_file(plan.fragment_path, max_file_size).map([&](std::string&& text) {
            plan.old_text = std::move(text);
        });
    }
    if (!plan.is_included()) return {};
    // libslurm does not start while a file that slurm.conf includes is missing.
    return replace_file(plan.fragment_path, "# No policy has been applied.\n", readable_by_all);
}

/// Slurm kills the jobs of a partition that goes.
Result<> check_dropped_partitions(const Plan& plan, Diagnostics& diagnostics) {
    auto dropped = partitions_in(plan.old_text);
    std::erase_if(dropped,
                  [&](const auto& name) { return find_named(plan.fragment.partitions, name); });
    for (const auto* kept : plan.conf.all("PartitionName")) std::erase(dropped, kept->value);
    if (dropped.empty() || !plan.is_included() || !controller_is_up(plan.conf)) return {};
    return jobs_by_partition().map([&](const auto& jobs) {
        for (const auto& name : dropped) {
            if (!jobs.contains(name)) continue;
            diagnostics.error(
                {},
                fmt::format("partition {} is gone from the policy, but has {} that "
                            "Slurm would kill",
                            name, counted(jobs.at(name), "job")),
                "wait for them, or move or cancel them; see 'squeue -p " + name + "'");
        }
    });
}

Result<Plan> make_plan(const Site& site, Diagnostics& diagnostics) {
    auto conf = read_slurm_conf(slurm_conf_path());
    const auto nodes = conf.and_then(node_inventory);
    if (!nodes) return tl::make_unexpected(nodes.error());

    Plan plan{.conf = std::move(*conf)};
    const auto installation = this_installation();
    plan.fragment = make_fragment(site, plan.conf, *nodes, installation, diagnostics);
    if (const auto usable = installation.check_plugin(Installation::job_submit_plugin);
        !usable && plan.fragment.sets("PluginDir")) {
        diagnostics.error(
            {}, usable.error(),
            "install slurmgate under a prefix such as /usr/local, and run it from there");
    }
    if (diagnostics.has_errors()) return plan;

    auto done = read_old_fragment(plan);
    if (done && plan.is_included()) done = start_libslurm();
    if (done) done = check_dropped_partitions(plan, diagnostics);
    if (done && (declares_records(site) || !plan.fragment.qos.empty())) {
        done = Reconciler::compare(site, plan.conf, nodes->cpus, diagnostics)
                   .map([&](Reconciler&& database) { plan.database = std::move(database); });
    }
    return done.map([&] { return std::move(plan); });
}

Json to_json(const Change& change) {
    const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
    const auto& [kind, name, user, partition] = change.record;
    auto settings = Json::object();
    for (const auto& [key, before, after] : change.edits) {
        settings.set(key, Json::object({{"from", or_null(before)}, {"to", or_null(after)}}));
    }
    auto json = Json::object({{"action", change.is_new ? "add" : "change"}});
    if (kind == RecordId::Kind::user) {
        json.set("kind", "user").set("name", user).set("account", name);
        json.set("partition", or_null(partition));
    } else {
        json.set("kind", kind == RecordId::Kind::qos ? "qos" : "account").set("name", name);
    }
    return json.set("settings", settings);
}

Names lines_only_in(std::string_view text, std::string_view other) {
    auto lines = split(text, "\n");
    const auto others = split(other, "\n");
    std::erase_if(lines, [&](const auto& line) { return contains(others, line); });
    return lines;
}

void show(const Plan& plan, Invocation& invocation) {
    auto changes = Json::array();
    if (plan.changes_database()) {
        invocation.print("Accounting database:\n");
        if (const auto name = plan.database->new_cluster(); !name.empty()) {
            invocation.print("  + cluster {}\n", name);
            changes.push(Json::object({{"action", "add"},
                                       {"kind", "cluster"},
                                       {"name", name},
                                       {"settings", Json::object()}}));
        }
        for (const auto& change : plan.database->changes()) {
            invocation.print("  {}\n", change.to_text());
            changes.push(to_json(change));
        }
    }
    const auto removed = lines_only_in(plan.old_text, plan.fragment.text);
    const auto added = lines_only_in(plan.fragment.text, plan.old_text);
    if (plan.changes_file()) invocation.print("{}:\n", plan.fragment_path);
    for (const auto& line : removed) invocation.print("  - {}\n", printable(line));
    for (const auto& line : added) invocation.print("  + {}\n", line);
    invocation.document.set("changes", changes)
        .set("conf", Json::object({{"path", plan.fragment_path},
                                   {"changed", plan.changes_file()},
                                   {"removed", removed},
                                   {"added", added}}));
}

Result<bool> ask(const Invocation& invocation) {
    if (invocation.json || isatty(STDIN_FILENO) == 0) {
        return failure("nothing was changed, since nobody can be asked here; pass --yes to apply");
    }
    std::fputs("Apply these changes? [y/N] ", stderr);
    std::string answer;
    for (int c = std::getchar(); c != EOF && c != '\n'; c = std::getchar()) {
        answer += static_cast<char>(c);
    }
    return contains(Names{"y", "yes"}, lower(trim(answer)));
}

Result<> carry_out(Plan& plan, Invocation& invocation) {
    // Found out first, so that the database does not get ahead of the file.
    const auto directory = std::filesystem::absolute(plan.fragment_path).parent_path();
    if (plan.changes_file() && access(directory.c_str(), W_OK) != 0) {
        return failure("cannot write {}: {}", plan.fragment_path, error_text(errno));
    }
    if (plan.changes_database()) {
        if (auto done = plan.database->carry_out(); !done) return done;
        invocation.print("The database is updated and verified.\n");
    }
    if (!plan.changes_file()) return {};
    return replace_file(plan.fragment_path, plan.fragment.text, readable_by_all).map([&] {
        invocation.print("Wrote {}.\n", plan.fragment_path);
    });
}

Result<Exit> tell_controller(const Plan& plan, Invocation& invocation) {
    const auto conclude = [&](const char* state, const std::string& message) {
        invocation.document.set("controller", state);
        if (!message.empty()) invocation.print("{}\n", message);
        return Exit::fine;
    };
    if (!plan.is_included()) {
        return conclude("not_included",
                        fmt::format("Add this line at the end of {}, then restart slurmctld:\n"
                                    "  Include {}",
                                    slurm_conf_path(), fragment_name));
    }
    if (!controller_is_up(plan.conf)) {
        return conclude("down", "slurmctld is not running; it reads all this when it starts.");
    }
    return activate(plan.fragment, plan.changes_file()).map([&](const Activation& activation) {
        using Outcome = Activation::Outcome;
        if (activation.outcome == Outcome::up_to_date) return conclude("up_to_date", "");
        if (activation.outcome == Outcome::reconfigured) {
            return conclude("reconfigured", "slurmctld is reconfigured.");
        }
        return conclude("needs_restart",
                        fmt::format("Restart slurmctld to put {} into effect: this Slurm reads {} "
                                    "only at start.",
                                    fragment_name, join(activation.waiting)));
    });
}

Result<Exit> apply_policy(Invocation& invocation) {
    invocation.document.set("applied", false);
    const auto policy = invocation.load_policy();
    if (!policy) return policy.error();
    Diagnostics diagnostics;
    auto plan = make_plan((*policy)->site, diagnostics);
    invocation.report(diagnostics);
    if (!plan) return tl::make_unexpected(plan.error());
    if (diagnostics.has_errors()) return invocation.fail(Exit::finding, "nothing was changed");

    show(*plan, invocation);
    if (!plan->changes_database() && !plan->changes_file()) {
        invocation.print("Nothing to change.\n");
        return tell_controller(*plan, invocation);
    }
    Result<> done;
    if (!invocation.has("--yes")) {
        const auto agreed = ask(invocation);
        if (!agreed) return tl::make_unexpected(agreed.error());
        if (!*agreed) return invocation.fail(Exit::finding, "nothing was changed");
        // Both the queue and the database may have changed while we waited.
        Diagnostics meanwhile;
        done = check_dropped_partitions(*plan, meanwhile);
        invocation.report(meanwhile);
        if (meanwhile.has_errors()) return invocation.fail(Exit::finding, "nothing was changed");
        if (done && plan->database) done = plan->database->confirm_unchanged();
    }
    if (done) done = carry_out(*plan, invocation);
    if (!done) return tl::make_unexpected(done.error());
    invocation.document.set("applied", true);
    return tell_controller(*plan, invocation);
}

}  // namespace

Command apply_command() {
    return {.name = "apply",
            .help = "Bring Slurm's QOS, accounts, users and partitions in line with the policy",
            .parameters = {{.name = "--yes", .help = "Do not ask before making the changes"}},
            .run = apply_policy};
}

}  // namespace slurmgate
