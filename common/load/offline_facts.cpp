// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/load/offline_facts.hpp"

#include "common/base/hostlist.hpp"

namespace slurmgate {
namespace {

template <class Target, class T>
void overlay(Target& target, const std::optional<T>& value) {
    if (value) target = *value;
}

template <class T>
void fill(std::optional<T>& target, const std::optional<T>& value) {
    if (!target) target = value;
}

// What the partition's `slurm:` settings say of the jobs that it takes.
void describe_settings(const SlurmSettings& settings, PartitionDescription& description) {
    const auto size = [](const std::string& text) {
        const Count mebibytes = parse_count(text).value_or(0);
        return mebibytes > 0 ? std::optional(Size{mebibytes}) : std::nullopt;
    };
    for (const auto& [key, value, place] : settings) {
        if (key == "DenyAccounts") description.deny_accounts = split(lower(value));
        if (key == "DenyQos") description.deny_qos = split(value);
        if (key == "AllowGroups" && lower(value) != "all") description.allow_groups = split(value);
        if (key == "Hidden") description.hidden = value == "YES";
        if (key == "State") description.open = value == "UP" || value == "DOWN";
        if (key == "MinNodes") description.min_nodes = parse_count(value).value_or(0);
        if (key == "MaxNodes" && parse_count(value)) description.max_nodes = *parse_count(value);
        if (key == "DefMemPerCPU") description.default_mem_per_cpu = size(value);
        if (key == "DefMemPerNode") description.default_mem_per_node = size(value);
        if (key == "MaxMemPerCPU") description.max_mem_per_cpu = size(value);
        if (key == "MaxMemPerNode") description.max_mem_per_node = size(value);
        if (key == "DefMemPerGPU") description.default_mem_per_gpu = size(value);
        if (key == "DefCpuPerGPU" && parse_count(value))
            description.default_cpus_per_gpu = *parse_count(value);
        if (key == "MaxCPUsPerNode" && parse_count(value))
            description.max_cpus_per_node = *parse_count(value);
        if (key == "SelectTypeParameters")
            description.unit = lower(value).starts_with("cr_socket") ? AllocationUnit::socket
                                                                     : AllocationUnit::core;
        if ((key == "OverSubscribe" && value == "EXCLUSIVE") ||
            (key == "Exclusive" && (value == "NODE" || value == "TOPO")))
            description.whole_nodes = true;
    }
}

PartitionDescription describe(const Partition& partition, bool hidden) {
    PartitionDescription description{.name = partition.name,
                                     .nodes = partition.nodes,
                                     .is_default = partition.is_default,
                                     .hidden = hidden,
                                     .max_time = partition.max_time.value_or(Duration::unlimited()),
                                     .default_time = partition.default_time,
                                     .priority_tier = partition.priority_tier,
                                     .allow_accounts = partition.accounts,
                                     .allow_qos = partition.qos};
    describe_settings(partition.slurm, description);
    return description;
}

}  // namespace

OfflineCluster::OfflineCluster(const Site& site, const ClusterDescription& actual,
                               const ClusterDescription& assumed, SlurmRelease release)
    : site_(site), release_(release), layers_{&actual, &assumed}, qos_(names_of(site.qos)) {
    for (const auto& group : nodes()) {
        layout_.total_cores = layout_.total_cores.value_or(0) + group.cores * group.names.size();
    }
    for (const auto& partition : actual.partitions) add_partition(partition);
    for (const auto* partition : site.all_partitions()) {
        add_partition(
            describe(*partition, find_named(site.partitions, partition->name) == nullptr));
    }
    for (const auto& partition : assumed.partitions) add_partition(partition);
    for (const auto* layer : layers_) {
        overlay(layout_.selection, layer->selection);
        overlay(layout_.requeues_by_default, layer->requeues_by_default);
        for (const auto& name : layer->qos.value_or(Names())) add_once(qos_, lower(name));
        for (const auto& [fund, described] : layer->funds) {
            funds_[fund] = described;
            // The policy's grants override the actual cluster's, but not a test's own.
            if (layer == &actual) funds_[fund].deposited.reset();
        }
    }
}

const std::vector<NodeGroup>& OfflineCluster::nodes() const {
    return layers_.back()->nodes.empty() ? layers_.front()->nodes : layers_.back()->nodes;
}

void OfflineCluster::add_partition(const PartitionDescription& description) {
    PartitionFacts* known = find_named(layout_.partitions, description.name);
    PartitionFacts& partition = known != nullptr ? *known : layout_.partitions.emplace_back();
    partition.name = description.name;
    overlay(partition.hidden, description.hidden);
    overlay(partition.open, description.open);
    overlay(partition.whole_nodes, description.whole_nodes);
    overlay(partition.max_time, description.max_time);
    overlay(partition.default_time, description.default_time);
    overlay(partition.priority_tier, description.priority_tier);
    overlay(partition.min_nodes, description.min_nodes);
    overlay(partition.max_nodes, description.max_nodes);
    // Slurm keeps one figure, for a CPU or for a node.
    if (description.default_mem_per_cpu || description.default_mem_per_node) {
        partition.default_mem_per_cpu = description.default_mem_per_cpu;
        partition.default_mem_per_node = description.default_mem_per_node;
    }
    if (description.max_mem_per_cpu || description.max_mem_per_node) {
        partition.max_mem_per_cpu = description.max_mem_per_cpu;
        partition.max_mem_per_node = description.max_mem_per_node;
    }
    overlay(partition.default_cpus_per_gpu, description.default_cpus_per_gpu);
    overlay(partition.default_mem_per_gpu, description.default_mem_per_gpu);
    overlay(partition.max_cpus_per_node, description.max_cpus_per_node);
    overlay(partition.unit, description.unit);
    overlay(partition.allow_accounts, description.allow_accounts);
    overlay(partition.deny_accounts, description.deny_accounts);
    overlay(partition.allow_qos, description.allow_qos);
    overlay(partition.deny_qos, description.deny_qos);
    overlay(partition.allow_groups, description.allow_groups);
    overlay(partition.qos, description.qos);
    if (description.is_default.value_or(false)) layout_.default_partition = description.name;
    if (description.idle_cores) idle_cores_[description.name] = *description.idle_cores;
    if (description.waiting_jobs) waiting_jobs_[description.name] = *description.waiting_jobs;
    if (description.nodes) place_nodes(partition, *description.nodes);
}

void OfflineCluster::place_nodes(PartitionFacts& partition, const std::string& list) const {
    const auto& groups = nodes();
    const bool all = lower(list) == "all";
    const Names wanted = distinct_hosts(list).value_or(Names());
    partition.nodes.clear();
    Count described = 0;
    for (NodeGroup group : groups) {
        std::erase_if(group.names, [&](const auto& name) {
            return !all && !std::binary_search(wanted.begin(), wanted.end(), name);
        });
        described += group.names.size();
        if (!group.names.empty()) partition.nodes.push_back(std::move(group));
    }
    partition.node_count = all ? described : wanted.size();
    if (all && groups.empty()) partition.node_count.reset();
    // Sizes that are known for only some nodes would refuse jobs that the others could run.
    if (partition.node_count != described) partition.nodes.clear();
}

OfflineFacts::OfflineFacts(const OfflineCluster& cluster, UserDescription user, Instant now)
    : cluster_(cluster), user_(std::move(user)), now_(now) {
    for (auto layer = cluster.layers_.rbegin(); layer != cluster.layers_.rend(); ++layer) {
        const UserDescription* known = find_named((*layer)->users, user_.name);
        if (known == nullptr) continue;
        fill(user_.groups, known->groups);
        fill(user_.accounts, known->accounts);
        fill(user_.default_account, known->default_account);
        fill(user_.default_qos, known->default_qos);
        fill(user_.running_cores, known->running_cores);
        fill(user_.running_gpus, known->running_gpus);
    }
    groups_ = user_.groups.value_or(Names());
    membership_ = work_out_membership();
}

std::optional<Membership> OfflineFacts::work_out_membership() {
    const Site& site = cluster_.site_;
    if (site.accounts.empty() && !user_.accounts && !user_.default_account) return std::nullopt;
    Names accounts;
    for (const auto& account : site.accounts) {
        if (!account.lists(user_.name, groups_)) continue;
        const Member* member =
            account.tree.empty() ? find_named(account.users, user_.name) : nullptr;
        const bool is_default = member != nullptr && member->is_default.value_or(false);
        accounts.insert(is_default ? accounts.begin() : accounts.end(), account.name);
    }
    for (const auto& name : user_.accounts.value_or(Names())) add_once(accounts, lower(name));
    if (user_.default_account) add_once(accounts, lower(*user_.default_account));

    Membership membership;
    if (!accounts.empty())
        membership.default_account = lower(user_.default_account.value_or(accounts.front()));
    for (const auto& name : accounts) {
        const Account* account = find_named(site.accounts, name);
        const bool own_qos = account != nullptr && !account->qos.empty();
        membership.accounts.push_back({name, own_qos ? account->qos : cluster_.qos_,
                                       own_qos ? user_.default_qos.value_or(account->default_qos)
                                               : OfflineFacts::default_qos()});
        const std::string& declared =
            account != nullptr && !account->twin_of.empty() ? account->twin_of : name;
        for (const auto& exception : site.exceptions) {
            if (exception.is_over(now_) ||
                !exception.covers(user_.name, declared, [&] { return groups_; }))
                continue;
            for (const auto& qos : exception.qos) add_once(membership.accounts.back().qos, qos);
        }
    }
    return membership;
}

std::string OfflineFacts::default_qos() {
    return user_.default_qos.value_or(cluster_.site_.default_qos);
}

std::optional<AccountFacts> OfflineFacts::account(const std::string& name) {
    if (const auto* declared = find_named(cluster_.site_.accounts, name))
        return AccountFacts{name, declared->parent};
    std::optional<AccountFacts> found;
    for (const auto* layer : cluster_.layers_) {
        if (const auto* account = find_named(layer->accounts, name)) found = *account;
    }
    return found;
}

const Names* OfflineFacts::qos_names() { return cluster_.qos_.empty() ? nullptr : &cluster_.qos_; }

const CapTables* OfflineFacts::caps() {
    const auto& assumed = cluster_.layers_.back()->caps;
    const auto& described = assumed ? assumed : cluster_.layers_.front()->caps;
    return described ? &*described : nullptr;
}

std::optional<Usage> OfflineFacts::usage(const Fund& fund) {
    const auto found = cluster_.funds_.find(fund);
    if (found == cluster_.funds_.end()) return Usage();
    Usage usage{found->second.deposited, found->second.earlier};
    usage.spent.push_back({now_, found->second.used});
    return usage;
}

Held OfflineFacts::held(const Policy& /*policy*/, const Fund& fund, Precision /*precision*/) {
    const auto found = cluster_.funds_.find(fund);
    return found != cluster_.funds_.end() ? found->second.held : Held();
}

const Layout* OfflineFacts::layout() {
    return cluster_.layout_.partitions.empty() ? nullptr : &cluster_.layout_;
}

std::optional<Count> OfflineFacts::idle_cores(const std::string& partition) {
    if (const auto found = cluster_.idle_cores_.find(partition);
        found != cluster_.idle_cores_.end())
        return found->second;
    const PartitionFacts* known = find_named(cluster_.layout_.partitions, partition);
    if (known == nullptr || known->nodes.empty()) return std::nullopt;
    return known->total_cores();
}

std::optional<Count> OfflineFacts::waiting_jobs(const std::string& partition) {
    const auto found = cluster_.waiting_jobs_.find(partition);
    return found != cluster_.waiting_jobs_.end() ? found->second : 0;
}

const std::vector<ReservationFacts>* OfflineFacts::reservations() {
    if (reservations_) return &*reservations_;
    const Schedule& schedule = cluster_.site_.schedule;
    const auto& assumed = cluster_.layers_.back()->reservations;
    const auto& actual = cluster_.layers_.front()->reservations;
    if (!assumed && !actual && schedule.empty()) return nullptr;
    auto& all =
        reservations_.emplace(assumed.value_or(actual.value_or(std::vector<ReservationFacts>())));
    std::erase_if(all, [&](const auto& known) {
        return find_named(schedule, slot_family(known.name)) != nullptr;
    });
    for (const auto& slot : schedule) {
        if (slot.end <= now_) continue;
        all.push_back({slot.slurm_name, slot.start, slot.end, slot.flags,
                       slot.nodes == "ALL" && slot.partition.empty(), slot.accounts, slot.users,
                       slot.partition});
    }
    return &all;
}

}  // namespace slurmgate
