// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/controller/facts.hpp"

#include "bridge/facts/accounting.hpp"
#include "bridge/facts/caps.hpp"
#include "bridge/facts/queue.hpp"
#include "job_submit/controller/configuration.hpp"
#include "job_submit/controller/memory.hpp"
#include "job_submit/controller/symbols.hpp"

namespace slurmgate::controller {
namespace {

using namespace std::chrono_literals;

bool knows_accounts() { return check_release() && bridge::has_database(slurm_conf); }

/// Slurm's one timestamp covers both a node's size and its state, which changes with every job.
/// Reading takes some microseconds per node, so a pause of 1 ms per node keeps the cost negligible.
Stamps node_stamps(std::chrono::milliseconds base_interval, std::uint32_t node_count) {
    return {.settings = std::max(*symbols().partitions_changed, slurm_conf.last_update),
            .state = *symbols().nodes_changed,
            .min_interval = base_interval + node_count * 1ms};
}

}  // namespace

std::string ControllerFacts::name_of(uid_t uid) {
    // Root must get through while the directory is down.
    return uid == 0 ? "root" : caches_.names.get(uid)->front();
}

const std::string& ControllerFacts::user_name() {
    if (user_name_.empty()) user_name_ = name_of(owner_);
    return user_name_;
}

// Some controllers cannot resolve their users.
std::string ControllerFacts::name_or_number(uid_t uid) {
    try {
        return name_of(uid);
    } catch (const FactPending&) {
        throw;
    } catch (const FactUnavailable&) {
        return std::to_string(uid);
    }
}

// Every decision checks whether the caller is exempt, so this must not fail.
const std::string& ControllerFacts::caller_name() {
    if (caller_name_.empty()) caller_name_ = name_or_number(caller_);
    return caller_name_;
}

const Names& ControllerFacts::groups() {
    if (!groups_) groups_ = caches_.groups.get(owner_);
    return *groups_;
}

const Membership* ControllerFacts::membership() {
    if (membership_) return &*membership_;
    if (!knows_accounts()) return nullptr;
    auto [membership, caps] = caches_.accounts->membership(owner_);
    if (!caps_) caps_ = std::move(caps);
    return &membership_.emplace(std::move(membership));
}

std::optional<Count> ControllerFacts::running_cores() {
    if (running_cores_ || !check_release()) return running_cores_;
    const bool slurm_counts = knows_accounts() && bridge::enforces_limits(slurm_conf);
    running_cores_ = slurm_counts ? caches_.accounts->running_cores(owner_)
                                  : bridge::read_running_cores(*jobs_of(owner_));
    return running_cores_;
}

std::optional<AccountFacts> ControllerFacts::account(const std::string& name) {
    if (!knows_accounts()) return std::nullopt;
    if (!accounts_.contains(name)) accounts_.emplace(name, caches_.accounts->account(name));
    return accounts_.at(name);
}

const Names* ControllerFacts::qos_names() {
    if (!qos_names_ && knows_accounts()) qos_names_ = caches_.accounts->qos_names();
    return qos_names_.get();
}

const CapTables* ControllerFacts::caps() {
    if (!caps_ && knows_accounts()) caps_ = caches_.accounts->caps();
    return caps_.get();
}

bool ControllerFacts::has_qos_by_exception(const std::string& account, const std::string& qos) {
    const auto granted = caches_.exception_qos->get();
    return granted && !granted->all.empty() &&
           (granted->all.contains({user_name(), account, qos}) ||
            granted->all.contains({lower(user_name()), account, qos}));
}

const Layout* ControllerFacts::layout() {
    if (!layout_ && check_release()) {
        layout_ = caches_.layout.get(node_stamps(1s, caches_.node_count), [&] {
            const auto all = nodes();
            caches_.node_count = all->record_count;
            return bridge::read_layout(*partitions(), *all, slurm_conf);
        });
        known_sizes = layout_->take_sizes();
    }
    return layout_ ? &layout_->layout : nullptr;
}

std::optional<Count> ControllerFacts::idle_cores(const std::string& partition) {
    if (!check_release()) return std::nullopt;
    if (!idle_cores_) {
        // A job takes some ten microseconds to read.
        const auto min_interval = 100ms + caches_.job_count.load() * 1ms / 5;
        idle_cores_ = caches_.idle_cores.get(node_stamps(min_interval, caches_.node_count), [&] {
            const auto all = nodes();
            const auto in_use = cores_in_use(*all);
            caches_.node_count = all->record_count;
            caches_.job_count = in_use.job_count;
            return bridge::read_idle_cores(*partitions(), *all, in_use.by_node);
        });
    }
    const auto found = idle_cores_->find(partition);
    return found != idle_cores_->end() ? std::optional(found->second) : std::nullopt;
}

std::optional<Count> ControllerFacts::waiting_jobs(const std::string& partition) {
    if (!check_release()) return std::nullopt;
    if (!waiting_jobs_) {
        const Stamps stamps{.state = *symbols().jobs_changed,
                            .min_interval = caches_.job_count.load() * 1ms};
        waiting_jobs_ = caches_.waiting_jobs.get(stamps, [&] {
            const auto jobs = jobs_of(anyone);
            caches_.job_count = jobs->record_count;
            return bridge::read_waiting_jobs(*jobs);
        });
    }
    const auto found = waiting_jobs_->find(partition);
    return found != waiting_jobs_->end() ? found->second : 0;
}

const std::vector<ReservationFacts>* ControllerFacts::reservations() {
    if (!reservations_ && check_release()) {
        // A floating reservation moves with the clock.
        const Stamps stamps{*symbols().reservations_changed, std::time(nullptr), 1s};
        reservations_ = caches_.reservations.get(
            stamps, [] { return bridge::read_reservations(*controller::reservations()); });
    }
    return reservations_.get();
}

}  // namespace slurmgate::controller
