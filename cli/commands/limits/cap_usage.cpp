// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/limits/cap_usage.hpp"

#include <unistd.h>

#include <set>

#include "bridge/facts/queue.hpp"
#include "cli/slurm/messages.hpp"
#include "cli/slurm/queue.hpp"
#include "common/decide/caps.hpp"
#include "common/job/geometry.hpp"
#include "common/job/resources.hpp"
#include "common/job/size.hpp"

namespace slurmgate {
namespace {

using bridge::view_of;

/// Tells which jobs Slurm counts towards a cap.
class Counted {
  public:
    Counted(const UserCap& cap, std::optional<uid_t> uid, const QueueView& queue, Facts& facts)
        : cap_(cap), uid_(uid), queue_(queue), facts_(facts) {}

    bool is_personal() const {
        return cap_.cap.holder == CapHolder::member || cap_.cap.kind == CapKind::per_user;
    }

    bool includes(const slurm_job_info_t& job) {
        if (is_personal() && job.user_id != uid_) return false;
        const std::string account = lower(view_of(job.account));
        const Names partitions = split(view_of(job.partition));
        if (cap_.cap.holder == CapHolder::account && !is_personal()) return is_below(account);
        if (cap_.cap.holder == CapHolder::member || cap_.cap.holder == CapHolder::account) {
            return account == cap_.account && !partitions.empty() &&
                   association_for(partitions.front()) == association_for(cap_.partition);
        }
        if (cap_.cap.kind == CapKind::per_account && account != cap_.account) return false;
        return lower(view_of(job.qos)) == cap_.cap.name ||
               std::ranges::any_of(partitions, [&](const std::string& name) {
                   const auto* partition = find_named(queue_.partitions(), name);
                   return partition != nullptr && partition->qos == cap_.cap.name;
               });
    }

  private:
    bool is_below(const std::string& account) {
        const auto [known, is_new] = below_.try_emplace(account, account == cap_.cap.name);
        if (is_new && !known->second) {
            const auto parent = facts_.account(account).value_or(AccountFacts()).parent;
            known->second = !parent.empty() && is_below(parent);
        }
        return known->second;
    }

    /// The partition if the user has an association for it alone, else "".
    std::string association_for(const std::string& partition) {
        const Association* association = find_named(facts_.membership()->accounts, cap_.account);
        const bool is_apart =
            association != nullptr && std::ranges::any_of(association->caps, [&](const auto& one) {
                return one.partition == partition;
            });
        return is_apart ? partition : "";
    }

    const UserCap& cap_;
    std::optional<uid_t> uid_;
    const QueueView& queue_;
    Facts& facts_;
    std::map<std::string, bool> below_;
};

// Whole nodes and threads make it more than the job's record asks for.
Count least_allocated(const slurm_job_info_t& job, std::string_view tres, Facts& facts) {
    const Count asked = amount_in_tres(view_of(job.tres_req_str), tres);
    if (tres != "cpu" && !tres.starts_with("gres/")) return asked;
    try {
        return std::max(asked, amount_of(tres, size_of(request_in(job), facts)).value_or(0));
    } catch (const FactUnavailable&) {
        return asked;
    }
}

const char* kind_name(CapKind kind) {
    switch (kind) {
        case CapKind::per_job: return "per_job";
        case CapKind::per_node: return "per_node";
        case CapKind::least_per_job: return "least_per_job";
        case CapKind::per_user: return "per_user";
        case CapKind::per_account: return "per_account";
        case CapKind::shared: return "shared";
        case CapKind::minutes_per_job: return "minutes_per_job";
        case CapKind::minutes_per_user: return "minutes_per_user";
        case CapKind::minutes_per_account: return "minutes_per_account";
        case CapKind::shared_minutes: break;
    }
    return "shared_minutes";
}

}  // namespace

bool UserCap::is_cumulative() const {
    return cap.resource != counts::wall &&
           (cap.kind == CapKind::per_user || cap.kind == CapKind::per_account ||
            cap.kind == CapKind::shared);
}

std::string UserCap::to_text() const {
    std::string text = allowance_text(cap);
    // A refusal calls the partition "it".
    if (cap.holder == CapHolder::partition) text.replace(0, 2, "partition " + partition);
    return cap.kind == CapKind::per_account ? fmt::format("{} ({})", text, account) : text;
}

QueueView::QueueView() : jobs_(needed_as_fact("the queue", load_jobs())) {
    const auto configuration = needed_as_fact("the configuration", load_configuration());
    hides_jobs_ = is_private(*configuration, PRIVATE_DATA_JOBS);
    hides_accounts_ = is_private(*configuration, PRIVATE_DATA_USAGE);
    hides_partitions_ = is_private(*configuration, PRIVATE_DATA_PARTITIONS);
    if (hides_partitions_) return;
    // No cap depends on the nodes, which may be private too.
    partitions_ = bridge::read_layout(*needed_as_fact("the partitions", load_partitions()), {},
                                      *configuration)
                      .partitions;
}

std::optional<CapUse> QueueView::use_of(const UserCap& cap, std::optional<uid_t> uid,
                                        Facts& facts) const {
    if (!cap.is_cumulative()) return std::nullopt;
    const std::string_view resource = cap.cap.resource;
    Counted counted(cap, uid, *this, facts);
    CapUse use{.is_complete = !hides_jobs_ || (counted.is_personal() && uid == getuid())};
    // Slurm counts a node once, however many of the jobs share it.
    std::set<std::int32_t> nodes;
    for (const auto& job : jobs()) {
        const auto state = job.job_state & JOB_STATE_BASE;
        const bool waits = state == JOB_PENDING;
        if (state > JOB_SUSPENDED || (waits && resource != counts::submitted) ||
            !counted.includes(job))
            continue;
        Count amount = 1;
        if (is_tres(resource)) amount = amount_in_tres(view_of(job.tres_alloc_str), resource);
        if (waits && job.array_task_str != nullptr)
            amount = array_size(Job{.array = bridge::array_indexes(job)});
        if (amount == 0) continue;
        use.amount += amount;
        use.jobs.push_back(job_label(job));
        for (const auto* range = job.node_inx;
             resource == "node" && range != nullptr && range[0] >= 0; range += 2) {
            for (auto index = range[0]; index <= range[1]; ++index) nodes.insert(index);
        }
    }
    if (resource == "node") use.amount = nodes.size();
    return use;
}

Count QueueView::need_of(const UserCap& cap, const slurm_job_info_t& job, Facts& facts) const {
    const auto need = [&](const slurm_job_info_t& one) {
        return is_tres(cap.cap.resource) ? least_allocated(one, cap.cap.resource, facts) : 1;
    };
    if (cap.cap.kind == CapKind::per_node) return need(job) / std::max<Count>(job.num_nodes, 1);
    if (job.het_job_id == 0 || !cap.is_cumulative()) return need(job);
    Counted counted(cap, job.user_id, *this, facts);
    Count sum = 0;
    for (const auto& other : jobs()) {
        if (other.het_job_id == job.het_job_id && counted.includes(other)) sum += need(other);
    }
    return sum;
}

std::string job_label(const slurm_job_info_t& job) {
    if (job.het_job_id != 0) return fmt::format("{}+{}", job.het_job_id, job.het_job_offset);
    if (job.array_job_id == 0) return std::to_string(job.job_id);
    if (job.array_task_id == NO_VAL) return std::to_string(job.array_job_id);
    return fmt::format("{}_{}", job.array_job_id, job.array_task_id);
}

Json cap_to_json(const UserCap& cap, const std::optional<CapUse>& use) {
    const auto holder = cap.cap.holder;
    return Json::object(
        {{"text", cap.to_text()},
         {"set_by", holder == CapHolder::partition ? "partition"
                    : holder == CapHolder::qos     ? "qos"
                    : holder == CapHolder::member  ? "user"
                                                   : "account"},
         {"name", holder == CapHolder::partition ? cap.partition : std::string(cap.cap.name)},
         {"kind", kind_name(cap.cap.kind)},
         {"resource", std::string(cap.cap.resource)},
         {"limit", cap.cap.amount},
         {"used", use && use->is_complete ? Json(use->amount) : Json()},
         {"jobs", use ? use->jobs : Names()}});
}

}  // namespace slurmgate
