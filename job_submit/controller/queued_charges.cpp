// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/controller/queued_charges.hpp"

#include <unordered_set>

namespace slurmgate {
namespace {

constexpr std::string_view ticket_prefix = "slurmgate:";
constexpr std::size_t ticket_length = ticket_prefix.size() + 16;

constexpr int time_per_routine_count = 200;

}  // namespace

bool QueuedCharges::needs_count(Precision precision, Clock::time_point now) const {
    if (!counted_) return true;
    const auto age = now - *counted_;
    if (precision == Precision::exact || precision == Precision::lower_bound)
        return urgent_counts_.has_room(now);
    return (age >= longest_trusted || precision == Precision::recent) &&
           age >= last_cost_ * time_per_routine_count;
}

void QueuedCharges::recount(bridge::Commitments queue,
                            const std::vector<std::string_view>& admin_comments,
                            Clock::time_point start, Clock::time_point end) {
    std::unordered_set<std::string_view> arrived;
    for (const auto comment : admin_comments) {
        const auto at = comment.rfind(ticket_prefix);
        if (at != comment.npos) arrived.insert(comment.substr(at, ticket_length));
    }
    std::erase_if(tickets_, [&](const Ticket& ticket) {
        return start - ticket.issued >= ticket_lifetime || arrived.contains(ticket.name);
    });
    queue_ = std::move(queue);
    booked_.clear();
    for (const auto& ticket : tickets_) {
        for (const auto& [fund, amount] : ticket.charges) booked_[fund] += amount;
    }
    counted_ = end;
    last_cost_ = end - start;
    urgent_counts_.spend(start, end);
}

std::string QueuedCharges::book(const Charges& charges, Arrival arrival, Clock::time_point now) {
    for (const auto& [fund, amount] : charges) booked_[fund] += amount;
    if (arrival == Arrival::at_once) return {};
    // Unguessable, so that no job can show another's ticket before that job exists.
    auto name = fmt::format("{}{:08x}{:08x}", ticket_prefix, random_(), random_());
    tickets_.push_back({name, charges, now});
    return name;
}

Held QueuedCharges::counted(const Fund& fund) const {
    const auto found = queue_.find(fund);
    return found != queue_.end() ? found->second : Held();
}

Held QueuedCharges::held(const Fund& fund) const {
    Held held = counted(fund);
    if (const auto found = booked_.find(fund); found != booked_.end()) held.queued += found->second;
    return held;
}

}  // namespace slurmgate
