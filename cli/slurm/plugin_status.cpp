// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/plugin_status.hpp"

#include "cli/slurm/ask_plugin.hpp"
#include "common/explain/query.hpp"
#include "common/load/load.hpp"

namespace slurmgate {

Result<PluginStatus> ask_for_status() {
    const auto reply = ask_plugin(query::for_status()).and_then(query::checked);
    if (!reply) return tl::make_unexpected(reply.error());
    return LoadStatus::from_json((*reply)["status"]).map([&](LoadStatus&& load) {
        return PluginStatus{std::move(load), PluginCounts::from_json((*reply)["counts"]),
                            settlement_in((*reply)["settlement"])
                                .value_or(Settlement{{}, "slurmctld runs an older slurmgate"}),
                            static_cast<std::int64_t>((*reply)["totals"].number().value_or(0))};
    });
}

std::string digest_of_policy(const std::string& path) {
    DigestedSources sources;
    Diagnostics unreported;
    return load_policy(path, sources, unreported) ? digest_of(sources.files) : "";
}

}  // namespace slurmgate
