// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/caps.hpp"

#include <limits>

#include "common/job/defaults.hpp"
#include "common/job/geometry.hpp"
#include "common/job/resources.hpp"
#include "common/job/size.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

constexpr Count endless = std::numeric_limits<Count>::max();

bool counts_minutes(const CapInForce& cap) { return cap.kind >= CapKind::minutes_per_job; }

Placement on_most_nodes(const Job& job, const PartitionFacts& partition, Facts& facts) {
    return {&partition, nullptr, placements_in(job, partition, facts)->most_nodes()};
}

/// What one job needs in one partition, of which only that is worked out which a cap counts.
class Needs {
  public:
    Needs(const Policy& policy, const Job& job, const PartitionFacts* partition, Facts& facts)
        : policy_(policy),
          job_(job),
          partition_(partition),
          facts_(facts),
          in_force_(caps_in_force(job, partition, facts, &policy.site.caps)) {}

    const std::vector<CapInForce>& caps() const { return in_force_.caps; }

    Duration time() {
        if (job_.time) return *job_.time;
        if (partition_ != nullptr && partition_->default_time) return *partition_->default_time;
        const Duration given =
            time_from_caps(in_force_, job_, partition_, facts_)
                .value_or(partition_ != nullptr ? partition_->max_time : Duration());
        return std::max(given, job_.time_min.value_or(given));
    }

    /// Nullopt where only Slurm can tell.
    std::optional<Count> of(const CapInForce& cap) {
        if (cap.resource == counts::jobs) return 1;
        if (cap.resource == counts::submitted) return array_size(job_);
        // Slurm scales the time by the usage factor then.
        if ((cap.resource == counts::wall || counts_minutes(cap)) &&
            has_qos_flag(job_, QosFlag::usage_factor_safe, facts_, &policy_.site.caps) &&
            is_discounted())
            return std::nullopt;
        if (cap.resource == counts::wall)
            return cap.kind == CapKind::per_job ? std::optional(minutes()) : std::nullopt;
        if (cap.kind == CapKind::least_per_job) return least_of(cap.resource);
        auto amount = amount_of(cap.resource, size());
        if (!amount) return std::nullopt;
        if (cap.resource == "mem") amount = std::max(*amount, memory_in_het_check().mebibytes);
        if (cap.kind == CapKind::per_node) return *amount / std::max<Count>(size().nodes, 1);
        return counts_minutes(cap) ? product(*amount, minutes()) : *amount;
    }

    bool takes_whole_nodes() {
        return (job_.sharing == Sharing::exclusive ||
                (partition_ != nullptr && partition_->whole_nodes)) &&
               size().total.cores > requested_cores(job_);
    }

    /// Slurm holds a minimum by type against what the job names, and not against what it gets.
    bool leaves_type_open(std::string_view resource) const {
        return resource.starts_with("gres/gpu:") && mentions_gpus(job_) && gpu_type(job_).empty();
    }

    bool lacks_memory_option() { return memory_in_het_check() > size().total.memory; }

  private:
    const JobSize& size() {
        if (!size_)
            size_ =
                partition_ != nullptr ? size_in(job_, *partition_, facts_) : size_of(job_, facts_);
        return *size_;
    }

    Count minutes() {
        const Duration limit = time();
        return limit.is_unlimited() ? endless : static_cast<Count>(limit.whole_minutes().count());
    }

    bool is_discounted() {
        const Qos* qos = policy_.index->qos(effective_qos(job_, facts_));
        return qos == nullptr || qos->usage_factor.value_or(1) < 1;
    }

    std::optional<Count> least_of(std::string_view resource) {
        if (leaves_type_open(resource)) return 0;
        std::optional<JobSize> thrifty;
        const bool is_placed = job_.placement && job_.placement->partition == partition_;
        const bool may_wait = job_.partitions.size() > 1 && prefers_most_nodes(job_);
        if (partition_ != nullptr && (is_placed || may_wait)) {
            const auto job = std::make_unique<Job>(job_);
            // A partition stays on the list if the top of the range reaches the minimum there.
            job->placement = is_placed ? job_.placement : on_most_nodes(job_, *partition_, facts_);
            job->placement.value().is_wasteful = false;
            thrifty = size_in(*job, *partition_, facts_);
        }
        const auto amount = amount_of(resource, thrifty ? *thrifty : size());
        // Memory is 0 where it is unknown.
        return resource == "mem" && amount == 0U ? std::nullopt : amount;
    }

    // Slurm starts a heterogeneous job only if its own estimate is within the caps too. Older
    // releases take DefMemPerGPU for all the memory of the partition's first node.
    Size memory_in_het_check() {
        if (!job_.het_index || partition_ == nullptr || partition_->nodes.empty() ||
            facts_.release() >= SINCE_HET_CHECK_KNOWS_GPU_MEMORY || job_.mem_per_gpu ||
            placements_in(job_, *partition_, facts_)->demand().mem_per_gpu == Size())
            return {};
        return {product(partition_->nodes.front().memory.mebibytes, size().nodes)};
    }

    const Policy& policy_;
    const Job& job_;
    const PartitionFacts* partition_;
    Facts& facts_;
    CapsInForce in_force_;
    std::optional<JobSize> size_;
};

bool is_cumulative(const CapInForce& cap) {
    return cap.kind != CapKind::per_job && cap.kind != CapKind::per_node &&
           cap.kind != CapKind::least_per_job && cap.kind != CapKind::minutes_per_job;
}

// A QOS has one counter, whether a job has it as its own or through its partition.
bool is_same_counter(const CapInForce& one, const CapInForce& other) {
    const auto role = [](CapHolder holder) {
        return holder == CapHolder::partition ? CapHolder::qos : holder;
    };
    return role(one.holder) == role(other.holder) && one.name == other.name &&
           one.kind == other.kind && one.resource == other.resource;
}

/// The components of a heterogeneous job start together. This is the least that the others
/// take of a cap. Each insists on the top of its range of nodes. Out of line, since few
/// requests need its stack.
[[gnu::noinline]] Count taken_by_others(const CapInForce& cap, const Policy& policy, const Job& job,
                                        Facts& facts) {
    const bool is_per_account =
        cap.kind == CapKind::per_account || cap.kind == CapKind::minutes_per_account;
    Count sum = 0;
    for (Job other : facts.other_components) {
        other.account = policy.index->declared_name(other.account);
        if (is_per_account && effective_account(other, facts) != effective_account(job, facts))
            continue;
        auto partitions = partitions_of(other, facts);
        if (partitions.empty()) partitions.push_back(nullptr);
        Count least = endless;
        for (const auto* partition : partitions) {
            if (partition != nullptr && prefers_most_nodes(other))
                other.placement = on_most_nodes(other, *partition, facts);
            Needs needs(policy, other, partition, facts);
            const bool draws_on_it = std::ranges::any_of(
                needs.caps(), [&](const CapInForce& own) { return is_same_counter(own, cap); });
            least = std::min(least, draws_on_it ? needs.of(cap).value_or(0) : 0);
        }
        sum += std::min(least, endless - sum);
    }
    return sum;
}

bool is_among(const CapInForce& cap, WhichCaps which) {
    if (which == WhichCaps::all) return true;
    if (cap.holder == CapHolder::partition) return which == WhichCaps::partition;
    return which == (cap.resource == counts::wall ? WhichCaps::time : WhichCaps::size);
}

std::string holder_text(const CapInForce& cap) {
    if (cap.holder == CapHolder::partition) return "it";
    return fmt::format("{} {}", cap.holder == CapHolder::qos ? "QOS" : "account", cap.name);
}

std::string quantity_text(const CapInForce& cap, Count amount) {
    if (!counts_minutes(cap)) return amount_text(cap.resource, amount);
    if (amount == endless) return "them without end";
    return fmt::format("{} {} minutes", amount, cap.resource);
}

}  // namespace

std::string allowance_text(const CapInForce& cap, const Account* owner) {
    if (cap.resource == counts::wall)
        return fmt::format("{} allows {} at most", holder_text(cap),
                           to_text(Duration(std::chrono::minutes(cap.amount))));
    const std::string amount = quantity_text(cap, cap.amount);
    if (cap.kind == CapKind::least_per_job)
        return fmt::format("{} is for jobs of at least {}", holder_text(cap), amount);
    const bool is_shared = cap.kind == CapKind::shared || cap.kind == CapKind::shared_minutes;
    if (cap.holder == CapHolder::partition && owner != nullptr &&
        (is_shared || (cap.kind == CapKind::per_account && owner->allocation->caps_each_account)))
        return fmt::format("it gives {} {} at once", owner->name, amount);
    if (cap.holder == CapHolder::member && is_cumulative(cap))
        return fmt::format("{} allows you {}", holder_text(cap), amount);
    const char* per = "per job";
    if (is_shared) per = "at once";
    if (cap.kind == CapKind::per_node) per = "per node";
    if (cap.kind == CapKind::per_user || cap.kind == CapKind::minutes_per_user) per = "per user";
    if (cap.kind == CapKind::per_account || cap.kind == CapKind::minutes_per_account)
        per = "per account";
    return fmt::format("{} allows {} {}", holder_text(cap), amount, per);
}

std::string time_asked(const Job& job, Duration time) {
    return fmt::format("{} {}",
                       job.time || job.time_min == time ? "you asked for"
                                                        : "without --time Slurm would give the job",
                       to_text(time));
}

std::string_view time_advice(const Job& job) {
    return job.time ? "; lower --time" : job.time_min ? "; lower --time-min" : "; add --time";
}

std::optional<ExceededCap> find_exceeded_cap(const Policy& policy, const Job& job,
                                             const PartitionFacts* partition, Facts& facts,
                                             WhichCaps which) {
    if (which == WhichCaps::none) return std::nullopt;
    Needs needs(policy, job, partition, facts);
    for (const auto& cap : needs.caps()) {
        const auto own = is_among(cap, which) ? needs.of(cap) : std::nullopt;
        if (!own) continue;
        if (cap.kind == CapKind::least_per_job) {
            if (*own >= cap.amount) continue;
            return ExceededCap{
                {Cause::size, "cap",
                 fmt::format("{}, and this job has {}", allowance_text(cap),
                             quantity_text(cap, *own))},
                needs.leaves_type_open(cap.resource) ? "; name the type" : "; ask for more"};
        }
        const bool is_summed = !facts.other_components.empty() && job.het_index &&
                               is_cumulative(cap) && *own > 0 && *own <= cap.amount;
        const Count others = is_summed ? taken_by_others(cap, policy, job, facts) : 0;
        const Count needed = *own + std::min(others, endless - *own);
        if (needed <= cap.amount) continue;
        if (cap.resource == counts::wall) {
            return ExceededCap{
                {Cause::time, "time",
                 fmt::format("{}, and {}", allowance_text(cap), time_asked(job, needs.time()))},
                time_advice(job)};
        }
        const Account* owner =
            partition != nullptr ? policy.index->owner(partition->name) : nullptr;
        return ExceededCap{
            {Cause::size, "cap",
             fmt::format(
                 "{}, and {} {}{}", allowance_text(cap, owner),
                 others > 0 ? "this job's components together need" : "this job alone needs",
                 quantity_text(cap, needed),
                 cap.resource == "cpu" && needs.takes_whole_nodes() ? ", as it takes whole nodes"
                                                                    : "")},
            cap.resource == "mem" && needs.lacks_memory_option() ? "; add --mem"
            : cap.amount > 0                                     ? ask_for_less
                                                                 : ""};
    }
    return std::nullopt;
}

}  // namespace slurmgate
