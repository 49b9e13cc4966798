// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>

#include "bridge/api/slurm.hpp"
#include "bridge/facts/cluster.hpp"
#include "bridge/facts/queue.hpp"
#include "common/policy/exception_qos.hpp"
#include "common/policy/policy.hpp"
#include "job_submit/controller/accounts.hpp"
#include "job_submit/controller/fund_state.hpp"
#include "job_submit/controller/shared_fact.hpp"
#include "job_submit/controller/shared_layout.hpp"
#include "job_submit/directory/name_cache.hpp"

namespace slurmgate::controller {

/// A value that one thread replaces while others read it.
template <class Value>
class Published {
  public:
    std::shared_ptr<const Value> get() const {
        const std::lock_guard lock(mutex_);
        return value_;
    }
    void set(std::shared_ptr<const Value> value) {
        const std::lock_guard lock(mutex_);
        std::swap(value_, value);
    }

  private:
    mutable std::mutex mutex_;
    std::shared_ptr<const Value> value_;
};

/// What outlives a request. Any number of hooks may use it at once.
struct Caches {
    NameCache names{"name", look_up_name};
    NameCache groups{"groups", look_up_groups};
    std::shared_ptr<Accounts> accounts = std::make_shared<Accounts>();
    SharedFact<SharedLayout> layout;
    SharedFact<bridge::IdleCores> idle_cores;
    SharedFact<bridge::WaitingJobs> waiting_jobs;
    SharedFact<std::vector<ReservationFacts>> reservations;
    std::shared_ptr<FundState> funds = std::make_shared<FundState>();
    std::shared_ptr<Published<ExceptionQos>> exception_qos =
        std::make_shared<Published<ExceptionQos>>();
    /// The number of nodes at the last read. The more there are, the less often they are read.
    std::atomic<std::uint32_t> node_count = 0;
    /// The same for the jobs in the queue.
    std::atomic<std::uint32_t> job_count = 0;
};

/// The facts of one request, from the controller's memory. Use it only inside a hook. On a release
/// that fails `check_release` it knows only names, groups and the time.
class ControllerFacts final : public Facts {
  public:
    ControllerFacts(Caches& caches, const Policy& policy, uid_t owner, uid_t caller)
        : caches_(caches), policy_(policy), owner_(owner), caller_(caller) {}
    ControllerFacts(const ControllerFacts&) = delete;
    ControllerFacts& operator=(const ControllerFacts&) = delete;
    ~ControllerFacts() override {
        if (layout_) layout_->return_sizes(std::move(known_sizes));
    }

    Instant now() override { return now_; }
    SlurmRelease release() override { return SLURM_VERSION_NUMBER; }
    const std::string& user_name() override;
    const std::string& caller_name() override;
    /// Root is known by its uid, so a policy that reads no name never waits for the directory.
    bool caller_is(const std::string& name) override {
        return name == "root" ? caller_ == 0 : caller_name() == name;
    }
    const Names& groups() override;
    const Membership* membership() override;
    std::optional<Count> running_cores() override;
    std::optional<Count> running_gpus() override;
    std::optional<AccountFacts> account(const std::string& name) override;
    const Names* qos_names() override;
    const CapTables* caps() override;
    bool has_qos_by_exception(const std::string& account, const std::string& qos) override;
    /// The first call of one of these four takes a lock, so other decisions that call them wait
    /// until this object is gone.
    std::optional<Usage> usage(const Fund& fund) override;
    Held held(const Policy& policy, const Fund& fund, Precision precision) override;
    KnownStandings* known_standings() override { return &funds().standings; }
    std::optional<Settlement> settlement() override { return funds().settlement(); }
    const Layout* layout() override;
    std::optional<Count> idle_cores(const std::string& partition) override;
    std::optional<Count> waiting_jobs(const std::string& partition) override;
    const std::vector<ReservationFacts>* reservations() override;

    /// Throws if there are none. Takes that lock too.
    const std::shared_ptr<const Totals>& totals();

    /// Counts an admitted job's charges as queued from now on. Returns the ticket that a new job
    /// must carry in its admin comment, or "" if none is needed.
    std::string commit(const Charges& charges, QueuedCharges::Arrival arrival);

  private:
    std::string name_of(uid_t uid);
    std::string name_or_number(uid_t uid);
    FundState& funds();
    const std::optional<Counter>& bank(const Fund& fund);
    void count_queue(Precision precision);
    double forgotten(const Fund& fund, const Held& visible);

    Caches& caches_;
    const Policy& policy_;
    uid_t owner_;
    uid_t caller_;
    Instant now_ = current_instant();

    std::string user_name_;
    std::string caller_name_;
    std::shared_ptr<const Names> groups_;
    std::optional<Membership> membership_;
    std::optional<Count> running_cores_;
    std::optional<Count> running_gpus_;
    std::map<std::string, std::optional<AccountFacts>> accounts_;
    std::shared_ptr<const Names> qos_names_;
    std::shared_ptr<const CapTables> caps_;
    std::map<Fund, std::optional<Counter>> banks_;
    std::unique_lock<std::mutex> funds_lock_;
    bool has_counted_queue_ = false;
    std::shared_ptr<const SharedLayout> layout_;
    std::shared_ptr<const bridge::IdleCores> idle_cores_;
    std::shared_ptr<const bridge::WaitingJobs> waiting_jobs_;
    std::shared_ptr<const std::vector<ReservationFacts>> reservations_;
};

}  // namespace slurmgate::controller
