// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/plugin_status.hpp"

#include <unistd.h>

#include "cli/slurm/ask_plugin.hpp"
#include "common/explain/query.hpp"
#include "common/load/load.hpp"

namespace slurmgate {

Result<PluginStatus> ask_for_status() {
    const auto reply =
        ask_plugin(query::for_status(), {.uid = getuid(), .primary_group = getgid()});
    if (!reply) return tl::make_unexpected(reply.error());
    if (auto reason = (*reply)["error"].text()) return tl::make_unexpected(*std::move(reason));
    return LoadStatus::from_json((*reply)["status"]).map([&](LoadStatus&& load) {
        return PluginStatus{std::move(load), PluginCounts::from_json((*reply)["counts"])};
    });
}

std::string digest_of_policy(const std::string& path) {
    DigestedSources sources;
    Diagnostics unreported;
    return load_policy(path, sources, unreported) ? digest_of(sources.files) : "";
}

}  // namespace slurmgate
