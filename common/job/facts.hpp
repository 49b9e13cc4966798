// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/base/calendar.hpp"
#include "common/base/slurm_releases.hpp"
#include "common/base/text.hpp"
#include "common/base/units.hpp"
#include "common/job/caps.hpp"
#include "common/job/gres.hpp"
#include "common/job/job.hpp"
#include "common/job/usage.hpp"

namespace slurmgate {

struct KnownSizes;
struct KnownStandings;
struct Policy;

/// Nodes of one partition that are alike.
struct NodeGroup {
    /// Sorted.
    Names names;
    /// Per node, less what is set aside for the system.
    Count cores = 0;
    Size memory;
    GresList gres;
    Names features;
    Count sockets = 1;
    /// How many of `cores` one physical core has.
    Count threads_per_core = 1;
};

/// The least of a node that Slurm gives to a job.
enum class AllocationUnit { cpu, core, socket, node };

/// SelectType and SelectTypeParameters.
struct Selection {
    AllocationUnit unit = AllocationUnit::core;
    bool allocates_memory = false;
    bool one_task_per_core = false;
    /// CR_CORE_DEFAULT_DIST_BLOCK: a job's tasks fill one socket before the next.
    bool fills_sockets = false;
};

struct PartitionFacts {
    std::string name;
    Duration max_time = Duration::unlimited();
    std::optional<Duration> default_time;
    Count priority_tier = 1;
    bool hidden = false;
    /// Takes submissions: it is neither drained nor inactive.
    bool open = true;
    /// OverSubscribe=EXCLUSIVE.
    bool whole_nodes = false;
    Count min_nodes = 0;
    std::optional<Count> max_nodes;
    /// DefMemPerCPU and DefMemPerNode, the cluster's where the partition has neither.
    std::optional<Size> default_mem_per_cpu;
    std::optional<Size> default_mem_per_node;
    /// Likewise MaxMemPerCPU and MaxMemPerNode, DefCpuPerGPU and DefMemPerGPU.
    std::optional<Size> max_mem_per_cpu;
    std::optional<Size> max_mem_per_node;
    std::optional<Count> default_cpus_per_gpu;
    std::optional<Size> default_mem_per_gpu;
    std::optional<Count> max_cpus_per_node;
    /// The partition's own SelectTypeParameters.
    std::optional<AllocationUnit> unit;
    /// An empty allow list allows all.
    Names allow_accounts;
    Names deny_accounts;
    Names allow_qos;
    Names deny_qos;
    Names allow_groups;
    /// Its partition QOS, or "".
    std::string qos;
    /// Unknown where only the policy describes the cluster.
    std::optional<Count> node_count;
    /// Empty where the nodes' sizes are unknown.
    std::vector<NodeGroup> nodes;

    Count total_cores() const {
        Count total = 0;
        for (const auto& group : nodes) total += group.cores * group.names.size();
        return total;
    }
};

/// The part of a cluster that changes only when an admin changes it.
struct Layout {
    std::string default_partition;
    std::vector<PartitionFacts> partitions;
    /// Of all nodes, in a partition or not.
    std::optional<Count> total_cores;
    Selection selection;
    /// JobRequeue.
    bool requeues_by_default = true;
};

struct Association {
    /// The account.
    std::string name;
    /// The QOS that the user may use under it.
    Names qos;
    /// What Slurm gives a job that names no QOS.
    std::string default_qos;
    /// Empty if there are none, or if Slurm does not enforce them.
    std::vector<AssociationCaps> caps;
    /// Its GrpSubmitJobs is 0, whether Slurm enforces that or not.
    bool is_closed = false;
};

/// A user in the accounting database; empty for one who is not in it.
struct Membership {
    std::string default_account;
    std::vector<Association> accounts;
};

struct AccountFacts {
    std::string name;
    std::string parent;
};

struct ReservationFacts {
    std::string name;
    Instant start;
    Instant end;
    /// As `scontrol show reservation` spells them, such as MAINT.
    Names flags;
    bool all_nodes = false;
    Names accounts;
    Names users;
    /// Where its jobs go if they name no partition; may be empty.
    std::string partition;
};

/// A fact exists but could not be had. The job is then refused or let pass, as `on_error` says.
struct FactUnavailable : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A fact is on its way, such as from a slow directory server. The client should try again.
struct FactPending : FactUnavailable {
    using FactUnavailable::FactUnavailable;
};

/// What one decision may ask about the job's owner and the cluster. An object serves one request
/// in one thread, fetches each fact when it is first asked for, and keeps what it returned valid
/// and unchanged for its own lifetime. Null and nullopt mean that this source does not know, as
/// on a cluster with no accounting database.
class Facts {
  public:
    virtual ~Facts() = default;

    virtual Instant now() = 0;
    virtual SlurmRelease release() = 0;

    virtual const std::string& user_name() = 0;
    /// Who asks: the owner on a submission, but anyone on an update.
    virtual const std::string& caller_name() = 0;
    /// May be answered without a look-up.
    virtual bool caller_is(const std::string& name) { return caller_name() == name; }
    /// The owner's Unix groups, by name.
    virtual const Names& groups() = 0;
    virtual const Membership* membership() = 0;
    /// The QOS of a job that names none, where its owner's associations are unknown.
    virtual std::string default_qos() { return {}; }
    /// Cores in all the owner's running jobs.
    virtual std::optional<Count> running_cores() = 0;
    virtual std::optional<Count> running_gpus() = 0;

    /// Nullopt also if there is no such account.
    virtual std::optional<AccountFacts> account(const std::string& name) = 0;
    virtual const Names* qos_names() = 0;
    /// The limits that Slurm has.
    virtual const CapTables* caps() { return nullptr; }
    /// Those that it would have, where these facts describe a cluster with a policy applied.
    virtual const CapTables* declared_caps() { return nullptr; }
    /// Whether `apply` has given the owner that QOS in that account for an exception.
    virtual bool has_qos_by_exception(const std::string& /*account*/, const std::string& /*qos*/) {
        return false;
    }

    /// Nullopt also for a bank that Slurm does not have.
    virtual std::optional<Usage> usage(const Fund& fund) = 0;
    virtual Held held(const Policy& policy, const Fund& fund, Precision precision) = 0;
    /// Null unless they are kept from one decision to the next.
    virtual KnownStandings* known_standings() { return nullptr; }
    virtual std::optional<Settlement> settlement() { return std::nullopt; }

    virtual const Layout* layout() = 0;
    /// Unallocated cores on the partition's nodes that are up.
    virtual std::optional<Count> idle_cores(const std::string& partition) = 0;
    /// Pending jobs that could start there and are not held; each task of an array counts.
    virtual std::optional<Count> waiting_jobs(const std::string& /*partition*/) {
        return std::nullopt;
    }
    virtual const std::vector<ReservationFacts>* reservations() = 0;

    /// While a component of a heterogeneous job is judged: those before it, as they were accepted,
    /// or in an update all the others.
    std::vector<Job> other_components;
    /// What `size.hpp` has worked out. It holds for any facts with this very layout, so it may be
    /// handed on to the next decision.
    std::shared_ptr<KnownSizes> known_sizes;
};

}  // namespace slurmgate
