// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/base/result.hpp"
#include "common/job/job.hpp"
#include "common/job/pbs_settings.hpp"
#include "common/script/pbs_directives.hpp"

// What one resource of a script means, be it PBS's or the site's own.
namespace slurmgate::pbs {

/// What Slurm can only ask of all of a job's nodes alike.
struct NodeKind {
    /// Sorted.
    Names features;
    std::string gpu_type;
    std::optional<Size> tmp;
    /// Counts by name.
    std::map<std::string, Count> gres;

    bool operator==(const NodeKind&) const = default;
};

/// The resources of one kind of chunk, or those that stand outside any chunk.
struct ChunkResources {
    std::optional<Count> ncpus;
    std::optional<Count> mpiprocs;
    std::optional<Count> ompthreads;
    std::optional<Count> ngpus;
    std::optional<Size> mem;
    std::optional<Size> vmem;
    /// For each process.
    std::optional<Size> pmem;
    std::optional<Size> pvmem;
    std::string host;
    NodeKind node;
};

/// What holds for the job as a whole, wherever the script says it.
struct JobResources {
    /// By sbatch's long option.
    std::map<std::string, std::string> options;
    std::map<std::string, Count> licenses;
};

/// Adds a resource to `requested` or to `job`. Returns false if it is unknown.
Result<bool> add_resource(const Directive& resource, const PbsSettings& site,
                          ChunkResources& requested, JobResources& job);

/// Adds a node property of Torque's, which is a feature unless the site says otherwise.
Result<> add_property(const std::string& property, const PbsSettings& site,
                      ChunkResources& requested, JobResources& job);

/// The names that `add_resource` knows.
Names known_resources(const PbsSettings& site);

}  // namespace slurmgate::pbs
