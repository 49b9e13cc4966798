// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/plan/cluster_state.hpp"

#include "bridge/api/hostlist.hpp"
#include "cli/slurm/partition_request.hpp"
#include "common/base/directory.hpp"
#include "common/decide/decide.hpp"
#include "common/decide/fit.hpp"
#include "common/job/cap_order.hpp"
#include "common/job/defaults.hpp"
#include "common/job/resources.hpp"
#include "common/job/size.hpp"
#include "common/policy/cap_settings.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

std::string minutes_key(const std::string& tres) {
    return tres == wall_counter ? "GrpWall" : "GrpTRESMins/" + tres;
}

double minutes_in(Duration time) { return static_cast<double>(time.whole_minutes().count()); }

Layout layout_with(const std::vector<PartitionLine>& lines, const RunningCluster& running) {
    std::map<std::string_view, std::int32_t> positions;
    for (std::uint32_t at = 0; at < running.nodes->record_count; ++at)
        positions[bridge::view_of(running.nodes->node_array[at].name)] =
            static_cast<std::int32_t>(at);
    std::deque<PartitionRequest> requests;
    std::deque<std::vector<std::int32_t>> ranges;
    std::vector<partition_info_t> all;
    for (const auto& line : lines) {
        Names keys;
        for (const auto& [key, value] : line.attributes) keys.push_back(key);
        partition_info_t& info = all.emplace_back(requests.emplace_back(line, keys).info());
        auto& own = ranges.emplace_back();
        for (const auto& node :
             bridge::expand_hostlist(line.attribute("Nodes")).value_or(Names())) {
            if (positions.contains(node)) own.insert(own.end(), 2, positions.at(node));
        }
        info.total_nodes = static_cast<std::uint32_t>(own.size() / 2);
        own.push_back(-1);
        info.node_inx = own.data();
    }
    return bridge::read_layout(
        {.record_count = static_cast<std::uint32_t>(all.size()), .partition_array = all.data()},
        *running.nodes, *running.configuration);
}

/// It declares nothing, so that only Slurm's own limits count.
const Policy& blank_policy() {
    static const Site site;
    static const Policy policy{.index = std::make_shared<const SiteIndex>(site)};
    return policy;
}

}  // namespace

class ClusterState::OwnerFacts final : public Facts {
  public:
    OwnerFacts(ClusterState& state, View& view, const QueuedJob& queued)
        : state_(state), view_(view), queued_(queued) {
        known_sizes = view.known_sizes;
    }

    Instant now() override { return current_instant(); }
    SlurmRelease release() override { return SLURM_VERSION_NUMBER; }
    const std::string& user_name() override { return queued_.user; }
    const std::string& caller_name() override { return queued_.user; }

    const Names& groups() override {
        if (groups_) return *groups_;
        auto found = find_user(queued_.uid).and_then([](const auto& user) {
            return user ? groups_of(*user) : Names();
        });
        if (!found) throw FactUnavailable(found.error());
        return groups_.emplace(std::move(*found));
    }

    const Membership* membership() override {
        return queued_.user.empty() || state_.records_.empty()
                   ? nullptr
                   : &state_.membership_of(queued_.user);
    }

    // A route must hold for as long as the job waits, so the cluster counts as idle.
    std::optional<Count> running_cores() override { return 0; }
    std::optional<Count> running_gpus() override { return 0; }
    std::optional<Count> waiting_jobs(const std::string& /*partition*/) override { return 0; }
    std::optional<Count> idle_cores(const std::string& partition) override {
        const PartitionFacts* known = state_.partition(partition);
        return known != nullptr ? std::optional(known->total_cores()) : std::nullopt;
    }
    Held held(const Policy& /*policy*/, const Fund& /*fund*/, Precision /*precision*/) override {
        return {};
    }

    std::optional<AccountFacts> account(const std::string& name) override {
        const auto id = RecordId::of_account(name);
        if (!state_.records_.contains(id)) return std::nullopt;
        const std::string parent = value_in(state_.records_, id, setting::parent);
        return AccountFacts{name, parent.empty() && name != root_name ? root_name : parent};
    }

    const Names* qos_names() override {
        return state_.records_.empty() ? nullptr : &state_.qos_names_;
    }
    const CapTables* caps() override { return &state_.caps_; }

    // `settle` sees to it that budgets cover the queue.
    std::optional<Usage> usage(const Fund& fund) override {
        if (fund.is_budget()) return std::nullopt;
        const auto counter =
            state_.counter_of(RecordId::of_qos(fund.name), counted_tres(fund.currency));
        return counter ? std::optional(bridge::bank_usage(*counter, 0, now())) : std::nullopt;
    }

    const Layout* layout() override { return &view_.layout; }
    const std::vector<ReservationFacts>* reservations() override {
        return &state_.running_.reservations;
    }

  private:
    ClusterState& state_;
    View& view_;
    const QueuedJob& queued_;
    std::optional<Names> groups_;
};

ClusterState::ClusterState(const RunningCluster& running, Records records,
                           const std::vector<PartitionLine>& partitions, ConfSettings settings)
    : running_(running),
      records_(std::move(records)),
      settings_(std::move(settings)),
      enforced_(split(setting("AccountingStorageEnforce"))),
      lines_(partitions),
      for_submissions_{layout_with(partitions, running), no_known_sizes()},
      for_queue_{for_submissions_.layout, no_known_sizes()},
      caps_{.enforced = enforces("limits")} {
    for (auto& partition : for_queue_.layout.partitions) {
        partition.open = true;
        partition.allow_groups.clear();
        partition_positions_.emplace(partition.name, partition_positions_.size());
    }
    for (const auto& [id, values] : records_) {
        if (id.kind == RecordId::Kind::user) associations_by_user_[lower(id.user)].push_back(id);
        if (id.kind != RecordId::Kind::qos) continue;
        qos_names_.push_back(id.name);
        caps_.qos[id.name] = caps_of(id);
    }
    const std::string key = minutes_key(wall_counter);
    if (std::ranges::none_of(records_, [&](const auto& one) { return one.second.contains(key); }))
        return;
    for (const auto& queued : running.queue) {
        if (queued.is_pending) continue;
        const std::chrono::duration<double, std::chrono::minutes::period> left =
            queued.ends - current_instant();
        for (const auto& payer : payers_of(queued, queued.job, queued.job.partitions.at(0), key))
            running_wall_[payer] += std::max(left.count(), 0.0);
    }
}

const PartitionLine* ClusterState::line(const std::string& partition) const {
    const auto found = partition_positions_.find(partition);
    return found != partition_positions_.end() ? &lines_[found->second] : nullptr;
}

const PartitionFacts* ClusterState::partition(const std::string& name) const {
    const auto found = partition_positions_.find(name);
    return found != partition_positions_.end() ? &for_queue_.layout.partitions[found->second]
                                               : nullptr;
}

CapSet ClusterState::caps_of(const RecordId& id) const {
    SlurmSettings settings;
    if (const auto record = records_.find(id); record != records_.end()) {
        for (const auto& [key, value] : record->second) settings.push_back({key, value});
    }
    CapSet set = to_cap_set(id.name, settings);
    set.is_member = id.kind == RecordId::Kind::user;
    // A queued job is past the limits on submissions.
    std::erase_if(set.caps, [&](const Cap& cap) {
        return !enforces("limits") || cap.resource == counts::submitted ||
               (cap.resource == "mem" && !layout().selection.allocates_memory);
    });
    return set;
}

const Membership& ClusterState::membership_of(const std::string& user) {
    const auto [known, is_new] = memberships_.try_emplace(user);
    Membership& membership = known->second;
    for (const auto& id : is_new ? associations_by_user_[lower(user)] : std::vector<RecordId>()) {
        // That for all partitions comes first.
        if (find_named(membership.accounts, id.name) == nullptr)
            membership.accounts.push_back({id.name, {}, implied_default_qos(records_, id)});
        Association& association = *find_named(membership.accounts, id.name);
        for (const auto& qos : usable_qos(records_, id)) add_once(association.qos, qos);
        AssociationCaps& caps = association.caps.emplace_back(AssociationCaps{id.partition});
        for (const auto& above : lineage(records_, id)) {
            if (CapSet set = caps_of(above); !set.empty()) caps.upwards.push_back(std::move(set));
        }
        if (records_.at(id).contains(setting::is_default)) membership.default_account = id.name;
    }
    return membership;
}

std::optional<RecordId> ClusterState::association_of(const QueuedJob& queued, const Job& job,
                                                     const std::string& partition) const {
    for (const auto& where : {partition, std::string()}) {
        for (const auto& user : {queued.user, lower(queued.user)}) {
            if (RecordId id{RecordId::Kind::user, job.account, user, where}; records_.contains(id))
                return id;
        }
    }
    return std::nullopt;
}

std::vector<RecordId> ClusterState::payers_of(const QueuedJob& queued, const Job& job,
                                              const std::string& partition,
                                              const std::string& key) const {
    const PartitionFacts* known = this->partition(partition);
    for (const auto& qos : {known != nullptr ? known->qos : "", job.qos}) {
        if (!value_in(records_, RecordId::of_qos(qos), key).empty()) return {RecordId::of_qos(qos)};
    }
    const auto association = association_of(queued, job, partition);
    return association ? lineage(records_, *association) : std::vector<RecordId>();
}

std::optional<Counter> ClusterState::counter_of(const RecordId& id, const std::string& tres) const {
    const std::string value = value_in(records_, id, minutes_key(tres));
    if (value.empty()) return std::nullopt;
    const auto limit =
        tres == wall_counter
            ? parse_slurm_duration(value).map(minutes_in)
            : parse_count(value).map([](Count count) { return static_cast<double>(count); });
    if (!limit) return std::nullopt;
    const auto& usage = running_.accounting.usage;
    Counter counter =
        usage.contains(id) && usage.at(id).contains(tres) ? usage.at(id).at(tres) : Counter();
    counter.limit = *limit;
    if (tres == wall_counter && running_wall_.contains(id)) counter.running = running_wall_.at(id);
    return counter;
}

std::vector<Draw> ClusterState::draws(const QueuedJob& queued, const Job& job,
                                      const std::string& partition) {
    std::vector<Draw> all;
    const PartitionFacts* known = this->partition(partition);
    if (!enforces("limits") || known == nullptr) return all;
    const std::string factor = value_in(records_, RecordId::of_qos(job.qos), setting::usage_factor);
    const Duration time = job.time_min.value_or(job.time.value_or(Duration()));
    const double minutes = enforces("safe") && !time.is_unlimited()
                               ? minutes_in(time) * (factor.empty() ? 1 : std::stod(factor))
                               : 0;
    OwnerFacts facts(*this, for_queue_, queued);
    for (const std::string tres : {"cpu", "gres/gpu", "billing", wall_counter}) {
        for (const auto& payer : payers_of(queued, job, partition, minutes_key(tres))) {
            const auto counter = counter_of(payer, tres);
            if (!counter) continue;
            const auto amount =
                tres == wall_counter ? 1 : amount_of(tres, size_in(job, *known, facts));
            if (amount != 0U)
                all.push_back(
                    {payer, tres, *counter, static_cast<double>(amount.value_or(0)) * minutes});
        }
    }
    return all;
}

std::string ClusterState::entry_obstacle(const std::string& name, const QueuedJob& queued,
                                         const Job& job, Facts& facts) const {
    if (auto reason = entry_.obstacle_for(queued, *line(name)); !reason.empty()) return reason;
    const Count least = partition(name)->min_nodes;
    if (least <= 1 || has_qos_flag(job, QosFlag::partition_min_nodes, facts, nullptr)) return {};
    // A job without -N got its partition's MinNodes when it was submitted, and keeps that.
    const PartitionLine* origin = find_named(running_.partitions, queued.job.partitions.at(0));
    const Count own = job.max_nodes || origin == nullptr
                          ? job.min_nodes.value_or(1)
                          : parse_count(origin->attribute("MinNodes")).value_or(1);
    return own < least ? fmt::format("a job needs {} nodes at least", least) : "";
}

std::string ClusterState::obstacle_in(const std::string& name, const QueuedJob& queued,
                                      const Job& job, Facts& facts) {
    const PartitionFacts* known = partition(name);
    if (known == nullptr) return fmt::format("partition {} is gone", name);
    if (enforces("associations") && !queued.user.empty()) {
        const auto association = association_of(queued, job, name);
        if (!association)
            return job.account.empty()
                       ? "it has no account"
                       : fmt::format("its owner is no member of account {}", job.account);
        if (enforces("qos") && !contains(usable_qos(records_, *association), job.qos))
            return job.qos.empty() ? "it has no QOS"
                                   : fmt::format("its owner may not use QOS {} in account {}",
                                                 job.qos, job.account);
    }
    if (const auto reason = entry_obstacle(name, queued, job, facts); !reason.empty())
        return fmt::format("in partition {}, {}", name, reason);
    if (const auto refusal = find_obstacle(blank_policy(), job, *known, facts))
        return fmt::format("in partition {}, {}", name, refusal->message);
    for (const auto& [payer, tres, counter, minutes] : draws(queued, job, name)) {
        if (counter.used >= counter.limit || counter.used + minutes > counter.limit)
            return fmt::format("{} has too few {} minutes left", payer.to_text(), tres);
    }
    return {};
}

std::string ClusterState::obstacle(const QueuedJob& queued, const Job& job) {
    OwnerFacts facts(*this, for_queue_, queued);
    const auto under_one_qos = std::make_unique<Job>(job);
    std::string first;
    for (const auto& qos : job.qos.empty() ? Names{""} : split(job.qos)) {
        under_one_qos->qos = qos;
        for (const auto& name : job.partitions) {
            std::string reason = obstacle_in(name, queued, *under_one_qos, facts);
            if (reason.empty()) return {};
            if (first.empty()) first = std::move(reason);
        }
    }
    return first;
}

// Without `safe`, Slurm starts a job that its funds do not cover, and ends it when they run out.
std::string ClusterState::threat(const QueuedJob& queued) const {
    const Job& job = queued.job;
    const std::string& name = job.partitions.at(0);
    if (partition(name) == nullptr) return fmt::format("partition {} is gone", name);
    if (!enforces("limits") || enforces("safe")) return {};
    std::set<std::string> counted = running_.accounting.tres;
    counted.insert(wall_counter);
    const Duration time = job.time.value_or(Duration::unlimited());
    for (const auto& tres : counted) {
        const Count amount = tres == wall_counter ? 1 : amount_in_tres(queued.allocated, tres);
        for (const auto& payer : payers_of(queued, job, name, minutes_key(tres))) {
            const auto counter = counter_of(payer, tres);
            if (counter && counter->running > 0 && counter->left() == 0)
                return fmt::format("{} would run out of {} minutes", payer.to_text(), tres);
        }
        const std::string key = "MaxTRESMinsPerJob/" + tres;
        for (const auto& holder :
             amount > 0 ? payers_of(queued, job, name, key) : std::vector<RecordId>()) {
            const auto most = parse_count(value_in(records_, holder, key));
            if (!most) continue;
            if (!time.is_unlimited() &&
                product(amount, static_cast<Count>(time.whole_minutes().count())) <= *most)
                break;
            return fmt::format("{} allows a job {} {} minutes", holder.to_text(), *most, tres);
        }
    }
    return {};
}

std::string ClusterState::successor_of(const std::string& gone) const {
    const PartitionLine* old = find_named(running_.partitions, gone);
    for (const auto& coming : lines_) {
        if (old != nullptr && coming.attribute("Nodes") == old->attribute("Nodes") &&
            find_named(running_.partitions, coming.name) == nullptr)
            return coming.name;
    }
    return {};
}

std::optional<Route> ClusterState::route_anew(const QueuedJob& queued, const Policy& policy) {
    if (queued.user.empty()) return std::nullopt;
    Names remaining;
    for (const auto& name : queued.job.partitions) {
        if (auto present = partition(name) != nullptr ? name : successor_of(name); !present.empty())
            add_once(remaining, present);
    }
    // The job keeps as much as it can of what it has.
    for (const auto& [keeps_partitions, keeps_qos] :
         {std::pair(true, true), {true, false}, {false, true}, {false, false}}) {
        Job request = queued.job;
        request.partitions = keeps_partitions ? remaining : Names();
        if (!keeps_qos) request.qos.clear();
        OwnerFacts facts(*this, for_submissions_, queued);
        const Decision decision = decide(policy, request, facts, nullptr, Audited::skip);
        if (decision.refusal) continue;
        const Route routed{effective_partitions(decision.job, facts),
                           effective_qos(decision.job, facts),
                           effective_account(decision.job, facts)};
        // No job is charged to another account than before.
        const bool keeps_account =
            queued.job.account.empty() || policy.index->declared_name(routed.account) ==
                                              policy.index->declared_name(queued.job.account);
        if (keeps_account && !routed.partitions.empty() &&
            obstacle(queued, routed.given_to(queued.job)).empty())
            return routed;
    }
    return std::nullopt;
}

}  // namespace slurmgate
