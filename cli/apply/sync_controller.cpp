// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/apply/sync_controller.hpp"

#include <array>
#include <thread>

#include "cli/accounting/controller_records.hpp"

namespace slurmgate {
namespace {

using Clock = std::chrono::steady_clock;

/// Gives up once nothing has arrived for so long.
Result<Changes> lag_after_waiting(const Records& records, std::chrono::seconds patience) {
    constexpr std::chrono::milliseconds pause(100);
    Changes lag;
    for (auto deadline = Clock::now() + patience;; std::this_thread::sleep_for(pause)) {
        const auto controller = read_controller_records();
        if (!controller) return tl::make_unexpected(controller.error());
        Changes present = controller_lag(*controller, records);
        if (present != lag) deadline = Clock::now() + patience;
        lag = std::move(present);
        if (lag.empty() || Clock::now() >= deadline) return lag;
    }
}

// When an account's list of QOS changes, slurmdbd tells slurmctld to give the new list also to
// members who have their own. A whole list mends that. An inherited one is then put back, and
// after it what adjusts it. slurmctld mixes up the changes of one transaction, so each step has its
// own.
Result<> send_again(const Changes& lag, Reconciler& database) {
    std::array<Changes, 3> steps;
    auto& [whole, inherited, adjusted] = steps;
    for (const auto& change : lag) {
        if (change.is_new) continue;
        whole.push_back(change);
        const std::string own = value_in(database.records(), change.record, setting::qos);
        if (std::ranges::count(change.edits, setting::qos, &Edit::key) == 0 || is_own_list(own))
            continue;
        inherited.push_back({change.record, false, {{setting::qos, "", ""}}});
        if (!own.empty()) adjusted.push_back({change.record, false, {{setting::qos, "", own}}});
    }
    Result<> done;
    for (const auto& changes : steps) {
        if (done && !changes.empty()) done = database.send_again(changes);
    }
    return done;
}

}  // namespace

Result<Changes> sync_controller(Reconciler& database) {
    constexpr std::chrono::seconds usual_delay(1);
    constexpr std::chrono::seconds longest_delay(10);
    auto lag = lag_after_waiting(database.records(), usual_delay);
    if (!lag || lag->empty()) return lag;
    return send_again(*lag, database).and_then([&] {
        return lag_after_waiting(database.records(), longest_delay);
    });
}

}  // namespace slurmgate
