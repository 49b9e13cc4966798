// SPDX-License-Identifier: GPL-2.0-or-later
// What a change of a reservation does to its jobs.
#include "cli/plan/consequences.hpp"

namespace slurmgate {
namespace {

/// Why the waiting job could not start in the slot, or "".
std::string slot_obstacle(const Slot& slot, const QueuedJob& queued, const Records& records) {
    const auto line = lineage(records, RecordId::of_account(queued.job.account));
    if ((!slot.users.empty() && !contains(slot.users, queued.user)) ||
        (!slot.accounts.empty() && std::ranges::none_of(line, [&](const RecordId& id) {
            return contains(slot.accounts, id.name);
        })))
        return "is no longer open to its owner";
    const Duration time =
        queued.job.time_min.value_or(queued.job.time.value_or(Duration::unlimited()));
    if (!contains(slot.flags, "FLEX") && !time.is_unlimited() &&
        std::max(slot.start, current_instant()) + time.whole_minutes() > slot.end)
        return "becomes too short for it";
    return {};
}

}  // namespace

void add_harm_of_reservations(const std::vector<ReservationChange>& changes,
                              const RunningCluster& running, Consequences& found) {
    const Records& records = running.accounting.records;
    for (const auto& change : changes) {
        // Slurm itself refuses to remove one that has jobs.
        if (change.action != ReservationChange::Action::change) continue;
        const Slot& slot = *change.slot;
        for (const auto& queued : running.queue) {
            if (queued.job.reservation != change.name) continue;
            if (!queued.is_pending) {
                if (slot.end < std::min(change.running.end, queued.ends) &&
                    !contains(slot.flags, "FLEX"))
                    found.killed.push_back(
                        {queued, fmt::format("reservation {} would end before it", change.name)});
            } else if (const auto reason = slot_obstacle(slot, queued, records);
                       !reason.empty() && slot_obstacle(change.running, queued, records).empty()) {
                found.stranded.push_back(
                    {queued, fmt::format("reservation {} {}", change.name, reason)});
            }
        }
    }
}

}  // namespace slurmgate
