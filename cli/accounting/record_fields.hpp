// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <variant>

#include "cli/accounting/codec.hpp"

// Where libslurm's records keep each of sacctmgr's settings.
namespace slurmgate::record_fields {

// How a record holds a setting. The codec reads and writes each of these forms.
template <class Record>
struct Number {
    std::uint32_t Record::*member;
    /// What Slurm stores for "unset".
    std::uint32_t unset = INFINITE;
};
template <class Record>
struct Minutes {
    std::uint32_t Record::*member;
};
template <class Record>
struct Factor {
    double Record::*member;
    double unset = INFINITE;
};
/// `1=512,1001=4`: the key's part after the first slash picks the TRES.
template <class Record>
struct TresLimits {
    char* Record::*member;
    /// The same in slurmctld's copy, by the position of the TRES.
    std::uint64_t* Record::*in_controller;
};
template <class Record>
struct QosList {
    SlurmList Record::*member;
};
struct DefaultQos {};
struct DefaultMark {};
struct PreemptSet {};
struct Parent {};
struct Description {};
struct ExemptTime {};
struct PreemptMode {};
struct Flag {
    std::uint32_t bit;
};

using Qos = slurmdb_qos_rec_t;
using Association = slurmdb_assoc_rec_t;

struct QosField {
    std::string_view key;
    std::variant<Number<Qos>, Minutes<Qos>, Factor<Qos>, TresLimits<Qos>, PreemptSet, Flag,
                 Description, ExemptTime, PreemptMode>
        form;
};

struct AssociationField {
    std::string_view key;
    std::variant<Number<Association>, Minutes<Association>, TresLimits<Association>,
                 QosList<Association>, DefaultQos, DefaultMark, Parent>
        form;
};

constexpr QosField qos_fields[] = {
    {"GrpJobs", Number<Qos>{&Qos::grp_jobs}},
    {"GrpJobsAccrue", Number<Qos>{&Qos::grp_jobs_accrue}},
    {"GrpSubmitJobs", Number<Qos>{&Qos::grp_submit_jobs}},
    {"MinPrioThreshold", Number<Qos>{&Qos::min_prio_thresh}},
    {"GrpWall", Minutes<Qos>{&Qos::grp_wall}},
    {"MaxWall", Minutes<Qos>{&Qos::max_wall_pj}},
    {"GrpTRES", TresLimits<Qos>{&Qos::grp_tres, &Qos::grp_tres_ctld}},
    {"GrpTRESMins", TresLimits<Qos>{&Qos::grp_tres_mins, &Qos::grp_tres_mins_ctld}},
    {"GrpTRESRunMins", TresLimits<Qos>{&Qos::grp_tres_run_mins, &Qos::grp_tres_run_mins_ctld}},
    {"MaxTRESPerJob", TresLimits<Qos>{&Qos::max_tres_pj, &Qos::max_tres_pj_ctld}},
    {"MaxTRESPerNode", TresLimits<Qos>{&Qos::max_tres_pn, &Qos::max_tres_pn_ctld}},
    {"MaxTRESMinsPerJob", TresLimits<Qos>{&Qos::max_tres_mins_pj, &Qos::max_tres_mins_pj_ctld}},
    {"Priority", Number<Qos>{&Qos::priority, 0}},
    {"GraceTime", Number<Qos>{&Qos::grace_time, 0}},
    {"MaxJobsPerUser", Number<Qos>{&Qos::max_jobs_pu}},
    {"MaxJobsPerAccount", Number<Qos>{&Qos::max_jobs_pa}},
    {"MaxJobsAccruePerUser", Number<Qos>{&Qos::max_jobs_accrue_pu}},
    {"MaxJobsAccruePerAccount", Number<Qos>{&Qos::max_jobs_accrue_pa}},
    {"MaxSubmitJobsPerUser", Number<Qos>{&Qos::max_submit_jobs_pu}},
    {"MaxSubmitJobsPerAccount", Number<Qos>{&Qos::max_submit_jobs_pa}},
    {"UsageFactor", Factor<Qos>{&Qos::usage_factor, 1}},
    {"UsageThreshold", Factor<Qos>{&Qos::usage_thres}},
    {"LimitFactor", Factor<Qos>{&Qos::limit_factor}},
    {"MaxTRESPerUser", TresLimits<Qos>{&Qos::max_tres_pu, &Qos::max_tres_pu_ctld}},
    {"MaxTRESPerAccount", TresLimits<Qos>{&Qos::max_tres_pa, &Qos::max_tres_pa_ctld}},
    {"MaxTRESRunMinsPerUser",
     TresLimits<Qos>{&Qos::max_tres_run_mins_pu, &Qos::max_tres_run_mins_pu_ctld}},
    {"MaxTRESRunMinsPerAccount",
     TresLimits<Qos>{&Qos::max_tres_run_mins_pa, &Qos::max_tres_run_mins_pa_ctld}},
    {"MinTRESPerJob", TresLimits<Qos>{&Qos::min_tres_pj, &Qos::min_tres_pj_ctld}},
    {"Preempt", PreemptSet{}},
    {"PreemptMode", PreemptMode{}},
    {"PreemptExemptTime", ExemptTime{}},
    {"Description", Description{}},
    {"Flags/DenyOnLimit", Flag{QOS_FLAG_DENY_LIMIT}},
    {"Flags/EnforceUsageThreshold", Flag{QOS_FLAG_ENFORCE_USAGE_THRES}},
    {"Flags/NoDecay", Flag{QOS_FLAG_NO_DECAY}},
    {"Flags/NoReserve", Flag{QOS_FLAG_NO_RESERVE}},
    {"Flags/OverPartQOS", Flag{QOS_FLAG_OVER_PART_QOS}},
    {"Flags/PartitionMaxNodes", Flag{QOS_FLAG_PART_MAX_NODE}},
    {"Flags/PartitionMinNodes", Flag{QOS_FLAG_PART_MIN_NODE}},
    {"Flags/PartitionTimeLimit", Flag{QOS_FLAG_PART_TIME_LIMIT}},
    {"Flags/RequiresReservation", Flag{QOS_FLAG_REQ_RESV}},
    {"Flags/UsageFactorSafe", Flag{QOS_FLAG_USAGE_FACTOR_SAFE}},
#if SLURM_VERSION_NUMBER >= SINCE_RELATIVE_QOS
    {"Flags/Relative", Flag{QOS_FLAG_RELATIVE}},
#endif
};

constexpr AssociationField association_fields[] = {
    {"GrpJobs", Number<Association>{&Association::grp_jobs}},
    {"GrpJobsAccrue", Number<Association>{&Association::grp_jobs_accrue}},
    {"GrpSubmitJobs", Number<Association>{&Association::grp_submit_jobs}},
    {"MinPrioThreshold", Number<Association>{&Association::min_prio_thresh}},
    {"GrpWall", Minutes<Association>{&Association::grp_wall}},
    {"MaxWall", Minutes<Association>{&Association::max_wall_pj}},
    {"GrpTRES", TresLimits<Association>{&Association::grp_tres, &Association::grp_tres_ctld}},
    {"GrpTRESMins",
     TresLimits<Association>{&Association::grp_tres_mins, &Association::grp_tres_mins_ctld}},
    {"GrpTRESRunMins", TresLimits<Association>{&Association::grp_tres_run_mins,
                                               &Association::grp_tres_run_mins_ctld}},
    {"MaxTRESPerJob",
     TresLimits<Association>{&Association::max_tres_pj, &Association::max_tres_ctld}},
    {"MaxTRESPerNode",
     TresLimits<Association>{&Association::max_tres_pn, &Association::max_tres_pn_ctld}},
    {"MaxTRESMinsPerJob",
     TresLimits<Association>{&Association::max_tres_mins_pj, &Association::max_tres_mins_ctld}},
    {"Fairshare", Number<Association>{&Association::shares_raw, 1}},
    {"Priority", Number<Association>{&Association::priority}},
    {"MaxJobs", Number<Association>{&Association::max_jobs}},
    {"MaxJobsAccrue", Number<Association>{&Association::max_jobs_accrue}},
    {"MaxSubmitJobs", Number<Association>{&Association::max_submit_jobs}},
    {"MaxTRESRunMins", TresLimits<Association>{&Association::max_tres_run_mins,
                                               &Association::max_tres_run_mins_ctld}},
    {"QOS", QosList<Association>{&Association::qos_list}},
    {"Parent", Parent{}},
    {"DefaultQOS", DefaultQos{}},
    {"IsDefault", DefaultMark{}},
};

constexpr std::pair<std::string_view, std::uint16_t> preempt_modes[] = {
    {"cancel", PREEMPT_MODE_CANCEL},   {"gang", PREEMPT_MODE_GANG},
    {"off", PREEMPT_MODE_COND_OFF},    {"requeue", PREEMPT_MODE_REQUEUE},
    {"suspend", PREEMPT_MODE_SUSPEND}, {"within", PREEMPT_MODE_WITHIN}};

}  // namespace slurmgate::record_fields
