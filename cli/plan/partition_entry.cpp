// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/plan/partition_entry.hpp"

#include "bridge/api/hostlist.hpp"
#include "common/base/directory.hpp"

namespace slurmgate {
namespace {

bool allows_everybody(const std::string& list) { return list.empty() || lower(list) == "all"; }

}  // namespace

std::string PartitionEntry::obstacle_for(const std::string& user, const PartitionLine& line) const {
    if (user == "root")
        return is_yes(line.attribute("DisableRootJobs")) ? "it takes no jobs of root" : "";
    if (is_yes(line.attribute("RootOnly"))) return "it takes jobs only from root";
    const std::string allowed = line.attribute("AllowGroups");
    if (allows_everybody(allowed) || user.empty()) return {};
    const auto [known, is_new] = groups_.try_emplace(user);
    Result<Names>& groups = known->second;
    if (is_new)
        groups = find_user(user).and_then(
            [](const auto& found) { return found ? groups_of(*found) : Names(); });
    if (!groups)
        return fmt::format("it is only for the groups {}, and {}", allowed, groups.error());
    return std::ranges::any_of(split(allowed),
                               [&](const auto& group) { return contains(*groups, group); })
               ? ""
               : "it is only for the groups " + allowed;
}

std::string PartitionEntry::obstacle_for(const QueuedJob& queued, const PartitionLine& line) const {
    if (is_yes(line.attribute("ReqResv")) && queued.job.reservation.empty())
        return "a job needs a reservation";
    if (const std::string hosts = line.attribute("AllocNodes");
        !allows_everybody(hosts) &&
        !contains(bridge::expand_hostlist(hosts).value_or(Names()), queued.submit_host))
        return "it takes jobs only from " + hosts;
    return obstacle_for(queued.user, line);
}

}  // namespace slurmgate
