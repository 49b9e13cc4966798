// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "common/job/caps.hpp"
#include "common/job/size.hpp"

// What a policy can cap. The keys, their checks, `apply`, `import` and the schema follow from here.
namespace slurmgate {

struct CappedResource {
    enum class Form { count, count_by_type, size };

    /// As in `max_cores_per_job`.
    std::string_view key;
    /// As in `Cap::resource`.
    std::string_view slurm_name;
    /// Follows an amount; a count adds the plural's s.
    std::string_view noun;
    Form form = Form::count;
    /// `apply` lifts a QOS's cap that the policy lacks. Otherwise it lifts only one that the policy
    /// gave, since the site may have set the cap by hand before there was a key for it.
    bool is_always_governed = false;

    std::string plural() const {
        return form == Form::size ? replace_all(noun, "of ", "") : std::string(noun) + "s";
    }
};

inline constexpr std::array resources{
    CappedResource{"cores", "cpu", "core", CappedResource::Form::count, true},
    CappedResource{"gpus", "gres/gpu", "GPU", CappedResource::Form::count_by_type, true},
    CappedResource{"nodes", "node", "node"},
    CappedResource{"mem", "mem", "of memory", CappedResource::Form::size},
    CappedResource{"jobs", counts::jobs, "running job", CappedResource::Form::count, true},
    CappedResource{"submitted", counts::submitted, "submitted job"},
};

/// How much of a TRES a job of this size takes; nullopt for one such as `billing`, which does not
/// follow from the size.
std::optional<Count> amount_of(std::string_view tres, const JobSize& size);

/// "2 cores", "1 h200 GPU", "4G of memory".
std::string amount_text(std::string_view resource, Count amount);

}  // namespace slurmgate
