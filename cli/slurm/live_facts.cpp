// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/live_facts.hpp"

#include "bridge/facts/accounting.hpp"
#include "bridge/facts/caps.hpp"
#include "bridge/facts/cluster.hpp"
#include "bridge/facts/commitments.hpp"
#include "bridge/facts/queue.hpp"
#include "bridge/facts/running_gpus.hpp"
#include "cli/slurm/ask_plugin.hpp"
#include "cli/slurm/libslurm.hpp"
#include "cli/slurm/messages.hpp"
#include "common/base/directory.hpp"
#include "common/explain/query.hpp"

namespace slurmgate {
namespace {

using bridge::Owned;

class LiveFacts final : public Facts {
  public:
    LiveFacts(std::string name, std::optional<UnixUser> user, std::optional<Names> groups)
        : name_(std::move(name)),
          user_(std::move(user)),
          groups_(std::move(groups)),
          configuration_(needed_as_fact("the configuration", load_configuration())) {}

    Instant now() override { return now_; }
    SlurmRelease release() override { return SLURM_VERSION_NUMBER; }
    const std::string& user_name() override { return name_; }
    const std::string& caller_name() override { return name_; }

    const Names& groups() override {
        if (groups_) return *groups_;
        auto found = user_ ? groups_of(*user_) : Names();
        if (!found) throw FactUnavailable(found.error());
        return groups_.emplace(std::move(*found));
    }

    const Membership* membership() override {
        const auto* known = accounting();
        return known != nullptr ? &known->membership : nullptr;
    }

    std::optional<Count> running_cores() override {
        return user_ ? bridge::read_running_cores(own_jobs()) : 0;
    }

    std::optional<Count> running_gpus() override {
        return user_ ? bridge::read_running_gpus(own_jobs())[user_->uid] : 0;
    }

    std::optional<AccountFacts> account(const std::string& name) override {
        const auto* known = accounting();
        if (known == nullptr) return std::nullopt;
        if (const auto found = known->accounts.find(name); found != known->accounts.end())
            return bridge::read_account(*found->second);
        // PrivateData=usage hides the accounts' own records, but a member knows that one exists.
        if (find_named(known->membership.accounts, name) != nullptr) return AccountFacts{name};
        return std::nullopt;
    }

    const Names* qos_names() override {
        const auto* known = accounting();
        return known != nullptr ? &known->qos_names : nullptr;
    }

    const CapTables* caps() override {
        const auto* known = accounting();
        return known != nullptr ? &known->caps : nullptr;
    }

    std::optional<Usage> usage(const Fund& fund) override {
        if (const auto* entry = reported(fund)) return entry->usage;
        if (!fund.is_budget()) {
            const auto counter = bank(fund);
            return counter ? std::optional(bridge::bank_usage(*counter, 0, now_)) : std::nullopt;
        }
        if (!report_) return std::nullopt;
        if (!*report_) throw FactUnavailable(report_->error());
        if ((*report_)->is_partial && fund.member.empty())
            throw FactUnavailable(
                fmt::format("PrivateData=usage hides the budget of account {}", fund.name));
        return Usage();
    }

    // The policy at hand may have funds that the controller's has not.
    Held held(const Policy& policy, const Fund& fund, Precision /*precision*/) override {
        if (const auto* entry = reported(fund)) return entry->held;
        if (fund.is_budget()) return {};
        if (!holds_) {
            const Totals none;
            holds_ = bridge::CommitmentCounter(policy, none, *this, [](uid_t) {
                         return "";
                     }).count(*queue(), false);
        }
        return {bank(fund).value_or(Counter()).running / minutes_per_hour, (*holds_)[fund].queued};
    }

    std::optional<Settlement> settlement() override {
        reported({});
        return report_ && *report_ ? (*report_)->settlement : std::nullopt;
    }

    std::optional<Count> waiting_jobs(const std::string& partition) override {
        if (!waiting_jobs_) waiting_jobs_ = bridge::read_waiting_jobs(*queue());
        return (*waiting_jobs_)[partition];
    }

    const Layout* layout() override { return &machines().layout; }

    std::optional<Count> idle_cores(const std::string& partition) override {
        const auto& idle = machines().idle_cores;
        const auto found = idle.find(partition);
        return found != idle.end() ? std::optional(found->second) : std::nullopt;
    }

    const std::vector<ReservationFacts>* reservations() override {
        if (reservations_) return &*reservations_;
        return &reservations_.emplace(
            bridge::read_reservations(*needed_as_fact("the reservations", load_reservations())));
    }

  private:
    const UsageReport::Entry* reported(const Fund& fund) {
        if (!std::exchange(has_asked_plugin_, true)) {
            if (const auto reply = ask_plugin(query::for_usage()))
                report_ = query::checked(*reply).map(UsageReport::from_json);
        }
        if (!report_ || !*report_) return nullptr;
        const auto found = (*report_)->funds.find(fund);
        return found != (*report_)->funds.end() ? &found->second : nullptr;
    }

    std::optional<Counter> bank(const Fund& fund) {
        const auto* known = accounting();
        if (known == nullptr || !known->qos.contains(fund.name)) return std::nullopt;
        return bridge::read_counter(*known->qos.at(fund.name), fund.currency,
                                    {known->message->tres_names, known->message->tres_cnt});
    }

    const job_info_msg_t& own_jobs() {
        const auto load = [&](auto** answer) {
            return slurm_load_job_user(answer, user_->uid, bridge::show_everything);
        };
        if (!own_jobs_)
            own_jobs_ = needed_as_fact("the user's jobs", load_message(bridge::free_jobs, load));
        return *own_jobs_;
    }

    struct Machines {
        Layout layout;
        bridge::IdleCores idle_cores;
    };

    struct Accounting {
        Owned<assoc_mgr_info_msg_t> message;
        Names qos_names;
        std::map<std::string, const slurmdb_qos_rec_t*> qos;
        std::map<std::string, const slurmdb_assoc_rec_t*> accounts;
        Membership membership;
        CapTables caps;
    };

    static Owned<job_info_msg_t> queue() { return needed_as_fact("the queue", load_jobs()); }

    const Machines& machines() {
        if (machines_) return *machines_;
        const auto partitions = needed_as_fact("the partitions", load_partitions());
        const auto nodes = needed_as_fact("the nodes", load_nodes());
        return machines_.emplace(Machines{
            bridge::read_layout(*partitions, *nodes, *configuration_),
            bridge::read_idle_cores(*partitions, *nodes, bridge::read_cores_in_use(*nodes))});
    }

    Owned<assoc_mgr_info_msg_t> ask_for_accounting() {
        const Owned<std::remove_pointer_t<bridge::SlurmList>> users(slurm_list_create(nullptr),
                                                                    slurm_list_destroy);
        slurm_list_append(users.get(), name_.data());
        return needed_as_fact("the accounts", load_accounting(users.get()));
    }

    const Accounting* accounting() {
        if (accounting_) return &*accounting_;
        if (!bridge::has_database(*configuration_)) return nullptr;
        Accounting known{ask_for_accounting()};
        // Slurm goes by uid, and does not know a user whose name it could not resolve.
        const auto is_ours = [&](const auto& record) { return !user_ || record.uid == user_->uid; };

        bridge::Associations own;
        std::map<std::uint32_t, const slurmdb_assoc_rec_t*> by_id;
        const slurmdb_assoc_rec_t* root = nullptr;
        bridge::for_each_record<slurmdb_assoc_rec_t>(
            known.message->assoc_list, [&](const auto& association) {
                if (association.user == nullptr) {
                    known.accounts[lower(bridge::view_of(association.acct))] = &association;
                    by_id[association.id] = &association;
                    if (association.parent_id == 0) root = &association;
                } else if (is_ours(association)) {
                    own.push_back(&association);
                }
            });
        const auto qos = bridge::read_qos(known.message->qos_list);
        known.qos_names = names_of(qos);
        bridge::for_each_record<slurmdb_qos_rec_t>(
            known.message->qos_list,
            [&](const auto& record) { known.qos[lower(bridge::view_of(record.name))] = &record; });
        known.membership.accounts = bridge::read_associations(own, root, qos);
        const bridge::CountedResources resources(
            {known.message->tres_names, known.message->tres_cnt}, *configuration_);
        known.caps = bridge::read_qos_caps(known.message->qos_list, resources,
                                           bridge::enforces_limits(*configuration_));
        if (known.caps.enforced)
            bridge::add_caps(
                own, [&](const auto& child) { return by_id[child.parent_id]; }, resources,
                known.membership.accounts);
        const auto* user =
            bridge::find_record<slurmdb_user_rec_t>(known.message->user_list, is_ours);
        if (user != nullptr && !own.empty()) {
            known.membership.default_account = lower(bridge::view_of(user->default_acct));
        }
        return &accounting_.emplace(std::move(known));
    }

    std::string name_;
    std::optional<UnixUser> user_;
    std::optional<Names> groups_;
    Owned<slurm_conf_t> configuration_;
    Instant now_ = current_instant();
    bridge::Owned<job_info_msg_t> own_jobs_{nullptr, bridge::free_jobs};
    bool has_asked_plugin_ = false;
    /// Absent if the controller does not run the plugin.
    std::optional<Result<UsageReport>> report_;
    std::optional<bridge::Commitments> holds_;
    std::optional<bridge::WaitingJobs> waiting_jobs_;
    std::optional<Machines> machines_;
    std::optional<Accounting> accounting_;
    std::optional<std::vector<ReservationFacts>> reservations_;
};

}  // namespace

Result<std::unique_ptr<Facts>> live_facts(const std::string& user,
                                          const std::optional<Names>& groups) {
    const auto found = find_user(user);
    if (!found) return tl::make_unexpected(found.error());
    if (!*found && !groups) return failure("there is no user '{}'", printable(user));
    if (const auto started = start_libslurm(); !started) {
        return tl::make_unexpected(started.error());
    }
    try {
        return std::make_unique<LiveFacts>(user, *found, groups);
    } catch (const FactUnavailable& error) {
        return tl::make_unexpected(error.what());
    }
}

}  // namespace slurmgate
