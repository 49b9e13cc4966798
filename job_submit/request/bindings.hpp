// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/job/job.hpp"

namespace slurmgate {

/// A request's edits, held back until all of them are known to fit.
struct Draft {
    /// A shallow copy, in which only numbers change.
    job_desc_msg_t numbers;
    std::vector<std::pair<char * job_desc_msg_t::*, std::string>> texts;
};

/// Ties a member of `Job` to a field of Slurm's request, in both directions.
struct Binding {
    /// Its name in the field table.
    std::string_view field;
    /// Whether two requests differ in the field. A text differs only from null.
    bool (*is_named)(const job_desc_msg_t& request, const job_desc_msg_t& blank);
    /// Leaves the job alone if the request does not name the field.
    void (*read)(const job_desc_msg_t&, Job&);
    bool (*differs)(const Job&, const Job&);
    /// False if the value does not fit the field.
    bool (*write)(const Job&, Draft&);
    /// Fills in the field from a queued job's record, if Slurm's copy of the request lacks it.
    void (*complete)(job_desc_msg_t& copy, const slurm_job_info_t& record) =
        [](job_desc_msg_t&, const slurm_job_info_t&) {};
};

std::span<const Binding> bindings();
/// Those that Slurm acts on in an update.
std::span<const Binding> update_bindings();

// These two do what a loop over `bindings()` would, without a hundred indirect calls.
void read_bound_fields(const job_desc_msg_t& request, Job& job);
std::vector<const Binding*> differing_bindings(const Job& one, const Job& other);

}  // namespace slurmgate
