// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <deque>

#include "bridge/api/memory.hpp"
#include "cli/slurm/partitions.hpp"

namespace slurmgate {

/// Settings of a partition in Slurm's structure, which is also the request to change them.
class PartitionRequest {
  public:
    /// Takes the `keys` of the line. Slurm has one field for some pairs of keys, so the line must
    /// have all that the partition is to have.
    PartitionRequest(const PartitionLine& line, const Names& keys);
    PartitionRequest(const PartitionRequest&) = delete;
    PartitionRequest& operator=(const PartitionRequest&) = delete;

    partition_info_t& info() { return info_; }

  private:
    void set(const std::string& key, const PartitionLine& line);
    void set_gpu_defaults(const PartitionLine& line);
    char* keep(std::string text) { return texts_.emplace_back(std::move(text)).data(); }

    partition_info_t info_{};
    std::deque<std::string> texts_;
    std::deque<job_defaults_t> gpu_defaults_;
    bridge::Owned<std::remove_pointer_t<bridge::SlurmList>> list_;
};

/// What Slurm gives a partition whose line says nothing, for the keys that can be changed while
/// slurmctld runs.
PartitionLine slurms_defaults(const SlurmConf& conf);

/// Whether a running slurmctld can be given this value.
bool can_set_live(const std::string& key, const std::string& value);

}  // namespace slurmgate
