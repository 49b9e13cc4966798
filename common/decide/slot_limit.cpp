// SPDX-License-Identifier: GPL-2.0-or-later
// A job that names one of the policy's reservations goes to its current or next slot.
#include "common/decide/charges.hpp"
#include "common/decide/evaluation.hpp"
#include "common/job/defaults.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

template <class... Args>
Refusal refuse(Cause cause, fmt::format_string<Args...> format, Args&&... args) {
    return {cause, "reservation", fmt::format(format, std::forward<Args>(args)...)};
}

class SlotFinder {
  public:
    SlotFinder(Evaluation& evaluation, const std::vector<ReservationFacts>& reservations)
        : evaluation_(evaluation),
          reservations_(reservations),
          earliest_(std::max(evaluation.facts.now(), evaluation.job.begin.value_or(Instant()))) {}

    /// Replaces `name` by Slurm's name for the slot.
    std::optional<Refusal> admit(std::string& name, bool is_only_one) {
        const Slot* declared = next_declared(slot_family(name));
        const ReservationFacts* slot = next_slot(name, earliest_);
        if (slot == nullptr && declared != nullptr && slot_family(name) == name) {
            return refuse(
                Cause::reservation,
                "reservation {} is not in Slurm yet; ask an administrator to run 'slurmgate apply'",
                name);
        }
        if (slot == nullptr && next_slot(name, evaluation_.facts.now()) != nullptr)
            return refuse(Cause::reservation, "reservation {} ends before the job's --begin", name);
        if (slot == nullptr)
            return refuse(Cause::reservation, "reservation {} is over; leave out --reservation",
                          name);
        if (auto barred = check_access(*slot)) return barred;
        if (auto late = is_only_one ? check_time_left(*slot) : std::nullopt) return late;
        name = slot->name;
        if (evaluation_.update == nullptr && !evaluation_.job.interactive &&
            !evaluation_.job.benchmark && is_staged(*slot))
            evaluation_.job.benchmark = true;
        return std::nullopt;
    }

  private:
    const Slot* next_declared(std::string_view family) const {
        for (const auto& slot : evaluation_.policy.site.schedule) {
            if (slot.name == family && slot.end > earliest_) return &slot;
        }
        return nullptr;
    }

    const ReservationFacts* next_slot(std::string_view name, Instant after) const {
        const ReservationFacts* next = nullptr;
        for (const auto& slot : reservations_) {
            if ((slot.name != name && slot_family(slot.name) != name) || slot.end <= after)
                continue;
            if (next == nullptr || slot.start < next->start) next = &slot;
        }
        return next;
    }

    bool is_staged(const ReservationFacts& reservation) const {
        const Schedule& slots = evaluation_.policy.site.schedule;
        return std::any_of(slots.begin(), slots.end(), [&](const Slot& slot) {
            return slot.benchmark && slot.name == slot_family(reservation.name) &&
                   slot.start < reservation.end && reservation.start < slot.end;
        });
    }

    std::optional<Refusal> check_access(const ReservationFacts& slot) const {
        const std::string account = effective_account(evaluation_.job, evaluation_.facts);
        // A list that starts with a minus names those who may not.
        if (slot.accounts.empty() || slot.accounts.front().starts_with('-') || account.empty() ||
            contains(slot.accounts, "root"))
            return std::nullopt;
        for (const auto& name : lineage(evaluation_.policy, account, evaluation_.facts)) {
            if (contains(slot.accounts, name)) return std::nullopt;
        }
        return refuse(Cause::reservation_access,
                      "reservation {} is for account {}, and this job is under {}; use your own "
                      "reservation, or another --account",
                      slot_family(slot.name), join(slot.accounts, " or "), account);
    }

    // Slurm would kill the job at the slot's end, or never start it if another slot follows.
    std::optional<Refusal> check_time_left(const ReservationFacts& slot) {
        if (contains(slot.flags, "FLEX")) return std::nullopt;
        Job& job = evaluation_.job;
        const Duration left(
            std::chrono::floor<std::chrono::minutes>(slot.end - std::max(slot.start, earliest_)));
        const Duration time = granted_time(evaluation_.policy, job, evaluation_.facts);
        if (time <= left || job.time_min.value_or(time) <= left) return std::nullopt;
        const std::string state =
            fmt::format("reservation {} has {} left, until {}", slot_family(slot.name),
                        left > Duration() ? to_text(left) : "under a minute",
                        evaluation_.zone().to_text(slot.end));
        if (!job.time && !job.time_min && left > Duration()) {
            if (evaluation_.is_pinned(field_named("time"))) return std::nullopt;
            job.time = left;
            // Lets Slurm shorten the job if it starts later.
            job.time_min = Duration(std::chrono::minutes(1));
            evaluation_.warnings.push_back(state + ", which becomes the job's time limit");
            return std::nullopt;
        }
        const ReservationFacts* next = next_slot(slot_family(slot.name), slot.end);
        while (next != nullptr && Duration(next->end - next->start) < time)
            next = next_slot(slot_family(slot.name), next->end);
        return refuse(Cause::time, "{}, and the job needs {}; lower --time, or add --time-min{}",
                      state, to_text(time),
                      next == nullptr
                          ? ""
                          : fmt::format(", or take the slot from {} with --reservation={}",
                                        evaluation_.zone().to_text(next->start), next->name));
    }

    Evaluation& evaluation_;
    const std::vector<ReservationFacts>& reservations_;
    Instant earliest_;
};

}  // namespace

std::optional<Refusal> check_reservation(Evaluation& evaluation) {
    const Schedule& schedule = evaluation.policy.site.schedule;
    if (schedule.empty() || evaluation.job.reservation.empty()) return std::nullopt;
    const auto* reservations = evaluation.facts.reservations();
    if (reservations == nullptr) return std::nullopt;
    SlotFinder finder(evaluation, *reservations);
    Names names = split(evaluation.job.reservation);
    evaluation.spend(names.size() * (schedule.size() + reservations->size()));
    for (auto& name : names) {
        if (find_named(schedule, slot_family(name)) == nullptr) continue;
        if (auto refusal = finder.admit(name, names.size() == 1)) return refusal;
    }
    if (!evaluation.is_pinned(field_named("reservation")))
        evaluation.job.reservation = join(names, ",");
    return std::nullopt;
}

}  // namespace slurmgate
