// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/controller/queued_charges.hpp"

#include <unistd.h>

#include <array>
#include <system_error>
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

void QueuedCharges::recount(const bridge::Commitments& queue,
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
    for (auto& [fund, balance] : balances_) balance = {};
    for (const auto& [fund, held] : queue) balances_[fund].counted = held;
    for (const auto& ticket : tickets_) {
        for (const auto& [balance, amount] : ticket.charges) balance->booked += amount;
    }
    counted_ = end;
    last_cost_ = end - start;
    urgent_counts_.spend(start, end);
}

std::string QueuedCharges::book(const Charges& charges, Arrival arrival, Clock::time_point now) {
    Ticket ticket{.issued = now};
    for (const auto& [fund, amount] : charges)
        ticket.charges.emplace_back(&balances_[fund], amount).first->booked += amount;
    if (arrival == Arrival::at_once) return {};
    if (unused_names_.empty()) make_names();
    ticket.name = std::move(unused_names_.back());
    unused_names_.pop_back();
    return tickets_.emplace_back(std::move(ticket)).name;
}

// Unguessable, so that no job can show another's ticket before that job exists. Many at once take
// little longer than one.
void QueuedCharges::make_names() {
    std::array<std::uint64_t, 32> numbers{};
    if (getentropy(numbers.data(), sizeof numbers) != 0)
        throw std::system_error(errno, std::generic_category(), "no random number for a ticket");
    for (const auto number : numbers)
        unused_names_.push_back(fmt::format("{}{:016x}", ticket_prefix, number));
}

Held QueuedCharges::counted(const Fund& fund) const {
    const auto found = balances_.find(fund);
    return found != balances_.end() ? found->second.counted : Held();
}

Held QueuedCharges::held(const Fund& fund) const {
    const auto found = balances_.find(fund);
    if (found == balances_.end()) return {};
    const auto& [counted, booked] = found->second;
    return {counted.running, counted.queued + booked};
}

}  // namespace slurmgate
