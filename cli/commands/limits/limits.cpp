// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/limits/limits.hpp"

#include <unistd.h>

#include <set>

#include "cli/commands/limits/cap_usage.hpp"
#include "cli/invocation/facts_options.hpp"
#include "cli/output/table.hpp"
#include "cli/slurm/live_facts.hpp"
#include "common/base/directory.hpp"
#include "common/decide/fit.hpp"
#include "common/job/resources.hpp"

namespace slurmgate {
namespace {

/// What one user may submit, and under which caps.
class LimitsReport {
  public:
    LimitsReport(Facts& facts, uid_t uid) : facts_(facts), uid_(uid) {
        const Membership* membership = facts.membership();
        const std::vector<PartitionFacts> unnamed(1);
        for (const auto& partition : queue_.hides_partitions() ? unnamed : queue_.partitions()) {
            if (membership == nullptr || membership->accounts.empty()) {
                add_choice(partition, "", "");
                continue;
            }
            for (const auto& account : membership->accounts) {
                for (const auto& qos : account.qos) add_choice(partition, account.name, qos);
            }
        }
        if (membership != nullptr && membership->accounts.empty())
            notes_.push_back(fmt::format("Slurm shows no account for {}.", facts.user_name()));
        if (has_hidden_use_)
            notes_.emplace_back(
                "PrivateData hides other users' jobs, so some figures are unknown.");
        if (queue_.hides_partitions())
            notes_.emplace_back(
                "PrivateData hides the partitions, which may have limits of their own.");
        if (queue_.hides_accounts())
            notes_.emplace_back("PrivateData hides the caps of whole accounts.");
        notes_.emplace_back("The site's rules may refuse a job that is within these limits.");
        notes_.emplace_back("So may a budget; see 'slurmgate balance'.");
    }

    /// PrivateData shows another user's associations only to operators and coordinators.
    bool is_hidden() const {
        const Membership* membership = facts_.membership();
        return uid_ != getuid() && queue_.hides_accounts() &&
               (membership == nullptr || membership->accounts.empty());
    }

    void print(Invocation& invocation) const {
        invocation.document.set("user", facts_.user_name())
            .set("choices", choices_)
            .set("caps", caps_)
            .set("notes", notes_);
        invocation.print(
            "{}\n{}\n",
            choices_.empty() ? "No partition is open to you.\n" : choice_table_.to_text(),
            caps_.empty() ? "No cap applies.\n" : cap_table_.to_text());
        for (const auto& note : notes_) invocation.print("{}\n", printable(note));
    }

  private:
    void add_choice(const PartitionFacts& partition, const std::string& account,
                    const std::string& qos) {
        // A hidden partition is listed only for the accounts that it names.
        if ((partition.hidden && partition.allow_accounts.empty()) ||
            access_obstacle(account, qos, partition, facts_))
            return;
        const Job job{.account = account, .qos = qos};
        const auto lifts = [&](QosFlag flag) { return has_qos_flag(job, flag, facts_, nullptr); };
        Duration time =
            lifts(QosFlag::partition_time_limit) ? Duration::unlimited() : partition.max_time;
        std::optional<Count> nodes = partition.node_count;
        const auto lower_nodes = [&](Count most) { nodes = std::min(nodes.value_or(most), most); };
        if (partition.max_nodes && !lifts(QosFlag::partition_max_nodes))
            lower_nodes(*partition.max_nodes);
        for (const auto& cap : caps_in_force(job, &partition, facts_, nullptr).caps) {
            const UserCap own{cap, account, partition.name};
            if (cap.resource == "node" && (own.is_cumulative() || cap.kind == CapKind::per_job))
                lower_nodes(cap.amount);
            if (cap.resource != counts::wall) {
                add_cap(own);
            } else if (cap.kind == CapKind::per_job) {
                time = std::min(time, Duration(std::chrono::minutes(cap.amount)));
            }
        }
        const auto shown = [](const std::string& name) { return name.empty() ? "-" : name; };
        choice_table_.add({shown(partition.name), shown(account), shown(qos), to_text(time),
                           nodes ? std::to_string(*nodes) : "-"});
        choices_.push_back(Json::object(
            {{"partition", partition.name},
             {"account", account},
             {"qos", qos},
             {"max_minutes", time.is_unlimited()
                                 ? Json()
                                 : Json(static_cast<Count>(time.whole_minutes().count()))},
             {"max_nodes", nodes ? Json(*nodes) : Json()}}));
    }

    void add_cap(const UserCap& cap) {
        const std::string text = cap.to_text();
        if (!listed_.insert(text).second) return;
        const auto use = queue_.use_of(cap, uid_, facts_);
        has_hidden_use_ |= use && !use->is_complete;
        std::string used = use ? "unknown" : "-";
        if (use && use->is_complete)
            used = cap.cap.resource == "mem" ? to_text(Size{use->amount})
                                             : std::to_string(use->amount);
        cap_table_.add({text, used});
        caps_.push_back(cap_to_json(cap, use));
    }

    static constexpr auto right = Table::Align::right;

    Facts& facts_;
    uid_t uid_;
    QueueView queue_;
    Table choice_table_{
        {{"PARTITION"}, {"ACCOUNT"}, {"QOS"}, {"MAX TIME", right}, {"MAX NODES", right}}};
    Table cap_table_{{{"CAP"}, {"IN USE", right}}};
    std::vector<Json> choices_;
    std::vector<Json> caps_;
    std::set<std::string> listed_;
    bool has_hidden_use_ = false;
    Messages notes_;
};

Result<Exit> limits(Invocation& invocation) {
    const auto user = chosen_unix_user(invocation);
    if (!user) return tl::make_unexpected(user.error());
    const auto facts = live_facts(user->name, std::nullopt);
    if (!facts) return tl::make_unexpected(facts.error());
    const LimitsReport report(**facts, user->uid);
    if (report.is_hidden())
        return failure("PrivateData hides the accounts and caps of {}", user->name);
    report.print(invocation);
    return Exit::fine;
}

}  // namespace

Command limits_command() {
    return {.name = "limits",
            .help = "Show what you may submit, and how much of each cap is in use",
            .parameters = {{Parameter::Kind::option, "--user",
                            "Take this user's view (default: yours)", "USER"}},
            .run = limits};
}

}  // namespace slurmgate
