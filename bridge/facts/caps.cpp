// SPDX-License-Identifier: GPL-2.0-or-later
#include "bridge/facts/caps.hpp"

#include "common/policy/site.hpp"

namespace slurmgate::bridge {
namespace {

/// CR_MEMORY, which later releases call SELECT_MEMORY.
constexpr unsigned memory_is_consumable = 0x10;

class CapReader {
  public:
    CapReader(CapSet& set, const CountedResources& resources) : set_(set), resources_(resources) {}

    void add(CapKind kind, std::string_view resource, std::uint32_t amount) {
        if (amount < NO_VAL) set_.caps.push_back({kind, std::string(resource), amount});
    }

    /// `text` is the same list as slurmdbd sent it. Most are empty, which spares reading `amounts`.
    void add_tres(CapKind kind, const char* text, const std::uint64_t* amounts) {
        if (text == nullptr || amounts == nullptr) return;
        for (std::size_t position = 0; position < resources_.names.size(); ++position) {
            if (amounts[position] >= NO_VAL64) continue;
            const auto name = view_of(resources_.names[position]);
            if (name != "mem" || resources_.has_memory)
                set_.caps.push_back({kind, lower(name), amounts[position]});
        }
    }

    /// Those that a QOS and an association both have.
    template <class Record>
    void add_common(const Record& record) {
        add(CapKind::per_job, counts::wall, record.max_wall_pj);
        add(CapKind::shared, counts::wall, record.grp_wall);
        add(CapKind::shared, counts::jobs, record.grp_jobs);
        add(CapKind::shared, counts::submitted, record.grp_submit_jobs);
        add_tres(CapKind::shared, record.grp_tres, record.grp_tres_ctld);
        add_tres(CapKind::shared_minutes, record.grp_tres_run_mins, record.grp_tres_run_mins_ctld);
        add_tres(CapKind::per_node, record.max_tres_pn, record.max_tres_pn_ctld);
    }

  private:
    CapSet& set_;
    const CountedResources& resources_;
};

void add_qos_limits(const slurmdb_qos_rec_t& qos, const CountedResources& resources, CapSet& set) {
    CapReader reader(set, resources);
    reader.add_tres(CapKind::per_job, qos.max_tres_pj, qos.max_tres_pj_ctld);
    reader.add_tres(CapKind::per_user, qos.max_tres_pu, qos.max_tres_pu_ctld);
    reader.add_tres(CapKind::per_account, qos.max_tres_pa, qos.max_tres_pa_ctld);
    reader.add_tres(CapKind::least_per_job, qos.min_tres_pj, qos.min_tres_pj_ctld);
    reader.add_tres(CapKind::minutes_per_job, qos.max_tres_mins_pj, qos.max_tres_mins_pj_ctld);
    reader.add_tres(CapKind::minutes_per_user, qos.max_tres_run_mins_pu,
                    qos.max_tres_run_mins_pu_ctld);
    reader.add_tres(CapKind::minutes_per_account, qos.max_tres_run_mins_pa,
                    qos.max_tres_run_mins_pa_ctld);
    reader.add(CapKind::per_user, counts::jobs, qos.max_jobs_pu);
    reader.add(CapKind::per_account, counts::jobs, qos.max_jobs_pa);
    reader.add(CapKind::per_user, counts::submitted, qos.max_submit_jobs_pu);
    reader.add(CapKind::per_account, counts::submitted, qos.max_submit_jobs_pa);
    reader.add_common(qos);
    if (qos.limit_factor > 0 && qos.limit_factor < NO_VAL) set.factor = qos.limit_factor;
}

}  // namespace

CountedResources::CountedResources(ResourceNames all, const slurm_conf_t& configuration)
    : names(all), has_memory((configuration.select_type_param & memory_is_consumable) != 0) {}

bool enforces_limits(const slurm_conf_t& configuration) {
    // ACCOUNTING_ENFORCE_LIMITS, which is not in the public headers.
    constexpr unsigned limits = 0x2;
    return (configuration.accounting_storage_enforce & limits) != 0;
}

CapTables read_qos_caps(SlurmList qos_list, const CountedResources& resources, bool enforced) {
    // Not Relative: the controller has turned such a QOS's shares into amounts.
    constexpr std::pair<std::uint32_t, QosFlag> flags[] = {
        {QOS_FLAG_DENY_LIMIT, QosFlag::deny_on_limit},
        {QOS_FLAG_OVER_PART_QOS, QosFlag::over_partition_qos},
        {QOS_FLAG_PART_MAX_NODE, QosFlag::partition_max_nodes},
        {QOS_FLAG_PART_MIN_NODE, QosFlag::partition_min_nodes},
        {QOS_FLAG_PART_TIME_LIMIT, QosFlag::partition_time_limit},
        {QOS_FLAG_REQ_RESV, QosFlag::requires_reservation},
        {QOS_FLAG_USAGE_FACTOR_SAFE, QosFlag::usage_factor_safe}};
    CapTables tables{.enforced = enforced};
    for_each_record<slurmdb_qos_rec_t>(qos_list, [&](const auto& qos) {
        CapSet set{lower(view_of(qos.name))};
        for (const auto& [bit, flag] : flags) {
            if ((qos.flags & bit) != 0) set.set(flag);
        }
        if (enforced) add_qos_limits(qos, resources, set);
        if (!set.empty()) tables.qos.emplace(set.name, set);
    });
    return tables;
}

CapSet read_association_caps(const slurmdb_assoc_rec_t& association,
                             const CountedResources& resources) {
    CapSet set{.is_member = association.user != nullptr};
    CapReader reader(set, resources);
    reader.add_common(association);
    reader.add_tres(CapKind::per_job, association.max_tres_pj, association.max_tres_ctld);
    reader.add_tres(CapKind::minutes_per_job, association.max_tres_mins_pj,
                    association.max_tres_mins_ctld);
    reader.add(CapKind::per_user, counts::jobs, association.max_jobs);
    reader.add(CapKind::per_user, counts::submitted, association.max_submit_jobs);
    if (!set.empty()) set.name = lower(view_of(association.acct));
    return set;
}

void add_caps(const Associations& of_user, const ParentOf& parent_of,
              const CountedResources& resources, std::vector<Association>& accounts) {
    for (const auto* record : of_user) {
        AssociationCaps caps{std::string(view_of(record->partition))};
        const auto* above = record;
        for (int depth = 0; above != nullptr && depth <= max_account_depth; ++depth) {
            if (auto set = read_association_caps(*above, resources); !set.empty())
                caps.upwards.push_back(std::move(set));
            above = parent_of(*above);
        }
        // An association for one partition stands in for the general one, even without limits.
        if (caps.upwards.empty() && caps.partition.empty()) continue;
        if (auto* account = find_named(accounts, lower(view_of(record->acct))))
            account->caps.push_back(std::move(caps));
    }
}

}  // namespace slurmgate::bridge
